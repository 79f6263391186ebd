/*
 * An apply, a discard or an undo, as one transaction over all the layers of a draft and the host's
 * directories beneath them. It consists of steps, which change the host, and drops, which take
 * changes out of the draft. transaction.c has its stages in order.
 *
 * All of this wants the draft's lock, and the layers unmounted and pruned, or if `jails_run`,
 * their `merged_fd`.
 */
#pragma once

#include "overlay/scan/scan.h"

/* Gives the host `source` at one path. */
struct step {
	const char *path;
	struct version before; /* what the host has now */
	struct side source;    /* absent for a removal */
	bool keeps_mtime;
	bool goes_to_draft;        /* `before` does, since an undo brings a drop back there */
	const void *expected_hash; /* for `check_copy`; or NULL */
	ProtobufCBinaryData hash;  /* for the journal; or empty */

	/* These two are staging's. */
	Journal__Step *record;
	const char *staged_at;
};

/* Takes one change out of the draft. */
struct drop {
	const struct change *change;
	Journal__Drop__Fate fate;
	const struct side *rest; /* of a SPLIT: what replaces the draft's file; or NULL */
	bool keeps_mtime;
	ProtobufCBinaryData rest_hash; /* for the journal; or empty */
};

/* What a transaction does in one layer. The lists are in the pool. */
struct part {
	POOL_LIST_OF(struct step) steps; /* each directory before what it holds */
	POOL_LIST_OF(struct drop) drops; /* likewise */
	const struct scan *scan;         /* that the drops are from */
	struct strings discarded;        /* these go with all that is beneath them */
	struct strings locks;      /* files to create while the steps are taken, as git does */
	struct strings jail_locks; /* the same in a mounted draft, until it has been written */
	POOL_LIST_OF(Journal__Found *) found; /* of an undo; in path_compare's order */
	const char *index_digest;             /* kept in the journal for the caller's undo */
};

/* A path that was to be written in the draft, and had to be left as it is. */
struct left_path {
	const char *path, *reason;
};

struct left_paths {
	POOL_LIST_OF(struct left_path);
};

struct transaction {
	Journal__Purpose purpose;
	bool jails_run;
	struct part parts[MOST_LAYERS];
	/* Judges the very copy that the host will get, where a jail can no longer change it. */
	int (*check_copy)(const struct step *step, const struct side *copy, struct error *err);
	void (*show_progress)(size_t done, size_t total); /* may be NULL */
	/*
	 * May be NULL. Runs in a thread while the project's staged files are synced. It must
	 * leave the upper directory and the bases as they are.
	 */
	void *(*while_syncing)(void *context);
	void *context;
	struct left_paths left; /* afterwards */
};

/* Fills `err` with the code ESTALE and no more text than is given: something changed under us. */
#define error_stale(err, ...) (error_fill(err, 0, __VA_ARGS__), (err)->code = ESTALE, -1)

/* Fails with ESTALE if the host or the draft is no longer as it was scanned. */
int transaction_run(struct draft *draft, struct transaction *transaction, struct error *err);

/* For a discard while jails run. It writes no journal, and keeps nothing for an undo. */
int transaction_run_for_good(struct draft *draft, struct transaction *transaction,
			     struct error *err);

/* Whether transaction_recover has anything to do. */
bool transaction_is_pending(const struct draft *draft);
/*
 * Finishes or rolls back one whose process was killed. Call it after taking the lock, before
 * anything else. `notice` says which it did, or is NULL.
 */
int transaction_recover(struct draft *draft, const char **notice, struct error *err);
