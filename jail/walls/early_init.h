/*
 * Starts a jail's pid 1 while the launcher is still planning, on the guess that the jail will be
 * like the last one of its draft. That process has no right and no command until the launcher has
 * compared the guess with the plan. If they differ, it is killed, and the jail gets another.
 * The starter is the launcher's child that makes the guess, and forks that process.
 */
#pragma once

#include "jail/protocol/init.pb-c.h"
#include "jail/walls/first_process.h"
#include "jail/walls/isolate.h"

/* Pid 1, and how to reach it. Each is -1 if there is none yet. */
struct started_init {
	pid_t pid;
	int control_fd, mount_namespace_fd;
};

struct early_init {
	pid_t starter, unused; /* children to reap, or 0 */
	int report_fd, control_fd;
	struct bytes new_terms; /* for the next start to guess by; NULL if the guess was right */
};

/* Runs in the starter. Returns the last jail's terms and fills in its namespaces; or NULL. */
typedef InitTerms *recall_last_jail(const void *context, struct shared_namespaces *namespaces);

/* Changes nothing on the host. If it fails, the jail is only started later. */
void early_init_begin(struct early_init *early, recall_last_jail *recall, const void *context,
		      mode_t umask);
/* Returns that process if it is exactly the one that `first` and `shared` ask for. */
struct started_init early_init_take(struct early_init *early, const struct first_process *first,
				    const struct shared_namespaces *shared);
void early_init_reap(struct early_init *early);
