/* Builds a plan's mounts into a new root, and leaves the host's behind. */
#pragma once

#include "profiles/plan.h"

/* Call in a mount namespace of one's own. `draft_fd` is the keeper's mount, or -1. */
int rootfs_enter(const struct plan *plan, int draft_fd, struct error *err);
