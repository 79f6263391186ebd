/* Makes a jail's namespaces, its mounts and its first process. */
#pragma once

#include "jail/walls/early_init.h"
#include "profiles/plan/acquired.h"

struct jail_setup {
	const struct acquired *acquired;
	struct shared_namespaces shared; /* gets the root template, if it has none */
	struct streams *streams;
	struct first_process first; /* jail_enter chooses its program */

	/* jail_enter fills in the rest. */
	pid_t setup_process; /* or -1 */
	struct started_init init;
	/* What streams_connect takes, and after that what network_begin does. */
	struct channel_fds for_launcher;
	size_t tap_count;
};

/*
 * The caller stays outside every namespace. Both processes are its children, to be reaped; after a
 * failure it must first kill init. No command runs until the caller sends one.
 */
int jail_enter(struct jail_setup *setup, struct early_init *early, struct error *err);
