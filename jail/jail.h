/* One jail as its launcher sees it: started, then watched in one poll loop until it ends. */
#pragma once

#include "jail/browser/browser.h"
#include "jail/command_log.h"
#include "jail/net/network.h"
#include "jail/read_changes.h"
#include "jail/registry/registry.h"
#include "jail/resources.h"
#include "jail/session.h"
#include "jail/traps/renames.h"
#include "jail/traps/watches.h"
#include "jail/walls/enter.h"

/* Work of the launcher's own, which is done whenever `fd` is readable while the jail runs. */
struct errand {
	int fd;
	void (*serve)(void *context);
	void *context;
};

struct jail {
	mode_t callers_umask;
	struct early_init early_init;
	struct jail_setup setup;
	pid_t init;
	int init_fd; /* a pidfd */
	enum progress progress;
	struct session session;
	bool was_stopped; /* by remand stop */
	struct filters filters;
	int listener_fd;                            /* for the traps; -1 if there are none */
	struct root_template_fds new_root_template; /* if this jail built its own */
	int counters_fd;                            /* see unreachable.h */
	uint64_t unreachable;                       /* their count before the command */
	struct renames renames;
	struct watch_calls watch_calls;
	struct command_log command_log;
	InitRequest__Trace *trace; /* for --learn; or NULL */
	struct strings missed_sockets;
	struct network network;
	struct live_reads live_reads;
	struct browser browser;
	struct resources resources;
	struct registration registration;
	const struct errand *errand; /* or NULL */
};

/* Does what needs neither the draft nor the namespaces. If no jail starts, call registry_leave. */
int jail_prepare(struct jail *jail, const struct plan *plan, struct error *err);

/* Raises the walls. The command does not run until jail_run_command. */
int jail_start(struct jail *jail, const struct acquired *acquired,
	       const struct shared_namespaces *shared, const struct cgroup *cgroup,
	       struct error *err);

/* Once it is started: makes it known to other remands, and publishes its ports. */
int jail_register(struct jail *jail, const struct acquired *acquired, struct error *err);

/* Connects the streams, and has init start the command. */
int jail_run_command(struct jail *jail, const struct acquired *acquired, struct outcome *outcome,
		     struct error *err);

/*
 * Serves the jail until it ends. When this returns, with an error too, no process of the jail's is
 * left but perhaps its init. Input or a hang-up on `lifeline_fd`, unless -1, ends it as an error.
 */
int jail_supervise(struct jail *jail, int lifeline_fd, struct outcome *outcome, struct error *err);

/* After jail_register, whatever has failed since. */
void jail_unregister(struct jail *jail);
