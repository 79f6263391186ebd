/* Adds one read-only mount to a jail that runs, and takes it out again. */
#pragma once

#include "profiles/plan/acquired.h"

/*
 * `mount` is one of `addition`, and comes with the covers that that has within it. Returns its
 * descriptor, which stays true wherever the jail moves it. `init_fd` is a pidfd.
 */
int live_mount_attach(int init_fd, const struct acquired *running, const struct plan *addition,
		      const struct mount *mount, struct error *err);

int live_mount_detach(int init_fd, int mount_fd, const char *path, struct error *err);

/* Whether the jail has at the mount's path what the host has there now; or -1. */
int live_mount_is_current(int init_fd, const struct mount *mount, struct error *err);
