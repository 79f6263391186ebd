/* Chooses the cgroup under which a jail's own is made. */
#pragma once

#include "cgroups/cgroup.h"

/*
 * The nearest cgroup at or above the caller's that the user may write and that has the controllers;
 * failing that, a new scope from the systemd user manager, into which the caller is moved. Lowers
 * `limits` to those that the jail would escape there. In the pool; NULL on failure.
 */
const char *placement_choose(struct cgroup_limits *limits, struct error *err);
