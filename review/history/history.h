/* A draft's history as a review has it: its points, their contents, and the draft as it is now. */
#pragma once

#include "overlay/points/take.h"
#include "review/history/ignored.h"
#include "review/history/store.h"

struct history {
	struct review *review;
	struct points points;
	struct ignored_paths ignored;
	struct scan own_scans[MOST_LAYERS];
	const struct scan *scans; /* those, or the review's */

	git_odb *store;  /* opened for the first content that is there */
	int contents_fd; /* in memory: what has been read from the store */
};

/* Wants the lock, as does all that follows. Close it after a failure too. */
int history_open(struct history *history, struct review *review, struct error *err);
/* The same, without the earlier points, whose number would slow each apply. */
int history_open_to_add(struct history *history, struct review *review, struct error *err);
void history_close(struct history *history);

/* Scans the draft again, which costs much less than a review's list. */
int history_scan(struct history *history, struct error *err);

/*
 * The same, and asks git what it ignores of that, and with `of_points` of all that the points have.
 * Then it takes a point that the worker has left owed.
 */
int history_look(struct history *history, bool of_points, struct error *err);

/* Takes a point of `scans`. */
int history_take(struct history *history, const Point *point, struct error *err);
/* The same, but it saves the time to read the point back. The history can then only be closed. */
int history_take_last(struct history *history, const Point *point, struct error *err);
int history_take_owed(struct history *history, struct error *err);

/*
 * The keeper's job for an owed point. It takes the lock itself. If the worker hangs up on
 * `worker_fd`, a verb has sent it away and waits for that lock, so the point stays owed.
 */
int history_settle_owed(struct review *review, int worker_fd, struct error *err);

/* How many points there are up to the one with this id or label. "0" is the draft's start. */
int history_find(const struct history *history, const char *name, size_t *count, struct error *err);

/* The side has no descriptor if the content was not kept. Fails if that is no longer intact. */
int history_side(struct history *history, const char *path, const Kept *kept, struct side *side,
		 struct error *err);

/* Whether a path is among the refs, index and objects of the project's repository. */
bool is_repository_data(const struct layer *layer, const char *path);

/* A path of a layer, as a person knows it; in the pool. */
const char *history_shown_path(uint32_t layer, const char *path);
