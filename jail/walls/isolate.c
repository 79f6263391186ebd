#include "jail/walls/isolate.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/resource.h>

#include "base/cleanup.h"
#include "base/files.h"
#include "host/namespace.h"

/* The kernel then counts each process of the jail as if it had half of the memory more. */
#define OOM_SCORE_ADJ "500"

int isolate_user_and_network(const struct shared_namespaces *shared, bool has_host_network,
			     struct error *err)
{
	bool shares_loopback = shared->network_fd >= 0;
	int new_network = shares_loopback || has_host_network ? 0 : CLONE_NEWNET;

	if (shared->user_fd < 0) {
		if (namespaces_create(new_network, err) < 0)
			return -1;
	} else if (setns(shared->user_fd, CLONE_NEWUSER) < 0 ||
		   (shares_loopback ? setns(shared->network_fd, CLONE_NEWNET)
				    : unshare(new_network)) < 0) {
		error_fill(err, errno, "join the namespaces of the draft's other jails");
		return error_cure(
			err, "they were started in another container; use another --draft here");
	}
	return new_network ? loopback_raise(err) : 0;
}

int isolate_children(void)
{
	return unshare(CLONE_NEWIPC | CLONE_NEWUTS | CLONE_NEWPID);
}

/* Not at the first trap, since musl sends its queries with no connect. */
int isolate_name_server(const struct network_plan *network, struct channel_fds *for_launcher,
			struct error *err)
{
	const struct endpoint endpoint = { network->gateway_address, LOOKUP_PORT };
	union socket_address address;

	if (network->host)
		return 0;

	AUTO_FD int fd = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	if (fd < 0 || bind(fd, &address.any, endpoint_for_socket(&endpoint, AF_INET, &address)) < 0)
		return error_set(err, errno, "make the socket for the jail's look-ups");
	for_launcher->items[for_launcher->count++] = fd_take(&fd);
	return 0;
}

/* A jail does as well without them, so a kernel or a policy may lack either. */
size_t isolate_taps(const struct network_plan *network, struct channel_fds *for_launcher)
{
	static const int families[] = { AF_INET, AF_INET6 };
	size_t before = for_launcher->count;

	ARRAY_FOR_EACH (family, families) {
		int fd = network->host ? -1 : socket(*family, SOCK_RAW | SOCK_CLOEXEC, IPPROTO_TCP);

		if (fd >= 0)
			for_launcher->items[for_launcher->count++] = fd;
	}
	return for_launcher->count - before;
}

int isolate_session(struct error *err)
{
	/* If the launcher is dead already, init finds its socket closed and starts nothing. */
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || setsid() < 0)
		return error_set(err, errno, "detach the jail from the caller's session");
	return 0;
}

int isolate_cgroup(const struct cgroup *cgroup, struct error *err)
{
	if (cgroup && cgroup_enter(cgroup, err) < 0)
		return -1;
	if (unshare(CLONE_NEWCGROUP) == 0)
		return 0;
	error_fill(err, errno, "make a cgroup namespace");
	return namespaces_explain(err);
}

/*
 * Jails share files, and scripts name theirs by their pid, as in tmp.$$. So each jail counts from
 * another number. The second bound is for a kernel with the old pid_max. With a read-only
 * /proc/sys, as in a container, they all count from 1.
 */
static void choose_first_pid(int proc_fd)
{
	static const unsigned bounds[] = { 4000000, 30000 };
	unsigned random = 0;
	char number[16];

	if (getrandom(&random, sizeof(random), 0) < 0)
		return;
	ARRAY_FOR_EACH (bound, bounds) {
		snprintf(number, sizeof(number), "%u", 1 + random % *bound);
		if (write_setting(proc_fd, "sys/kernel/ns_last_pid", number) == 0)
			return;
	}
}

int isolate_processes(int proc_fd, uint64_t most, struct error *err)
{
	struct rlimit pids;

	choose_first_pid(proc_fd);

	/* A supervisor may forbid it, and memory is then shared out as it would be outside. */
	write_setting(proc_fd, "self/oom_score_adj", OOM_SCORE_ADJ);

	/* From Linux 5.14, it counts only the processes of this user namespace. */
	if (getrlimit(RLIMIT_NPROC, &pids) < 0 ||
	    setrlimit(RLIMIT_NPROC,
		      &(struct rlimit){ MIN(most, pids.rlim_max), MIN(most, pids.rlim_max) }) < 0)
		return error_set(err, errno, "limit the jail's processes");
	return 0;
}
