/* Makes, writes and removes files. Those without an error argument report through errno. */
#pragma once

#include "base/read.h"

/* Opens a directory of remand's own, making each missing step with mode 0700. Follows links. */
int make_directories(int dir_fd, const char *path, struct error *err);

/* open_parent, having made each directory that is missing. Unlike make_directories, it follows no
 * link. */
int make_parent(int dir_fd, const char *path, mode_t mode);
/* Unlike fchmodat, it follows no link that has taken the directory's place. */
int directory_set_mode(int dir_fd, const char *name, mode_t mode);

int write_all(int fd, const void *data, size_t size);
/* Fails with EEXIST if anything has that name. */
int create_file(int dir_fd, const char *name, mode_t mode, const char *text);
/* Replaces a file of the user's in one step, once the new one is on disk. */
int replace_file(const char *path, mode_t mode, const char *text);
/* One write to a file that exists, as /proc and /sys want it. */
int write_setting(int dir_fd, const char *path, const char *text);
/* Appends `size` bytes from `offset` in `from_fd`; FILE_HAS_CHANGED if there are fewer. */
int copy_range(int from_fd, off_t offset, uint64_t size, int to_fd);

/* Removes a tree of any depth and modes, following no link. A missing one is no error. */
int remove_tree(int dir_fd, const char *name, struct error *err);
