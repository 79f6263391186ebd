/*
 * Knows which of the host's folders have stayed in place while jails ran. By ctime alone, a save in
 * src/ and another in the root look like a new src/, and all that a jail then edits there would be
 * a conflict. A folder that is not watched costs no more than that.
 */
#pragma once

#include <stdint.h>

#include "base/memory.h"

struct moves {
	int inotify_fd;         /* its watches are the folders known not to have moved; or -1 */
	struct strings pending; /* the folders of this round, those before `next` looked into */
	size_t next;
};

/* Starts a round over the host's folders, unless one is under way. */
void moves_begin_round(struct moves *moves);
/* Takes a short step of it. Returns whether there are more. */
bool moves_continue_round(struct moves *moves, int host_fd, int64_t since);

/* Accepts NULL. */
bool moves_ruled_out(struct moves *moves, int folder_fd);
