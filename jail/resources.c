#include "jail/resources.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/statfs.h>

#include "base/cleanup.h"
#include "base/path.h"
#include "base/process.h"
#include "jail/process_counts.h"
#include "jail/walls/tmpfs.h"
#include "profiles/default_limits.h"

#define CHECK_EVERY_MS 100
#define RELAXED_MS 1000

/* On a system, a jail with nesting can put something else in the place of a mount. */
static int open_in_jail(pid_t init, const char *path)
{
	AUTO_FREE char *root = xprintf("/proc/%d/root", init);
	AUTO_FD int root_fd = open(root, O_PATH | O_CLOEXEC);

	return open_without_links(root_fd, path, O_PATH | O_DIRECTORY);
}

static int open_jails_proc(pid_t init)
{
	AUTO_FD int fd = open_in_jail(init, "proc");
	struct statfs system;

	return fstatfs(fd, &system) == 0 && system.f_type == PROC_SUPER_MAGIC ? fd_take(&fd) : -1;
}

void resources_begin(struct resources *resources, const struct plan *plan, pid_t init,
		     struct notices *notices)
{
	resources->plan = plan;
	resources->init = init;
	resources->notices = notices;
	resources->proc_fd = plan->system ? open_jails_proc(init) : -1;
	resources->next_check_ms = monotonic_ms() + CHECK_EVERY_MS;
	disk_reserve_begin(&resources->disk, plan);
}

int resources_timeout(const struct resources *resources)
{
	int64_t left = resources->next_check_ms - monotonic_ms();

	return (int)MAX(left, 0);
}

void resources_tell_of_full_tmp(struct resources *resources)
{
	if (resources->has_told_of_tmp)
		return;
	resources->has_told_of_tmp = true;
	notices_add(resources->notices,
		    pool_printf("the jail has filled the %" PRIu64
				" MiB that its /tmp, /dev/shm and a fresh home share; for more, "
				"use --tmp SIZE, or raise limits.tmp in a profile",
				limit_on_tmp(resources->plan->limits) >> 20));
}

static uint64_t count_in_jail(const struct resources *resources, uint64_t (*count)(int proc_fd))
{
	bool is_held = resources->plan->system;
	AUTO_FD int opened_fd = is_held ? -1 : open_jails_proc(resources->init);
	int fd = is_held ? resources->proc_fd : opened_fd;

	if (fd >= 0)
		return count(fd);
	/* Another jail had moved it by the start. */
	return is_held ? UINT64_MAX : 0;
}

/*
 * The jails of a draft share its directories, and an editor must not die for a build. So one that
 * has written little is spared, but only once, since fallocate and mappings are not counted.
 */
static int check_disk(struct resources *resources, struct error *err)
{
	uint64_t taken;

	if (disk_reserve_check(&resources->disk, &taken, err) == 0) {
		resources->was_spared &= !resources->disk.has_plenty;
		return 0;
	}
	if (resources->was_spared ||
	    count_in_jail(resources, proc_count_written_bytes) >= taken / 4)
		return -1;
	resources->was_spared = true;
	return 0;
}

static int check_pids(struct resources *resources, struct error *err)
{
	uint64_t most = resources->most_pids, nearly = most - most / 10;
	/* RLIMIT_NPROC does not bind uid 0. */
	bool must_enforce = geteuid() == 0;

	if ((resources->has_told_of_pids && !must_enforce) ||
	    proc_number_after("/proc/loadavg", "/") < nearly)
		return 0;

	uint64_t count = count_in_jail(resources, proc_count_threads);

	if (count > most && must_enforce)
		return error_set(err, 0,
				 "it had more than %" PRIu64
				 " processes and threads; for more, raise limits.pids",
				 most);
	if (count >= nearly && !resources->has_told_of_pids) {
		resources->has_told_of_pids = true;
		notices_add(resources->notices,
			    pool_printf("the jail is running out of its %" PRIu64
					" processes and threads; for more, raise limits.pids",
					most));
	}
	return 0;
}

static uint64_t count_oom_kills(void)
{
	return proc_number_after("/proc/vmstat", "\noom_kill ");
}

bool resources_check(struct resources *resources)
{
	if (resources_timeout(resources))
		return true;

	AUTO_FD int tmpfs_fd = open_in_jail(resources->init, TMPFS_PATH);
	struct error err;

	if (!resources->has_checked)
		resources->oom_kills = count_oom_kills();
	resources->has_checked = true;
	if (tmpfs_is_full(path_of_fd(tmpfs_fd).text))
		resources_tell_of_full_tmp(resources);

	/* Init keeps the time limit. */
	if (resources->plan->limits->time && process_is_stopped(resources->init))
		kill(resources->init, SIGCONT);

	bool may_go_on = check_pids(resources, &err) == 0 && check_disk(resources, &err) == 0;

	if (!may_go_on)
		notices_add(resources->notices, pool_printf("the jail was ended, as %s", err.text));
	resources->next_check_ms =
		monotonic_ms() +
		(resources->disk.has_plenty && geteuid() != 0 ? RELAXED_MS : CHECK_EVERY_MS);
	return may_go_on;
}

bool resources_saw_oom_kill(const struct resources *resources)
{
	return resources->has_checked && count_oom_kills() != resources->oom_kills;
}
