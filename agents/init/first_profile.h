/* A project's first .remand.yaml: commands that fetch may reach their registry, and no other may.
 */
#pragma once

#include "host/places.h"

/* In the pool; or NULL. The project's files decide only which of the fixed kinds it has. */
const char *first_profile_text(const struct places *places, const struct project *project,
			       struct error *err);
