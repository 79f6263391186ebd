/* Opens, lists and reads by (dir_fd, name) what a jail may have left. All report through errno. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#include "base/memory.h"

struct bytes {
	char *data; /* followed by a NUL */
	size_t size;
};

void bytes_free(struct bytes *bytes);
bool bytes_are(const struct bytes *bytes, const char *data, size_t size);
/* The same for what may hold a secret, which a later fork must not inherit. */
void bytes_wipe(struct bytes *bytes);

/* Follows no link, at any step, and never leaves `dir_fd` unless `path` is absolute. "" is ".". */
int open_without_links(int dir_fd, const char *path, int flags);
int open_directory(int dir_fd, const char *path);
/* The directory that holds `path`, as an O_PATH descriptor. */
int open_parent(int dir_fd, const char *path);
/* Whether one of those failed because a step of the path is missing, a file or a link. */
bool is_no_directory(int error_code);
/* Follows links only while they stay beneath `dir_fd`; EXDEV otherwise. */
int open_beneath(int dir_fd, const char *path, int flags);
/* Fails with NOT_A_FILE, and without waiting, on anything but a regular file. */
int open_regular(int dir_fd, const char *path);
/* The same, but it follows links. A file that it makes has mode 0600. */
int open_file(int dir_fd, const char *path, int flags);

/* Adds the names in a directory, but for "." and "..", and sorts them all. */
int list_directory(int dir_fd, struct heap_strings *names);
/* The same names, in the pool. None if the directory cannot be listed. */
struct strings names_in(const char *directory);
/* How many there are. */
ssize_t count_names(int dir_fd, const char *path);
/* The caller frees the result, which is NULL on failure. */
char *read_link(int dir_fd, const char *name);

/* Reads to the end; EFBIG past `limit` bytes. */
int read_all(int fd, size_t limit, struct bytes *content);
int read_file(int dir_fd, const char *path, size_t limit, struct bytes *content);

static inline int64_t nanoseconds(struct timespec time)
{
	return (int64_t)((uint64_t)time.tv_sec * 1000000000 + time.tv_nsec);
}

static inline bool same_inode(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}
