/* Tells the changes that the host would run or obey without being asked. */
#pragma once

#include "review/review.h"

/* Why the item needs an approval of its own, or NULL. Call once its `ignored_in` is known. */
const char *sensitive_reason(const struct review *review, const struct item *item);

/* The same for a path in a commit or the index. `link_target` is NULL unless it is a link. */
const char *sensitive_if_checked_out(const char *project, const struct layer *layer,
				     const char *path, const char *link_target);

/* Reads this project's git configuration and sensitive files. Call it before those two. */
void sensitive_find_in_project(const struct review *review);
/* Does the part of that ahead which does not depend on the items. */
void sensitive_begin_finding(const struct review *review);

/* Adds patterns of files.sensitive, in the syntax of .gitignore, for the rest of this process. */
int sensitive_add_patterns(const struct strings *patterns, struct error *err);
