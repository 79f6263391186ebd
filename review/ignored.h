/* Asks git which changes the host's rules ignore, and which new folders the draft's own do. */
#pragma once

#include "review/review.h"

/* Sets `is_ignored` and `fold` of each item. */
int ignored_mark(struct review *review, struct error *err);
