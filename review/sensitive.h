/* Tells the changes that the host would run or obey without being asked. */
#pragma once

#include "review/review.h"

/* Why the item needs an approval of its own, or NULL. Call once it is known to be ignored or not.
 */
const char *sensitive_reason(const struct review *review, const struct item *item);

/* Whether it is the project's own repository's data, which is never applied as a file. */
bool is_repository_data(const struct change *change);
