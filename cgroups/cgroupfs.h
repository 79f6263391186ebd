/* The kernel's cgroup v2 files. A cgroup is named by its whole path, mount point included. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

#define CGROUP_MOUNT "/sys/fs/cgroup"

/* Fails, with the cure, unless a writable cgroup v2 hierarchy is mounted at CGROUP_MOUNT. */
int cgroupfs_check_mount(struct error *err);

/* The calling process's cgroup, in the pool; NULL on failure. */
const char *cgroupfs_own(struct error *err);
/* In the pool; NULL above CGROUP_MOUNT. */
const char *cgroupfs_above(const char *cgroup);
/* In the pool. It holds the caller's pid, for those who read a list of cgroups. */
const char *cgroupfs_unique_name(const char *prefix, const char *suffix);

/* In the pool; NULL on failure. */
const char *cgroupfs_read(const char *cgroup, const char *file);
int cgroupfs_write(const char *cgroup, const char *file, const char *text, struct error *err);

/* Whether it has processes of its own, which bars it from giving controllers to its children. */
bool cgroupfs_is_occupied(const char *cgroup);

/* For what has no descriptor to wait on: pauses between two tries, or says that time is up. */
int64_t retry_deadline(void);
bool retry_until(int64_t deadline);
