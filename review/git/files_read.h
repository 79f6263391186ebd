/* The files outside a project that git reads when it is asked about a repository there. */
#pragma once

#include "base/memory.h"

/*
 * Adds to `paths` what git needs at `directory`: its git directory with the objects that it
 * borrows, and the user's configuration with all that it names. Directories of hooks go to `hooks`.
 * It asks git, and so must run while every file can be read.
 */
void git_files_read(const char *directory, struct strings *paths, struct strings *hooks);
/* The files of settings and rules that git would read there, even those that do not exist. */
struct strings git_settings_files(const char *directory);

/* Adds the directories from which the one at `objects` borrows objects. */
void git_alternates(const char *objects, struct strings *paths);
