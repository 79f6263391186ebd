/*
 * pid 1 of a jail, behind all its walls. It starts the command, passes signals on, reaps, and ends
 * every process when the command, the time or the launcher ends. For an attached command, a
 * child of it does the same, but ends only that command.
 */
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/channel.h"
#include "base/cleanup.h"
#include "base/path.h"
#include "base/process.h"
#include "base/status.h"
#include "jail/init/attached_streams.h"
#include "jail/init/background.h"
#include "jail/init/copy_up.h"
#include "jail/init/outputs.h"
#include "jail/init/tracer.h"
#include "jail/protocol/init.pb-c.h"
#include "jail/protocol/submit.h"
#include "jail/sudo/client.h"
#include "jail/sudo/server.h"
#include "jail/walls/last_walls.h"
#include "jail/walls/tmpfs.h"
#include "jail/watchers/watchers.h"
#include "seccomp/load.h"

/* Between SIGTERM and SIGKILL at the time limit. */
#define GRACE_MS 1000

struct init {
	int control_fd, signal_fd;
	int terminal_fd; /* or -1. While it is open, the command closing its own hangs nothing up */
	int sudo_fd;     /* -1 on the host's system */
	pid_t command;
	int64_t deadline; /* or 0 */
	bool is_ending, timed_out;
	const InitRequest__Start *start;
	const InitRequest__Start *first; /* of which an attached command gets all but the words */
	struct watchers watchers;
	struct tracer *tracer; /* or NULL */
	struct outputs outputs;
};

static void send_report(const struct init *init, InitReport__Kind kind, int number)
{
	InitReport report = INIT_REPORT__INIT;

	report.kind = kind;
	report.has_number = true;
	report.number = number;
	channel_send(init->control_fd, &report.base, NULL);
}

static int report_failure(const struct init *init)
{
	send_report(init, INIT_REPORT__KIND__FAILED, errno);
	return STATUS_REMAND_FAILED;
}

static char **with_null_at_end(char **words, size_t count)
{
	char **vector = pool_alloc((count + 1) * sizeof(*vector));

	for (size_t i = 0; i < count; i++)
		vector[i] = words[i];
	return vector;
}

static int run_command(void *argument)
{
	const struct init *init = argument;
	const InitRequest__Start *start = init->first;
	char **command = with_null_at_end(init->start->argv, init->start->n_argv);
	sigset_t none;

	/* A group of its own, since one that holds the session's leader ignores Ctrl-Z. */
	setpgid(0, 0);
	if (init->terminal_fd >= 0)
		tcsetpgrp(init->terminal_fd, getpid());
	/* First, or the tracer would take the paths that this opens for the command's. */
	if (start->system && system_make_read_only(start->system) < 0)
		return report_failure(init);
	if (init->tracer && tracer_submit(init->tracer) < 0)
		return STATUS_REMAND_FAILED;
	/* Not sooner, since with a tracer, only that hears of a stop. */
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	if (start->has_denials && filter_load(start->denials.data, start->denials.len, 0) < 0)
		return report_failure(init);

	/* Not execvpe, which would search init's PATH and not the command's. */
	environ = with_null_at_end(start->environment, start->n_environment);
	execvp(*command, command);

	int failure = errno;

	send_report(init, INIT_REPORT__KIND__NOT_STARTED, failure);
	return failure == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_EXECUTE;
}

/* All of ours are close-on-exec. The rest are the command's, and a pipe must end when it does. */
static void close_inherited(const struct init *init)
{
	int highest =
		MAX(MAX(init->control_fd, init->sudo_fd), MAX(init->signal_fd, init->terminal_fd));

	highest = MAX(highest, init->outputs.highest_fd);
	for (int fd = 0; fd < highest; fd++)
		if (fcntl(fd, F_GETFD) == 0)
			close(fd);
	syscall(SYS_close_range, highest + 1, ~0U, 0);

	/* Or a descriptor that comes later could be taken for a standard stream. */
	for (int fd = 0; fd < 3; fd++)
		open("/dev/null", O_RDWR | O_CLOEXEC);
}

/* The last walls come first, unless pid 1 has raised them before it became this program. */
static InitRequest *receive_start(const struct init *init)
{
	struct channel_fds fds = { 0 };
	InitRequest *request = channel_receive(init->control_fd, &init_request__descriptor, &fds);
	struct error err;

	if (request && request->last_walls && last_walls_raise(request->last_walls, &fds, &err) < 0)
		give_up_start(init->control_fd, &err);
	channel_fds_close(&fds);
	if (!request || !request->last_walls)
		return request;
	message_free(&request);
	return channel_receive(init->control_fd, &init_request__descriptor, NULL);
}

static int start_command(struct init *init)
{
	InitRequest *request = receive_start(init);

	if (!request || !request->start || !request->start->n_argv)
		return -1;
	pool_keep(request);
	init->start = request->start;
	init->first = init->first ?: request->start;
	init->terminal_fd = init->start->has_terminal_fd ? init->start->terminal_fd
							 : open("/dev/tty", O_RDWR | O_CLOEXEC);
	if (init->start->has_terminal_fd)
		fcntl(init->terminal_fd, F_SETFD, FD_CLOEXEC);
	if (outputs_open(&init->outputs, init->start) < 0)
		return -1;
	init->sudo_fd = -1;
	if (init->start->system && getpid() == 1)
		system_set_up(init->start->system);
	/* The jail may have left no room for an attached session's socket. Init's then serves. */
	if (init->first->system && (init->sudo_fd = sudo_listen()) < 0 && getpid() == 1)
		return -1;

	/* A Ctrl-Z could stop the child before its exec, and us with it after a vfork. */
	if (request->start->trace && getpid() == 1)
		init->command = tracer_fork(&init->tracer, request->start->trace, init->control_fd);
	else
		init->command =
			init->terminal_fd < 0 ? process_vfork(run_command, init, 0) : fork();
	if (init->command == 0)
		_exit(run_command(init));
	if (init->command < 0)
		return -1;
	/* Here too, since a signal for the group may come before the child has run. */
	setpgid(init->command, init->command);
	close_inherited(init);
	if (request->start->has_time_limit_ms)
		init->deadline = monotonic_ms() + request->start->time_limit_ms;
	return 0;
}

static int64_t microseconds(struct timeval time)
{
	return time.tv_sec * 1000000LL + time.tv_usec;
}

/* Reports before exiting, so that the caller does not wait for the mounts to be taken down. */
static _Noreturn void end_jail(const struct init *init, int status)
{
	InitReport report = INIT_REPORT__INIT;
	struct rusage usage = { 0 };

	if (getpid() == 1 && !init->is_ending && status < STATUS_REMAND_FAILED) {
		struct strings names = background_wait(init->tracer);

		report.background = (char **)names.items;
		report.n_background = names.count;
	}
	do
		kill(getpid() == 1 ? -1 : -init->command, SIGKILL);
	while (waitpid(-1, NULL, __WALL) > 0 || errno == EINTR);
	outputs_drain(&init->outputs);
	getrusage(RUSAGE_CHILDREN, &usage);
	report.kind = init->timed_out ? INIT_REPORT__KIND__TIMED_OUT : INIT_REPORT__KIND__ENDED;
	report.has_number = report.has_user_us = report.has_system_us = report.has_peak_bytes =
		true;
	report.number = status;
	report.user_us = microseconds(usage.ru_utime);
	report.system_us = microseconds(usage.ru_stime);
	report.peak_bytes = usage.ru_maxrss * 1024LL;
	report.has_filled_tmp = report.filled_tmp = status && tmpfs_is_full("/" TMPFS_PATH);
	report.has_was_ended = report.was_ended = init->is_ending;
	tracer_report(init->tracer, &report);
	channel_send(init->control_fd, &report.base, NULL);
	_exit(0);
}

static void signal_foreground(const struct init *init, int number)
{
	pid_t group = init->terminal_fd < 0 ? -1 : tcgetpgrp(init->terminal_fd);

	if (group <= 1 || kill(-group, number) < 0)
		group = 0;
	/* A shell's foreground job is not what stopped, nor all that must hear of a hang-up. */
	if (group != init->command && (!group || number == SIGCONT || number == SIGHUP))
		kill(-init->command, number);
}

static void take_signals(struct init *init)
{
	struct signalfd_siginfo signal = { 0 };
	int status;

	if (read(init->signal_fd, &signal, sizeof(signal)) > 0 &&
	    (int)signal.ssi_signo == SIGNAL_TO_TRACE && signal.ssi_code == SI_TKILL &&
	    signal.ssi_pid)
		tracer_adopt(init->tracer, (pid_t)signal.ssi_pid);
	/* So the child that serves an attached command hears of begin_ending. */
	if (signal.ssi_signo == SIGTERM && signal.ssi_pid == 1)
		init->is_ending = true;
	/* The terminal's hang-up comes to the leader of its session alone. */
	if (signal.ssi_signo == SIGHUP && signal.ssi_code == SI_KERNEL) {
		signal_foreground(init, SIGHUP);
		signal_foreground(init, SIGCONT);
	}
	for (pid_t pid; (pid = tracer_reap(init->tracer, &status)) > 0;) {
		if (pid != init->command)
			continue;
		if (!WIFSTOPPED(status))
			end_jail(init, shell_status(status));
		send_report(init, INIT_REPORT__KIND__STOPPED, WSTOPSIG(status));
	}
}

/* The command gets this long to end by itself. */
static void begin_ending(struct init *init)
{
	if (init->is_ending)
		return;
	init->is_ending = true;
	init->deadline = monotonic_ms() + GRACE_MS;
	kill(-1, SIGTERM);
	kill(-1, SIGCONT);
}

/* Returns in the child too, which from then on serves the attached command's caller. */
static void attach(struct init *init, int connection_fd)
{
	if (fork() != 0) {
		close(connection_fd);
		return;
	}
	/* By this name, background_wait tells it from the user's processes. */
	prctl(PR_SET_NAME, "remand-init");
	close(init->control_fd);
	fd_close(&init->terminal_fd);
	fd_close(&init->sudo_fd);
	watchers_close(&init->watchers);
	*init = (struct init){ connection_fd, init->signal_fd, .first = init->first };
	if (attached_streams_install(init->control_fd) < 0 || start_command(init) < 0)
		_exit(report_failure(init));
}

static void take_watch_call(struct init *init, const InitRequest__Watch *call,
			    struct channel_fds *fds)
{
	InitReport report = INIT_REPORT__INIT;
	AUTO_FD int fd = watchers_take_call(&init->watchers, call, fds, &report);

	channel_send(init->control_fd, &report.base, &(struct channel_fds){ { fd }, fd >= 0 });
}

static void take_request(struct init *init)
{
	AUTO(channel_fds_close) struct channel_fds fds = { 0 };
	AUTO(message_free)
	InitRequest *request = channel_receive(init->control_fd, &init_request__descriptor, &fds);

	if (request && request->copy_up)
		send_report(init, INIT_REPORT__KIND__COPIED_UP,
			    fds.count >= 2 ? copy_up_for_rename(request->copy_up, fds.items[0],
								fds.items[1],
								fds.count > 2 ? fds.items[2] : -1)
					   : 0);
	else if (request && request->watch)
		take_watch_call(init, request->watch, &fds);
	else if (request && request->attach && fds.count == 1)
		attach(init, fds.items[--fds.count]);
	else if (request && request->stop)
		begin_ending(init);
	else if (!request || !request->signal)
		end_jail(init, STATUS_REMAND_FAILED);
	else if (request->signal->to_foreground_group)
		signal_foreground(init, request->signal->number);
	else
		kill(init->command, request->signal->number);
}

/* Returns how many ms the next poll may take, or -1. */
static int enforce_deadline(struct init *init)
{
	if (!init->deadline)
		return -1;
	if (monotonic_ms() >= init->deadline) {
		if (init->is_ending)
			end_jail(init, STATUS_SIGNAL_BASE + SIGKILL);
		init->timed_out = true;
		begin_ending(init);
	}
	return MIN(MAX(init->deadline - monotonic_ms(), 0), INT_MAX);
}

static void serve_once(struct init *init)
{
	enum {
		SIGNALS,
		CONTROL,
		SUDO,
		OUTPUTS,
		WATCHERS = OUTPUTS + OUTPUT_COUNT
	};
	size_t count = WATCHERS + watchers_poll_count(&init->watchers);
	AUTO_FREE struct pollfd *events = xzalloc(count * sizeof(*events));
	/* As unsigned numbers, -1 is the longest time. */
	unsigned for_watchers = watchers_interests(&init->watchers, events + WATCHERS),
		 for_deadline = enforce_deadline(init);

	events[SIGNALS] = (struct pollfd){ init->signal_fd, POLLIN };
	events[CONTROL] = (struct pollfd){ init->control_fd, POLLIN };
	events[SUDO] = (struct pollfd){ init->sudo_fd, POLLIN };
	outputs_interests(&init->outputs, events + OUTPUTS);
	if (poll(events, count, (int)MIN(for_watchers, for_deadline)) < 0 && errno != EINTR)
		end_jail(init, STATUS_REMAND_FAILED);
	if (events[SIGNALS].revents)
		take_signals(init);
	outputs_serve(&init->outputs, events + OUTPUTS);
	watchers_serve(&init->watchers, events + WATCHERS);
	if (events[SUDO].revents)
		sudo_serve(init->sudo_fd, init->first);
	if (events[CONTROL].revents)
		take_request(init);
}

/* UBSan asks this. With no environment and no stderr here, a finding must end the jail to show. */
const char *__ubsan_default_options(void);
const char *__ubsan_default_options(void)
{
	return "halt_on_error=1";
}

int main(int argc, char **argv)
{
	struct init init = { 0 };
	sigset_t signals;

	if (argc && streq(path_name(*argv), "sudo"))
		return sudo_main(argc, argv);

	/* Anywhere else, kill(-1) would reach all that the user runs. */
	if (getpid() != 1 || argc != 2) {
		report("remand-init is started by remand, and is of no use by itself");
		return STATUS_REMAND_FAILED;
	}
	init.control_fd = strtol(argv[1], NULL, 10);

	sigfillset(&signals);
	sigprocmask(SIG_SETMASK, &signals, NULL);
	init.signal_fd = signalfd(-1, &signals, SFD_CLOEXEC);

	/* Not dumpable, so that the command can neither trace us nor take our descriptors. */
	if (prctl(PR_SET_DUMPABLE, 0) < 0 || fcntl(init.control_fd, F_SETFD, FD_CLOEXEC) < 0 ||
	    init.signal_fd < 0 || start_command(&init) < 0)
		_exit(report_failure(&init));
	for (;;)
		serve_once(&init);
}
