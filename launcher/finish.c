/* The last step of a start: gives back what was acquired, and deals with what the jail has left. */
#include <unistd.h>

#include "base/process.h"
#include "base/status.h"
#include "launcher/exit_notices.h"
#include "launcher/learn/learn.h"
#include "launcher/review_start.h"
#include "launcher/shared_tmp.h"
#include "overlay/draft.h"
#include "overlay/lately_applied.h"

static void run_review(const struct launch *launch, const char *ending, const int streams[3])
{
	struct error err;
	pid_t pid = review_start(launch->plan, ending, streams, IN_CALLERS_JOB, &err);

	if (pid > 0)
		process_wait(pid);
	else
		report("%s", err.text);
}

/* After remand stop, whoever ran that is waiting, and is not at this terminal. */
static bool person_is_watching(const struct launch *launch)
{
	return launch->invocation->verb->id == VERB_RUN && !launch->invocation->quiet &&
	       !launch->jail.was_stopped && isatty(STDOUT_FILENO) &&
	       tcgetpgrp(STDIN_FILENO) == getpgrp();
}

/* Once the keeper has gone, that apply waits for the keeper's lock, of which we have a copy. */
static void finish_quiet_apply(struct launch *launch)
{
	channel_fds_close(&launch->services.keeper.fds);
	quiet_apply_finish(&launch->quiet_apply);
}

static bool auto_has_work(const struct keeper_call *call)
{
	/* What was applied stays in the draft for as long as another command runs. */
	return (call->reply->jails_run ? call->reply->holds_changes
				       : !draft_is_blank(call->directory)) ||
	       lately_applied_were_saved(call->directory, call->project);
}

/* Applies the draft, offers its review or sums it up, as the workspace has it. */
static void leave_draft(struct launch *launch)
{
	const int all_streams[] = { STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO };
	const int only_stderr[] = { -1, -1, STDERR_FILENO };
	const struct keeper_call *call = &launch->services.keeper;
	struct error err;
	/* Until the worker has recorded the bases, a host edit would count as a conflict. */
	int left = services_leave(&launch->services, &err);

	finish_quiet_apply(launch);
	if (left < 0) {
		report("%s; what the jail wrote is still in the draft %s", err.text,
		       launch->services.draft);
	} else if (launch->plan->workspace == WORKSPACE__MODE__auto) {
		if (auto_has_work(call))
			last_review_run(&launch->last_review, launch->plan, launch->began,
					call->reply->jails_run);
	} else if (launch->plan->workspace == WORKSPACE__MODE__review) {
		if (person_is_watching(launch))
			run_review(launch, "offer", all_streams);
		else if (call->reply->made_changes && !launch->invocation->quiet)
			run_review(launch, "notice", only_stderr);
	}
}

/* The home and the report matter most when the run has failed, so those come in any case. */
static int leave_results(struct launch *launch, struct error *err)
{
	struct bytes changes = { 0 }, system_changes = { 0 };
	int result = home_changes(&launch->home, launch->plan, &changes, err);

	if (home_finish(&launch->home, launch->plan, launch->jail.init > 0, err) < 0)
		result = -1;
	if (system_layer_changes(&launch->layer, launch->plan, &system_changes, err) < 0)
		result = -1;
	if (system_layer_finish(&launch->layer, err) < 0)
		result = -1;
	if (result < 0)
		launch->outcome.status = STATUS_REMAND_FAILED;
	if (launch->report.path &&
	    run_report_write(&launch->report, &launch->jail, &launch->outcome, &changes,
			     &system_changes, result < 0 ? &(struct error){ 0 } : err) < 0)
		return -1;
	return result;
}

int launch_finish(struct launch *launch, bool has_failed, struct error *err)
{
	struct outcome *outcome = &launch->outcome;

	exit_notices_of_memory(launch);
	cgroup_destroy(launch->cgroup);
	login_finish(&launch->login, launch->plan);

	if (has_failed) {
		registry_leave(&launch->jail.registration);
		finish_quiet_apply(launch);
		report("%s", err->text);
		outcome->timed_out = err->code == GAVE_UP_WAITING;
		outcome->status = outcome->timed_out ? STATUS_TIME_LIMIT : STATUS_REMAND_FAILED;
	} else {
		const char *new_files = new_files_notice(&launch->new_files, launch->plan);

		exit_notices_print(launch);
		if (new_files)
			report("%s", new_files);
		if (launch->invocation->learn)
			learn_print(launch->plan, &outcome->misses, &launch->jail.missed_sockets);
		if (launch->services.draft)
			leave_draft(launch);
		shared_tmp_trim(&launch->acquired);
	}
	last_review_dismiss(&launch->last_review);
	if (leave_results(launch, err) < 0)
		return -1;
	session_share_interrupt(&launch->jail.session, outcome);
	return outcome->status;
}
