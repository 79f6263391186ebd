#include "jail/walls/checked_open.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>

#include "base/cleanup.h"
#include "base/read.h"

int link_open(int dir_fd, const char *path)
{
	AUTO_FD int fd = open_without_links(dir_fd, path, O_PATH | O_NOFOLLOW);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0)
		return -1;
	/* A file that has taken its place since the plan was made is not granted. */
	errno = ESTALE;
	return S_ISLNK(status.st_mode) ? fd_take(&fd) : -1;
}

int init_open(const char *path, const struct stat *expected)
{
	AUTO_FD int fd = open_without_links(AT_FDCWD, path, O_PATH);
	struct stat found;

	if (fd < 0 || fstat(fd, &found) < 0)
		return -1;
	errno = ESTALE;
	return same_inode(&found, expected) ? fd_take(&fd) : -1;
}

bool is_on_device(int fd, dev_t device)
{
	struct stat status;

	return fstat(fd, &status) == 0 && status.st_dev == device;
}

int working_directory_enter(const char *path, struct error *err)
{
	/* A link into /proc/self/fd would lead to a directory that the launcher has open. */
	struct open_how how = { O_PATH | O_DIRECTORY | O_CLOEXEC,
				.resolve = RESOLVE_NO_MAGICLINKS };
	AUTO_FD int fd = syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof(how));

	if (fd >= 0 && fchdir(fd) == 0)
		return 0;
	error_fill(err, errno, "enter %s in the jail", path);
	return error_cure(
		err,
		"if the draft removed it, or was pinned without it, start from another directory");
}
