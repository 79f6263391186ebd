/* Finds files with ordinary names that git's configuration or a sensitive link leads to. */
#pragma once

#include "base/memory.h"

/*
 * Relative to the project, and in the pool: git's hooks directory, the files that its configuration
 * is in or names, the targets of the links among those hooks and among `names`, and each link on
 * the way. A repository goes to `unread` if this process may not read all of those.
 */
struct strings configured_paths(const char *project, const struct strings *names,
				struct strings *unread);
/* `inner_repositories`, which are relative too, have hooks and configurations of their own. */
void configured_paths_add_inner(const char *project, const struct strings *inner_repositories,
				struct strings *configured, struct strings *unread);
