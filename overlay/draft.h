/*
 * A project's held changes, in a folder of remand's state:
 *
 *   draft          the record: its layers, and what each hides
 *   since          its ctime is when the draft last went from no jail to one
 *   lock           held while the bases or the journal are read or written
 *   journal        there while an apply is under way
 *   layers/NAME/   upper, work and mask for overlayfs, and the bases
 *
 * This version has one layer, the project.
 */
#pragma once

#include "base/memory.h"
#include "overlay/bases.h"

#define DEFAULT_DRAFT "default"

struct layer {
	int fd, upper_fd, host_fd;
	struct strings masked; /* sorted by path_compare */
	struct bases bases;
	int64_t since; /* a host file with this ctime or a later one may not be what a jail saw */
	unsigned surveys; /* how many there have been */
};

struct draft {
	const char *path, *project;
	int fd, lock_fd;
	struct layer tree;
};

/* The folder of the draft `name` of the project whose state is in `project_state`. In the pool. */
const char *draft_path(const char *project_state, const char *name);
int draft_check_name(const char *name, struct error *err);

/* Makes what is missing. Close the draft after a failure too. */
int draft_open(struct draft *draft, const char *path, const char *project, struct error *err);
void draft_close(struct draft *draft);

/* Waits for the lock, and then reads what may have changed under another holder. */
int draft_lock(struct draft *draft, struct error *err);
void draft_unlock(const struct draft *draft);

/* The rest want the lock, no running jail, and a base recorded for every covered path. */

int draft_set_masked(struct draft *draft, const struct strings *masked, struct error *err);
/* Moves `since` to now. Call before the overlay is refreshed for the first jail. */
int draft_begin_session(struct draft *draft, struct error *err);

/* Whether `path` is masked, or lies in a folder that is. */
bool layer_masks(const struct layer *layer, const char *path);
