/*
 * Builds a jail's mounts from its plan, in two parts.
 *
 * The root template is a mount namespace with the read-only root, and with what lies directly on
 * that and is the same for every jail of a plan: /usr, /etc, the devices and the links. No jail can
 * change or move any of it, so remand-ns keeps it, and the next jail starts from a copy.
 *
 * The rest is new for each jail: /proc, /tmp, the home, the project, and all that is writable. Some
 * of that is cloned from a copy of the host's mounts, which no jail sees or changes. So that copy
 * is kept with the template.
 */
#pragma once

#include "base/cleanup.h"
#include "jail/walls/detached_mount.h"

/* Two mount namespaces. Both are -1 if there is none. */
struct root_template_fds {
	int root_fd, host_fd;
};

#define NO_ROOT_TEMPLATE ((struct root_template_fds){ -1, -1 })

static inline void root_template_close(struct root_template_fds *fds)
{
	fd_close(&fds->root_fd);
	fd_close(&fds->host_fd);
}

/* Equal for two jails only if one's template serves the other. In the pool; NULL on failure. */
const char *root_template_key(const struct acquired *acquired);

/* Moves the caller into a new copy of the template. Sets errno. */
int root_template_copy(const struct root_template_fds *root_template);

/* A root that is being built. */
struct rootfs {
	struct mount_sources from;
	/* The second is -1 while the host's files are in view. */
	int host_namespace_fd, own_namespace_fd;
	int self_fd; /* our directory in the host's /proc */
	struct error *err;
};

struct rootfs rootfs_new(const struct acquired *acquired, struct error *err);
void rootfs_close(struct rootfs *rootfs);

/* Moves the caller into a copy of the host's mount namespace: the template's, or a new one. */
int rootfs_copy_host(const struct root_template_fds *root_template);
/* Moves it from there into a copy of the template. If there is none, one is built and returned. */
int rootfs_begin(struct rootfs *rootfs, struct root_template_fds *root_template);
/* The same for a copy that another process has made. */
int rootfs_join(struct rootfs *rootfs, int namespace_fd);
/* Adds the rest. */
int rootfs_finish(struct rootfs *rootfs);
/* Both steps, with a template that is not kept. */
int rootfs_enter(const struct acquired *acquired, struct error *err);
