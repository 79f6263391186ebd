/* User namespaces and the descriptor-based mount calls, which older C libraries do not wrap. */
#pragma once

#include <linux/mount.h>
#include <stdint.h>

#include "base/error.h"

/* Enters a new user namespace as the same user and group, and new `other_namespaces` with it. */
int namespaces_create(int other_namespaces, struct error *err);
/* The same, but the user and the group have these numbers there. */
int namespaces_create_as(unsigned inner_uid, unsigned inner_gid, int other_namespaces,
			 struct error *err);
/* Adds the likely cause and its cure to a failure to make or use a user namespace. */
int namespaces_explain(struct error *err);

/* What tells the namespace at `path` from any other that exists; or 0. */
uint64_t namespace_number(const char *path);
/* The same for the caller's mount namespace together with its root, which a chroot changes. */
uint64_t mount_view_number(void);

int loopback_raise(struct error *err);

/* These report through errno. Each that returns a descriptor returns a mount not yet attached. */

/* `options` are "key=value" or "flag", and end with NULL. */
int mount_new(const char *type, const char *const *options, unsigned attributes);
/* The same in two steps, for two processes. The first returns only what the second takes. */
int mount_begin(const char *type);
int mount_complete(int context_fd, const char *const *options, unsigned attributes);
/* Copies the tree at `fd` with what is mounted below it. Later mounts on the host stay out. */
int mount_clone(int fd, uint64_t attributes);
int mount_attach(int mount_fd, int target_fd);
/* Makes this mount read-only, but not those below it. */
int mount_make_read_only(int mount_fd);
/* Remounts with no change, which drops the file system's unused directory entries. */
int mount_refresh(int mount_fd);
/* Detaches the mount that `path` leads to. */
int mount_detach(const char *path);
