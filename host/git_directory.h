/*
 * A linked worktree or a submodule has a file for .git, which names a directory elsewhere. A jail
 * may have written that file, so the directory counts only if it names the project in return.
 */
#pragma once

#include "host/places.h"

/*
 * The directory that has the project's objects and refs, in the pool; NULL if that is inside the
 * project, or there is none. Fails if .git names one that does not belong to the project.
 */
int git_directory_find(const struct places *places, const char *project, const char **directory,
		       struct error *err);

/* The directory with the project's HEAD and index, by its .git file, and unchecked; or "". */
const char *git_directory_named_by(const char *project);
/* The reverse: where the files of a linked worktree's or a submodule's directory are; or "". */
const char *git_directory_worktree(const char *directory);

/* Has git ignore `path`, by info/exclude. `project` is a main worktree. */
int git_directory_exclude(const char *project, const char *path, struct error *err);
