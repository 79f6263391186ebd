#include "jail/walls/mount_point.h"

#include <fcntl.h>
#include <stdio.h>

#include "base/cleanup.h"
#include "base/files.h"
#include "base/path.h"

/*
 * A link, or an empty file or directory, is what an earlier plan left. Anything else is a jail's
 * work, which must neither be lost nor keep a later jail from starting.
 */
static int move_out_of_the_way(int dir_fd, const char *name, const struct stat *status)
{
	bool has_content = S_ISREG(status->st_mode) && status->st_size;

	if (!has_content &&
	    unlinkat(dir_fd, name, S_ISDIR(status->st_mode) ? AT_REMOVEDIR : 0) == 0)
		return 0;

	AUTO_FREE char *aside = xprintf("%.200s.aside-%ju", name, (uintmax_t)status->st_ino);

	return renameat(dir_fd, name, dir_fd, aside) == 0 || errno == ENOENT ? 0 : -1;
}

static bool has_type(const struct stat *status, bool is_directory)
{
	return is_directory ? S_ISDIR(status->st_mode) : S_ISREG(status->st_mode);
}

static int make_mount_point(int root_fd, const char *path, bool is_directory)
{
	AUTO_FREE char *parent = path_parent(path);
	AUTO_FD int dir_fd = open_without_links(root_fd, parent, O_PATH | O_DIRECTORY);
	const char *name = path_name(path);
	struct stat status;

	if (dir_fd < 0 && *parent)
		dir_fd = make_mount_point(root_fd, parent, true);
	if (dir_fd < 0)
		return -1;

	bool exists = fstatat(dir_fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0;

	if (!exists || !has_type(&status, is_directory)) {
		if (exists && move_out_of_the_way(dir_fd, name, &status) < 0)
			return -1;
		/* Another jail with the same home may be doing the same. */
		if ((is_directory ? mkdirat(dir_fd, name, 0755)
				  : mknodat(dir_fd, name, S_IFREG | 0644, 0)) < 0 &&
		    errno != EEXIST)
			return -1;
	}
	return open_without_links(dir_fd, name, O_PATH);
}

static int fail(const struct mount *mount, struct error *err)
{
	return error_set(err, errno, "make a mount point for %s in the jail", mount->path);
}

static int open_or_make(int parent_fd, const char *path, bool is_directory)
{
	AUTO_FD int fd = open_without_links(parent_fd, path, O_PATH);
	struct stat status;

	if (fd >= 0 && fstat(fd, &status) == 0 && has_type(&status, is_directory))
		return fd_take(&fd);
	return make_mount_point(parent_fd, path, is_directory);
}

int mount_point_open(int parent_fd, const char *path, const struct mount *mount, struct error *err)
{
	bool may_be_link = mount->kind == MOUNT_COVER || mount->kind == MOUNT_LINK;
	int flags = O_PATH | (may_be_link ? O_NOFOLLOW : 0);
	int fd = !*path                     ? fcntl(parent_fd, F_DUPFD_CLOEXEC, 0)
		 : mount->makes_mount_point ? open_or_make(parent_fd, path, mount->is_directory)
					    : open_without_links(parent_fd, path, flags);

	return fd < 0 ? fail(mount, err) : fd;
}

int mount_point_write(int parent_fd, const char *path, const struct mount *mount,
		      const char *source, struct error *err)
{
	AUTO_FREE char *parent = path_parent(path);
	AUTO_FD int dir_fd = open_or_make(parent_fd, parent, true);
	const char *name = path_name(mount->path);

	if (dir_fd < 0 || (mount->kind == MOUNT_LINK ? symlinkat(source, dir_fd, name)
						     : create_file(dir_fd, name, 0444, source)) < 0)
		return fail(mount, err);
	return 0;
}

bool mount_point_is_absent(int parent_fd, const char *path)
{
	AUTO_FD int fd = open_without_links(parent_fd, path, O_PATH | O_NOFOLLOW);

	return fd < 0 && errno == ENOENT;
}

/* Whatever has content, or is of another type, is a jail's own by now. */
void mount_point_remove_if_empty(int parent_fd, const char *path)
{
	AUTO_FD int dir_fd = open_parent(parent_fd, path);
	struct stat status;

	if (dir_fd >= 0 && fstatat(dir_fd, path_name(path), &status, AT_SYMLINK_NOFOLLOW) == 0 &&
	    (S_ISDIR(status.st_mode) || (S_ISREG(status.st_mode) && !status.st_size)))
		unlinkat(dir_fd, path_name(path), S_ISDIR(status.st_mode) ? AT_REMOVEDIR : 0);
}
