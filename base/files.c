#include "base/files.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/sendfile.h>

#include "base/cleanup.h"
#include "base/path.h"
#include "base/walk.h"

/* How many descriptors remove_tree holds at most. */
#define REMOVE_FDS 32

int make_directories(int dir_fd, const char *path, struct error *err)
{
	const int flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC;
	int fd = openat(dir_fd, *path ? path : ".", flags);

	if (fd >= 0)
		return fd;
	if (errno != ENOENT || !*path)
		return error_set(err, errno, "open %s", path);

	AUTO_FREE char *parent = path_parent(path);
	AUTO_FD int parent_fd = make_directories(dir_fd, parent, err);

	if (parent_fd < 0)
		return -1;

	/* The caller's umask may take away even the owner's rights. */
	if (mkdirat(parent_fd, path_name(path), 0700) < 0
		    ? errno != EEXIST
		    : fchmodat(parent_fd, path_name(path), 0700, 0) < 0)
		return error_set(err, errno, "make %s", path);
	fd = openat(parent_fd, path_name(path), flags);
	return fd < 0 ? error_set(err, errno, "open %s", path) : fd;
}

int make_parent(int dir_fd, const char *path, mode_t mode)
{
	int fd = open_parent(dir_fd, path);

	if (fd >= 0 || errno != ENOENT || !strchr(path, '/'))
		return fd;

	AUTO_FREE char *directory = path_parent(path);
	AUTO_FD int above_fd = make_parent(dir_fd, directory, mode);

	if (above_fd < 0 || (mkdirat(above_fd, path_name(directory), mode) < 0 && errno != EEXIST))
		return -1;
	return open_parent(dir_fd, path);
}

int directory_set_mode(int dir_fd, const char *name, mode_t mode)
{
	AUTO_FD int fd = open_without_links(dir_fd, name, O_PATH | O_DIRECTORY);

	return fd < 0 ? -1 : chmod(path_of_fd(fd).text, mode);
}

int write_all(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t count =
			TEMP_FAILURE_RETRY(write(fd, (const char *)data + done, size - done));

		if (count < 0)
			return -1;
		done += count;
	}
	return 0;
}

int create_file(int dir_fd, const char *name, mode_t mode, const char *text)
{
	AUTO_FD int fd = openat(dir_fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);

	return fd < 0 ? -1 : write_all(fd, text, strlen(text));
}

int replace_file(const char *path, mode_t mode, const char *text)
{
	AUTO_FREE char *temporary = xprintf("%s.XXXXXX", path);
	AUTO_FD int fd = mkostemp(temporary, O_CLOEXEC);

	if (fd >= 0 && write_all(fd, text, strlen(text)) == 0 && fchmod(fd, mode) == 0 &&
	    fsync(fd) == 0 && rename(temporary, path) == 0)
		return 0;

	int failure = errno;

	unlink(temporary);
	errno = failure;
	return -1;
}

int write_setting(int dir_fd, const char *path, const char *text)
{
	AUTO_FD int fd = openat(dir_fd, path, O_WRONLY | O_CLOEXEC);

	return fd < 0 ? -1 : write_all(fd, text, strlen(text));
}

int copy_range(int from_fd, off_t offset, uint64_t size, int to_fd)
{
	while (size) {
		ssize_t count = sendfile(to_fd, from_fd, &offset, size < INT_MAX ? size : INT_MAX);

		if (count == 0)
			errno = FILE_HAS_CHANGED;
		if (count <= 0)
			return -1;
		size -= count;
	}
	return 0;
}

/* A directory that lies too deep moves up to the top, where a later pass finds it. */
static int move_up(struct walk_entry *entry)
{
	const struct walk_entry *top = entry;

	if (walk_stat(entry) < 0)
		return -1;
	while (top->parent)
		top = top->parent;

	AUTO_FREE char *name = xprintf("deep-%ju-%ld", (uintmax_t)entry->status.st_ino, random());

	return renameat(entry->dir_fd, entry->name, top->fd, name);
}

static int remove_entry(struct walk_entry *entry, bool *is_unfinished)
{
	if (unlinkat(entry->dir_fd, entry->name, entry->is_leaving ? AT_REMOVEDIR : 0) == 0)
		return 0;
	if (errno == ENOTEMPTY || errno == EEXIST) {
		*is_unfinished = true;
		return 0;
	}
	if (errno != EISDIR || directory_set_mode(entry->dir_fd, entry->name, 0700) < 0)
		return -1;
	if (entry->depth == REMOVE_FDS || entry->is_too_deep)
		return move_up(entry);
	entry->type = DT_DIR;
	entry->comes_back = true;
	return walk_enter(entry);
}

int remove_tree(int dir_fd, const char *name, struct error *err)
{
	for (bool is_unfinished = true; is_unfinished;) {
		is_unfinished = false;
		/* Another process may be removing the same tree. */
		WALK (entry, dir_fd, name)
			if (remove_entry(entry, &is_unfinished) < 0 && errno != ENOENT)
				return error_set(err, errno, "remove %s", name);
	}
	return 0;
}
