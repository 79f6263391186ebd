/*
 * Opens, makes and removes mount points. Some lie in the private home or the draft, where a jail
 * may have left anything, so no link is followed on the way to one.
 */
#pragma once

#include "profiles/plan/plan.h"

/* Opens `path` in the mount `parent_fd`, having made it if the plan allows. */
int mount_point_open(int parent_fd, const char *path, const struct mount *mount, struct error *err);

/* Makes a MOUNT_TEXT, or a MOUNT_LINK that is not pinned, in a file system that is new. */
int mount_point_write(int parent_fd, const char *path, const struct mount *mount,
		      const char *source, struct error *err);

bool mount_point_is_absent(int parent_fd, const char *path);
void mount_point_remove_if_empty(int parent_fd, const char *path);
