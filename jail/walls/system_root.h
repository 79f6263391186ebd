/*
 * A system's root is a layer that other jails may share and write. So remand's own files and the
 * devices, which otherwise lie on the root's tmpfs, get a tmpfs each.
 */
#pragma once

#include "base/error.h"

struct own_directories {
	int fds[2];
};

/* Initializes `own` also when it fails. */
int own_directories_mount(struct own_directories *own, int root_fd, struct error *err);
/* Reports through errno. */
int own_directories_seal(const struct own_directories *own);
void own_directories_close(struct own_directories *own);
