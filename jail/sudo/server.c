#include "jail/sudo/server.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "base/channel.h"
#include "base/path.h"
#include "jail/protocol/submit.h"
#include "jail/protocol/system.h"
#include "jail/sudo/accounts.h"
#include "jail/sudo/sessions.h"
#include "landlock/ruleset.h"
#include "seccomp/fake_root.h"
#include "seccomp/load.h"

/* What a SudoRequest carries after the three streams. */
#define DIRECTORY_FD 3

/* A grant there is the host's, which remand must not change. */
static bool is_in_layer(const InitRequest__System *system, const char *path)
{
	LIST_FOR_EACH (mount, &STRINGS_IN(system, writable))
		if (path_is_within(path, *mount))
			return false;
	return true;
}

/* It follows no link. Step by step, since gVisor has no openat2. */
static int make_directory_of(const char *path)
{
	struct strings names = strings_split(pool_keep(path_parent(path)), "/");
	int fd = open("/", O_PATH | O_CLOEXEC);

	LIST_FOR_EACH (name, &names) {
		mkdirat(fd, *name, 0755);
		fd_replace(&fd, openat(fd, *name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
	}
	return fd;
}

/* A jail may have left anything in these places, and the command runs all the same. */
void system_set_up(const InitRequest__System *system)
{
	const struct timespec times[] = { { MTIME_OF_SETUP }, { MTIME_OF_SETUP } };

	/* Before Linux 6.14, fexecve names a process by the number of the descriptor. */
	prctl(PR_SET_NAME, "remand-init");
	if (is_in_layer(system, SYSTEM_PASSWD) && is_in_layer(system, SYSTEM_GROUP))
		account_add(system->user, system->home, system->shell);
	if (!is_in_layer(system, SYSTEM_SUDO) ||
	    faccessat(AT_FDCWD, SYSTEM_SUDO, F_OK, AT_SYMLINK_NOFOLLOW) == 0)
		return;

	AUTO_FD int fd = make_directory_of(SYSTEM_SUDO);

	if (symlinkat(JAIL_SUDO, fd, path_name(SYSTEM_SUDO)) == 0)
		utimensat(fd, path_name(SYSTEM_SUDO), times, AT_SYMLINK_NOFOLLOW);
}

int system_make_read_only(const InitRequest__System *system)
{
	AUTO(ruleset_close) struct ruleset ruleset = { -1 };
	struct error err;

	if (!system->is_read_only)
		return 0;
	if (ruleset_create_for_writes(&ruleset, &err) < 0)
		return -1;
	/* Where one is missing, there is nothing to write. */
	LIST_FOR_EACH (path, &STRINGS_IN(system, writable))
		ruleset_allow_path(&ruleset, *path, RIGHTS_TO_WRITE, &err);
	LIST_FOR_EACH (path, &STRINGS_IN(system, maybe_writable)) {
		AUTO_FD int fd = open_without_links(AT_FDCWD, *path, O_PATH | O_DIRECTORY);
		struct stat status;

		if (fstat(fd, &status) == 0 && status.st_mode & S_IWOTH)
			ruleset_allow(&ruleset, fd, RIGHTS_TO_WRITE, &err);
	}
	return ruleset_enforce(&ruleset, &err);
}

int sudo_listen(void)
{
	struct sockaddr_un address = session_address(getsid(0));
	AUTO_FD int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	unlink(address.sun_path);
	if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof(address)) < 0 ||
	    chmod(address.sun_path, 0600) < 0 || listen(fd, SOMAXCONN) < 0)
		return -1;
	return fd_take(&fd);
}

static void send_reply(int connection_fd, SudoReply__Kind kind, int number)
{
	SudoReply reply = SUDO_REPLY__INIT;

	reply.kind = kind;
	reply.number = number;
	channel_send(connection_fd, &reply.base, NULL);
}

static int take_callers_place(const SudoRequest *request, const struct channel_fds *fds)
{
	sigset_t none;

	for (int fd = 0; fd < DIRECTORY_FD; fd++)
		if (dup2(fds->items[fd], fd) < 0)
			return -1;
	umask(request->umask);
	for (int number = 1; number < NSIG; number++)
		signal(number, request->ignored_signals >> (number - 1) & 1 ? SIG_IGN : SIG_DFL);
	sigemptyset(&none);
	if (fchdir(fds->items[DIRECTORY_FD]) < 0 ||
	    (request->has_process_group ? setpgid(0, request->process_group) : setsid()) < 0)
		return -1;
	return sigprocmask(SIG_SETMASK, &none, NULL);
}

static int run_as_root(int connection_fd, const SudoRequest *request, const struct channel_fds *fds,
		       const InitRequest__Start *start)
{
	struct strings argv = STRINGS_IN(request, argv);

	POOL_ADD(&argv, NULL);
	clearenv();
	LIST_FOR_EACH (assignment, &STRINGS_IN(start->system, environment))
		putenv((char *)*assignment);
	LIST_FOR_EACH (assignment, &STRINGS_IN(request, environment))
		putenv((char *)*assignment);

	/* The tracer comes last, so that the jail cannot make this process leave out a filter. */
	bool is_ready = take_callers_place(request, fds) == 0 &&
			(!start->has_denials ||
			 filter_load(start->denials.data, start->denials.len, 0) == 0) &&
			filter_load(fake_root_filter.data, fake_root_filter.size, 0) == 0 &&
			(!start->trace || submit_to_tracer(start->trace) == 0);

	if (is_ready) {
		send_reply(connection_fd, SUDO_REPLY__KIND__STARTED, getpid());
		execvp(request->program, (char **)argv.items);
	}
	dprintf(STDERR_FILENO, "sudo: %s: %s\n", request->program,
		is_ready && errno == ENOENT ? "command not found" : strerror(errno));
	return 1;
}

/* Whoever kills the caller's process group means the command too, which is not in it. */
static void hang_up_with_caller(int connection_fd, pid_t command)
{
	sigset_t child;

	/* No pidfd, which gVisor lacks. All signals are blocked. */
	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);

	AUTO_FD int command_fd = signalfd(-1, &child, SFD_CLOEXEC);
	struct pollfd events[] = { { connection_fd, POLLIN }, { command_fd, POLLIN } };

	if (command_fd >= 0 && poll(events, ARRAY_LENGTH(events), -1) > 0 && events[0].revents) {
		kill(-command, SIGHUP);
		kill(-command, SIGCONT);
	}
}

/* NULL unless it is whole. */
static SudoRequest *receive_request(int connection_fd, struct channel_fds *fds)
{
	SudoRequest *request = channel_receive(connection_fd, &sudo_request__descriptor, fds);

	if (request && (!request->n_argv || fds->count != DIRECTORY_FD + 1))
		message_free(&request);
	return request;
}

static void monitor(int connection_fd, const InitRequest__Start *start)
{
	struct channel_fds fds = { 0 };
	AUTO(message_free) SudoRequest *request = receive_request(connection_fd, &fds);
	int status;

	/* So that only the command's end sends it. */
	sigaction(SIGCHLD, &(struct sigaction){ .sa_flags = SA_NOCLDSTOP }, NULL);

	pid_t pid = request ? fork() : -1;

	if (pid == 0)
		_exit(run_as_root(connection_fd, request, &fds, start));
	channel_fds_close(&fds);
	if (pid > 0 && !request->has_process_group)
		hang_up_with_caller(connection_fd, pid);
	if (pid > 0 && waitpid(pid, &status, 0) == pid)
		send_reply(connection_fd, SUDO_REPLY__KIND__ENDED, status);
}

void sudo_serve(int listener_fd, const InitRequest__Start *start)
{
	AUTO_FD int fd = accept4(listener_fd, NULL, NULL, SOCK_CLOEXEC);

	if (fd < 0 || fork() != 0)
		return;
	/* Twice, since the leader of an attached session waits for all its children at the end. */
	if (fork() == 0) {
		close_range(3, fd - 1, 0);
		close_range(fd + 1, ~0U, 0);
		monitor(fd, start);
	}
	_exit(0);
}
