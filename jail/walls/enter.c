/*
 * Two processes raise the walls, side by side. The setup process builds the mounts and the Landlock
 * rules. Meanwhile pid 1 gives up its rights (first_process.c) and becomes remand-init, which takes
 * on those rules before it reads a command (last_walls.c).
 *
 * As after vfork, the setup process works in the launcher's memory and on its descriptors, while
 * the launcher waits.
 */
#include "jail/walls/enter.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/socket.h>

#include "base/cleanup.h"
#include "base/process.h"
#include "base/status.h"
#include "host/namespace.h"
#include "jail/walls/landlock_rules.h"

struct setup_call {
	struct jail_setup *setup;
	struct error *err;
	pid_t launcher;
	int result;
	bool has_returned;
};

/* If pid 1 is gone, its last report or its status says why, so a failure to send is passed over. */
static int send_last_walls(struct jail_setup *setup, struct error *err)
{
	InitRequest__LastWalls walls = INIT_REQUEST__LAST_WALLS__INIT;
	InitRequest request = INIT_REQUEST__INIT;
	AUTO(channel_fds_close) struct channel_fds fds = { 0 };
	AUTO(ruleset_close) struct ruleset ruleset = { -1 };

	/* The pty comes from the new root's /dev/pts. */
	if (streams_open(setup->streams, &fds, &setup->for_launcher, err) < 0 ||
	    landlock_make_rules(setup->acquired, stdin_to_allow(*fds.items), &ruleset, err) < 0)
		return -1;
	request.last_walls = &walls;
	walls.directory = (char *)setup->acquired->plan->cwd;
	walls.terminal_stream = streams_find_terminal(setup->streams);
	walls.has_terminal_stream = walls.terminal_stream >= 0;
	walls.brings_ruleset = ruleset.fd >= 0;
	if (walls.brings_ruleset)
		fds.items[fds.count++] = fd_take(&ruleset.fd);
	if (channel_send(setup->init.control_fd, &request.base, &fds) < 0 && errno != EPIPE)
		return error_set(err, errno, "send the jail its descriptors");
	return 0;
}

static int fail_namespaces(struct error *err)
{
	error_fill(err, errno, "make the jail's namespaces");
	return namespaces_explain(err);
}

static int start_init(struct jail_setup *setup, struct rootfs *rootfs, struct error *err)
{
	AUTO_FD int host_proc_fd = open("/proc", O_PATH | O_CLOEXEC);
	int ends[2];

	if (rootfs_begin(rootfs, &setup->shared.root_template) < 0)
		return -1;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return error_set(err, errno, "make the jail's control socket");

	AUTO_FD int inits_end = ends[1];

	setup->init.control_fd = ends[0];
	if (isolate_children() < 0 ||
	    (setup->init.pid = first_process_start(&setup->first, host_proc_fd, ends)) < 0)
		return fail_namespaces(err);
	return 0;
}

static int raise_walls(struct jail_setup *setup, struct error *err)
{
	const struct plan *plan = setup->acquired->plan;
	AUTO(rootfs_close) struct rootfs rootfs = rootfs_new(setup->acquired, err);
	AUTO_FD int early_mounts_fd = fd_take(&setup->init.mount_namespace_fd);

	/* Only a process in the user namespace can make the others in it. */
	if (isolate_user_and_network(&setup->shared, plan->network.host, err) < 0)
		return -1;
	if (rootfs_copy_host(&setup->shared.root_template) < 0)
		return fail_namespaces(err);
	if (/* This needs the host's files in view. */
	    streams_open_stdin_file(setup->streams, err) < 0 ||
	    (setup->init.pid < 0 ? start_init(setup, &rootfs, err)
				 : rootfs_join(&rootfs, early_mounts_fd)) < 0 ||
	    (rootfs.from.proc_fd = first_process_receive_proc(setup->init.control_fd, err)) < 0 ||
	    rootfs_finish(&rootfs) < 0 || send_last_walls(setup, err) < 0 ||
	    isolate_name_server(&plan->network, &setup->for_launcher, err) < 0)
		return -1;
	setup->tap_count = isolate_taps(&plan->network, &setup->for_launcher);
	return 0;
}

static int set_up(void *argument)
{
	struct setup_call *call = argument;

	/* Held up in a mount, it would keep all the launcher's locks and streams. */
	process_end_with(call->launcher);
	call->result = raise_walls(call->setup, call->err);
	call->has_returned = true;
	return 0;
}

static void choose_program(struct first_process *first, const struct plan *plan)
{
	first->program = plan->runsc ? JAIL_GVISOR : JAIL_INIT;
	/* Before the last walls, nothing may run but a static remand-init from the root template.
	 */
	first->awaits_last_walls = !init_is_static() || plan->system || plan->runsc;
	if (plan->system) {
		struct stat *status = pool_alloc(sizeof(*status));

		stat(plan_mount_at(plan, first->program)->source, status);
		first->host_program = status;
	}
}

int jail_enter(struct jail_setup *setup, struct early_init *early, struct error *err)
{
	struct setup_call call = { setup, err, getpid() };

	choose_program(&setup->first, setup->acquired->plan);
	setup->init = early_init_take(early, &setup->first, &setup->shared);
	setup->setup_process = process_vfork(set_up, &call, CLONE_FILES);
	if (setup->setup_process < 0)
		return error_set(err, errno, "start a process");
	if (call.has_returned)
		return call.result;

	/* It has left our memory in any state, so we cannot go on. Init ends with us. */
	report("the process that makes the jail was killed");
	_exit(STATUS_REMAND_FAILED);
}
