/*
 * The launcher stays outside every namespace, so each step is a short-lived process, which works
 * in the launcher's memory and with its descriptors. None is in the jail's pid namespace.
 */
#include "jail/walls/live_mount.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/syscall.h>

#include "base/cleanup.h"
#include "base/path.h"
#include "base/process.h"
#include "host/namespace.h"
#include "jail/walls/checked_open.h"
#include "jail/walls/detached_mount.h"
#include "jail/walls/fixed_names.h"
#include "jail/walls/mount_point.h"

/* Where a tree is put together, in a mount namespace that nothing else sees. */
#define WORKBENCH "/dev"
#define TREE "tree"

struct live_job {
	int (*step)(struct live_job *job);
	int init_fd, tree_fd;
	const struct acquired *running;
	const struct plan *addition;
	const struct mount *mount;
	struct error *err;
	int result;
};

static int take_step(void *argument)
{
	struct live_job *job = argument;

	job->result = job->step(job);
	return 0;
}

static int run_apart(struct live_job *job, int (*step)(struct live_job *job))
{
	job->step = step;
	job->result = error_set(job->err, 0, "the process that changes the mounts was killed");

	pid_t pid = process_vfork(take_step, job, CLONE_FILES);

	if (pid < 0)
		return error_set(job->err, errno, "start a process");
	process_wait(pid);
	return job->result;
}

static int fail(const struct mount *mount, struct error *err)
{
	return error_set(err, errno, "mount %s in the jail", mount->path);
}

/* `mount_fd` is to lie at `path` in the mount `parent_fd`. */
static int put(int mount_fd, const struct mount *mount, int parent_fd, const char *path,
	       struct error *err)
{
	if (mount_fd < 0)
		return fail(mount, err);

	AUTO_FD int point_fd = mount_point_open(parent_fd, path, mount, err);

	if (point_fd < 0)
		return -1;
	return mount_attach(mount_fd, point_fd) < 0 ? fail(mount, err) : 0;
}

static int workbench_open(void)
{
	AUTO_FD int point_fd = open(WORKBENCH, O_PATH | O_CLOEXEC);
	AUTO_FD int fd = mount_new("tmpfs", NULL, 0);
	AUTO_FD int blanks_fd = fd < 0 || mount_attach(fd, point_fd) < 0 ? -1 : blanks_make(fd);

	return blanks_fd < 0 ? -1 : fd_take(&fd);
}

static int assemble(const struct live_job *job)
{
	const struct acquired acquired = acquired_new(job->addition);
	const struct mount *mount = job->mount;
	AUTO_FD int host_fd = open("/", O_PATH | O_CLOEXEC);
	struct mount_sources from = { &acquired, host_fd, -1, -1, -1 };
	AUTO_FD int tree_fd = detached_mount_create(&from, mount, -1, NULL);
	AUTO_FD int workbench_fd = from.root_fd = tree_fd < 0 ? -1 : workbench_open();

	if (workbench_fd < 0)
		return fail(mount, job->err);
	if (put(tree_fd, mount, workbench_fd, TREE, job->err) < 0 ||
	    fixed_names_mount(&acquired, mount, &tree_fd, job->err) < 0)
		return -1;
	LIST_FOR_EACH (cover, &job->addition->mounts) {
		const char *path = path_below(cover->path, mount->path);

		if (cover->kind != MOUNT_COVER || !path)
			continue;

		AUTO_FD int fd = detached_mount_create(&from, cover, tree_fd, path);

		if (put(fd, cover, tree_fd, path, job->err) < 0)
			return -1;
	}
	return 0;
}

/*
 * A tree that is unmounted falls apart, and a jail that still had a directory of it open would see
 * under the covers. But the kernel locks together what passes into another user namespace.
 */
static int make_tree(struct live_job *job)
{
	if (namespaces_create(CLONE_NEWNS, job->err) < 0 || assemble(job) < 0 ||
	    namespaces_create(CLONE_NEWNS, job->err) < 0)
		return -1;

	AUTO_FD int fd = open(WORKBENCH "/" TREE, O_PATH | O_NOFOLLOW | O_CLOEXEC);

	if (fd < 0 || (job->tree_fd = mount_clone(fd, 0)) < 0)
		return fail(job->mount, job->err);
	return 0;
}

static int enter_jail(const struct live_job *job)
{
	if (setns(job->init_fd, CLONE_NEWUSER | CLONE_NEWNS) < 0)
		return error_set(job->err, errno, "enter the jail's namespaces");
	return 0;
}

/*
 * By a writable copy, which the jail never has. A jail with the same home could have moved one of
 * the host's directories to this name, and that must stay read-only.
 */
static int make_point_in_scaffold(const struct live_job *job, const struct mount *scaffold,
				  int scaffold_fd)
{
	struct mount_attr writable = { .attr_clr = MOUNT_ATTR_RDONLY };

	if (!is_on_device(scaffold_fd, acquired_for(job->running, scaffold)->device))
		return error_set(job->err, 0, "the jail's %s has been replaced; start it again",
				 scaffold->path);

	AUTO_FD int fd = syscall(SYS_open_tree, scaffold_fd, "",
				 AT_EMPTY_PATH | OPEN_TREE_CLONE | O_CLOEXEC);

	if (fd < 0 ||
	    syscall(SYS_mount_setattr, fd, "", AT_EMPTY_PATH, &writable, sizeof(writable)) < 0)
		return fail(job->mount, job->err);

	AUTO_FD int point_fd = mount_point_open(fd, path_below(job->mount->path, scaffold->path),
						job->mount, job->err);

	return point_fd < 0 ? -1 : 0;
}

static int attach_tree(struct live_job *job)
{
	const struct mount *parent = plan_mount_at(job->running->plan, job->mount->path);

	if (enter_jail(job) < 0)
		return -1;

	AUTO_FD int parent_fd = open_without_links(AT_FDCWD, parent->path, O_PATH);

	if (parent_fd < 0)
		return fail(job->mount, job->err);
	if (parent->kind == MOUNT_SCAFFOLD && make_point_in_scaffold(job, parent, parent_fd) < 0)
		return -1;
	return put(job->tree_fd, job->mount, parent_fd, path_below(job->mount->path, parent->path),
		   job->err);
}

int live_mount_attach(int init_fd, const struct acquired *running, const struct plan *addition,
		      const struct mount *mount, struct error *err)
{
	struct live_job job = { NULL, init_fd, -1, running, addition, mount, err };

	if (run_apart(&job, make_tree) < 0 || run_apart(&job, attach_tree) < 0)
		fd_close(&job.tree_fd);
	return job.tree_fd;
}

static int detach_tree(struct live_job *job)
{
	/* The jail's own /proc does not have this process. */
	AUTO_FD int descriptors_fd = open("/proc/self/fd", O_PATH | O_CLOEXEC);
	AUTO_FREE char *name = xprintf("%d", job->tree_fd);

	if (enter_jail(job) < 0)
		return -1;
	if (fchdir(descriptors_fd) < 0)
		return error_set(job->err, errno, "enter /proc");
	/* Each call takes the topmost mount there, and EINVAL says that ours is gone. */
	while (mount_detach(name) == 0)
		continue;
	return errno == EINVAL ? 0 : error_set(job->err, errno, "unmount it");
}

int live_mount_detach(int init_fd, int mount_fd, const char *path, struct error *err)
{
	struct live_job job = { NULL, init_fd, mount_fd, .err = err };

	return run_apart(&job, detach_tree) < 0 ? error_context(err, "take %s back", path) : 0;
}

static int open_in_jail(struct live_job *job)
{
	if (enter_jail(job) < 0)
		return -1;
	job->tree_fd = open_without_links(AT_FDCWD, job->mount->path, O_PATH | O_NOFOLLOW);
	return 0;
}

int live_mount_is_current(int init_fd, const struct mount *mount, struct error *err)
{
	struct live_job job = { NULL, init_fd, -1, .mount = mount, .err = err };

	if (run_apart(&job, open_in_jail) < 0)
		return -1;

	AUTO_FD int fd = job.tree_fd;
	struct stat inside, outside;

	if (fd < 0 || fstat(fd, &inside) < 0 || lstat(mount->path, &outside) < 0)
		return false;
	if (!S_ISLNK(inside.st_mode))
		return same_inode(&inside, &outside);

	/* Among fixed names, a link is a copy. */
	AUTO_FREE char *target = read_link(fd, "");
	AUTO_FREE char *hosts_target = read_link(AT_FDCWD, mount->path);

	return target && hosts_target && streq(target, hosts_target);
}
