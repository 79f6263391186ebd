/*
 * The launcher starts a setup process, which enters the namespaces and starts init as its sibling.
 * Init raises the walls around itself, and then runs remand-init. As after vfork, both work in the
 * launcher's memory until then, while the launcher waits.
 */
#include "jail/walls/enter.h"

#include <fcntl.h>
#include <sched.h>

#include "base/cleanup.h"
#include "base/process.h"
#include "base/status.h"
#include "confine/capabilities.h"
#include "host/namespace.h"
#include "jail/protocol/init.pb-c.h"
#include "jail/walls/checked_open.h"
#include "jail/walls/landlock_rules.h"
#include "jail/walls/rootfs.h"

struct setup_call {
	struct jail_setup *setup;
	struct error *err;
	pid_t init; /* or -1 */
	bool has_returned;
};

static int raise_walls(struct jail_setup *setup, struct channel_fds *for_launcher,
		       size_t *tap_count, int *listener_fd, struct error *err)
{
	const struct acquired *acquired = setup->acquired;

	if (/* First, so that nothing outlives the launcher or keeps its terminal. */
	    isolate_session(err) < 0 ||
	    /* These three need the host's files in view. */
	    isolate_cgroup(setup->cgroup, err) < 0 ||
	    isolate_processes(setup->most_pids, err) < 0 ||
	    streams_open_stdin_file(&setup->streams, err) < 0 ||
	    rootfs_enter(acquired, &setup->shared.root_template, err) < 0 ||
	    /* The pty comes from the new root's /dev/pts. */
	    streams_install(&setup->streams, for_launcher, err) < 0 ||
	    /* After the last mount, which it would forbid. */
	    landlock_confine(acquired, streams_stdin_to_allow(), err) < 0 ||
	    /* Its port takes a capability. */
	    isolate_name_server(&acquired->plan->network, for_launcher, err) < 0)
		return -1;
	/* So do these. */
	*tap_count = isolate_taps(&acquired->plan->network, for_launcher);
	if (capabilities_drop(err) < 0 ||
	    /* With no more rights than the command has, as the draft may have a link there. */
	    working_directory_enter(acquired->plan->cwd, err) < 0 ||
	    /* Last, so that the allowlist needs none of the calls above. */
	    filters_install(setup->filters, listener_fd, err) < 0)
		return -1;
	return 0;
}

static int report_ready(int control_fd, struct channel_fds *fds, size_t tap_count,
			struct root_template_fds new_root_template, int listener_fd,
			struct error *err)
{
	InitReport report = INIT_REPORT__INIT;

	report.kind = INIT_REPORT__KIND__READY;
	report.has_brings_taps = true;
	report.brings_taps = tap_count;
	report.has_brings_root_template = report.brings_root_template =
		new_root_template.root_fd >= 0;
	report.has_brings_listener = report.brings_listener = listener_fd >= 0;
	if (report.brings_root_template) {
		fds->items[fds->count++] = new_root_template.root_fd;
		fds->items[fds->count++] = new_root_template.host_fd;
	}
	if (report.brings_listener)
		fds->items[fds->count++] = listener_fd;
	if (channel_send(control_fd, &report.base, fds) < 0)
		return error_set(err, errno, "send the jail's descriptors out");
	return 0;
}

/* `host_init` is NULL unless other jails can write the root. */
static void run_init(const char *path, int control_fd, const struct stat *host_init)
{
	char *argv[] = { "remand-init", pool_printf("%d", control_fd), NULL };
	char *environment[] = { NULL };
	int fd;

	if (!host_init)
		execve(path, argv, environment);
	else if ((fd = init_open(path, host_init)) >= 0)
		fexecve(fd, argv, environment);
}

/* The exec leaves nothing of the caller's environment in the memory of pid 1. */
static int become_init(void *argument)
{
	struct jail_setup *setup = argument;
	const struct plan *plan = setup->acquired->plan;
	const char *init = plan->runsc ? JAIL_GVISOR : JAIL_INIT;
	bool had_root_template = setup->shared.root_template.root_fd >= 0;
	struct channel_fds fds = { 0 };
	InitReport report = INIT_REPORT__INIT;
	struct error err;
	struct stat host_init = { 0 };
	size_t tap_count = 0;
	int listener_fd = -1;

	if (plan->system)
		stat(plan_mount_at(plan, init)->source, &host_init);
	if (raise_walls(setup, &fds, &tap_count, &listener_fd, &err) == 0 &&
	    report_ready(setup->control_fd, &fds, tap_count,
			 had_root_template ? NO_ROOT_TEMPLATE : setup->shared.root_template,
			 listener_fd, &err) == 0) {
		fcntl(setup->control_fd, F_SETFD, 0);
		umask(setup->umask);
		run_init(init, setup->control_fd, plan->system ? &host_init : NULL);
		error_fill(&err, errno, "start the jail's init");
	}
	report.kind = INIT_REPORT__KIND__FAILED;
	report.text = err.text;
	channel_send(setup->control_fd, &report.base, NULL);
	return STATUS_REMAND_FAILED;
}

/* Only a process in the user namespace can make the others in it. */
static int enter_namespaces(void *argument)
{
	struct setup_call *call = argument;
	struct jail_setup *setup = call->setup;
	bool has_host_network = setup->acquired->plan->network.host;

	if (isolate_user_and_network(&setup->shared, has_host_network, call->err) == 0 &&
	    (rootfs_copy_host(&setup->shared.root_template) < 0 ||
	     unshare(CLONE_NEWIPC | CLONE_NEWUTS | CLONE_NEWPID) < 0 ||
	     (call->init = process_vfork(become_init, setup, CLONE_PARENT)) < 0)) {
		error_fill(call->err, errno, "make the jail's namespaces");
		namespaces_explain(call->err);
	}
	call->has_returned = true;
	return 0;
}

pid_t jail_enter(struct jail_setup *setup, pid_t *setup_process, struct error *err)
{
	struct setup_call call = { setup, err, -1 };

	*setup_process = process_vfork(enter_namespaces, &call, 0);
	if (*setup_process < 0)
		return error_set(err, errno, "start a process");
	if (call.has_returned)
		return call.init;

	/* Init may still be running in our memory, so we cannot go on. It ends with us. */
	report("the process that makes the jail was killed");
	_exit(STATUS_REMAND_FAILED);
}
