#include "launcher/exit_notices.h"

#include <signal.h>

#include "base/path.h"
#include "base/status.h"
#include "launcher/not_found.h"

#define LONGEST_PROCESS_NAME 15

static void explain_not_found(const struct launch *launch)
{
	struct bytes answer;
	struct error err;

	if (not_found_explain(launch, &answer, &err) < 0)
		report("cannot tell why a program was not found: %s", err.text);
	else if (answer.size)
		report("%s", answer.data);
}

static void explain_status(const struct launch *launch)
{
	const struct acquired *acquired = &launch->acquired;
	const struct outcome *outcome = &launch->outcome;
	const Duration *time = acquired->plan->limits->time;

	if (outcome->status == STATUS_NOT_FOUND)
		explain_not_found(launch);
	else if (outcome->exec_error)
		report("%s: %s", *acquired->command.items, error_describe(outcome->exec_error));
	else if (outcome->status == STATUS_SIGNAL_BASE + SIGSYS)
		report("the command got SIGSYS, with which a jail ends a 32-bit program, or any "
		       "other that is not of remand's own architecture");
	if (outcome->timed_out && time)
		report("the jail was ended at its time limit of %s (%s)", time->text,
		       origin_text(time->origin));
}

static void name_what_was_blocked(const struct plan *plan, const struct outcome *outcome)
{
	if (outcome->tried_nesting)
		report("blocked a program from building a sandbox of its own; to allow it: "
		       "--nesting, or \"nesting: true\" in a profile");
	if (outcome->met_unreachable && !plan->network.host)
		report("blocked a look-up or a connection, as this jail has no network; to allow "
		       "it: --allow HOST or --internet, or for later jails too: remand allow "
		       "--save HOST");
}

/* A copy of itself that an interactive program leaves is its helper, not the user's server. */
static void name_background(const struct launch *launch)
{
	const char *own_name = path_name(*launch->acquired.command.items);
	struct strings names = { 0 };

	LIST_FOR_EACH (name, &launch->outcome.background)
		if (!launch->outcome.was_interactive ||
		    strncmp(*name, own_name, LONGEST_PROCESS_NAME) != 0)
			POOL_ADD(&names, *name);
	if (names.count)
		report("still running when the command exited, and so ended with the jail: %s%s",
		       strings_join(&names, ", "),
		       launch->invocation->verb->id == VERB_RUN
			       ? ""
			       : "; a server lasts as long as its jail, so run it in the "
				 "foreground, or from the shell of remand run");
}

void exit_notices_print(const struct launch *launch)
{
	explain_status(launch);
	if (launch->invocation->quiet)
		return;
	name_what_was_blocked(launch->plan, &launch->outcome);
	name_background(launch);
}

void exit_notices_of_memory(const struct launch *launch)
{
	bool is_cgroups = launch->cgroup && cgroup_ran_out_of_memory(launch->cgroup);
	const Size *memory = is_cgroups ? launch->plan->limits->memory : NULL;

	if (memory)
		report("out of memory: the kernel killed a process at the jail's limit of %s (%s); "
		       "raise it with --memory",
		       memory->text, origin_text(memory->origin));
	else if (is_cgroups)
		report("out of memory: the kernel killed a process in the jail");
	else if (launch->outcome.status == STATUS_SIGNAL_BASE + SIGKILL &&
		 !launch->jail.was_stopped && resources_saw_oom_kill(&launch->jail.resources))
		report("out of memory: the kernel killed a process while the jail ran, and it "
		       "kills a jail's processes before yours; free some memory, or run less at "
		       "once");
}
