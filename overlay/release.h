/*
 * The draft's side of an operation, once the project's is on disk. Both can be run again after a
 * crash, from the start. `folder_fd` is the operation's own folder, which holds:
 *
 *   held/    the draft's version of each release, at its path
 *   bases    their bases, where that was not simply the host's version
 *   rest/N   what the file of release N becomes, if it is split
 *   old/N    what step N took out of the project
 */
#pragma once

#include "overlay/draft.h"

#define HELD_FOLDER "held"
#define REST_FOLDER "rest"
#define OLD_FOLDER "old"

/* `*can_undo` is cleared, with the reason in `why_not`, if not all could be kept. */
int releases_let_go(struct layer *layer, const Journal *journal, int folder_fd, bool *can_undo,
		    struct error *why_not, struct error *err);

/* Gives an unmounted draft `source` at `path`, with `base`. */
int layer_put(struct layer *layer, const char *path, const struct side *source,
	      const struct side *base, struct error *err);

/* Makes each release of `undone` a change again, now that the steps of `undo` have been taken. */
int releases_take_back(struct layer *layer, const Journal *undone, const Journal *undo,
		       int folder_fd, struct error *err);
