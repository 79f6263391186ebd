/* Asks git which changes the host's rules ignore, and which new directories the draft's own do. */
#pragma once

#include "review/review.h"

/* Lets git start up for the next ignored_mark, which is to follow at once. */
void ignored_prepare(const struct review *review);
/* Sets `is_ignored` and `ignored_in` of each item. If there is one, it calls `meanwhile`, unless
 * that is NULL, while git works. */
int ignored_mark(struct review *review, void (*meanwhile)(const struct review *),
		 struct error *err);

/* These two give sorted lists in the pool, which are empty outside a repository. */

/* Those of the host's files `paths` that its rules match, tracked or not. */
int ignored_on_host(const char *project, const struct strings *paths, struct strings *ignored,
		    struct error *err);
/*
 * It is empty too if git fails, which host_git_failure then tells. Git is asked only once, as it
 * reads the settings of every submodule for this, which a review can do only before confine_reads.
 */
struct strings tracked_on_host(const char *project);
