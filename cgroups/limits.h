/* Limits, as the kernel's controllers and their files spell them. */
#pragma once

#include "base/memory.h"
#include "cgroups/cgroup.h"

/* The names of the controllers that enforce `limits`, in the pool. */
struct strings limits_controllers(const struct cgroup_limits *limits);
/* The first of them that `cgroup` lacks, or NULL. */
const char *limits_missing_controller(const struct cgroup_limits *limits, const char *cgroup);

/* Lowers `limits` to those of each cgroup that a process leaves by going from `from` into `to`. */
void limits_carry(struct cgroup_limits *limits, const char *from, const char *to);

int limits_write(const struct cgroup_limits *limits, const char *cgroup, struct error *err);
