#include "jail/walls/early_init.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/socket.h>

#include "base/cleanup.h"
#include "base/process.h"

/* The starter may have asked another draft's remand-ns, and that may be stopped. */
#define LONGEST_WAIT_MS 1000

/* What comes with an EarlyInit. */
enum {
	USER_FD,
	NETWORK_FD,
	TEMPLATE_FD,
	MOUNT_FD,
	FD_COUNT
};

/* Packed, and in the pool. They are empty for a process that no terms describe. */
static struct bytes terms_of(const struct first_process *first)
{
	InitTerms terms = { PROTOBUF_C_MESSAGE_INIT(&init_terms__descriptor),
			    first->filters->guard_options, first->filters->needs_traps,
			    first->most_pids };

	if (!streq(first->program, JAIL_INIT) || first->host_program || first->awaits_last_walls ||
	    first->filters->allowlist.data != stock_allowlist.data || first->cgroup ||
	    first->streams->named_pipes.count)
		return (struct bytes){ pool_alloc(1) };

	struct bytes packed = message_pack(&terms.base);

	pool_keep(packed.data);
	return packed;
}

static void start_by_guess(const InitTerms *terms, const struct shared_namespaces *last,
			   mode_t umask, int report_fd, const int ends[2])
{
	static const struct streams no_streams;
	const struct filters filters = { .allowlist = stock_allowlist,
					 .guard_options = terms->guard_options % GUARD_VARIANTS,
					 .needs_traps = terms->needs_traps };
	const struct first_process first = { .program = JAIL_INIT,
					     .filters = &filters,
					     .streams = &no_streams,
					     .most_pids = terms->most_pids,
					     .umask = umask };
	struct bytes packed = terms_of(&first);
	struct channel_fds fds = { { last->user_fd, last->network_fd, last->root_template.root_fd },
				   FD_COUNT };
	int proc_fd = open("/proc", O_PATH | O_CLOEXEC);
	EarlyInit report = EARLY_INIT__INIT;

	if (isolate_user_and_network(last, false, &(struct error){ 0 }) < 0 ||
	    root_template_copy(&last->root_template) < 0 || isolate_children() < 0 ||
	    (fds.items[MOUNT_FD] = openat(proc_fd, "self/ns/mnt", O_RDONLY | O_CLOEXEC)) < 0 ||
	    (report.pid = first_process_start(&first, proc_fd, ends)) < 0)
		return;
	report.terms = (ProtobufCBinaryData){ packed.size, (uint8_t *)packed.data };
	channel_send(report_fd, &report.base, &fds);
}

/* A kernel that packs light loads would queue it behind us, and nothing would be gained. */
static void keep_off_our_processor(pid_t pid)
{
	cpu_set_t others;
	int ours = sched_getcpu();

	if (ours < 0 || sched_getaffinity(0, sizeof(others), &others) < 0)
		return;
	CPU_CLR(ours, &others);
	sched_setaffinity(pid, sizeof(others), &others);
}

/* Takes that back, since the command would inherit it. */
static bool give_our_processors(pid_t pid)
{
	cpu_set_t ours;

	return sched_getaffinity(0, sizeof(ours), &ours) < 0 ||
	       sched_setaffinity(pid, sizeof(ours), &ours) == 0;
}

/* Pid 1 gets the jail's with the last walls. One that is dropped could complain on the caller's. */
static bool drop_streams(void)
{
	AUTO_FD int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);

	return dup2(nothing, STDIN_FILENO) >= 0 && dup2(nothing, STDOUT_FILENO) >= 0 &&
	       dup2(nothing, STDERR_FILENO) >= 0;
}

void early_init_begin(struct early_init *early, recall_last_jail *recall, const void *context,
		      mode_t umask)
{
	int reports[2] = { -1, -1 }, ends[2] = { -1, -1 };
	pid_t pid = -1, launcher = getpid();

	if (init_is_static() && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, reports) == 0 &&
	    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0)
		pid = fork();
	if (pid == 0) {
		process_end_with(launcher);

		struct shared_namespaces last;
		InitTerms *terms = drop_streams() ? recall(context, &last) : NULL;

		if (terms)
			start_by_guess(terms, &last, umask, reports[1], ends);
		_exit(0);
	}
	if (pid > 0)
		keep_off_our_processor(pid);
	fd_close(&reports[1]);
	fd_close(&ends[1]);
	*early = (struct early_init){ pid < 0 ? 0 : pid, 0, reports[0], ends[0] };
}

static bool are_one_namespace(int a_fd, int b_fd)
{
	struct stat a, b;

	return fstat(a_fd, &a) == 0 && fstat(b_fd, &b) == 0 && same_inode(&a, &b);
}

static bool is_right(const EarlyInit *report, const struct channel_fds *fds,
		     const struct bytes *terms, const struct shared_namespaces *shared)
{
	return fds->count == FD_COUNT &&
	       bytes_are(terms, (char *)report->terms.data, report->terms.len) &&
	       are_one_namespace(fds->items[USER_FD], shared->user_fd) &&
	       are_one_namespace(fds->items[NETWORK_FD], shared->network_fd) &&
	       are_one_namespace(fds->items[TEMPLATE_FD], shared->root_template.root_fd);
}

struct started_init early_init_take(struct early_init *early, const struct first_process *first,
				    const struct shared_namespaces *shared)
{
	AUTO_FD int report_fd = fd_take(&early->report_fd);
	AUTO_FD int control_fd = fd_take(&early->control_fd);
	AUTO(channel_fds_close) struct channel_fds fds = { 0 };
	AUTO(message_free) EarlyInit *report = NULL;
	struct bytes terms = terms_of(first);

	if (early->starter && give_our_processors(early->starter) &&
	    poll(&(struct pollfd){ report_fd, POLLIN }, 1, LONGEST_WAIT_MS) == 1)
		report = channel_receive(report_fd, &early_init__descriptor, &fds);
	if (report && is_right(report, &fds, &terms, shared) && give_our_processors(report->pid))
		return (struct started_init){ report->pid, fd_take(&control_fd),
					      fd_take(&fds.items[MOUNT_FD]) };
	if (report && kill(report->pid, SIGKILL) == 0)
		early->unused = report->pid;
	early->new_terms = terms;
	return (struct started_init){ -1, -1, -1 };
}

void early_init_reap(struct early_init *early)
{
	if (early->starter && kill(early->starter, SIGKILL) == 0)
		process_wait(early->starter);
	if (early->unused)
		process_wait(early->unused);
	early->starter = early->unused = 0;
}
