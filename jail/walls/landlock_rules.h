/* The Landlock rules of a plan: one for each mount. */
#pragma once

#include "landlock/ruleset.h"
#include "profiles/plan/acquired.h"

/* Call once the plan's paths are in place. `readable_fd`, unless -1, may be opened again too. */
int landlock_make_rules(const struct acquired *acquired, int readable_fd, struct ruleset *ruleset,
			struct error *err);
