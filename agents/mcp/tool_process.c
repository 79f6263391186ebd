#include "agents/mcp/tool_process.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>

#include "base/cleanup.h"
#include "base/process.h"
#include "base/status.h"

#define STOP_GRACE_MS 2000

static void leave_server(pid_t server, int output_fd)
{
	int nothing = open("/dev/null", O_RDONLY);

	/* A jail ends with its launcher. The session keeps it from the agent's terminal. */
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != server || setsid() < 0 ||
	    dup2(nothing, STDIN_FILENO) < 0 || dup2(output_fd, STDOUT_FILENO) < 0 ||
	    dup2(output_fd, STDERR_FILENO) < 0)
		_exit(STATUS_REMAND_FAILED);
	/* A command that names /dev/fd/N would be given that pipe. */
	closefrom(STDERR_FILENO + 1);
	signal(SIGPIPE, SIG_DFL);
}

int tool_process_fork(struct tool_process *process, struct error *err)
{
	pid_t server = getpid();
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return error_set(err, errno, "make a pipe");

	AUTO_FD int read_fd = ends[0];
	AUTO_FD int write_fd = ends[1];
	pid_t pid = fork();

	if (pid < 0)
		return error_set(err, errno, "start a process");
	process->pid = pid;
	process->output_fd = fd_take(&read_fd);
	if (pid == 0)
		leave_server(server, fd_take(&write_fd));
	return 0;
}

void tool_process_stop(struct tool_process *process)
{
	if (process->kill_at_ms)
		return;
	kill(process->pid, SIGTERM);
	process->kill_at_ms = monotonic_ms() + STOP_GRACE_MS;
}

int tool_process_end(struct tool_process *process)
{
	if (process->kill_at_ms)
		kill(process->pid, SIGKILL);
	fd_close(&process->output_fd);
	return process_wait(process->pid);
}
