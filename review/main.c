/*
 * remand-review: the verbs that read what a jail wrote. Each finds its draft, confines itself,
 * takes the draft's lock, lists the changes, and then shows, applies or discards them.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sodium.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/output.h"
#include "base/process.h"
#include "base/status.h"
#include "cli/options.h"
#include "host/jail_writable.h"
#include "keeper/client.h"
#include "keeper/service.h"
#include "namespaces/directory.h"
#include "review/apply/apply.h"
#include "review/ask/interactive.h"
#include "review/history/pack.h"
#include "review/history/verbs.h"
#include "review/judge/ignored.h"
#include "review/list/list.h"
#include "review/screen/screen.h"
#include "review/show/diff.h"
#include "review/show/difftool.h"
#include "review/show/exit_notice.h"
#include "review/show/notices.h"
#include "review/show/pager.h"
#include "review/show/status.h"
#include "review/state/adopt.h"
#include "review/state/drafts.h"
#include "review/state/pins.h"
#include "review/sync/job.h"

/* What the review has found out before its cue, such as which git to run, gets no older. */
#define CUE_PATIENCE_MS 1000

static struct diff_form form_of(const struct invocation *invocation, const struct review *review)
{
	return (struct diff_form){ invocation->stat, review->tool_trees };
}

static int show(const struct invocation *invocation, struct review *review,
		const struct other_drafts *others, const struct selection *selection,
		struct error *err)
{
	struct commit_series commits;

	if (list_and_report(review, err) < 0 ||
	    (invocation->commits && commit_series_read(review, &commits, err) < 0))
		return -1;

	/* A reader may be slow, and jails cannot start or end while the lock is held. */
	review_unlock(review);
	if (invocation->verb->id == VERB_DIFF) {
		int differs = diff_print(review, selection, invocation->commits ? &commits : NULL,
					 form_of(invocation, review), err);

		return differs < 0 ? -1 : differs && invocation->exit_code;
	}
	if (invocation->json)
		return status_print_json(review, others, err);
	status_print(review);
	return STATUS_DONE;
}

static bool works_on_history(const struct invocation *invocation)
{
	return invocation->verb->id & VERBS_ON_HISTORY || invocation->since || invocation->against;
}

static int run_history_verb(const struct invocation *invocation, struct review *review,
			    struct error *err)
{
	const struct strings *operands = &invocation->request.command;
	const char *name = operands->count ? *operands->items : NULL;
	const struct comparing comparing = { invocation->since, invocation->against, *operands,
					     form_of(invocation, review) };
	int differs;

	switch (invocation->verb->id) {
	case VERB_HISTORY:
		return history_print(review, invocation->json, err);
	case VERB_CHECKPOINT:
		return history_checkpoint(review, name, err);
	case VERB_REWIND:
		return history_rewind(review, operands, err);
	case VERB_FORK:
		return history_fork(review, name, invocation->at, err);
	default:
		differs = history_compare(review, &comparing, err);
		return differs < 0 ? -1 : differs && invocation->exit_code;
	}
}

static int discard(const struct invocation *invocation, struct review *review,
		   const struct selection *selection, struct error *err)
{
	const struct discard_options options = { invocation->ignored, invocation->no_undo };
	int status = review_discard(review, selection, &options, err);

	if (status == STATUS_DONE && review->exists && selection->is_whole && options.no_undo &&
	    !options.only_ignored && history_forget(review->draft.path, err) < 0)
		return -1;
	return status;
}

static int run_verb(const struct invocation *invocation, struct review *review,
		    const struct other_drafts *others, struct error *err)
{
	const struct apply_options options = {
		.sensitive = invocation->sensitive,
		.ignored = invocation->ignored,
		.merge = invocation->merge || invocation->markers,
		.markers = invocation->markers,
		.overwrite = invocation->overwrite,
		.dry_run = invocation->dry_run,
		.expect = invocation->expect,
		.branch = invocation->branch,
	};
	enum verb_id verb = invocation->verb->id;
	bool only_reads = verb == VERB_STATUS || verb == VERB_DIFF || invocation->dry_run;
	struct selection selection;

	if (works_on_history(invocation))
		return run_history_verb(invocation, review, err);
	if (review_lock(review, only_reads ? ONLY_READS : CHANGES_DRAFT, err) < 0 ||
	    selection_read(review, &invocation->request.command, &selection, err) < 0)
		return -1;
	report_all(review_notices(review));
	if (verb == VERB_APPLY)
		return review_apply(review, &selection, &options, err);
	if (verb == VERB_DISCARD)
		return discard(invocation, review, &selection, err);
	return verb == VERB_UNDO ? review_undo(review, err)
				 : show(invocation, review, others, &selection, err);
}

static bool cue_comes_in_time(struct review *review)
{
	struct pollfd cue = { STDIN_FILENO, POLLIN };
	int64_t too_late = monotonic_ms() + CUE_PATIENCE_MS;

	if (poll(&cue, 1, 0) == 1)
		return true;
	review_look_ahead(review);
	review->keeper_fd = service_dial_at(review->draft.path);
	/* The clock counts too, since this process may have been stopped. */
	return poll(&cue, 1, CUE_PATIENCE_MS) == 1 && monotonic_ms() < too_late;
}

/* See launcher/review_start.h. Returns when the jail began, as a ctime; or 0 to do nothing. */
static int64_t wait_for_cue(struct review *review)
{
	int64_t began;

	if (!cue_comes_in_time(review) ||
	    read(STDIN_FILENO, &began, sizeof(began)) != sizeof(began))
		return 0;
	send(STDIN_FILENO, "", 1, MSG_NOSIGNAL);
	if (review->exists)
		keeper_ask_to_unmount(review->draft.path, &review->keeper_fd);
	return began;
}

/* The launcher asks for one of these when a jail has ended, or the draft is quiet. */
static int finish_jail(const char *ending, struct occasion occasion, struct review *review,
		       struct error *err)
{
	if (!review->exists)
		return STATUS_DONE;
	if (streq(ending, "notice"))
		return exit_notice_print(review, err);
	if (!occasion.is_quiet)
		ignored_prepare(review);
	if (review_lock(review, CHANGES_DRAFT, err) < 0)
		return -1;
	return review_apply_unasked(review, occasion, err);
}

/* The draft has the patterns that its jails had. These are the ones that were added since. */
static void read_sensitive_patterns(const struct request *request, struct review *review)
{
	struct profile_stack stack;
	struct error err;

	if (profile_stack_build(&(struct request){ .flags = request->flags }, &review->places,
				&review->project, &stack, &err) < 0) {
		report("your profiles cannot be read, so files.sensitive has only the patterns "
		       "that the draft's jails started with: %s",
		       err.text);
		return;
	}
	if (stack.trust_failure)
		report("%s", stack.trust_failure);
	review->sensitive_patterns = texts_as_strings(stack.profile->files->sensitive);
}

/*
 * Records that a jail's files may come to be in the project, while that record can still be
 * written. A disk too full for it is too full for an apply too.
 */
static void mark_project(const struct invocation *invocation, const char *ending,
			 const struct review *review)
{
	/* That of auto may be started before its jail has written anything. */
	bool may_get_files = streq(ending, "auto") || !draft_is_blank(review->draft.path);
	struct error err;

	if (invocation->verb->id & (VERB_APPLY | VERB_REVIEW) && !invocation->dry_run &&
	    !streq(ending, "notice") && may_get_files &&
	    jail_writable_mark(&review->places, review->project.path, &err) < 0)
		report("%s", err.text);
}

/* A person who finds nothing may have looked in the wrong draft. */
static bool names_other_drafts(const struct invocation *invocation, const struct review *review)
{
	return invocation->verb->id == VERB_STATUS ||
	       (invocation->verb->id != VERB_UNDO && !invocation->names_draft &&
		draft_is_blank(review->draft.path));
}

static int make_draft(const struct review *review, const char *path, struct error *err)
{
	AUTO_FD int fd = project_claim_state(&review->project, err) < 0
				 ? -1
				 : make_directories(AT_FDCWD, path, err);

	return MIN(fd, 0);
}

/* A draft that no jail has run on can get a point, be forked and be compared all the same. */
static int prepare_for_history(const struct invocation *invocation, struct review *review,
			       struct error *err)
{
	const char *against = invocation->against, *state = review->project.state;
	enum verb_id verb = invocation->verb->id;

	if (against && draft_check_name(against, err) < 0)
		return -1;
	review->also_writes = against             ? draft_path(state, against)
			      : verb == VERB_FORK ? pool_keep(path_parent(review->draft.path))
						  : NULL;
	if (against && access(review->also_writes, F_OK) < 0 &&
	    (draft_check_known(state, against, err) < 0 ||
	     make_draft(review, review->also_writes, err) < 0))
		return -1;
	if (review->exists || (!review->also_writes && verb != VERB_CHECKPOINT))
		return 0;
	review->exists = true;
	return make_draft(review, review->draft.path, err);
}

static int work_on_draft(const struct invocation *invocation, const char *ending,
			 struct review *review, struct error *err)
{
	struct other_drafts others = { 0 };
	struct pin_guard pin = { .may_end = invocation->verb->id & (VERB_APPLY | VERB_DISCARD) &&
					    !invocation->dry_run };
	struct occasion occasion = { .is_quiet = streq(ending, "quiet") };
	bool asks = *ending ? streq(ending, "offer") : invocation->verb->id == VERB_REVIEW;
	bool fills_screen = asks && !invocation->plain && review->exists && screen_prepare(review);

	/* Each is counted by a child, which this process must start before it is confined. */
	if (!*ending && names_other_drafts(invocation, review))
		others = other_drafts_find(&review->project, review->name);
	mark_project(invocation, ending, review);
	if (prepare_for_history(invocation, review, err) < 0 ||
	    review_confine_writes(review, err) < 0)
		return -1;
	if (streq(ending, "auto") && !(occasion.command_began = wait_for_cue(review)))
		return STATUS_DONE;
	if (!*ending && draft_is_blank(review->draft.path))
		adopt_suggest(&review->places, &review->project);
	if (review->exists)
		read_sensitive_patterns(&invocation->request, review);
	if (review_open(review, err) < 0 ||
	    pin_before_verb(review, invocation->verb->id & (VERB_UNDO | VERB_REWIND), &pin, err) <
		    0)
		return -1;

	int status = asks      ? review_interactively(review, *ending, fills_screen, err)
		     : *ending ? finish_jail(ending, occasion, review, err)
			       : run_verb(invocation, review, &others, err);

	review_unlock(review);
	if (status >= 0)
		pin_after_verb(review, &pin);
	report_all(review_notices(review));
	if (!invocation->json)
		other_drafts_report(review, &others);
	return status;
}

static int check_diff_options(const struct invocation *invocation, struct error *err)
{
	if (!!invocation->since + !!invocation->against + invocation->commits > 1)
		return error_set(err, 0, "diff takes only one of --since, --against and --commits");
	if (invocation->tool && (invocation->commits || invocation->stat))
		return error_set(err, 0, "--tool shows whole files, so it does not go with %s",
				 invocation->stat ? "--stat" : "--commits");
	return 0;
}

static int dispatch(const struct invocation *invocation, const char *ending, struct error *err)
{
	static struct review review;
	const struct request *request = &invocation->request;
	const struct draft_filter filter = { request->project,
					     invocation->names_draft ? request->draft : NULL };
	enum verb_id verb = invocation->verb->id;

	if (verb == VERB_DRAFTS)
		return drafts_list(&filter, invocation->json, err);
	if (verb == VERB_GC)
		return drafts_collect(&filter, invocation->undo, err);
	if (verb == VERB_ADOPT)
		return adopt(&filter, request->command.count ? *request->command.items : NULL, err);
	if (!(verb & VERBS_ON_DRAFTS) || verb & (VERB_EXPORT | VERB_IMPORT))
		return error_set(err, 0, "this helper is started by remand");
	if (check_diff_options(invocation, err) < 0 ||
	    review_find(&review, request->project, request->draft, err) < 0)
		return -1;

	int status = invocation->tool ? difftool_fork(review.project.path, &review.tool_trees, err)
				      : DIFFTOOL_IS_CHILD;

	if (status != DIFFTOOL_IS_CHILD)
		return status;
	if (verb != VERB_UNDO || invocation->names_draft)
		return work_on_draft(invocation, ending, &review, err);

	const char *last = draft_to_undo(review.project.state);

	if (!last) {
		say_line(PLAIN, "Nothing to undo.");
		return STATUS_DONE;
	}
	return review_find(&review, request->project, last, err) < 0
		       ? -1
		       : work_on_draft(invocation, ending, &review, err);
}

int main(int argc, char **argv)
{
	struct invocation invocation;
	struct error err;

	/* remand has counted the free descriptors. With too few, a file could seem to be absent. */
	close_range(STDERR_FILENO + 1, ~0U, 0);

	/* A size limit must be an error that rolls back. SIGIO can come for a lease just ended. */
	signal(SIGXFSZ, SIG_IGN);
	signal(SIGIO, SIG_IGN);
	if (sodium_init() < 0)
		return output_finish(error_set(&err, 0, "start libsodium"), &err);

	/* The keeper starts it in this way. */
	if (argc == 6 && streq(argv[1], "job"))
		job_main(argv + 2);

	/* The launcher puts one of these before the verb. */
	bool is_for_launcher =
		argc > 1 && strings_contain(&WORDS("offer", "notice", "quiet", "auto"), argv[1]);
	const char *ending = is_for_launcher ? argv[1] : "";

	if (invocation_parse(argc - is_for_launcher, argv + is_for_launcher, &invocation, &err) < 0)
		return output_finish(-1, &err);

	pid_t pager = invocation.verb->id == VERB_DIFF && !invocation.tool ? pager_start() : -1;
	int status = dispatch(&invocation, ending, &err);

	pager_finish(pager);
	status = output_finish(status, &err);
	/* The launcher, and whoever reads its stderr, need not wait for our helpers to end. */
	if (streq(ending, "auto"))
		close_range(STDIN_FILENO, STDERR_FILENO, 0);
	return status;
}
