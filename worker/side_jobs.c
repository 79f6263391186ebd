#include "worker/side_jobs.h"

#include <unistd.h>

#include "worker/ask_keeper.h"

void side_job_start(struct side_job_run runs[SIDE_JOB_COUNT], enum side_job job)
{
	struct side_job_run *run = &runs[job];

	run->is_wanted_again = run->is_running;
	if (run->is_running)
		return;
	run->report_fd =
		ask_keeper(MOUNT_REQUEST__KIND__START_SIDE_JOB, job, 0, &(struct error){ 0 });
	run->is_running = run->report_fd >= 0;
}

void side_job_end(struct side_job_run runs[SIDE_JOB_COUNT], enum side_job job)
{
	close(runs[job].report_fd);
	runs[job].is_running = false;
	if (runs[job].is_wanted_again)
		side_job_start(runs, job);
}

void side_job_abandon(struct side_job_run runs[SIDE_JOB_COUNT], enum side_job job)
{
	runs[job].is_wanted_again = false;
	if (runs[job].is_running)
		side_job_end(runs, job);
}
