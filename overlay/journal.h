/*
 * Changes the project as one transaction. New versions wait in a staging folder in the project, and
 * each step swaps one with the host's in a single rename, so a file is always whole, old or new.
 * The journal is on disk before the first step, so that any later process can take them all back.
 */
#pragma once

#include "overlay/draft.h"

struct step {
	const char *path;
	struct version before, after;
};

struct transaction {
	const struct draft *draft;
	const char *staging;
	int staging_fd;
	LIST_OF(struct step) steps;
};

/* A step's entry in the staging folder. */
struct slot {
	char name[24];
};
struct slot slot_of(size_t step);

/* All of these want the draft's lock. Whatever happens, end with transaction_end. */
int transaction_begin(struct transaction *transaction, const struct draft *draft,
		      struct error *err);
/* Takes every step. Fails with ESTALE if the host's side is no longer as a step's `before`. */
int transaction_commit(const struct transaction *transaction, struct error *err);
/* Takes back what was not committed, and removes the staging folder and the journal. */
int transaction_end(struct transaction *transaction, struct error *err);

/* The same for a transaction whose process was killed. `outcome` gets a sentence, or NULL. */
int journal_recover(const struct draft *draft, const char **outcome, struct error *err);
