#include "keeper/workspace.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/inotify.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "base/namespace.h"
#include "base/path.h"
#include "base/process.h"
#include "overlay/mount.h"
#include "overlay/operation.h"
#include "overlay/tidy.h"

#define SURVEY_DELAY_MS 50
/* A command that is over by then never pays for the watches on the host's folders. */
#define ROUND_DELAY_MS 15
#define UNWATCHED_DELAY_MS 1000
/* Surveys take no more than one part in this many of the time. */
#define SURVEY_SHARE 20

void workspace_init(struct workspace *workspace, const char *draft_path, const char *project)
{
	*workspace = (struct workspace){
		draft_path,     project,          .user_fd = -1,         .network_fd = -1,
		.mount_fd = -1, .inotify_fd = -1, .moves.inotify_fd = -1
	};
}

static struct strings hidden_by(const KeeperRequest *join)
{
	return STRINGS_IN(join, hidden);
}

const char *workspace_misfit(struct workspace *workspace, const KeeperRequest *join, bool is_idle)
{
	const struct layer *tree = &workspace->draft.tree;
	AUTO(strings_free) struct strings masked = { 0 };
	struct strings hidden = hidden_by(join);
	struct stat project;

	if (!streq(join->version, REMAND_VERSION))
		return "were started by another version of remand";
	if (workspace->mount_fd < 0)
		return NULL;
	if (fstat(tree->host_fd, &project) < 0 || project.st_ino != join->project_inode ||
	    !project.st_nlink)
		return "have a project folder that was since replaced";
	mask_choose(tree, &hidden, &masked);
	if (!strings_equal(&hidden, &workspace->hidden) ||
	    (is_idle && !strings_equal(&masked, &tree->masked)))
		return "hide other paths";
	return NULL;
}

static bool is_runnable(const struct change *change)
{
	return change->draft.kind == KIND_FILE && (change->draft.mode & S_IXUSR) &&
	       !strchr(change->path, '.');
}

static void sum_up(struct workspace *workspace, const struct survey *survey)
{
	const struct change *program = NULL;
	size_t held = 0;
	bool any_is_new = false;

	LIST_FOR_EACH (change, &survey->changes) {
		bool is_new = change->draft.ctime >= workspace->draft.tree.since;

		if (change_is_git_data(change))
			continue;
		held += !change->is_implied;
		/* One whiteout stands for a whole deleted folder. */
		any_is_new |= is_new && (!change->is_implied || change->kind == CHANGE_DELETED);
		if (is_new && is_runnable(change) &&
		    (!program || strlen(change->path) < strlen(program->path)))
			program = change;
	}
	workspace->held = any_is_new ? held : 0;
	free(workspace->program);
	workspace->program = program ? xstrdup(program->path) : NULL;
	workspace->needs_tidying = survey->unchanged_files || survey->opaque.count;
}

static bool drain_events(const struct workspace *workspace)
{
	char events[4096];
	bool any = workspace->inotify_fd < 0;

	while (workspace->inotify_fd >= 0 &&
	       read(workspace->inotify_fd, events, sizeof(events)) > 0)
		any = true;
	return any;
}

static int lock_and_catch_up(struct workspace *workspace, struct error *err)
{
	AUTO(survey_free) struct survey survey = { 0 };
	struct layer *tree = &workspace->draft.tree;

	if (draft_lock(&workspace->draft, err) < 0)
		return -1;

	/* An apply writes no upper file, but moves bases. */
	if (!drain_events(workspace) && tree->bases.end == workspace->surveyed_bases &&
	    !workspace->survey_at)
		return 0;

	/* A folder that the apply made must be looked up anew, or deleting in it leaves no
	 * whiteout. */
	if (tree->bases.end != workspace->surveyed_bases)
		mount_refresh(workspace->mount_fd);

	int64_t start = monotonic_ms();

	/* If this fails, a survey stays due, so that no session begins with a base missing. */
	workspace->survey_at = start + UNWATCHED_DELAY_MS;
	if (layer_survey(tree, &workspace->inotify_fd, &survey, err) < 0)
		return -1;
	workspace->survey_at = 0;
	workspace->surveyed_bases = tree->bases.end;
	workspace->survey_ms = monotonic_ms() - start;
	sum_up(workspace, &survey);
	return 0;
}

int workspace_catch_up(struct workspace *workspace, struct error *err)
{
	int result = lock_and_catch_up(workspace, err);

	draft_unlock(&workspace->draft);
	return result;
}

void workspace_schedule_survey(struct workspace *workspace)
{
	int64_t least = workspace->inotify_fd < 0 ? UNWATCHED_DELAY_MS : SURVEY_DELAY_MS;

	if (!workspace->survey_at)
		workspace->survey_at =
			monotonic_ms() + MAX(least, SURVEY_SHARE * workspace->survey_ms);
}

void workspace_watch_host(struct workspace *workspace)
{
	const struct layer *tree = &workspace->draft.tree;
	int64_t start = monotonic_ms();

	if (!workspace->moves.pending.count)
		workspace->round_ms = 0;
	moves_begin_round(&workspace->moves);
	if (!moves_continue_round(&workspace->moves, tree->host_fd, tree->since))
		workspace->round_at = 0;
	workspace->round_ms += monotonic_ms() - start;
}

static int make_namespaces(struct workspace *workspace, struct error *err)
{
	if (namespaces_create(CLONE_NEWNS | CLONE_NEWNET, err) < 0 || loopback_raise(err) < 0)
		return -1;
	workspace->user_fd = open("/proc/self/ns/user", O_RDONLY | O_CLOEXEC);
	workspace->network_fd = open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC);
	if (workspace->user_fd < 0 || workspace->network_fd < 0)
		return error_set(err, errno, "open the keeper's namespaces");
	return 0;
}

static int mount_draft(struct workspace *workspace, const struct strings *hidden,
		       KeeperReply *reply, struct error *err)
{
	AUTO(survey_free) struct survey survey = { 0 };
	AUTO(strings_free) struct strings masked = { 0 };
	struct draft *draft = &workspace->draft;

	workspace->inotify_fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	mask_choose(&draft->tree, hidden, &masked);

	/* The tidying comes first: it records bases under the mask that their jails had. */
	if (layer_tidy(&draft->tree, &workspace->inotify_fd, &survey, err) < 0 ||
	    mask_check(&draft->tree, hidden, err) < 0 || draft_set_masked(draft, &masked, err) < 0)
		return -1;
	workspace->mount_fd = layer_mount(&draft->tree, err);
	reply->has_overlay_failed = reply->overlay_failed =
		workspace->mount_fd < 0 && err->code != EPERM;
	workspace->surveyed_bases = draft->tree.bases.end;
	drain_events(workspace);
	LIST_FOR_EACH (path, hidden)
		LIST_ADD(&workspace->hidden, xstrdup(*path));
	return workspace->mount_fd < 0 ? -1 : 0;
}

static int prepare(struct workspace *workspace, const struct strings *hidden, bool is_first,
		   KeeperReply *reply, struct error *err)
{
	struct draft *draft = &workspace->draft;
	bool is_mounted = workspace->mount_fd >= 0;

	if ((is_mounted && is_first ? lock_and_catch_up(workspace, err) : draft_lock(draft, err)) <
		    0 ||
	    operation_recover(draft, (const char **)&reply->notice, err) < 0 ||
	    (!is_mounted && mount_draft(workspace, hidden, reply, err) < 0))
		return -1;
	if (!is_first)
		return 0;
	workspace->held = 0;
	draft->tree.moves = &workspace->moves;
	workspace->round_at =
		monotonic_ms() + MAX(ROUND_DELAY_MS, SURVEY_SHARE * workspace->round_ms);
	return mask_check(&draft->tree, hidden, err) < 0 ? -1 : draft_begin_session(draft, err);
}

int workspace_admit(struct workspace *workspace, const KeeperRequest *join, bool is_first,
		    KeeperReply *reply, struct error *err)
{
	struct strings hidden = hidden_by(join);

	/* Overlayfs takes only layers that were opened in the mount namespace that mounts it. */
	if (workspace->mount_fd < 0 &&
	    (make_namespaces(workspace, err) < 0 ||
	     draft_open(&workspace->draft, workspace->draft_path, workspace->project, err) < 0))
		return -1;

	/* That takes git, which is no business of a keeper's. */
	if (is_first && !join->followed_git && draft_lags_host_git(&workspace->draft)) {
		reply->has_must_follow_git = reply->must_follow_git = true;
		return error_set(err, 0, "the draft's git data lags behind the host's");
	}

	int prepared = prepare(workspace, &hidden, is_first, reply, err);

	if (prepared == 0)
		prepared =
			draft_add_sensitive(&workspace->draft, &STRINGS_IN(join, sensitive), err);
	draft_unlock(&workspace->draft);
	if (prepared < 0)
		return -1;

	/* Or the jail would see a file as it was before the host last saved it. */
	int copy =
		mount_refresh(workspace->mount_fd) < 0 ? -1 : mount_clone(workspace->mount_fd, 0);

	return copy < 0 ? error_set(err, errno, "hand out the draft's overlay") : copy;
}

void workspace_close(struct workspace *workspace)
{
	if (workspace->mount_fd >= 0)
		mount_detach(path_of_fd(workspace->mount_fd).text);
	fd_close(&workspace->mount_fd);
	if (workspace->draft.path)
		draft_close(&workspace->draft);
	strings_free(&workspace->hidden);
	strings_free(&workspace->moves.pending);
	free(workspace->program);
}
