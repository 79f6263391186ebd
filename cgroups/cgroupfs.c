#include "cgroups/cgroupfs.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <time.h>

#include "base/cleanup.h"
#include "base/files.h"
#include "base/path.h"
#include "base/process.h"

#define FILE_LIMIT (64 << 20)
#define RETRY_MS 20000
#define PAUSE_US 2000

#define CONTAINER_CURE "give the container a writable cgroup of its own, or limit the container"

int cgroupfs_check_mount(struct error *err)
{
	struct statfs mount = { 0 };

	if (statfs(CGROUP_MOUNT, &mount) < 0 && errno != ENOENT)
		return error_set(err, errno, "examine " CGROUP_MOUNT);
	if (mount.f_type == TMPFS_MAGIC)
		return error_set(err, 0,
				 "this system uses cgroup v1, and remand needs v2; "
				 "boot the host with systemd.unified_cgroup_hierarchy=1");
	if (mount.f_type != CGROUP2_SUPER_MAGIC)
		return error_set(err, 0,
				 "cgroup v2 is not mounted; "
				 "as root: mount -t cgroup2 none " CGROUP_MOUNT);
	if (mount.f_flags & ST_RDONLY)
		return error_set(err, 0,
				 CGROUP_MOUNT " is read-only, as in a container; " CONTAINER_CURE);
	return 0;
}

const char *cgroupfs_own(struct error *err)
{
	struct strings lines = strings_split(cgroupfs_read("/proc/self", "cgroup") ?: "", "\n");

	LIST_FOR_EACH (line, &lines)
		if (starts_with(*line, "0::/") && !path_has_component(*line, ".."))
			return pool_keep(path_join(CGROUP_MOUNT, *line + strlen("0::/")));
	error_fill(err, 0, "this process's cgroup is not under " CGROUP_MOUNT "; " CONTAINER_CURE);
	return NULL;
}

const char *cgroupfs_above(const char *cgroup)
{
	return streq(cgroup, CGROUP_MOUNT) ? NULL : pool_keep(path_parent(cgroup));
}

const char *cgroupfs_unique_name(const char *prefix, const char *suffix)
{
	struct timespec now;

	/* The pid alone is not enough: pids are reused, and each pid namespace has its own. */
	clock_gettime(CLOCK_MONOTONIC, &now);
	return pool_printf("%s%d-%" PRIx64 "%s", prefix, getpid(), nanoseconds(now), suffix);
}

const char *cgroupfs_read(const char *cgroup, const char *file)
{
	AUTO_FREE char *path = path_join(cgroup, file);
	struct bytes content;

	return read_file(AT_FDCWD, path, FILE_LIMIT, &content) < 0 ? NULL : pool_keep(content.data);
}

int cgroupfs_write(const char *cgroup, const char *file, const char *text, struct error *err)
{
	AUTO_FREE char *path = path_join(cgroup, file);

	if (write_setting(AT_FDCWD, path, text) < 0)
		return error_set(err, errno, "write \"%s\" to %s", text, path);
	return 0;
}

bool cgroupfs_is_occupied(const char *cgroup)
{
	/* The true root is exempt. It has no type, unlike the root of a cgroup namespace. */
	return cgroupfs_read(cgroup, "cgroup.type") &&
	       *(cgroupfs_read(cgroup, "cgroup.procs") ?: "");
}

int64_t retry_deadline(void)
{
	return monotonic_ms() + RETRY_MS;
}

bool retry_until(int64_t deadline)
{
	if (monotonic_ms() >= deadline)
		return false;
	usleep(PAUSE_US);
	return true;
}
