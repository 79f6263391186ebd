/* A draft's changes, each judged for a person: what status, diff, apply and discard all work from.
 */
#pragma once

#include "base/places.h"
#include "overlay/survey.h"

struct item {
	const struct change *change;
	const char *sensitive; /* why it needs an approval of its own, or NULL */
	bool is_ignored;
	const char *fold; /* the outermost ignored folder that it is or lies in, or NULL */
	bool is_chosen;
};

struct review {
	struct places places;
	struct project project;
	const char *name;
	bool exists; /* if not, no jail has run on this draft, and it is not opened */
	struct draft draft;
	int unmounted_fd; /* the lock that keeps jails out; -1 if it is not held */
	bool jails_run;
	struct survey survey;
	LIST_OF(struct item) items; /* in the survey's order */
	size_t git_data;            /* changes under .git that are not among the items */
};

enum intent {
	ONLY_READS,
	CHANGES_DRAFT,
};

int review_find(struct review *review, const char *project, const char *name, struct error *err);

/* Confines this process to the draft and the project, then takes the draft's lock. */
int review_open(struct review *review, enum intent intent, struct error *err);

/* Fills `survey` and `items`. */
int review_list(struct review *review, struct error *err);

/* The item at exactly `path`, or NULL. */
struct item *review_item(const struct review *review, const char *path);

static inline bool item_is_listed(const struct item *item)
{
	return !item->change->is_implied;
}
