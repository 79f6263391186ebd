#include "worker/points.h"

#include <sys/param.h>

#include "base/channel.h"
#include "base/cleanup.h"
#include "overlay/points/take.h"

#define QUIET_MS 2000
/* Or a server that logs all the time would keep the draft from ever being quiet. */
#define LONGEST_WAIT_MS 30000
/* An apply or an exit notice that follows the command at once goes first. */
#define OWED_DELAY_MS 200

static void note_scans(struct point_taker *taker, const struct mounted_draft *draft)
{
	uint64_t stamp = 0;
	unsigned scans = 0;

	LIST_FOR_EACH (mounted, &draft->layers)
		scans += mounted->layer->scans;
	if (scans == taker->scans)
		return;
	taker->scans = scans;
	LIST_FOR_EACH (mounted, &draft->layers) {
		LIST_FOR_EACH (change, &mounted->held.changes) {
			if (change->is_implied || is_git_index(mounted->layer, change->path))
				continue;

			int64_t ctime = change_stamp(mounted->layer, change);

			stamp += (uint64_t)ctime + stable_hash(change->path, strlen(change->path));
			taker->newest = MAX(taker->newest, ctime);
		}
	}
	if (stamp == taker->stamp)
		return;
	taker->stamp = stamp;
	taker->changed_since = taker->changed_since ?: monotonic_ms();
	taker->quiet.due_at =
		MIN(monotonic_ms() + QUIET_MS, taker->changed_since + LONGEST_WAIT_MS);
}

static int take(struct point_taker *taker, struct mounted_draft *draft,
		struct point_request *request, int64_t joined, struct error *err)
{
	const struct points *points = &taker->points;

	LIST_FOR_EACH (mounted, &draft->layers) {
		if (mounted_layer_scan(mounted, err) < 0)
			return -1;
		request->scans[mounted->number] = &mounted->held;
	}
	note_scans(taker, draft);
	if (points_load(&taker->points, draft->draft.fd, POINTS_LOG, err) < 0)
		return -1;

	AUTO(message_free) IgnoredPaths *ignored = ignored_paths_read(&draft->draft);

	if (ignored)
		request->ignored = STRINGS_IN(ignored, paths);
	request->cannot_ask_git = true;
	request->point.has_ends_quiet = request->point.ends_quiet =
		taker->newest >= joined && points->all.count &&
		points->all.items[points->all.count - 1]->time >= taker->newest;
	return point_take(&draft->draft, &taker->points, request, err);
}

static void take_or_tell(struct point_taker *taker, struct mounted_draft *draft, Point point,
			 int64_t joined)
{
	struct error err;
	int result = take(taker, draft, &(struct point_request){ point }, joined, &err);

	taker->changed_since = taker->quiet.due_at = 0;
	if (result == POINT_IS_OWED) {
		taker->has_asked_for_owed = false;
		timer_set(&taker->owed, OWED_DELAY_MS);
	} else if (result == POINT_IS_TAKEN) {
		owed_point_remove(&draft->draft);
		if (points_load(&taker->points, draft->draft.fd, POINTS_LOG, &err) == 0 &&
		    points_want_packing(&taker->points))
			side_job_start(draft->side_jobs, SIDE_JOB_PACK);
	} else if (result < 0) {
		AUTO_FREE char *notice =
			xprintf("the draft's history has missed a point, though its changes are "
				"held: %s",
				err.text);

		mounted_draft_add_notice(draft, notice);
	}
}

void point_taker_begin_command(struct point_taker *taker, struct mounted_draft *draft)
{
	note_scans(taker, draft);
	if (!taker->changed_since || faccessat(draft->draft.fd, HISTORY_DIRECTORY, F_OK, 0) == 0 ||
	    mounted_draft_try_lock(draft, &(struct error){ 0 }) != 0)
		return;
	take_or_tell(taker, draft, point_new(POINT__KIND__QUIET), INT64_MAX);
	draft_unlock(&draft->draft);
}

void point_taker_forget_changes(struct point_taker *taker)
{
	*taker = (struct point_taker){ taker->points };
}

bool point_taker_wants(struct point_taker *taker, const struct mounted_draft *draft, int64_t joined)
{
	note_scans(taker, draft);
	return taker->changed_since || taker->newest >= joined;
}

void point_taker_end_command(struct point_taker *taker, struct mounted_draft *draft,
			     const KeeperRequest *leave, int64_t joined)
{
	Point point = point_new(POINT__KIND__COMMAND);

	if (leave) {
		point.command = leave->command;
		point.n_command = leave->n_command;
		point.has_exit_status = leave->has_exit_status;
		point.exit_status = leave->exit_status;
	}
	take_or_tell(taker, draft, point, joined);
}

static void ask_for_owed(struct point_taker *taker, struct mounted_draft *draft)
{
	taker->owed.due_at = 0;
	if (!taker->has_asked_for_owed && point_is_owed(draft->path))
		side_job_start(draft->side_jobs, SIDE_JOB_POINT);
	taker->has_asked_for_owed = true;
}

bool point_taker_delays_start(struct point_taker *taker, struct mounted_draft *draft)
{
	if (!point_is_owed(draft->path))
		return false;
	ask_for_owed(taker, draft);
	return draft->side_jobs[SIDE_JOB_POINT].is_running;
}

int64_t point_taker_work(struct point_taker *taker, struct mounted_draft *draft, bool jails_run,
			 int64_t latest)
{
	if (timer_is_due(&taker->owed))
		ask_for_owed(taker, draft);
	latest = timer_earliest(&taker->owed, latest);
	if (!draft->is_mounted)
		return latest;
	note_scans(taker, draft);
	if (!jails_run || !timer_is_due(&taker->quiet))
		return jails_run ? timer_earliest(&taker->quiet, latest) : latest;

	int locked = mounted_draft_try_lock(draft, &(struct error){ 0 });

	if (locked == 0) {
		take_or_tell(taker, draft, point_new(POINT__KIND__QUIET), INT64_MAX);
		draft_unlock(&draft->draft);
	} else {
		taker->quiet.due_at = monotonic_ms() + (locked < 0 ? QUIET_MS : QUIET_MS / 40);
	}
	return timer_earliest(&taker->owed, timer_earliest(&taker->quiet, latest));
}
