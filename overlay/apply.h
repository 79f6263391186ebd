/* Copies changes from a draft into the project. Nothing is moved out of the upper directory. */
#pragma once

#include "overlay/survey.h"

struct applied {
	const struct change *change;
	bool keeps_mtime;
	const void *context; /* for `check_copy` */
};

struct application {
	LIST_OF(struct applied)
	changes; /* in the survey's order, with the folders that they need */
	bool jails_run;
	/* May be NULL. Judges the very copy that will land, where a jail can no longer change it.
	 */
	int (*check_copy)(const struct applied *applied, const struct side *copy,
			  struct error *err);
};

/*
 * All or nothing; wants the draft's lock. It overwrites the host's side as the survey found it,
 * conflicts too, and fails with ESTALE if either side has changed since.
 */
int draft_apply(struct draft *draft, const struct application *application, struct error *err);
