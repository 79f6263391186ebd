/*
 * Watches the host's directories under a layer, for two ends.
 *
 * It tells when the host has changed something, since a remount for no reason slows every walk.
 * While it cannot see every directory it says that all may have changed, which costs only time.
 *
 * It knows which directories have stayed in place. By ctime alone, a save in src/ and another in
 * the root look like a new src/, and all that a jail then edits there would be a conflict.
 *
 * The watches are added in a pass over the directories, a few at a time. A small new directory
 * gets its watches at once, and needs no pass.
 */
#pragma once

#include <stdint.h>

#include "base/memory.h"

enum host_event {
	HOST_CHANGED_NAMES = 1,    /* what a path leads to, which the overlay remembers */
	HOST_CHANGED_FILES = 2,    /* anything outside a metadata directory */
	HOST_CHANGED_METADATA = 4, /* anything inside one */
	HOST_CHANGED_ALL = 7,
};

#define DELETIONS_KEPT 1024

struct deletion {
	int directory; /* the number of its watch */
	uint64_t name_hash;
	int64_t heard_at;
};

/* Something that the host has done to a path outside a metadata directory. */
struct host_save {
	char *path;
	uint32_t event; /* inotify's; IN_Q_OVERFLOW if any may have been missed at or beneath it */
	bool is_late;   /* it may have waited a while to be heard */
};

struct host_saves {
	LIST_OF(struct host_save);
};

struct watch {
	const char *metadata_name; /* of the directories that version control keeps its data in */
	const char *lock_name;     /* of a file that may come and go unreported while we are idle */

	int inotify_fd;               /* or -1 */
	LIST_OF(unsigned char) marks; /* by the number of the watch */
	LIST_OF(char *) paths;        /* likewise; NULL until a pass has come by */
	struct heap_strings
		pending; /* the directories of this pass; those before `next` are done */
	size_t next;
	bool needs_pass;     /* a directory may have come since the last one began */
	bool is_partial;     /* that one could not watch all */
	bool may_have_moved; /* some directory is not known to have stayed since the session began
			      */

	unsigned events;
	bool is_idle;         /* no jail runs, and none did when the unread events came */
	int locked_directory; /* the watch that has seen a `lock_name` come meanwhile, or 0 */
	struct deletion deletions[DELETIONS_KEPT]; /* a ring of the latest */
	size_t deletion_count;

	bool lists_saves;
	bool has_had_pass;
	bool has_all_paths;   /* `saves` has named each changed file; see watch_renew_paths */
	int64_t attentive_at; /* by monotonic_ms: when nothing was waiting to be heard */
	struct host_saves saves, new_directories;
};

static inline struct watch watch_new(const char *metadata_name, const char *lock_name)
{
	return (struct watch){ metadata_name, lock_name, -1, .needs_pass = true };
}

/* A move before the new session no longer counts, so such directories are judged again. */
static inline void watch_begin_session(struct watch *watch)
{
	watch->needs_pass |= watch->may_have_moved;
}

/* Call when no jail runs and the draft holds nothing, so that no move until now counts. */
void watch_forget_moves(struct watch *watch);

/* Takes a short step of a pass. */
void watch_continue(struct watch *watch, int host_fd, int64_t since);
bool watch_has_work(const struct watch *watch);
/* Whether it may miss a change, and so has to be asked by the clock. */
bool watch_is_blind(const struct watch *watch);

/* Reads what inotify has for us into `events`. */
void watch_listen(struct watch *watch);
/* Whether nothing has changed since the last watch_take_events. */
bool watch_is_quiet(struct watch *watch);
/* What may have changed since the last call. */
unsigned watch_take_events(struct watch *watch);

/* All since the last call. The files of a directory that has come count as moved there. */
struct host_saves watch_take_saves(struct watch *watch, int host_fd);
/* Returns `has_all_paths` for the time since the last call, and begins anew. */
bool watch_renew_paths(struct watch *watch);
void host_saves_free(struct host_saves *saves);

/* Accepts NULL. */
bool watch_saw_it_stay(struct watch *watch, int directory_fd);
/* Whether it has heard of the name leaving the directory, at the time `since` or later. */
bool watch_saw_deletion(struct watch *watch, int directory_fd, const char *name, int64_t since);
/* xfs leaves their own ctimes alone when two directories of one parent exchange their names. */
bool moves_without_trace(int directory_fd);
