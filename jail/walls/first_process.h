/* The process that becomes a jail's pid 1: it gives up its rights, and then runs remand-init. */
#pragma once

#include "cgroups/cgroup.h"
#include "jail/stdio/streams.h"
#include "jail/walls/filters.h"

/* All that it depends on but its namespaces. terms_of in early_init.c has to know each field. */
struct first_process {
	const char *program;
	const struct stat *host_program; /* NULL unless other jails can write the root */
	bool awaits_last_walls;          /* before the exec; else init raises them */
	const struct filters *filters;
	const struct cgroup *cgroup; /* or NULL */
	const struct streams *streams;
	uint64_t most_pids;
	mode_t umask;
};

/*
 * Forks it as the caller's sibling, into the caller's namespaces; or returns -1, with errno. It
 * closes `ends[0]` of a socket pair, and on `ends[1]` reports BEGAN, and then READY or FAILED.
 */
pid_t first_process_start(const struct first_process *first, int host_proc_fd, const int ends[2]);

/* Takes BEGAN, and returns the /proc that it carries. */
int first_process_receive_proc(int control_fd, struct error *err);

/* Whether remand-init loads no file, and so none that a jail may have written. */
bool init_is_static(void);
