/*
 * A project's held changes, in a folder of remand's state:
 *
 *   draft          the record: its layers, and what each hides
 *   since          its ctime is when the draft last went from no jail to one
 *   host-git       how the host's git stood when the draft last followed it
 *   lock           held while the bases or the journal are read or written
 *   pending/       there while an apply, a discard or an undo is under way
 *   undo/          the last of the first two, with what it took away
 *   .trash/        what is no longer needed, until it has been removed
 *   scratch/       of the process that holds the lock
 *   layers/NAME/   upper, work and mask for overlayfs, and the bases
 *
 * This version has one layer, the project.
 */
#pragma once

#include "base/memory.h"
#include "overlay/bases.h"

#define DEFAULT_DRAFT "default"
#define SCRATCH_FOLDER "scratch"

struct layer {
	int fd, upper_fd, host_fd;
	struct strings masked;    /* sorted by path_compare */
	struct strings sensitive; /* patterns */
	struct bases bases;
	int64_t since; /* a host file with this ctime or a later one may not be what a jail saw */
	struct moves *moves;  /* only a keeper watches for them; else NULL */
	bool is_being_tidied; /* so no jail runs, and the log of bases is rewritten next */
	unsigned surveys;     /* how many there have been */
};

struct draft {
	const char *path, *project;
	int fd, lock_fd;
	struct layer tree;
};

/* The folder of the draft `name` of the project whose state is in `project_state`. In the pool. */
const char *draft_path(const char *project_state, const char *name);
/* Where its files are. In the pool. */
const char *draft_upper_path(const char *draft);
int draft_check_name(const char *name, struct error *err);

/* Makes what is missing. Close the draft after a failure too. */
int draft_open(struct draft *draft, const char *path, const char *project, struct error *err);
void draft_close(struct draft *draft);

/* Waits for the lock, and then reads what may have changed under another holder. */
int draft_lock(struct draft *draft, struct error *err);
void draft_unlock(const struct draft *draft);

/* Wants the lock. Patterns that the draft has already are passed over. */
int draft_add_sensitive(struct draft *draft, const struct strings *patterns, struct error *err);

/*
 * Whether the draft has an index or packed refs of its own, and the host's git has done anything
 * since draft_note_host_git. Neither wants the lock.
 */
bool draft_lags_host_git(const struct draft *draft);
int draft_note_host_git(const struct draft *draft);

/* The rest want the lock, no running jail, and a base recorded for every covered path. */

int draft_set_masked(struct draft *draft, const struct strings *masked, struct error *err);
/* Moves `since` to now. Call before the overlay is refreshed for the first jail. */
int draft_begin_session(struct draft *draft, struct error *err);
