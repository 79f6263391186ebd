#include "cli/launch.h"

#include <fcntl.h>

#include "base/cleanup.h"
#include "base/process.h"
#include "base/record.h"
#include "cli/epilogue.h"
#include "cli/review_helper.h"
#include "jail/jail.h"
#include "keeper/client.h"
#include "overlay/draft.h"
#include "profiles/written.h"

struct launch {
	const struct invocation *invocation;
	struct plan plan;
	struct membership membership;
	struct cgroup *cgroup;
	struct jail jail;
	struct outcome outcome;
};

static void print_warnings(const struct plan *plan)
{
	LIST_FOR_EACH (note, &plan->notes)
		if (note->is_warning)
			report("%s%s%s", note->origin ? origin_text(note->origin) : "",
			       note->origin ? ": " : "", note->text);
}

static int prepare_state(const struct plan *plan, struct error *err)
{
	if (plan->project.path && project_claim_state(&plan->project, err) < 0)
		return -1;

	/* A jail may have closed its home even to its owner. */
	if (plan->home_store && chmod(plan->home_store, 0700) < 0) {
		AUTO_FD int fd = make_folders(AT_FDCWD, plan->home_store, err);

		if (fd < 0)
			return -1;
	}
	return written_remember(plan, err);
}

/* Mount tables take a library that start-up should not pay for, so a helper reads them. */
static void explain_overlay_failure(const struct plan *plan, struct error *err)
{
	AUTO(bytes_free) struct bytes cause = { 0 };
	struct error ignored;
	const char *helper = helper_find("remand-inspect", &ignored);
	const char *argv[] = { helper, "why-no-overlay", plan->project.path,
			       plan->places.state.path, NULL };

	if (helper && process_capture(argv, NULL, NULL, &cause, &ignored) == 0 && cause.size)
		error_append(err, "%s", cause.data);
}

/* If it fails, it says why. The jail then has the draft's git data as it was. */
static void follow_host_git(const struct plan *plan)
{
	review_helper_run(plan, "follow", "status", (int[]){ -1, -1, STDERR_FILENO });
}

static int join_keeper(struct launch *launch, struct error *err)
{
	const struct plan *plan = &launch->plan;
	AUTO(message_free) KeeperReply *reply = NULL;

	launch->membership = (struct membership){ -1, -1, -1, -1, -1 };
	if (plan->workspace != WORKSPACE__MODE__review)
		return 0;

	struct joining joining = { draft_path(plan->project.state, plan->draft), plan->project.path,
				   plan->hidden_in_project,
				   texts_as_strings(plan->layers.profile->files->sensitive) };
	int joined = keeper_join(&joining, &launch->membership, &reply, err);

	if (reply && reply->must_follow_git) {
		message_free(&reply);
		follow_host_git(plan);
		joining.followed_git = true;
		joined = keeper_join(&joining, &launch->membership, &reply, err);
	}
	if (reply && reply->notice)
		report("%s", reply->notice);
	if (reply && reply->overlay_failed)
		explain_overlay_failure(plan, err);
	return joined;
}

static int create_cgroup(struct launch *launch, struct error *err)
{
	const Limits *limits = launch->plan.limits;
	const struct cgroup_limits wanted = {
		.memory_bytes = limits->memory ? (uint64_t)limits->memory->value : 0,
		.cpus = limits->cpus ? limits->cpus->value : 0,
		/* One more, for init. */
		.pids = limits->pids ? (uint64_t)limits->pids->value + 1 : 0,
	};

	if ((!limits->memory && !limits->cpus && !limits->pids) ||
	    cgroup_create(&wanted, &launch->cgroup, err) == 0)
		return 0;
	if (!limits->required || limits->required->value)
		return -1;
	if (!launch->invocation->quiet)
		report("going on without the limits on memory, cpus and pids: %s", err->text);
	return 0;
}

static int run_jail(struct launch *launch, struct error *err)
{
	struct membership *membership = &launch->membership;
	struct shared_namespaces shared = { membership->user_fd, membership->network_fd,
					    membership->draft_fd };
	struct jail *jail = &launch->jail;

	if (jail_start(jail, &launch->plan, &shared, launch->cgroup, err) < 0 ||
	    (membership->socket_fd >= 0 && keeper_announce(membership, jail->init_fd, err) < 0))
		return -1;
	return jail_supervise(jail, &launch->plan, membership->socket_fd, &launch->outcome, err);
}

/* Until the keeper has recorded the bases, a host edit would count as a conflict. */
static void leave_keeper(struct launch *launch)
{
	AUTO(message_free) KeeperReply *reply = NULL;
	struct error err;

	if (launch->membership.socket_fd < 0)
		return;
	if (keeper_leave(&launch->membership, &reply, &err) < 0)
		report("%s; what the jail wrote is still in the draft", err.text);
	else if (epilogue_may_ask(launch->invocation))
		epilogue_offer_review(&launch->plan);
	else if (reply->held && !launch->invocation->quiet)
		epilogue_held_changes(launch->invocation, &launch->plan, reply);
}

static int choose_command(struct invocation *invocation, struct error *err)
{
	struct strings *command = &invocation->request.command;

	if (!command->count && invocation->verb->id == VERB_EXEC)
		return error_set(err, 0, "exec needs a command, as in: remand exec make");
	if (!command->count) {
		const char *shell = getenv("SHELL");

		POOL_ADD(command, shell && *shell ? shell : "/bin/sh");
	}
	return 0;
}

int launch(struct invocation *invocation, struct error *err)
{
	static struct launch launch;
	bool lists_home = invocation->verb->id == VERB_RUN && !invocation->quiet;

	launch.invocation = invocation;
	if (choose_command(invocation, err) < 0 ||
	    plan_make(&invocation->request, &launch.plan, err) < 0 ||
	    filters_prepare(&launch.plan, &launch.jail.filters, err) < 0)
		return -1;
	if (!invocation->quiet)
		print_warnings(&launch.plan);

	/* The keeper comes before the cgroup, which can move us: it must outlive this jail. */
	if (prepare_state(&launch.plan, err) < 0 || join_keeper(&launch, err) < 0 ||
	    create_cgroup(&launch, err) < 0)
		return -1;

	struct strings home_before =
		lists_home ? epilogue_list_home(&launch.plan) : (struct strings){ 0 };
	int ran = run_jail(&launch, err);
	bool ran_out_of_memory = launch.cgroup && cgroup_ran_out_of_memory(launch.cgroup);

	cgroup_destroy(launch.cgroup);
	if (ran_out_of_memory)
		epilogue_out_of_memory(&launch.plan);
	if (ran < 0)
		return -1;
	epilogue_outcome(&launch.plan, &launch.outcome);
	if (lists_home)
		epilogue_new_in_home(&launch.plan, &home_before);
	leave_keeper(&launch);
	jail_share_interrupt(&launch.jail, &launch.outcome);
	return launch.outcome.status;
}
