/* The launcher's two errands for remand-review. */
#pragma once

#include "profiles/plan.h"

/* Runs `remand-review ERRAND VERB` on the plan's draft, to its end. It reports its own failures. */
void review_helper_run(const struct plan *plan, const char *errand, const char *verb,
		       const int streams[3]);
