/*
 * Side jobs are work in the background that takes git or libgit2, and so is done by remand-review.
 * Unlike the jobs of mounted_draft.h, no start and no end of a jail waits for one.
 */
#pragma once

#include <stdbool.h>

#include "keeper/worker_start.h"

struct side_job_run {
	bool is_running;
	bool is_wanted_again; /* once this run has ended */
	int report_fd;        /* readable when it has */
};

/* If one of that kind runs, another follows it. One that cannot be started is left out. */
void side_job_start(struct side_job_run runs[SIDE_JOB_COUNT], enum side_job job);
/* Call when its `report_fd` is readable. */
void side_job_end(struct side_job_run runs[SIDE_JOB_COUNT], enum side_job job);
/* Hangs up on it, as the worker's end would. */
void side_job_abandon(struct side_job_run runs[SIDE_JOB_COUNT], enum side_job job);
