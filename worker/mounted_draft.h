/*
 * The draft that the worker serves: its layers, its lock, and its background work.
 *
 * The worker never waits for the lock or for a job. A function that cannot go on without either
 * returns MUST_WAIT, and is called again later.
 */
#pragma once

#include "worker/host_events.h"
#include "worker/side_jobs.h"
#include "worker/submounts.h"

#define MUST_WAIT 1
#define LOCK_RETRY_MS 1

/* Work that takes git or writes to the project, and so is done by remand-review. */
enum keeper_job {
	JOB_RECOVER = 1,  /* finish or roll back an interrupted apply */
	JOB_CATCH_UP = 2, /* see review/sync/catch_up.h */
	JOB_ANSWER = 4,   /* see review/sync/answers.h */
};

struct mounted_draft {
	const char *path, *project, *git_directory; /* the last may be NULL */
	struct submounts submounts;
	struct draft draft; /* opened for the first jail, as are the layers */
	struct {
		struct mounted_layer items[MOST_LAYERS];
		size_t count;
	} layers;
	bool is_mounted;
	bool has_lent_overlay;  /* to a review */
	bool must_be_remounted; /* before another session can begin */
	struct heap_strings hidden;
	struct heap_strings notices; /* for the next jail that joins */

	struct timer baseline;
	bool has_baseline; /* its job has been started in this session */
	struct timer lag_check;
	enum keeper_job job; /* the one that runs, or 0 */
	int job_fd;          /* on which its report will come */
	int64_t job_began;
	struct error job_error; /* of the last recovery */
	char *catch_up_failure; /* NULL unless the last one failed; "" if it gave no reason */
	struct side_job_run side_jobs[SIDE_JOB_COUNT];
};

/* If it returns 0, the caller has the lock, and lets it go with draft_unlock. */
int mounted_draft_try_lock(struct mounted_draft *mounted, struct error *err);

/* Does nothing if the next jail is to have that one already. */
void mounted_draft_add_notice(struct mounted_draft *mounted, const char *notice);

/* Records the bases of what was written since the last time. Takes the lock. */
int mounted_draft_scan(struct mounted_draft *mounted, struct error *err);

/* Takes the lock. After a failure the worker has to end. */
int mounted_draft_unmount(struct mounted_draft *mounted, struct error *err);

/* host_events_catch_up for each layer. Returns the greatest lag that is left. */
enum lag mounted_draft_catch_up(struct mounted_draft *mounted, bool begins_session);

/* Call when a jail has joined that may write. */
void mounted_draft_want_baseline(struct mounted_draft *mounted);
/* Returns MUST_WAIT if it has started. Otherwise it has ended as one that failed. */
int mounted_draft_start_job(struct mounted_draft *mounted, enum keeper_job job);
/* Call when `job_fd` is readable. */
void mounted_draft_end_job(struct mounted_draft *mounted);

/*
 * Does the background work that is due, and returns when there will be more, or `latest`. A scan
 * stops when `yield_fd` has input.
 */
int64_t mounted_draft_work(struct mounted_draft *mounted, bool jails_run, int yield_fd,
			   int64_t latest);

/* Whether an idle keeper should go at once, to let the draft be pruned. */
bool mounted_draft_needs_remount(struct mounted_draft *mounted);

void mounted_draft_close(struct mounted_draft *mounted);
