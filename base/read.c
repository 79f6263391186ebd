#include "base/read.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <sys/syscall.h>

#include "base/cleanup.h"
#include "base/path.h"
#include "base/walk.h"

void bytes_free(struct bytes *bytes)
{
	free(bytes->data);
	*bytes = (struct bytes){ 0 };
}

bool bytes_are(const struct bytes *bytes, const char *data, size_t size)
{
	return bytes->size == size && (!size || memcmp(bytes->data, data, size) == 0);
}

void bytes_wipe(struct bytes *bytes)
{
	if (bytes->data)
		explicit_bzero(bytes->data, bytes->size);
	bytes_free(bytes);
}

static int open_resolving(int dir_fd, const char *path, int flags, uint64_t resolve)
{
	struct open_how how = { .flags = flags | O_CLOEXEC, .resolve = resolve };

	return syscall(SYS_openat2, dir_fd, *path ? path : ".", &how, sizeof(how));
}

int open_without_links(int dir_fd, const char *path, int flags)
{
	return open_resolving(dir_fd, path, flags,
			      RESOLVE_NO_SYMLINKS | (*path == '/' ? 0 : RESOLVE_BENEATH));
}

int open_directory(int dir_fd, const char *path)
{
	return open_without_links(dir_fd, path, O_RDONLY | O_DIRECTORY);
}

int open_parent(int dir_fd, const char *path)
{
	AUTO_FREE char *parent = path_parent(path);

	return open_without_links(dir_fd, parent, O_PATH | O_DIRECTORY);
}

bool is_no_directory(int error_code)
{
	return error_code == ENOENT || error_code == ENOTDIR || error_code == ELOOP;
}

int open_beneath(int dir_fd, const char *path, int flags)
{
	return open_resolving(dir_fd, path, flags, RESOLVE_BENEATH);
}

/* Takes over what an open with O_NONBLOCK gave. That fails on a socket, or to write a FIFO. */
static int keep_if_regular(int opened)
{
	AUTO_FD int fd = opened;
	struct stat status;

	if (fd < 0 ? errno != ENXIO && errno != EISDIR : fstat(fd, &status) < 0)
		return -1;
	if (fd < 0 || !S_ISREG(status.st_mode)) {
		errno = NOT_A_FILE;
		return -1;
	}
	return fd_take(&fd);
}

int open_regular(int dir_fd, const char *path)
{
	return keep_if_regular(open_without_links(dir_fd, path, O_RDONLY | O_NONBLOCK | O_NOCTTY));
}

int open_file(int dir_fd, const char *path, int flags)
{
	return keep_if_regular(
		openat(dir_fd, path, flags | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, 0600));
}

int list_directory(int dir_fd, struct heap_strings *names)
{
	bool was_empty = !names->count;

	WALK (entry, dir_fd, "") {
		if (entry->parent)
			LIST_ADD(names, xstrdup(entry->name));
		else if (walk_enter(entry) < 0)
			return -1;
	}
	if (!was_empty)
		strings_sort(names);
	return 0;
}

struct strings names_in(const char *directory)
{
	AUTO_FD int fd = open_directory(AT_FDCWD, directory);
	AUTO(strings_free) struct heap_strings names = { 0 };
	struct strings kept = { 0 };

	if (fd >= 0 && list_directory(fd, &names) == 0)
		LIST_FOR_EACH (name, &names)
			POOL_ADD(&kept, pool_printf("%s", *name));
	return kept;
}

ssize_t count_names(int dir_fd, const char *path)
{
	AUTO_FD int fd = open_directory(dir_fd, path);
	AUTO(strings_free) struct heap_strings names = { 0 };

	return fd < 0 || list_directory(fd, &names) < 0 ? -1 : (ssize_t)names.count;
}

char *read_link(int dir_fd, const char *name)
{
	char target[PATH_MAX];
	ssize_t length = readlinkat(dir_fd, name, target, sizeof(target));

	return length < 0 ? NULL : must_have(strndup(target, length));
}

/* realloc would leave a copy behind, and what is this short may be a secret. */
static void grow(struct bytes *content, size_t capacity)
{
	struct bytes old = *content;

	if (!old.size || old.size > 64 << 10) {
		content->data = must_have(realloc(old.data, capacity));
		return;
	}
	content->data = memcpy(must_have(malloc(capacity)), old.data, old.size);
	bytes_wipe(&old);
}

int read_all(int fd, size_t limit, struct bytes *content)
{
	size_t capacity = 0;
	ssize_t count;

	*content = (struct bytes){ 0 };
	do {
		if (content->size == capacity) {
			capacity = 2 * capacity ?: 4096;
			grow(content, capacity + 1);
		}
		count = TEMP_FAILURE_RETRY(
			read(fd, content->data + content->size, capacity - content->size));
		content->size += count > 0 ? count : 0;
	} while (count > 0 && content->size <= limit);

	if (count != 0) {
		errno = count < 0 ? errno : EFBIG;
		bytes_free(content);
		return -1;
	}
	content->data[content->size] = '\0';
	return 0;
}

int read_file(int dir_fd, const char *path, size_t limit, struct bytes *content)
{
	AUTO_FD int fd = open_file(dir_fd, path, O_RDONLY);

	return fd < 0 ? -1 : read_all(fd, limit, content);
}
