/*
 * A mount on one of the host's names is gone once the host replaces that name. So in a read-only
 * grant, the directories on the way to a hidden path are a tmpfs, with a mount for each of their
 * other entries. The jail has their names as they were at its start, whatever the host does.
 */
#pragma once

#include "profiles/plan/acquired.h"

/* Lays that tmpfs over `*fd`, the attached `grant`, and puts it in `*fd`; if it is needed. */
int fixed_names_mount(const struct acquired *acquired, const struct mount *grant, int *fd,
		      struct error *err);
