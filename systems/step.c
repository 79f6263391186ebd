/*
 * Three processes serve a step. The first makes the namespaces. The second is their init, which
 * raises the walls and measures the output while the third does the work. Init ends when nobody
 * reads the pipe that all three write to, and the kernel then kills the rest.
 */
#include "systems/step.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/wait.h>

#include "base/output.h"
#include "base/path.h"
#include "base/process.h"
#include "systems/network.h"
#include "systems/progress.h"
#include "systems/results.h"
#include "systems/scratch.h"
#include "systems/walls.h"

#define BYTES_FOR_AN_ENTRY 8192
#define SHORTEST_PAUSE_MS 200
#define CHANNEL_FD (STDERR_FILENO + 1)
#define LARGER_CURE "if it is meant to be that large, raise --max-size"

struct running_step {
	const struct addition *addition;
	const struct add_step *step;
	struct strings environment; /* ends with NULL */
	struct step_outcome *outcome;
	struct network *network; /* idle, unless the step has one */
};

void step_add_real_input(struct add_step *step, const char *path, const char *real_path,
			 mode_t type)
{
	POOL_ADD(&step->inputs,
		 (struct mount){ MOUNT_HOST, path, real_path, ACCESS_READ, S_ISDIR(type), true });
}

bool step_add_input(struct add_step *step, const char *path, const char *host_path)
{
	if (!host_path || *host_path != '/' || access(host_path, R_OK) < 0)
		return false;

	struct resolved real = path_resolve(host_path);

	if (!S_ISDIR(real.type) && !S_ISREG(real.type))
		return false;
	step_add_real_input(step, path, real.path, real.type);
	return true;
}

void step_add_text(struct add_step *step, const char *path, const char *text)
{
	POOL_ADD(&step->inputs, (struct mount){ MOUNT_TEXT, path, text, ACCESS_READ });
}

static struct strings environment_for(const struct add_step *step)
{
	struct strings variables = VIEW_OF(step->environment);

	POOL_ADD(&variables, "HOME=" STEP_HOME);
	POOL_ADD(&variables, "PATH=" SYSTEM_PATH);
	POOL_ADD(&variables, NULL);
	return variables;
}

static int work(const struct running_step *running, struct error *err)
{
	struct strings argv = VIEW_OF(running->step->command);
	sigset_t none;

	if (running->step->job)
		return running->step->job(err);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	POOL_ADD(&argv, NULL);
	execve(*argv.items, (char *const *)argv.items, (char *const *)running->environment.items);
	return error_set(err, errno, "start %s", *argv.items);
}

static int check_size(const struct running_step *running, struct error *err)
{
	struct tree_size size = running->outcome->size = tree_measure(STEP_OUTPUT);
	uint64_t limit = running->addition->size_limit;

	if (size.is_too_deep)
		return error_set(err, 0, "its directories are nested too deep for a system");
	if (size.bytes > limit)
		return error_set(err, 0, "it takes more than %s; " LARGER_CURE,
				 size_for_people(limit));
	if (size.entries > limit / BYTES_FOR_AN_ENTRY)
		return error_set(err, 0, "it has more than %s; " LARGER_CURE,
				 counted(limit / BYTES_FOR_AN_ENTRY, "file"));
	return 0;
}

/* Measuring takes at most a quarter of the time. Returns the worker's exit status. */
static int supervise(const struct running_step *running, pid_t worker, struct error *err)
{
	struct pollfd events[] = { { STDOUT_FILENO }, { pidfd_for(worker), POLLIN } };

	if (events[1].fd < 0)
		return error_set(err, errno, "watch a process");
	for (int64_t pause = 0;; pause = 3 * (monotonic_ms() - pause)) {
		poll(events, ARRAY_LENGTH(events), MAX(pause, SHORTEST_PAUSE_MS));
		if (events[0].revents)
			return -1;
		if (events[1].revents)
			return process_wait(worker);
		pause = monotonic_ms();
		if (check_size(running, err) < 0)
			return -1;
	}
}

static int be_init(const struct running_step *running, struct error *err)
{
	const struct add_step *step = running->step;

	if (step_walls_raise(running->addition, step, &running->network->plan->network, CHANNEL_FD,
			     err) < 0)
		return -1;
	close(CHANNEL_FD);

	pid_t worker = fork();

	if (worker == 0)
		_exit(work(running, err) < 0);

	int status = worker < 0 ? error_set(err, errno, "start a process")
				: supervise(running, worker, err);

	kill(-1, SIGKILL);
	if (status > 0 && !*err->text)
		error_fill(err, 0, "%s ended with status %d",
			   step->job ? "a process of remand's" : path_name(*step->command.items),
			   status);
	return status ? -1 : check_size(running, err);
}

static int start_init(const struct running_step *running, int pipe_fd, int channel_fd,
		      struct error *err)
{
	if (dup2(pipe_fd, STDOUT_FILENO) < 0 || dup2(pipe_fd, STDERR_FILENO) < 0 ||
	    dup2(open("/dev/null", O_RDONLY), STDIN_FILENO) < 0 ||
	    dup2(channel_fd, CHANNEL_FD) < 0 || setsid() < 0)
		return error_set(err, errno, "detach a process from the terminal");
	closefrom(CHANNEL_FD + 1);
	umask(022);
	for (char **variable = environ; *variable; variable++)
		explicit_bzero(*variable, strlen(*variable));
	if (step_namespaces_create(running->step, err) < 0)
		return -1;

	pid_t init = fork();

	if (init == 0)
		_exit(be_init(running, err) < 0);
	return init < 0 ? error_set(err, errno, "start a process") : process_wait(init) ? -1 : 0;
}

/* Returns false if the user gave up first. */
static bool follow(const struct running_step *running, int pipe_fd, struct step_progress *progress)
{
	struct pollfd events[2 + STEP_NETWORK_POLL_COUNT] = {
		{ running->addition->interrupt_fd, POLLIN }, { pipe_fd, POLLIN }
	};

	do {
		progress_show(progress, running->outcome->size);
		step_network_interests(running->network, events + 2);
		poll(events, ARRAY_LENGTH(events), SHORTEST_PAUSE_MS);
		step_network_serve(running->network, events + 2);
	} while (!events[0].revents && (!events[1].revents || progress_read(progress, pipe_fd)));
	return !events[0].revents;
}

static int run_and_follow(const struct running_step *running, struct error *err)
{
	struct step_progress progress = progress_begin(running->step->title);
	int ends[2], channel[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel) < 0)
		return error_set(err, errno, "make a socket");

	AUTO_FD int ours = channel[0];
	AUTO_FD int theirs = channel[1];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return error_set(err, errno, "make a pipe");

	pid_t child = fork();

	if (child == 0)
		_exit(start_init(running, ends[1], theirs, &running->outcome->err) < 0);
	if (child < 0)
		error_fill(&running->outcome->err, errno, "start a process");
	close(ends[1]);
	fd_close(&theirs);
	if (running->step->has_network)
		step_network_begin(running->network, ours, child);

	bool has_ended = follow(running, ends[0], &progress);

	close(ends[0]);

	bool has_failed = child < 0 || process_wait(child) != 0;

	step_network_finish(running->network);
	progress_end(&progress, has_failed && has_ended);
	if (has_failed && has_ended)
		step_network_explain(running->network);
	if (!has_ended)
		return error_set(err, EINTR, "add a system");
	return has_failed ? step_outcome_fail(running->outcome, err) : 0;
}

int step_run(struct addition *addition, const struct add_step *step, struct error *err)
{
	if (!step->keeps_output)
		addition->output = pool_keep(path_join(addition->scratch, random_name()));

	AUTO_FD int output_fd = make_directories(AT_FDCWD, addition->output, err);

	if (output_fd < 0)
		return -1;

	struct step_outcome *outcome = mmap(NULL, sizeof(*outcome), PROT_READ | PROT_WRITE,
					    MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (outcome == MAP_FAILED)
		return error_set(err, errno, "share memory with a process");

	int status = run_and_follow(&(struct running_step){ addition, step, environment_for(step),
							    outcome, step_network_new(addition) },
				    err);

	addition->size = outcome->size;
	munmap(outcome, sizeof(*outcome));
	return status;
}
