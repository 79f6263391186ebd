/* Opens a draft, and makes the list of its changes that every verb works from. */
#pragma once

#include "review/review.h"

/* The first step of review/confine/confine.h. Call it to read more of the host before review_open.
 */
int review_confine_writes(struct review *review, struct error *err);
/* After that, reads what review_open needs of the host and can check for changes. */
void review_look_ahead(const struct review *review);
/* Confines this process to the draft, the project and what git needs; then opens the draft. */
int review_open(struct review *review, struct error *err);

/* Under the lock: fills the scans, `items` and `git`. */
int review_list(struct review *review, struct error *err);
