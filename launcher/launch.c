#include "launcher/launch.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "jail/attach.h"
#include "overlay/version.h"
#include "profiles/plan/live.h"

static int choose_command(struct invocation *invocation, struct error *err)
{
	struct strings *command = &invocation->request.command;
	const char *shell = getenv("SHELL");

	if (!command->count && invocation->verb->id == VERB_EXEC)
		return error_set(err, 0, "exec needs a command, as in: remand exec make");
	if (!command->count)
		POOL_ADD(command, shell && *shell ? shell : "/bin/sh");
	return 0;
}

/* Returns when the jail has ended. */
static int launch_start(struct launch *launch, struct error *err)
{
	struct services *services = &launch->services;
	struct jail *jail = &launch->jail;

	launch->began = ctime_now();

	bool has_started = browser_prepare(&jail->browser, &launch->acquired, err) == 0 &&
			   jail_start(jail, &launch->acquired, &services->namespaces.shared,
				      launch->cgroup, err) == 0;

	browser_unlink_socket(&jail->browser);
	if (!has_started)
		return -1;

	int ran = jail_register(jail, &launch->acquired, err);

	if (ran == 0)
		ran = services_announce(services, &launch->acquired, jail->init_fd, err);
	if (ran == 0)
		ran = jail_run_command(jail, &launch->acquired, &launch->outcome, err);
	if (ran == 0) {
		namespaces_leave_root_template(&services->namespaces, &launch->acquired,
					       &jail->new_root_template);
		namespaces_leave_terms(&services->namespaces, &jail->early_init.new_terms);
		root_template_close(&jail->new_root_template);
		ran = jail_supervise(jail, services->lifeline_fd, &launch->outcome, err);
	}
	/* The worker scans the draft while the launcher cleans up. */
	if (ran == 0 && services->draft)
		keeper_begin_leaving(&services->keeper, &launch->invocation->request.command,
				     launch->outcome.status);
	jail_unregister(jail);
	/* So that the mount points of live grants do not count as the jail's work. */
	launch->plan = plan_with_mounts(launch->plan, &jail->live_reads.ever);
	return ran;
}

int launch(struct invocation *invocation, struct error *err)
{
	static struct launch launch;
	struct request *request = &invocation->request;

	/* Only the command gets a umask that takes the owner's own rights. */
	launch.jail.callers_umask = umask(0);
	umask(launch.jail.callers_umask & ~S_IRWXU);
	launch.jail.registration = NO_REGISTRATION;
	launch.invocation = invocation;
	if (choose_command(invocation, err) < 0 ||
	    run_report_open(&launch.report, invocation->report, request->project, err) < 0)
		return -1;

	/* Meanwhile, on another processor; step 3 uses it if it suits the plan. */
	early_init_begin(&launch.jail.early_init, namespaces_recall_last_jail, request,
			 launch.jail.callers_umask);

	/* 1. Plan: decide all that the jail is, and change nothing. */
	launch.plan = plan_make(request, err);
	/* 2. Acquire: write the state, and get the secrets, the draft and the namespaces. */
	bool is_ready = launch.plan && launch_acquire(&launch, err) == 0;
	/* 3. Start: raise the walls, and run the command behind them. */
	bool has_run = is_ready && launch_start(&launch, err) == 0;
	/* 4. Finish: give it all back, and say what the jail has left. */
	return launch_finish(&launch, !has_run, err);
}

int launch_attach(struct invocation *invocation, struct error *err)
{
	static struct session session;
	struct strings *words = &invocation->request.command;
	struct outcome outcome = { 0 };

	if (!words->count)
		return error_set(err, 0, "attach needs a jail's id; remand ps lists them");

	const char *id = *words->items;
	size_t skipped = words->count > 1 && streq(words->items[1], "--") ? 2 : 1;

	*words = words->count > skipped
			 ? (struct strings){ words->items + skipped, words->count - skipped }
			 : (struct strings){ 0 };
	if (choose_command(invocation, err) < 0 ||
	    attach_run(&session, id, words, &outcome, err) < 0)
		return -1;
	if (outcome.exec_error)
		report("%s: %s", *words->items, error_describe(outcome.exec_error));
	if (outcome.ended_with_jail)
		report("the jail has ended, and this command with it");
	session_share_interrupt(&session, &outcome);
	return outcome.status;
}
