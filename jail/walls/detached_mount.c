#include "jail/walls/detached_mount.h"

#include <fcntl.h>

#include "base/cleanup.h"
#include "base/files.h"
#include "base/path.h"
#include "host/namespace.h"
#include "jail/walls/checked_open.h"
#include "jail/walls/tmpfs.h"

#define NO_SUID_OR_DEVICES (MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV)
#define READ_ONLY (NO_SUID_OR_DEVICES | MOUNT_ATTR_RDONLY)

static int clone_path(int dir_fd, const char *path, uint64_t attributes)
{
	/* The plan judged each link on the way, so one that is there now came since. */
	AUTO_FD int fd = open_without_links(dir_fd, path, O_PATH);

	return fd < 0 ? -1 : mount_clone(fd, attributes);
}

static int clone_link(int dir_fd, const char *path)
{
	AUTO_FD int fd = link_open(dir_fd, path);

	return fd < 0 ? -1 : mount_clone(fd, READ_ONLY);
}

int blanks_make(int root_fd)
{
	AUTO_FD int fd = make_parent(root_fd, BLANK_FILE, 0755);

	if (fd < 0 || mkdirat(fd, path_name(BLANK_DIRECTORY), 0555) < 0 ||
	    mknodat(fd, path_name(BLANK_FILE), S_IFREG, 0) < 0)
		return -1;
	return fd_take(&fd);
}

static bool is_in_tmpfs(const struct mount_sources *from, const struct mount *mount)
{
	return (mount->kind == MOUNT_TMPFS || mount->kind == MOUNT_HOME) &&
	       !acquired_for(from->acquired, mount)->source;
}

bool detached_mount_needs_host(const struct mount_sources *from, const struct mount *mount)
{
	switch (mount->kind) {
	case MOUNT_HOST:
	case MOUNT_SOCKET:
	case MOUNT_DEVICE:
	case MOUNT_LINK:
	/* The kernel grants a new one only where another is in full view. */
	case MOUNT_PROC:
		return true;
	case MOUNT_HOME:
	case MOUNT_TMPFS:
		return !is_in_tmpfs(from, mount);
	case MOUNT_CACHE:
		return acquired_for(from->acquired, mount)->fd < 0;
	default:
		return false;
	}
}

int detached_mount_create(const struct mount_sources *from, const struct mount *mount,
			  int parent_fd, const char *path)
{
	static const char *const pts[] = { "mode=0620", "ptmxmode=0666", NULL };
	static const char *const scaffold[] = { "mode=0755", NULL };
	uint64_t attributes = mount->access == ACCESS_WRITE ? NO_SUID_OR_DEVICES : READ_ONLY;

	/* First, since it may be no entry of the plan. */
	if (mount->kind == MOUNT_COVER)
		return clone_path(from->root_fd, mount->is_directory ? BLANK_DIRECTORY : BLANK_FILE,
				  READ_ONLY);

	const struct acquired_mount *acquired = acquired_for(from->acquired, mount);

	if (acquired->fd >= 0)
		return fcntl(acquired->fd, F_DUPFD_CLOEXEC, 0);
	if (is_in_tmpfs(from, mount))
		return tmpfs_add_directory(from->tmpfs_fd, mount->path,
					   mount->kind == MOUNT_HOME ? 0700 : 01777, attributes);
	switch (mount->kind) {
	case MOUNT_HOST:
	case MOUNT_SOCKET:
	case MOUNT_HOME:
	case MOUNT_TMPFS:
		return clone_path(from->host_fd, acquired->source + 1, attributes);
	case MOUNT_CACHE:
		return clone_path(from->host_fd, mount->source + 1, READ_ONLY);
	case MOUNT_DRAFT_PART:
		return clone_path(parent_fd, path, attributes);
	case MOUNT_SUBSTITUTE:
		if (mount->text)
			return tmpfs_add_file(from->tmpfs_fd, mount->path,
					      acquired->source ?: mount->text, attributes);
		return clone_path(from->root_fd, mount->source + 1, attributes);
	case MOUNT_SCAFFOLD:
		return mount_new("tmpfs", scaffold, NO_SUID_OR_DEVICES);
	case MOUNT_PROC:
		attributes |= MOUNT_ATTR_NOEXEC;
		return from->proc_fd < 0 ? mount_new("proc", NULL, attributes)
					 : mount_complete(from->proc_fd, NULL, attributes);
	case MOUNT_PTS:
		return mount_new("devpts", pts, MOUNT_ATTR_NOSUID | MOUNT_ATTR_NOEXEC);
	case MOUNT_DEVICE:
		/* A device takes writes all the same, but uid 0 cannot change the host's node. */
		return clone_path(from->host_fd, mount->source + 1,
				  MOUNT_ATTR_NOSUID | MOUNT_ATTR_RDONLY);
	case MOUNT_LINK:
		return clone_link(from->host_fd, mount->path + 1);
	default:
		errno = EINVAL;
		return -1;
	}
}
