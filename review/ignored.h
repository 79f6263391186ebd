/* Asks the host's git which changes it would ignore. */
#pragma once

#include "review/review.h"

/* Sets `is_ignored` and `fold` of each item. Outside a repository nothing is ignored. */
int ignored_mark(struct review *review, struct error *err);
