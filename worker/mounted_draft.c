#include "worker/mounted_draft.h"

#include <sys/file.h>

#include "base/channel.h"
#include "base/cleanup.h"
#include "overlay/sync/aside.h"
#include "worker/ask_keeper.h"
#include "worker/host_saves.h"

#define MOST_NOTICES 20
#define LAG_CHECK_DELAY_MS 100
/* Catching up keeps builds right, so it gets more of the time if it would otherwise wait longer. */
#define LAG_CHECK_PATIENCE_MS 1000
#define LAG_CHECK_REST 2
#define FAILURE_DELAY_MS 1000
/* One slow failure must not leave a running jail with old files for minutes. */
#define LONGEST_FAILURE_REST_MS 10000
/* A command that is over by then needs none. In a large project it is longer, as the job is. */
#define BASELINE_DELAY_MS 20
#define BASELINE_REST 4

int mounted_draft_try_lock(struct mounted_draft *mounted, struct error *err)
{
	struct draft *draft = &mounted->draft;

	if (mounted->job || (flock(draft->lock_fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK))
		return MUST_WAIT;

	/* A job may have rewritten the log of bases, which it cannot while that is mounted. */
	if (!mounted->is_mounted)
		draft_reload(draft);
	if (draft_lock(draft, err) == 0)
		return 0;
	draft_unlock(draft);
	return -1;
}

void mounted_draft_add_notice(struct mounted_draft *mounted, const char *notice)
{
	if (mounted->notices.count < MOST_NOTICES &&
	    !strings_contain(&VIEW_OF(mounted->notices), notice))
		LIST_ADD(&mounted->notices, xstrdup(notice));
}

static int scan_layers(struct mounted_draft *mounted, struct error *err)
{
	LIST_FOR_EACH (layer, &mounted->layers)
		if (mounted_layer_scan(layer, err) < 0)
			return -1;
	return 0;
}

int mounted_draft_scan(struct mounted_draft *mounted, struct error *err)
{
	if (!mounted->is_mounted)
		return 0;

	int result = mounted_draft_try_lock(mounted, err);

	if (result != 0)
		return result;
	result = scan_layers(mounted, err);
	draft_unlock(&mounted->draft);
	return result;
}

int mounted_draft_unmount(struct mounted_draft *mounted, struct error *err)
{
	/* A review that has the lock may have the overlay too. */
	int result = mounted_draft_try_lock(mounted, err);

	if (result != 0)
		return result;
	mounted->is_mounted = false;
	LIST_FOR_EACH (layer, &mounted->layers)
		result = result ?: mounted_layer_unmount(layer, err);
	draft_unlock(&mounted->draft);
	return result;
}

enum lag mounted_draft_catch_up(struct mounted_draft *mounted, bool begins_session)
{
	enum lag most = LAG_NONE;

	free(mounted->catch_up_failure);
	mounted->catch_up_failure = NULL;
	LIST_FOR_EACH (layer, &mounted->layers) {
		enum lag lag = layer->wants_lower_copies ? LAG_OF_CONTENTS : LAG_NONE;

		if (!mounted->draft.pinned_at)
			lag = host_events_catch_up(layer, begins_session);
		most = MAX(most, lag);
	}
	return most;
}

void mounted_draft_want_baseline(struct mounted_draft *mounted)
{
	if (!mounted->has_baseline && !mounted->draft.pinned_at)
		timer_set(&mounted->baseline, BASELINE_DELAY_MS);
}

/* Only once every directory is watched, or a save between the two would be missed. */
static int64_t start_baseline_if_due(struct mounted_draft *mounted, bool jails_run, int64_t latest)
{
	const struct mounted_layer *layer = &mounted->layers.items[PROJECT_LAYER];
	int64_t due_at = mounted->baseline.due_at + BASELINE_REST * layer->pass_ms;

	if (!jails_run || !mounted->baseline.due_at || watch_has_work(&layer->watch))
		return latest;
	if (due_at > monotonic_ms())
		return MIN(due_at, latest);
	mounted->baseline.due_at = 0;
	mounted->has_baseline = true;
	/* Not by the job, which would leave it behind if the keeper had ended first. */
	mkdirat(layer->layer->fd, SAVES_DIRECTORY, 0700);
	side_job_start(mounted->side_jobs, SIDE_JOB_BASELINE);
	return latest;
}

static void finish_catch_up(struct mounted_draft *mounted, const char *failure)
{
	bool has_superseded = mounted->is_mounted && draft_has_superseded(&mounted->draft);
	int64_t took = monotonic_ms() - mounted->job_began;

	free(mounted->catch_up_failure);
	mounted->catch_up_failure = failure ? xstrdup(failure) : NULL;
	mounted->must_be_remounted |= has_superseded;
	LIST_FOR_EACH (layer, &mounted->layers) {
		/* The job may have made lower copies for files that the overlay has looked up. */
		layer->may_be_stale |= layer->wants_lower_copies || has_superseded;
		layer->wants_lower_copies = false;
		if (has_superseded)
			mounted_layer_refresh(layer, &(struct error){ 0 });
		/* So it is tried again, by the next start or after a longer rest. */
		if (failure)
			layer->unchecked_events = HOST_CHANGED_ALL;
		layer->watch.has_all_paths &= !failure;
		/* No write to the draft tells that a change has become a conflict. */
		if (mounted->is_mounted && layer->may_have_conflicts)
			mounted_layer_schedule_scan(layer);
	}
	timer_rest(&mounted->lag_check,
		   LAG_CHECK_REST * took + (failure ? MIN(FAILURE_DELAY_MS + SHARE_OF_TIME * took,
							  LONGEST_FAILURE_REST_MS)
						    : 0));
}

/* After a failure, the job that catches up takes over, and reports what is wrong with git. */
static void finish_answers(struct mounted_layer *project, const char *failure)
{
	project->cannot_ask_git = failure;
	project->unchecked_events |= HOST_CHANGED_FILES;
}

/* `failure` is NULL if it succeeded, and "" if it ended with no word. */
static void finish_job(struct mounted_draft *mounted, const char *failure)
{
	if (mounted->job == JOB_CATCH_UP)
		finish_catch_up(mounted, failure);
	else if (mounted->job == JOB_ANSWER)
		finish_answers(&mounted->layers.items[PROJECT_LAYER], failure);
	else
		error_fill(&mounted->job_error, 0, "%s",
			   failure && *failure ? failure
					       : "an interrupted apply has not been finished or "
						 "rolled back yet; run remand status");
	mounted->job = 0;
}

int mounted_draft_start_job(struct mounted_draft *mounted, enum keeper_job job)
{
	static const MountRequest__Kind kinds[] = {
		[JOB_RECOVER] = MOUNT_REQUEST__KIND__START_RECOVERY,
		[JOB_CATCH_UP] = MOUNT_REQUEST__KIND__START_CATCH_UP,
		[JOB_ANSWER] = MOUNT_REQUEST__KIND__START_ANSWERS,
	};
	struct error err;

	mounted->job = job;
	mounted->job_began = monotonic_ms();
	mounted->job_fd = ask_keeper(kinds[job], 0, 0, &err);
	if (mounted->job_fd >= 0)
		return MUST_WAIT;
	finish_job(mounted, err.text);
	return 0;
}

void mounted_draft_end_job(struct mounted_draft *mounted)
{
	AUTO_FD int fd = mounted->job_fd;
	AUTO(message_free) JobReport *report = channel_receive(fd, &job_report__descriptor, NULL);

	for (size_t i = 0; report && mounted->job != JOB_ANSWER && i < report->n_notices; i++)
		mounted_draft_add_notice(mounted, report->notices[i]);
	finish_job(mounted, report ? report->error : "");
}

/* A failure here comes up again, and is reported, when a jail joins or leaves. */
static void work_with_lock(struct mounted_draft *mounted, int yield_fd)
{
	struct error ignored;

	LIST_FOR_EACH (layer, &mounted->layers) {
		if (timer_is_due(&layer->scan))
			mounted_layer_scan_until(layer, yield_fd);
		if (timer_is_due(&layer->refresh))
			host_events_handle(layer, true, &ignored);
	}
	if (!timer_is_due(&mounted->lag_check))
		return;

	int64_t start = monotonic_ms();
	enum lag lag = scan_layers(mounted, &ignored) < 0 ? LAG_NONE
							  : mounted_draft_catch_up(mounted, false);

	LIST_FOR_EACH (layer, &mounted->layers)
		layer->unchecked_events = 0;

	int64_t took = monotonic_ms() - start;

	timer_rest(&mounted->lag_check,
		   MAX(LAG_CHECK_REST * took, MIN(SHARE_OF_TIME * took, LAG_CHECK_PATIENCE_MS)));
	if (lag)
		mounted_draft_start_job(mounted, lag == LAG_OF_ANSWERS ? JOB_ANSWER : JOB_CATCH_UP);
}

/* Sets the timers, and returns when the first of those is due that need the lock. */
static int64_t schedule(struct mounted_draft *mounted, bool jails_run)
{
	int64_t next = INT64_MAX;
	unsigned unchecked_events = 0;

	LIST_FOR_EACH (layer, &mounted->layers) {
		/* The host of a pinned draft is not watched, so it has no events. */
		if (mounted->draft.pinned_at)
			layer->unchecked_events = 0;
		else
			host_events_schedule(layer, jails_run);
		if (jails_run && layer->inotify_fd < 0)
			mounted_layer_schedule_scan(layer);
		unchecked_events |= layer->unchecked_events;
		next = timer_earliest(&layer->scan, timer_earliest(&layer->refresh, next));
	}
	/* A start may have made the check since. Its scan does not yield, so it is not repeated. */
	if (jails_run && unchecked_events)
		timer_set(&mounted->lag_check, LAG_CHECK_DELAY_MS);
	else
		mounted->lag_check.due_at = 0;
	return timer_earliest(&mounted->lag_check, next);
}

int64_t mounted_draft_work(struct mounted_draft *mounted, bool jails_run, int yield_fd,
			   int64_t latest)
{
	if (!mounted->is_mounted)
		return latest;

	int64_t next = schedule(mounted, jails_run);

	if (next <= monotonic_ms()) {
		int locked = mounted_draft_try_lock(mounted, &(struct error){ 0 });

		if (locked == 0) {
			work_with_lock(mounted, yield_fd);
			draft_unlock(&mounted->draft);
		}
		next = locked == 0
			       ? schedule(mounted, jails_run)
			       : monotonic_ms() + (locked < 0 ? FAILURE_DELAY_MS : LOCK_RETRY_MS);
	}
	if (!mounted->job)
		latest = MIN(latest, next);
	LIST_FOR_EACH (layer, &mounted->layers) {
		latest = timer_earliest(&layer->watch_pass, timer_earliest(&layer->listen, latest));
		/* With events that wait for a scan, it is not quiet. */
		if (jails_run && (!layer->scan.due_at || layer->inotify_fd < 0))
			latest = quiet_tell(&layer->quiet, &mounted->draft, latest);
		/* Others listen too. */
		if (layer->watch.saves.count)
			host_saves_take(layer);
	}
	return start_baseline_if_due(mounted, jails_run, latest);
}

bool mounted_draft_needs_remount(struct mounted_draft *mounted)
{
	LIST_FOR_EACH (layer, &mounted->layers)
		mounted->must_be_remounted |= layer->needs_pruning;
	return mounted->must_be_remounted;
}

void mounted_draft_close(struct mounted_draft *mounted)
{
	/* A review may be writing through the overlay, which is unmounted next. */
	if (mounted->has_lent_overlay)
		flock(mounted->draft.lock_fd, LOCK_EX);
	LIST_FOR_EACH (layer, &mounted->layers)
		mounted_layer_free(layer);
	if (mounted->draft.path)
		draft_close(&mounted->draft);
	if (mounted->job)
		fd_close(&mounted->job_fd);
	free(mounted->catch_up_failure);
	strings_free(&mounted->hidden);
	strings_free(&mounted->notices);
}
