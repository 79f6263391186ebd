/* Files with ordinary names that a sensitive file imports, runs or links to. */
#pragma once

#include "review/review.h"

/*
 * Adds the files outside the project that the search below will read, as links lead to them. It
 * reads nothing of a draft. `directories` are those in which one has changes.
 */
void included_files_outside(const struct project *project, const struct strings *directories,
			    struct strings *files);

/* Before each included_files_find. It does not look at the items. */
void included_files_begin(const struct review *review);
/*
 * Reads the project's sensitive files, and the draft's, once `review` has its items. Returns a link
 * that the host obeys now and whose target it may not read, so that it could name any file; or
 * NULL.
 */
const char *included_files_find(const struct review *review);

/* The sensitive file that runs or includes `path`, or NULL. */
const char *included_by(const char *path, bool is_link);
