#include "jail/walls/rootfs.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/syscall.h>

#include "base/cleanup.h"
#include "base/files.h"
#include "base/path.h"
#include "host/namespace.h"
#include "jail/walls/fixed_names.h"
#include "jail/walls/mount_point.h"
#include "jail/walls/system_root.h"
#include "jail/walls/tmpfs.h"
#include "profiles/default_limits.h"
#include "profiles/plan/system_paths.h"

/* The child of `parent` after `previous`, or its first; NULL after the last. */
static const struct mount *next_child(const struct plan *plan, const struct mount *parent,
				      const struct mount *previous)
{
	const struct mount *next = (previous ?: parent) + 1;
	const struct mount *end = plan->mounts.items + plan->mounts.count;

	while (previous && next < end && path_is_within(next->path, previous->path))
		next++;
	return next < end && path_is_within(next->path, parent->path) ? next : NULL;
}

/* Over the mounts that lie directly on `parent`. */
#define FOR_EACH_CHILD(child, plan, parent)                                                        \
	for (const struct mount *(child) = NULL; ((child) = next_child(plan, parent, child));)

/* Whether it is a text file or a link that is written into its parent, and so is no real mount. */
static bool is_file_in_parent(const struct mount *mount)
{
	return mount->kind == MOUNT_TEXT || (mount->kind == MOUNT_LINK && !mount->is_pinned);
}

static bool has_more_within(const struct plan *plan, const struct mount *mount)
{
	return mount->hidden.count || next_child(plan, mount, NULL);
}

/* Of a mount that lies directly on the root. */
static bool is_in_template(const struct plan *plan, const struct mount *mount)
{
	/* Another jail could move it on a system, and its covers would then go to a decoy. */
	if (plan->system && !is_file_in_parent(mount) && has_more_within(plan, mount))
		return false;
	return is_file_in_parent(mount) || mount->kind == MOUNT_DEVICE ||
	       (mount->kind == MOUNT_HOST && mount->access == ACCESS_READ && !mount->is_ownerless);
}

const char *root_template_key(const struct acquired *acquired)
{
	struct strings lines = { 0 };

	/* It would keep the layer mounted when its lock has gone. */
	if (acquired->plan->system)
		return NULL;
	FOR_EACH_CHILD (mount, acquired->plan, acquired->plan->mounts.items) {
		const char *source = acquired_for(acquired, mount)->source;
		const char *text = is_file_in_parent(mount) ? source : "";
		struct stat status = { 0 };

		/* The template keeps the inode in use, so no other file can get its number. */
		if (is_in_template(acquired->plan, mount) && !is_file_in_parent(mount) &&
		    stat(source, &status) < 0)
			return NULL;
		POOL_ADD(&lines,
			 pool_printf("%d %d %ju %ju %zu %zu %s%s", mount->kind, mount->is_directory,
				     (uintmax_t)status.st_dev, (uintmax_t)status.st_ino,
				     strlen(mount->path), strlen(text), mount->path, text));
	}
	return strings_join(&lines, "\n");
}

static int fail(const struct mount *mount, struct error *err)
{
	error_fill(err, errno, "mount %s in the jail", mount->path);
	if (mount->kind == MOUNT_PROC && err->code == EPERM)
		return error_cure(
			err, "a container masks part of /proc: run remand outside it, or start "
			     "Docker with --security-opt systempaths=unconfined");
	if (!mount->makes_mount_point &&
	    (err->code == ENOENT || err->code == ELOOP || err->code == EINVAL))
		return error_cure(err,
				  "if the draft removed or replaced it, apply or discard that");
	return namespaces_explain(err);
}

/* A mount can be cloned only from within its namespace, so this steps out to the host's copy. */
static int create(const struct rootfs *rootfs, const struct mount *mount, int parent_fd,
		  const char *path)
{
	bool steps_out =
		rootfs->own_namespace_fd >= 0 && detached_mount_needs_host(&rootfs->from, mount);

	if (steps_out && setns(rootfs->host_namespace_fd, CLONE_NEWNS) < 0)
		return -1;

	AUTO_FD int fd = detached_mount_create(&rootfs->from, mount, parent_fd, path);

	if (fd < 0 || (steps_out && setns(rootfs->own_namespace_fd, CLONE_NEWNS) < 0))
		return -1;
	return fd_take(&fd);
}

/* Returns the mount. `path` starts at the parent, since a jail could move the parent itself. */
static int attach(const struct rootfs *rootfs, const struct mount *mount, int parent_fd,
		  const char *path)
{
	AUTO_FD int fd = create(rootfs, mount, parent_fd, path);

	if (fd < 0)
		return fail(mount, rootfs->err);

	AUTO_FD int point_fd = mount_point_open(parent_fd, path, mount, rootfs->err);

	if (point_fd < 0)
		return mount->makes_mount_point ? -1 : fail(mount, rootfs->err);
	return mount_attach(fd, point_fd) < 0 ? fail(mount, rootfs->err) : fd_take(&fd);
}

static int write_file(const struct rootfs *rootfs, const struct mount *mount, int parent_fd,
		      const char *path)
{
	return mount_point_write(parent_fd, path, mount,
				 acquired_for(rootfs->from.acquired, mount)->source, rootfs->err);
}

static int finish_scaffold(const struct rootfs *rootfs, const struct mount *mount, int fd)
{
	struct stat status;

	if (fstat(fd, &status) < 0)
		return -1;
	acquired_for(rootfs->from.acquired, mount)->device = status.st_dev;
	return mount_make_read_only(fd);
}

/* Adds all that lies within `parent`, but for what the template has. */
static int add_children(const struct rootfs *rootfs, const struct mount *parent, int parent_fd)
{
	const struct plan *plan = rootfs->from.acquired->plan;
	bool is_root = parent == plan->mounts.items;

	FOR_EACH_CHILD (mount, plan, parent) {
		const char *path = path_below(mount->path, parent->path);
		bool is_there = is_root && is_in_template(plan, mount);
		AUTO_FD int fd = -1;

		if (is_there && !has_more_within(plan, mount))
			continue;
		if (!is_there && is_file_in_parent(mount)) {
			if (write_file(rootfs, mount, parent_fd, path) < 0)
				return -1;
			continue;
		}
		if (is_there && (fd = open_without_links(parent_fd, path, O_PATH)) < 0)
			return fail(mount, rootfs->err);
		if ((!is_there && (fd = attach(rootfs, mount, parent_fd, path)) < 0) ||
		    fixed_names_mount(rootfs->from.acquired, mount, &fd, rootfs->err) < 0 ||
		    add_children(rootfs, mount, fd) < 0)
			return -1;
		if (mount->kind == MOUNT_SCAFFOLD && finish_scaffold(rootfs, mount, fd) < 0)
			return fail(mount, rootfs->err);
	}
	return 0;
}

/* Of a mount that is each jail's own, the template has only the mount point. */
static int add_to_template(const struct rootfs *rootfs, const struct mount *mount)
{
	const char *path = mount->path + 1;
	int root_fd = rootfs->from.root_fd;

	if (is_file_in_parent(mount))
		return write_file(rootfs, mount, root_fd, path);

	AUTO_FD int fd = is_in_template(rootfs->from.acquired->plan, mount)
				 ? attach(rootfs, mount, root_fd, path)
				 : mount_point_open(root_fd, path, mount, rootfs->err);

	return fd < 0 ? -1 : 0;
}

static int pivot_to(int fd, int namespace_fd)
{
	struct stat wanted, found;

	if (fchdir(fd) < 0 || syscall(SYS_pivot_root, ".", ".") < 0 || mount_detach(".") < 0)
		return -1;

	/* Jails enter the namespace at its own root, which in a chroot is still the host's. */
	if (setns(namespace_fd, CLONE_NEWNS) < 0 || fstat(fd, &wanted) < 0 || stat("/", &found) < 0)
		return -1;
	errno = EINVAL;
	return same_inode(&wanted, &found) ? 0 : -1;
}

/* The host's sudo would blame its own installation. Init, under that name, says what is needed. */
static void replace_sudo(int root_fd)
{
	AUTO_FD int sudo_fd = open_without_links(root_fd, &HOSTS_SUDO[1], O_PATH | O_NOFOLLOW);
	AUTO_FD int init_fd = sudo_fd < 0 ? -1 : open_without_links(root_fd, &JAIL_INIT[1], O_PATH);
	AUTO_FD int fd = init_fd < 0 ? -1 : mount_clone(init_fd, 0);

	if (fd >= 0)
		mount_attach(fd, sudo_fd);
}

/* Returns its namespace, which the caller is then in. */
static int build_template(const struct rootfs *outer, const struct mount *root)
{
	AUTO_FD int host_fd = unshare(CLONE_NEWNS) < 0 ? -1 : open("/", O_PATH | O_CLOEXEC);
	AUTO_FD int fd = host_fd < 0 ? -1 : detached_mount_create(&outer->from, root, -1, NULL);
	AUTO(own_directories_close) struct own_directories own = { { -1, -1 } };
	bool is_system = root->kind == MOUNT_SYSTEM;
	struct rootfs rootfs = *outer;
	struct error *err = rootfs.err;

	rootfs.from.host_fd = host_fd;
	rootfs.from.root_fd = fd;
	if (fd < 0 || mount_attach(fd, host_fd) < 0)
		return fail(root, err);
	if (is_system && own_directories_mount(&own, fd, err) < 0)
		return -1;

	AUTO_FD int own_fd = blanks_make(fd);

	if (own_fd < 0 || mkdirat(own_fd, path_name(TMPFS_PATH), 0) < 0)
		return fail(root, err);
	FOR_EACH_CHILD (mount, rootfs.from.acquired->plan, root)
		if (add_to_template(&rootfs, mount) < 0)
			return -1;
	if (!is_system)
		replace_sudo(fd);

	AUTO_FD int namespace_fd = openat(rootfs.self_fd, "ns/mnt", O_RDONLY | O_CLOEXEC);

	if (namespace_fd < 0 ||
	    (is_system ? own_directories_seal(&own) : mount_make_read_only(fd)) < 0)
		return fail(root, err);
	if (pivot_to(fd, namespace_fd) == 0)
		return fd_take(&namespace_fd);
	error_fill(err, errno, "leave the host's root");
	return error_cure(err, "remand cannot run in a chroot or from an initramfs");
}

static int open_root(const struct rootfs *rootfs, int *root_fd, int *namespace_fd)
{
	*root_fd = open("/", O_PATH | O_CLOEXEC);
	if (*root_fd >= 0)
		*namespace_fd = openat(rootfs->self_fd, "ns/mnt", O_RDONLY | O_CLOEXEC);
	return *namespace_fd;
}

struct rootfs rootfs_new(const struct acquired *acquired, struct error *err)
{
	return (struct rootfs){ { acquired, -1, -1, -1, -1 }, -1, -1, -1, err };
}

void rootfs_close(struct rootfs *rootfs)
{
	fd_close(&rootfs->from.host_fd);
	fd_close(&rootfs->from.root_fd);
	fd_close(&rootfs->from.tmpfs_fd);
	fd_close(&rootfs->from.proc_fd);
	fd_close(&rootfs->host_namespace_fd);
	fd_close(&rootfs->own_namespace_fd);
	fd_close(&rootfs->self_fd);
}

int rootfs_copy_host(const struct root_template_fds *root_template)
{
	return root_template->host_fd < 0 ? unshare(CLONE_NEWNS)
					  : setns(root_template->host_fd, CLONE_NEWNS);
}

int root_template_copy(const struct root_template_fds *root_template)
{
	return setns(root_template->root_fd, CLONE_NEWNS) < 0 ? -1 : unshare(CLONE_NEWNS);
}

static int open_host(struct rootfs *rootfs)
{
	rootfs->self_fd = open("/proc/self", O_PATH | O_CLOEXEC);
	return open_root(rootfs, &rootfs->from.host_fd, &rootfs->host_namespace_fd);
}

int rootfs_begin(struct rootfs *rootfs, struct root_template_fds *root_template)
{
	const struct mount *root = rootfs->from.acquired->plan->mounts.items;

	if (open_host(rootfs) < 0)
		return fail(root, rootfs->err);
	if (root_template->root_fd < 0) {
		if ((root_template->root_fd = build_template(rootfs, root)) < 0)
			return -1;
		root_template->host_fd = fcntl(rootfs->host_namespace_fd, F_DUPFD_CLOEXEC, 0);
	}
	/* The template of a system is never kept, so the jail needs no copy. */
	if (root_template->host_fd < 0 ||
	    (root->kind != MOUNT_SYSTEM && root_template_copy(root_template) < 0))
		return fail(root, rootfs->err);
	return 0;
}

int rootfs_join(struct rootfs *rootfs, int namespace_fd)
{
	if (open_host(rootfs) < 0 || setns(namespace_fd, CLONE_NEWNS) < 0)
		return fail(rootfs->from.acquired->plan->mounts.items, rootfs->err);
	return 0;
}

int rootfs_finish(struct rootfs *rootfs)
{
	struct mount_sources *from = &rootfs->from;
	const struct plan *plan = from->acquired->plan;
	const struct mount *root = plan->mounts.items;

	if (open_root(rootfs, &from->root_fd, &rootfs->own_namespace_fd) < 0 ||
	    (from->tmpfs_fd = tmpfs_mount(from->root_fd, limit_on_tmp(plan->limits))) < 0)
		return fail(root, rootfs->err);
	if (add_children(rootfs, root, from->root_fd) < 0)
		return -1;
	LIST_FOR_EACH (cover, &from->acquired->covers) {
		AUTO_FD int fd = attach(rootfs, cover, from->root_fd, cover->path + 1);

		if (fd < 0)
			return -1;
	}
	return mount_make_read_only(from->tmpfs_fd) < 0 ? fail(root, rootfs->err) : 0;
}

int rootfs_enter(const struct acquired *acquired, struct error *err)
{
	AUTO(rootfs_close) struct rootfs rootfs = rootfs_new(acquired, err);
	AUTO(root_template_close) struct root_template_fds root_template = NO_ROOT_TEMPLATE;

	return rootfs_begin(&rootfs, &root_template) < 0 ? -1 : rootfs_finish(&rootfs);
}
