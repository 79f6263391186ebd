#include "base/process.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

#include "base/cleanup.h"
#include "base/path.h"
#include "base/stall.h"
#include "base/status.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_UNPOISON_MEMORY_REGION(start, size)
#endif

#define CAPTURE_LIMIT (1 << 30)
#define ROOM_FOR_CALLER 4096
#define DEEPEST_JOB (512 << 10)

const char *program_find(const char *name, const char *search_path)
{
	struct strings directories = strings_split(search_path, ":");

	LIST_FOR_EACH (directory, &directories) {
		const char *path = pool_keep(path_join(*directory, name));
		struct stat status;

		if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0)
			return path;
	}
	return NULL;
}

/* By way of numbers above all those in play, since a source may be another's destination. */
static int arrange_fds(posix_spawn_file_actions_t *actions, const int *fds, int count)
{
	int spare = count;
	int failure = 0;

	for (int i = 0; i < count; i++)
		spare = fds[i] >= spare ? fds[i] + 1 : spare;
	for (int i = 0; i < count && !failure; i++)
		failure = fds[i] < 0 ? posix_spawn_file_actions_addopen(actions, spare + i,
									"/dev/null", O_RDWR, 0)
				     : posix_spawn_file_actions_adddup2(actions, fds[i], spare + i);
	for (int i = 0; i < count && !failure; i++)
		failure = posix_spawn_file_actions_adddup2(actions, spare + i, i);
	return failure ?: posix_spawn_file_actions_addclosefrom_np(actions, count);
}

pid_t process_spawn(const struct spawn *spawn, struct error *err)
{
	AUTO(posix_spawn_file_actions_destroy) posix_spawn_file_actions_t actions;
	AUTO(posix_spawnattr_destroy) posix_spawnattr_t attributes;
	sigset_t no_signals;
	pid_t pid = -1;

	posix_spawn_file_actions_init(&actions);
	posix_spawnattr_init(&attributes);
	sigemptyset(&no_signals);
	posix_spawnattr_setsigmask(&attributes, &no_signals);
	posix_spawnattr_setflags(&attributes,
				 POSIX_SPAWN_SETSIGMASK |
					 (spawn->own_session ? POSIX_SPAWN_SETSID : 0));

	int failure = arrange_fds(&actions, spawn->fds, spawn->fd_count);

	if (!failure)
		failure = posix_spawn(&pid, spawn->argv[0], &actions, &attributes,
				      (char *const *)spawn->argv, spawn->environment ?: environ);
	return failure ? error_set(err, failure, "start %s", spawn->argv[0]) : pid;
}

void process_end_with(pid_t parent)
{
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() != parent)
		_exit(STATUS_REMAND_FAILED);
}

/* Never inlined, so that its frame is small, and the last on the stack. */
__attribute__((noinline)) pid_t process_fork(int (*job)(void *), void *argument, int clone_flags)
{
	/* As with vfork, it goes on beneath us on our stack, whose pages are at hand. */
	char *stack = (char *)__builtin_frame_address(0) - ROOM_FOR_CALLER;
	pid_t pid = clone(job, stack, clone_flags | SIGCHLD, argument);

	/* An exec leaves its frames marked. */
	ASAN_UNPOISON_MEMORY_REGION(stack - DEEPEST_JOB, DEEPEST_JOB);
	return pid;
}

pid_t process_vfork(int (*job)(void *), void *argument, int clone_flags)
{
	return process_fork(job, argument, clone_flags | CLONE_VM | CLONE_VFORK);
}

int shell_status(int wait_status)
{
	return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status)
				      : STATUS_SIGNAL_BASE + WTERMSIG(wait_status);
}

bool process_is_stopped(pid_t pid)
{
	siginfo_t child = { 0 };

	return waitid(P_PID, pid, &child, WSTOPPED | WNOHANG | WNOWAIT) == 0 && child.si_pid;
}

int process_wait(pid_t pid)
{
	int status;

	if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
		return STATUS_REMAND_FAILED;
	return shell_status(status);
}

static int read_from_start(int fd, struct bytes *content)
{
	return lseek(fd, 0, SEEK_SET) < 0 ? -1 : read_all(fd, CAPTURE_LIMIT, content);
}

/* Why it was killed goes where its own complaint would. */
static int wait_for_program(const struct capture *capture, pid_t pid, int errors_fd)
{
	struct error stall;

	if (capture->needs_no_fifo && stall_watch(pid, path_name(*capture->argv), &stall) < 0)
		write_all(errors_fd, stall.text, strlen(stall.text));
	return process_wait(pid);
}

/* In a child: as process_spawn sets one up, for three streams. */
static int take_streams(const int *fds, struct error *err)
{
	int copies[3];
	sigset_t no_signals;

	sigemptyset(&no_signals);
	sigprocmask(SIG_SETMASK, &no_signals, NULL);
	for (int i = 0; i < 3; i++)
		copies[i] = fcntl(fds[i], F_DUPFD, 3);
	for (int i = 0; i < 3; i++)
		if (dup2(copies[i], i) < 0)
			return error_set(err, errno, "pass a stream on");
	closefrom(3);
	return 0;
}

/* The child itself becomes the program, so that the caller can watch and kill that. */
static pid_t spawn_confined(const struct capture *capture, const struct spawn *spawn,
			    struct error *err)
{
	pid_t pid = fork();

	if (pid != 0)
		return pid < 0 ? error_set(err, errno, "start %s", spawn->argv[0]) : pid;
	if (take_streams(spawn->fds, err) == 0 && capture->confine(capture->context, err) == 0) {
		execve(*spawn->argv, (char *const *)spawn->argv, spawn->environment ?: environ);
		error_fill(err, errno, "start %s", spawn->argv[0]);
	}
	write_all(STDERR_FILENO, err->text, strlen(err->text));
	_exit(STATUS_REMAND_FAILED);
}

/* Warnings come first and hints last, so the first line that is neither says most. */
static char *main_complaint(char *text)
{
	for (char *next; starts_with(text, "warning: ") && (next = strchr(text, '\n')) && next[1];)
		text = next + 1;
	return text;
}

int process_begin(const struct capture *capture, struct captured *process, struct error *err)
{
	/* Files, not pipes, so that neither side can block the other. */
	AUTO_FD int in = memfd_create("stdin", MFD_CLOEXEC);
	AUTO_FD int out = memfd_create("stdout", MFD_CLOEXEC);
	AUTO_FD int errors = memfd_create("stderr", MFD_CLOEXEC);
	const struct bytes *input = capture->input;
	const char *program = capture->argv[0];

	if (in < 0 || out < 0 || errors < 0 ||
	    (input && write_all(in, input->data, input->size) < 0) || lseek(in, 0, SEEK_SET) < 0)
		return error_set(err, errno, "prepare to run %s", program);

	int fds[] = { capture->input_fd ?: in, capture->output_fd ?: out, errors };
	struct spawn spawn = { capture->argv, capture->environment, fds, 3, false };
	pid_t pid = capture->confine ? spawn_confined(capture, &spawn, err)
				     : process_spawn(&spawn, err);

	if (pid < 0)
		return -1;
	*process = (struct captured){ *capture, pid, fd_take(&out), fd_take(&errors) };
	return 0;
}

int process_finish(struct captured *process, struct bytes *output, struct error *err)
{
	AUTO_FD int out = fd_take(&process->output_fd);
	AUTO_FD int errors = fd_take(&process->errors_fd);
	AUTO(bytes_free) struct bytes complaint = { 0 };
	const char *program = process->capture.argv[0];
	int status = wait_for_program(&process->capture, process->pid, errors);

	if (read_from_start(errors, &complaint) < 0 || read_from_start(out, output) < 0)
		return error_set(err, errno, "read the output of %s", program);

	char *text = main_complaint(complaint.data);

	*strchrnul(text, '\n') = '\0';
	if (status != 0 && *text)
		error_from_complaint(err, text);
	else if (status != 0)
		error_fill(err, 0, "%s ended with status %d", program, status);
	return status;
}

int process_run(const struct capture *capture, struct bytes *output, struct error *err)
{
	struct captured process;

	return process_begin(capture, &process, err) < 0 ? -1
							 : process_finish(&process, output, err);
}

int process_capture(const char *const *argv, char *const *environment, const struct bytes *input,
		    struct bytes *output, struct error *err)
{
	return process_run(&(struct capture){ argv, environment, input }, output, err);
}

int pidfd_for(pid_t pid)
{
	return syscall(SYS_pidfd_open, pid, 0);
}

int pidfd_kill(int pidfd)
{
	return syscall(SYS_pidfd_send_signal, pidfd, SIGKILL, NULL, 0);
}

int64_t monotonic_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return nanoseconds(now) / 1000000;
}

void descriptors_raise_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}
