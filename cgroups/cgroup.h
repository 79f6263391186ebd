/* A cgroup v2 of one jail's own, which holds it to its limits and is gone when the jail is. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

/* 0 is no limit. */
struct cgroup_limits {
	uint64_t memory_bytes;
	double cpus;
	uint64_t pids;
};

struct cgroup;

/*
 * Makes a cgroup that enforces every one of `limits`, or fails with the cause and the cure. The
 * calling process stays outside it. It is removed even if the caller is killed.
 */
int cgroup_create(const struct cgroup_limits *limits, struct cgroup **cgroup, struct error *err);

/* Moves the calling process in. Works in a child that has since entered other namespaces. */
int cgroup_enter(const struct cgroup *cgroup, struct error *err);

/* Whether the kernel has killed a process in it for want of memory. */
bool cgroup_ran_out_of_memory(const struct cgroup *cgroup);

/* Kills what is left in it, and removes it before returning. Accepts NULL. */
void cgroup_destroy(struct cgroup *cgroup);
