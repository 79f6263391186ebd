/* Makes the mount that one entry of a plan stands for, not yet attached anywhere. */
#pragma once

#include "profiles/plan/acquired.h"

/* What is mounted over a hidden path, relative to the jail's root. */
#define BLANK_FILE ".remand/blank-file"
#define BLANK_DIRECTORY ".remand/blank-directory"

struct mount_sources {
	const struct acquired *acquired;
	int host_fd, root_fd; /* the host's root, and the jail's */
	int tmpfs_fd;         /* see tmpfs.h */
	int proc_fd; /* from mount_begin in the jail's pid namespace; -1 if the caller is in that */
};

/* Makes those two, and returns the directory above them. */
int blanks_make(int root_fd);

/* Whether only a process in a copy of the host's mount namespace can make it. */
bool detached_mount_needs_host(const struct mount_sources *from, const struct mount *mount);

/* It is to lie at `path` in the mount `parent_fd`. Returns -1, with errno, on failure. */
int detached_mount_create(const struct mount_sources *from, const struct mount *mount,
			  int parent_fd, const char *path);
