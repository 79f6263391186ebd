/*
 * A draft holds what jails have changed in a project, until it is applied or discarded. It is a
 * list of layers, each an overlay of one host directory: the project, and then its git directory if
 * that lies outside, as a linked worktree's does. The layers share one lock, one journal and one
 * undo. A draft is a directory in remand's state:
 *
 *   draft            the record of what its jails could not see, and of what is sensitive
 *   lock             held while the bases or the journal are read or written
 *   pending/         a transaction that is under way; see txn/undo_store.h
 *   undo/            the last apply or discard, in the same form
 *   earlier/         those before it; see txn/undo_stack.h
 *   final            its mtime is that of the latest one that can no longer be undone
 *   reconciled       its mtime is when the draft last caught up with the host's files
 *   pin/             the copy of the project that a pinned draft lies over; see pin.h
 *   aside/           build outputs that the host's have superseded
 *   workspace        a link that says whether workspace auto or review writes to it
 *   quiet, tmp/      for workspace auto: the call for an apply, and the /tmp of its jails
 *   scratch/         of the process that holds the lock
 *   .trash/          what is no longer needed, until it has been removed
 *
 * The first layer has these beside them, and the second has them in git/:
 *
 *   layers/project/  upper, work and mask for overlayfs, the bases, and the lower copies
 *   since            its ctime is when the draft last went from no jail to one
 *   host-git         how the host's git stood when the layer last followed it
 */
#pragma once

#include "base/path.h"
#include "host/places.h"
#include "overlay/bases.h"
#include "overlay/saves.h"

#define DEFAULT_DRAFT "default"
#define AUTO_DRAFT "auto"
#define QUIET_FIFO "quiet"
#define SHARED_TMP_DIRECTORY "tmp"
#define WORKSPACE_LINK "workspace"
#define MERGED_DIRECTORY "merged"
#define SCRATCH_DIRECTORY "scratch"
#define PENDING_DIRECTORY "pending"
#define UNDO_DIRECTORY "undo"
/* In those two. */
#define JOURNAL_RECORD "journal"
#define DONE_RECORD "done"
#define HELD_DIRECTORY "held"

enum layer_index {
	PROJECT_LAYER,
	OUTSIDE_GIT_LAYER,
	MOST_LAYERS
};

/* Where each layer has its own files in a directory that they share: "" and "git". */
extern const char *const layer_subdirectories[MOST_LAYERS];

struct layer {
	const char *host_path; /* the directory that it lies over */
	int fd, upper_fd, host_fd;
	int merged_fd; /* the overlay as jails see it, for who must write through it; or -1 */
	bool is_git_directory;
	int lower_fd; /* what jails see beneath the draft: `host_fd`, or else its copy in the pin */
	struct heap_strings masked;    /* sorted by path_compare */
	struct heap_strings sensitive; /* patterns */
	struct bases bases;
	struct saves saves;
	int64_t since; /* a host file with this ctime or a later one may not be what a jail saw */
	struct watch *watch;  /* only a keeper has one; else NULL */
	bool is_being_pruned; /* so no jail runs, and the log of bases is rewritten next */
	const int *yield_fd;  /* or NULL; input on it makes a scan or a point fail with EINTR */
	unsigned scans;       /* how many there have been */
};

struct draft {
	const char *path, *project;
	int fd, lock_fd;
	LIST_OF(struct layer) layers;
	struct layer *project_layer; /* the first */
	struct layer *git_layer;     /* the one that has the git directory: the last */
	int64_t pinned_at;           /* 0 unless it is pinned; as of the last open or lock */
};

static inline enum layer_index layer_index(const struct draft *draft, const struct layer *layer)
{
	return layer - draft->layers.items;
}

static inline bool layer_is_pinned(const struct layer *layer)
{
	return layer->lower_fd != layer->host_fd;
}

/* Whether it lies in a git directory, at any depth. */
static inline bool layer_is_git_data(const struct layer *layer, const char *path)
{
	return layer->is_git_directory || path_has_component(path, ".git");
}

static inline bool draft_has_outside_git(const struct draft *draft)
{
	return draft->layers.count > OUTSIDE_GIT_LAYER;
}

/* These take the path of a draft that need not be open. The paths they return are in the pool. */

const char *layer_path(const char *draft, enum layer_index index);
const char *layer_upper_path(const char *draft, enum layer_index index);
/* Whether a jail would see nothing in it but the host's files. False when in doubt. */
bool layer_is_blank(const char *draft, enum layer_index index);
bool draft_is_blank(const char *draft);
/* Whether a transaction is under way, or was cut off. */
bool draft_has_pending(const char *draft);
int draft_check_name(const char *name, struct error *err);
/* Fails, having changed nothing, if one of its records is of a later format. */
int draft_check_format(const char *draft, struct error *err);
/* From then on a path with no base gets an unknown one, until the next session begins. */
int draft_forget_since(const char *draft, struct error *err);

/*
 * Makes what is missing. `git_directory` is NULL unless it lies outside the project. Close the
 * draft after a failure too.
 */
int draft_open(struct draft *draft, const char *path, const char *project,
	       const char *git_directory, struct error *err);
/* Only in the keeper's mount namespace. */
int layer_open_merged(struct layer *layer, struct error *err);
void draft_close(struct draft *draft);

/* Makes the next draft_lock read the bases from the start: another process may rewrite them. */
void draft_reload(struct draft *draft);
/* Waits for the lock, and then reads what may have changed under another holder. */
int draft_lock(struct draft *draft, struct error *err);
void draft_unlock(const struct draft *draft);
/* A sentence for the user, once, if taking the lock has found damage; else NULL. */
const char *draft_take_damage(struct draft *draft);

/* Wants the lock. Patterns that the project's layer has already are passed over. */
int draft_add_sensitive(struct draft *draft, const struct strings *patterns, struct error *err);

/* A layer's `since`, for who does not take the lock. */
int64_t draft_read_since(const struct draft *draft, enum layer_index index);

/* Whether a host's edit could be merged, but for a program that has the file open for writing. */
bool draft_merge_waits(const struct draft *draft);
void draft_note_merge_waits(const struct draft *draft, bool waits);

/* The present moment, as a ctime would have it; or -1. */
int64_t draft_clock(const struct draft *draft);
/* What the host changed before this time can mislead no build in a jail. Neither wants the lock. */
int64_t draft_caught_up_at(const struct draft *draft);
int draft_note_caught_up(const struct draft *draft, int64_t time);

/* The rest want the lock, no running jail, and a base recorded for every covered path. */

/* Call when the pin has come or gone. */
int draft_note_pin(struct draft *draft, struct error *err);
/* Only the project's layer has a mask. */
int draft_set_masked(struct draft *draft, const struct strings *masked, struct error *err);
/* Moves each layer's `since` to now. Call before the overlays are refreshed for the first jail. */
int draft_begin_session(struct draft *draft, struct error *err);
