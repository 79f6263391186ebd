/* The one list of a layer's changes. Making it also records the bases that are missing. */
#pragma once

#include "overlay/draft.h"

enum change_kind {
	CHANGE_ADDED,
	CHANGE_MODIFIED,
	CHANGE_DELETED,
};

struct change {
	char *path;
	enum change_kind kind;
	struct version draft, host;
	bool is_conflict;
	bool is_implied; /* a directory that comes or goes with its files, and is not listed itself
			  */
	bool would_take_unseen; /* it would remove something that no jail is known to have seen */
};

struct scan {
	LIST_OF(struct change) changes; /* in path_compare's order */
	struct heap_strings unchanged;  /* entries of the upper directory, deepest first */
	size_t unchanged_files;         /* how many of those are no directories */
	struct heap_strings opaque;     /* directories that were removed and made again */
	struct heap_strings unseen;     /* what the host has made since, where the draft hides it */
	struct heap_strings special;    /* FIFOs, sockets and a REPLACEMENT: never applied */
	bool hides_new_names;           /* so what the host makes may join `unseen` */
	bool covers_files; /* whether the upper directory has anything but git's data */
	char *too_deep;    /* a directory whose contents could not be listed, or NULL */
};

/* Wants the draft's lock. Watches each upper directory with `*inotify_fd`, if there is one. */
int layer_scan(struct layer *layer, int *inotify_fd, struct scan *scan, struct error *err);
void scan_free(struct scan *scan);
/* Whether its `yield_fd` has input, or has hung up. */
bool layer_must_yield(const struct layer *layer);

/* The change at exactly `path`, or NULL. */
const struct change *scan_find(const struct scan *scan, const char *path);

struct side change_draft_side(const struct layer *layer, const struct change *change);
struct side change_host_side(const struct layer *layer, const struct change *change);
struct side change_base_side(const struct layer *layer, const struct change *change);
/* What the jail changed: the base, or where that is not known, the host's version. */
struct side change_old_side(const struct layer *layer, const struct change *change);

/* Whether it lies in a .git directory, at any depth. */
bool change_is_git_data(const struct change *change);
