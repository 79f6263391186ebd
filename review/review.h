/*
 * What every verb of review works from. A scan finds the changes in a draft's layers. The review
 * makes an item of each, which adds whether it is sensitive, ignored or in conflict, and what the
 * person has chosen for it.
 */
#pragma once

#include "host/places.h"
#include "overlay/scan/scan.h"
#include "review/git/repository.h"

enum choice {
	CHOICE_KEEP,
	CHOICE_APPLY,
	CHOICE_DISCARD,
	CHOICE_SPLIT, /* by hunks */
};

/* An ignored directory, which is shown and applied as one. */
struct ignored_directory {
	const char *path;
	bool by_draft; /* only the draft's own rules ignore it */
};

struct item {
	const struct change *change; /* with its path as it is shown */
	const struct layer *layer;
	const struct change *in_layer; /* the same, with its path in that layer */
	const char *sensitive;         /* why it needs an approval of its own, or NULL */
	const char *conflict;          /* why it is one, or NULL */
	const struct ignored_directory *ignored_in; /* the outermost one, or NULL */
	bool is_ignored;
	bool is_unsettled; /* it was changing as it was judged, and so is a conflict for now */
	bool joins_host;   /* in a pinned draft: the host has changed it too, and an apply merges */
	bool is_being_written; /* by a jail, as an interactive review began */
	enum choice choice;
	const struct side *instead;    /* a merge or some hunks, to apply instead */
	const struct item *other_name; /* of a rename that a review has shown as one change */
	const struct side *rest; /* what a split leaves in the draft, if not its own version */
	bool has_markers;        /* `instead` has, where the edits overlap */
};

struct review {
	struct places places;
	struct project project;
	const char *name;
	struct strings sensitive_patterns; /* files.sensitive, as the profiles have it now */
	bool exists; /* if not, no jail has run on this draft, and it is not opened */
	bool is_confined;
	const char *also_writes; /* a directory with another draft; or NULL */
	const char *tool_trees;  /* where it writes for a difftool; or NULL */
	struct strings also_reads;
	const char *git_directory; /* if it is outside the project */
	struct draft draft;
	int unmounted_fd; /* the lock that keeps jails out; -1 if it is not held here */
	int keeper_fd;    /* from keeper_ask_to_unmount, for the next lock; or -1 */
	int turn_fd; /* the lock that keeps the project's other drafts from being applied; or -1 */
	bool is_unmounted, jails_run;
	bool keeper_waits;  /* for this process, and so must not be asked anything */
	bool skips_old_git; /* git's data is examined only if the latest jails have changed it */
	const char *scratch;
	struct scan scans[MOST_LAYERS];
	POOL_LIST_OF(struct item) items; /* in the scan's order */
	struct repositories git;
	struct strings never_applied;
	struct strings notices; /* add to it here, and read it through review_notices */
	bool has_noted_git;
	bool skips_verdicts; /* for another clone: nothing is judged to be sensitive or a conflict
			      */
};

/* Why the draft is locked. */
enum intent {
	ONLY_READS,
	CHANGES_DRAFT,
	SERVES_IDLE_KEEPER, /* which has not mounted the draft yet */
	SERVES_BUSY_KEEPER,
};

/* Finds the project, the draft and the git to run. `project` is --project, or NULL. */
int review_find(struct review *review, const char *project, const char *name, struct error *err);

/* Waits for the draft's lock, and mends what a killed process left. */
int review_lock(struct review *review, enum intent intent, struct error *err);
/* What was listed stays readable, as far as no jail changes it. */
void review_unlock(struct review *review);

/* Under the lock: whether layer_write can do more than write in place. */
static inline bool review_may_write(const struct review *review)
{
	return review->is_unmounted || review->draft.project_layer->merged_fd >= 0;
}

/*
 * Only a jail's start finds out which paths are hidden. Until then the host's edits are merged into
 * an imported draft, or a fork of one, at any path.
 */
int review_mark_imported(const struct review *review, struct error *err);
bool review_is_unstarted_import(const struct review *review);

/* What the person has not been told yet, which includes a failure of git. */
struct strings *review_notices(struct review *review);

/* What a path that is shown stands for in the layer OUTSIDE_GIT_LAYER; NULL if nothing. */
const char *review_path_outside(const struct review *review, const char *path);
/* Drops what the layers have at and beneath these paths, for good. Wants them unmounted. */
int review_drop(struct review *review, const struct strings *paths, struct error *err);

/* The item at exactly `path`, or NULL. */
struct item *review_item(const struct review *review, const char *path);
/* The first item after all those beneath `item`. */
struct item *item_skip(const struct review *review, struct item *item);

/* A directory that only holds other changes is not listed. */
static inline bool item_is_listed(const struct item *item)
{
	return !item->change->is_implied;
}

/* An ignored file that is sensitive too, such as .envrc, needs only --sensitive. */
static inline bool item_needs_ignored(const struct item *item)
{
	return item->is_ignored && (item->ignored_in || !item->sensitive);
}
