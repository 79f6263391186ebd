#include "cgroups/janitor.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>

#include "base/cleanup.h"
#include "base/process.h"
#include "cgroups/parent.h"

static _Noreturn void janitor_run(const char *jail, int launcher_pidfd)
{
	struct pollfd launcher = { .fd = 0, .events = POLLIN };
	sigset_t all_signals;

	sigfillset(&all_signals);
	sigprocmask(SIG_SETMASK, &all_signals, NULL);
	/* So that "killall remand" spares it. */
	prctl(PR_SET_NAME, "remand-janitor");
	if (setsid() < 0 || chdir("/") < 0 || dup2(launcher_pidfd, launcher.fd) < 0)
		_exit(EXIT_FAILURE);
	closefrom(launcher.fd + 1);

	if (TEMP_FAILURE_RETRY(poll(&launcher, 1, -1)) > 0)
		parent_remove_jail(jail);
	_exit(EXIT_SUCCESS);
}

pid_t janitor_start(const char *jail, struct error *err)
{
	/* Not a pipe, which the launcher's other children would hold open. */
	AUTO_FD int launcher_pidfd = pidfd_for(getpid());
	int detached[2];
	char nothing;

	if (launcher_pidfd < 0 || pipe2(detached, O_CLOEXEC) < 0)
		return error_set(err, errno, "prepare the cgroup's janitor");

	AUTO_FD int read_end = detached[0];
	AUTO_FD int write_end = detached[1];
	pid_t janitor = fork();

	if (janitor < 0)
		return error_set(err, errno, "start the cgroup's janitor");
	if (janitor == 0)
		janitor_run(jail, launcher_pidfd);

	/* Until it has closed its copy, a signal to the process group could still kill it. */
	fd_close(&write_end);
	TEMP_FAILURE_RETRY(read(read_end, &nothing, 1));
	return janitor;
}

void janitor_dismiss(pid_t janitor)
{
	kill(janitor, SIGKILL);
	process_wait(janitor);
}
