#include "worker/join.h"

#include "base/cleanup.h"
#include "overlay/mask.h"
#include "overlay/mount.h"
#include "overlay/pin.h"
#include "overlay/scan/git_paths.h"
#include "overlay/sync/aside.h"
#include "overlay/sync/other_group.h"
#include "overlay/trash.h"
#include "overlay/txn/transaction.h"
#include "worker/host_events.h"
#include "worker/host_saves.h"
#include "worker/moved_hidden.h"

/* A btrfs snapshot has the inode numbers of its original, and another device. */
static bool is_same_project(const struct draft *draft, const KeeperRequest *request)
{
	struct stat held, named;

	return fstat(draft->project_layer->host_fd, &held) == 0 &&
	       stat(draft->project, &named) == 0 && held.st_ino == request->project_inode &&
	       held.st_dev == named.st_dev && held.st_nlink;
}

const char *join_mismatch(struct mounted_draft *mounted, const struct join *join)
{
	const KeeperRequest *request = join->request;
	const struct layer *layer = mounted->draft.project_layer;
	const struct strings hidden = STRINGS_IN(request, hidden);
	AUTO(strings_free) struct heap_strings masked = { 0 };

	if (!streq(request->version, REMAND_VERSION))
		return "were started by another version of remand";
	if (!streq(request->git_directory ?: "", mounted->git_directory ?: ""))
		return "have another git directory";
	if (!mounted->is_mounted)
		return NULL;
	if (!is_same_project(&mounted->draft, request))
		return "have a project directory that was since replaced";

	AUTO_FREE char *submount = submounts_find(&mounted->submounts, mounted->project);

	if (!mounted->draft.pinned_at &&
	    (submount || (join->is_first && submounts_may_have_come(&mounted->submounts))))
		return "cannot see a file system that was since mounted in the project";
	mask_choose(layer, &hidden, &masked);
	if (!strings_equal(&hidden, &VIEW_OF(mounted->hidden)) ||
	    (join->is_first && !strings_equal(&VIEW_OF(masked), &VIEW_OF(layer->masked))))
		return "hide other paths";
	return NULL;
}

static int run_job(struct mounted_draft *mounted, const struct join *join, enum keeper_job job)
{
	*join->jobs_run |= job;
	return mounted_draft_start_job(mounted, job);
}

/* Recovery writes to the project, which this process can only read. */
static int recover(struct mounted_draft *mounted, const struct join *join, struct error *err)
{
	const char *damage = draft_take_damage(&mounted->draft);

	if (damage)
		mounted_draft_add_notice(mounted, damage);
	if (!transaction_is_pending(&mounted->draft))
		return 0;
	if (!(*join->jobs_run & JOB_RECOVER) && run_job(mounted, join, JOB_RECOVER) == MUST_WAIT)
		return MUST_WAIT;
	*err = mounted->job_error;
	return -1;
}

static int prune(struct mounted_draft *mounted, const struct strings *hidden, struct error *err)
{
	struct draft *draft = &mounted->draft;
	AUTO(strings_free) struct heap_strings masked = { 0 };

	if (pin_drop_ended(draft->fd))
		trash_empty(draft->fd);
	/* The pruning comes first: it records bases under the mask that their jails had. */
	LIST_FOR_EACH (layer, &mounted->layers)
		if (mounted_layer_prune(layer, err) < 0)
			return -1;
	mask_choose(draft->project_layer, hidden, &masked);
	if (mask_check(draft->project_layer, hidden, err) < 0 ||
	    draft_set_masked(draft, &VIEW_OF(masked), err) < 0 ||
	    remove_tree(draft->fd, EPHEMERAL_DIRECTORY, err) < 0)
		return -1;
	LIST_FOR_EACH (layer, &mounted->layers)
		if (host_events_prepare(layer, err) < 0)
			return -1;
	return 0;
}

/* The keeper opens the host's directory by its path, which may lead elsewhere by now. */
static int mount_layer(struct mounted_layer *mounted, KeeperReply *reply, struct error *err)
{
	const struct layer *layer = mounted->layer;
	struct stat ours, keepers;

	if (mounted_layer_mount(mounted, err) < 0) {
		const char *lower =
			layer_is_pinned(layer) ? mounted->draft->path : layer->host_path;

		reply->failed_overlay = err->code == EPERM ? NULL : (char *)lower;
		return -1;
	}
	if (fstat(layer->host_fd, &ours) < 0 || stat(layer->host_path, &keepers) < 0 ||
	    !same_inode(&ours, &keepers))
		return error_set(err, 0, "%s was replaced just now; try again", layer->host_path);
	return 0;
}

static int prune_and_mount(struct mounted_draft *mounted, const struct join *join,
			   struct error *err)
{
	const struct strings hidden = STRINGS_IN(join->request, hidden);

	if (prune(mounted, &hidden, err) < 0)
		return -1;
	if (!(*join->jobs_run & JOB_CATCH_UP) &&
	    (mounted_draft_catch_up(mounted, join->is_first) ||
	     draft_has_superseded(&mounted->draft)) &&
	    run_job(mounted, join, JOB_CATCH_UP) == MUST_WAIT)
		return MUST_WAIT;
	LIST_FOR_EACH (layer, &mounted->layers)
		if (mount_layer(layer, join->reply, err) < 0)
			return -1;
	LIST_FOR_EACH (path, &hidden)
		LIST_ADD(&mounted->hidden, xstrdup(*path));
	mounted->is_mounted = true;
	return 0;
}

static bool mount_blank_draft(struct mounted_draft *mounted)
{
	struct error ignored;

	if (!draft_is_blank(mounted->path) || draft_has_superseded(&mounted->draft))
		return false;
	/* A new overlay remembers nothing, so what the host has done until now takes no refresh. */
	LIST_FOR_EACH (layer, &mounted->layers) {
		host_saves_take(layer);
		watch_take_events(&layer->watch);
		watch_forget_moves(&layer->watch);
		layer->may_be_stale = false;
		layer->quiet = (struct quiet){ 0 };
	}
	if (prune(mounted, &VIEW_OF(mounted->hidden), &ignored) < 0 ||
	    mounted_draft_catch_up(mounted, true))
		return false;
	LIST_FOR_EACH (layer, &mounted->layers) {
		mounted_layer_schedule_scan(layer);
		if (mount_layer(layer, &(KeeperReply){ 0 }, &ignored) < 0 ||
		    mounted_layer_scan(layer, &ignored) < 0)
			return false;
	}
	return true;
}

bool join_mount_again(struct mounted_draft *mounted)
{
	if (mounted_draft_try_lock(mounted, &(struct error){ 0 }) != 0)
		return false;
	mounted->is_mounted = !mounted->draft.pinned_at && mount_blank_draft(mounted);
	draft_unlock(&mounted->draft);
	return mounted->is_mounted;
}

static int begin_session(struct mounted_draft *mounted, struct error *err)
{
	mounted->baseline = (struct timer){ 0 };
	mounted->has_baseline = false;
	LIST_FOR_EACH (layer, &mounted->layers) {
		layer->made_changes = false;
		watch_begin_session(&layer->watch);
		host_saves_begin(layer);
		first_index_hold(&layer->first_index, layer->layer);
	}
	if (mask_check(mounted->draft.project_layer, &VIEW_OF(mounted->hidden), err) < 0)
		return -1;
	return draft_begin_session(&mounted->draft, err);
}

/* A build would take some of the host's new files together with the draft's old ones. */
static void name_if_outdated(struct mounted_draft *mounted, const struct mounted_layer *layer)
{
	if (!layer->outdated)
		return;

	AUTO_FREE char *notice =
		xprintf("this jail does not see the host's latest %s, as other jails are using the "
			"draft; it shows once they have closed it, or have ended",
			layer->outdated);

	mounted_draft_add_notice(mounted, notice);
}

static int bring_up_to_date(struct mounted_draft *mounted, const struct join *join,
			    struct error *err)
{
	bool jails_run = !join->is_first;

	LIST_FOR_EACH (layer, &mounted->layers)
		if (mounted_layer_scan(layer, err) < 0)
			return -1;
	if (draft_add_sensitive(&mounted->draft, &STRINGS_IN(join->request, sensitive), err) < 0 ||
	    (join->is_first && begin_session(mounted, err) < 0))
		return -1;

	/* After the session has begun, so that the jail sees nothing older than its bases. */
	LIST_FOR_EACH (layer, &mounted->layers) {
		/* No event tells that a jail has closed a file that was in an update's way. */
		if (jails_run && layer->outdated && mounted_layer_update_copies(layer, err) < 0)
			return -1;
		if (!mounted->draft.pinned_at && host_events_handle(layer, jails_run, err) < 0)
			return -1;
		if (jails_run)
			name_if_outdated(mounted, layer);
	}
	return 0;
}

static int catch_up(struct mounted_draft *mounted, const struct join *join, struct error *err)
{
	struct mounted_layer *project = &mounted->layers.items[PROJECT_LAYER];

	project->has_renewed = false;

	enum lag lag = mounted_draft_catch_up(mounted, join->is_first);

	/* The next keeper is to do it, before it mounts. */
	mounted->must_be_remounted |= lag == LAG_OF_CONTENTS && join->is_first;
	if (join->is_first && project->scan.due_at && mounted_layer_scan(project, err) < 0)
		return -1;
	if (join->is_first && mounted_draft_needs_remount(mounted))
		return 0;
	if (lag == LAG_OF_ANSWERS && !(*join->jobs_run & JOB_ANSWER) &&
	    run_job(mounted, join, JOB_ANSWER) == MUST_WAIT)
		return MUST_WAIT;
	if (lag)
		return run_job(mounted, join, JOB_CATCH_UP);
	/* The session begins again, or the new ctimes would pass for this jail's work. */
	return project->has_renewed && join->is_first ? bring_up_to_date(mounted, join, err) : 0;
}

static int prepare_with_lock(struct mounted_draft *mounted, const struct join *join,
			     struct error *err)
{
	bool was_mounted = mounted->is_mounted;
	int result = recover(mounted, join, err);

	if (result == 0 && !was_mounted)
		result = prune_and_mount(mounted, join, err);
	if (result == 0)
		result = bring_up_to_date(mounted, join, err);
	if (result != 0 || !was_mounted || (*join->jobs_run & JOB_CATCH_UP))
		return result;
	return catch_up(mounted, join, err);
}

/*
 * Whether no scan and no job could change what the jail sees. It then needs neither, nor the lock.
 * A conflict counts, since a jail may have put the base back, which then hides the host's save.
 */
static bool is_up_to_date(struct mounted_draft *mounted, const KeeperRequest *request)
{
	const struct draft *draft = &mounted->draft;

	LIST_FOR_EACH (layer, &mounted->layers)
		if (!draft->pinned_at && (!host_events_are_settled(layer) || layer->outdated ||
					  layer->may_have_conflicts))
			return false;
	for (size_t i = 0; i < request->n_sensitive; i++)
		if (!strings_contain(&VIEW_OF(draft->project_layer->sensitive),
				     request->sensitive[i]))
			return false;
	return !mounted->job && !transaction_is_pending(draft) && !draft_waits_for_git(draft);
}

static int open_draft(struct mounted_draft *mounted, struct error *err)
{
	if (draft_open(&mounted->draft, mounted->path, mounted->project, mounted->git_directory,
		       err) < 0)
		return -1;
	for (size_t i = 0; i < mounted->draft.layers.count; i++)
		mounted_layer_init(&mounted->layers.items[mounted->layers.count++], &mounted->draft,
				   i);
	return 0;
}

static int prepare(struct mounted_draft *mounted, const struct join *join, struct error *err)
{
	if (!join->is_first && !*join->jobs_run && is_up_to_date(mounted, join->request)) {
		LIST_FOR_EACH (layer, &mounted->layers)
			if (host_events_refresh(layer, true, err) < 0)
				return -1;
		return 0;
	}
	if (!mounted->layers.count && open_draft(mounted, err) < 0)
		return -1;

	int result = mounted_draft_try_lock(mounted, err);

	if (result != 0)
		return result;
	result = prepare_with_lock(mounted, join, err);
	draft_unlock(&mounted->draft);
	return result;
}

/* A jail may be the only way to mend a draft, so one starts all the same. */
static void warn_of_failed_catch_up(struct mounted_draft *mounted)
{
	if (*mounted->catch_up_failure)
		mounted_draft_add_notice(mounted, mounted->catch_up_failure);
	mounted_draft_add_notice(mounted, "the draft could not catch up with the host, so a build "
					  "or a commit in the jail may use outdated files");
}

int join_prepare(struct mounted_draft *mounted, const struct join *join, struct error *err)
{
	int result = prepare(mounted, join, err);

	if (result == 0)
		result = moved_hidden_check(&mounted->draft, &STRINGS_IN(join->request, hidden),
					    err);
	join->reply->has_pinned_at = true;
	join->reply->pinned_at = mounted->draft.pinned_at;
	if (result == 0 && join->request->access == KEEPER_REQUEST__ACCESS__WRITABLE)
		mounted_draft_want_baseline(mounted);
	if (result == 0 && mounted->catch_up_failure)
		warn_of_failed_catch_up(mounted);
	LIST_FOR_EACH (layer, &mounted->layers) {
		if (result != 0 || !layer->left_out)
			continue;

		AUTO_FREE char *notice =
			other_group_explain(layer->layer->host_path, layer->left_out);

		mounted_draft_add_notice(mounted, notice);
	}
	return result;
}
