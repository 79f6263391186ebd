#include "jail/walls/first_process.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/auxv.h>

#include "base/cleanup.h"
#include "base/process.h"
#include "confine/capabilities.h"
#include "host/namespace.h"
#include "jail/walls/checked_open.h"
#include "jail/walls/isolate.h"
#include "jail/walls/last_walls.h"

struct first_call {
	const struct first_process *first;
	int host_proc_fd, launchers_end, control_fd;
};

static int send_report(int control_fd, InitReport__Kind kind, int fd, struct error *err)
{
	InitReport report = INIT_REPORT__INIT;

	report.kind = kind;
	report.has_brings_descriptor = report.brings_descriptor = fd >= 0;
	if (channel_send(control_fd, &report.base, &(struct channel_fds){ { fd }, fd >= 0 }) < 0)
		return error_set(err, errno, "send the jail's descriptors out");
	return 0;
}

/* A /proc shows the pid namespace of whoever began it. */
static int send_proc(int control_fd, struct error *err)
{
	AUTO_FD int fd = mount_begin("proc");

	if (fd >= 0)
		return send_report(control_fd, INIT_REPORT__KIND__BEGAN, fd, err);
	error_fill(err, errno, "mount /proc in the jail");
	return namespaces_explain(err);
}

static int await_last_walls(int control_fd, struct error *err)
{
	AUTO(channel_fds_close) struct channel_fds fds = { 0 };
	AUTO(message_free)
	InitRequest *request = channel_receive(control_fd, &init_request__descriptor, &fds);

	return last_walls_raise(request ? request->last_walls : NULL, &fds, err);
}

static int give_up_rights(const struct first_call *call, struct error *err)
{
	const struct first_process *first = call->first;
	int listener_fd = -1;

	if (/* First, so that nothing outlives the launcher or keeps its terminal. */
	    isolate_session(err) < 0 || send_proc(call->control_fd, err) < 0 ||
	    isolate_cgroup(first->cgroup, err) < 0 ||
	    isolate_processes(call->host_proc_fd, first->most_pids, err) < 0 ||
	    streams_close_others(first->streams, err) < 0 || capabilities_drop(err) < 0 ||
	    /* Last, so that the allowlist needs none of the calls above. */
	    filters_install(first->filters, &listener_fd, err) < 0)
		return -1;
	if (first->awaits_last_walls && await_last_walls(call->control_fd, err) < 0)
		return -1;
	return send_report(call->control_fd, INIT_REPORT__KIND__READY, listener_fd, err);
}

/* The exec leaves nothing of the caller's environment in the memory of pid 1. */
static void run_init(const struct first_process *first, int control_fd)
{
	char *argv[] = { "remand-init", pool_printf("%d", control_fd), NULL };
	char *environment[] = { NULL };
	int fd;

	fcntl(control_fd, F_SETFD, 0);
	umask(first->umask);
	if (!first->host_program)
		execve(first->program, argv, environment);
	else if ((fd = init_open(first->program, first->host_program)) >= 0)
		fexecve(fd, argv, environment);
}

static int become_init(void *argument)
{
	const struct first_call *call = argument;
	struct error err;

	/* Or the end of the launcher would not close the socket. */
	close(call->launchers_end);
	if (give_up_rights(call, &err) == 0) {
		run_init(call->first, call->control_fd);
		error_fill(&err, errno, "start the jail's init");
	}
	give_up_start(call->control_fd, &err);
}

pid_t first_process_start(const struct first_process *first, int host_proc_fd, const int ends[2])
{
	return process_fork(become_init,
			    &(struct first_call){ first, host_proc_fd, ends[0], ends[1] },
			    CLONE_PARENT);
}

int first_process_receive_proc(int control_fd, struct error *err)
{
	struct channel_fds fds = { 0 };
	AUTO(message_free)
	InitReport *report = channel_receive(control_fd, &init_report__descriptor, &fds);

	if (!report)
		return error_set(err, errno, "hear from the jail's first process");
	if (report->text)
		return error_set(err, 0, "%s", report->text);
	return fds.count ? *fds.items : error_set(err, EMFILE, "receive the jail's descriptors");
}

/* The build links it as it does this program. */
bool init_is_static(void)
{
	return !getauxval(AT_BASE);
}
