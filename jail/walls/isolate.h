/* The steps that set the calling process apart from the host's other processes. */
#pragma once

#include "base/channel.h"
#include "cgroups/cgroup.h"
#include "jail/walls/rootfs.h"

/* What a jail gets from remand-ns; -1 for each that it is to make itself. */
struct shared_namespaces {
	int user_fd, network_fd;
	struct root_template_fds root_template;
};

/* Joins or makes the user namespace, and the network namespace unless the host's is granted. */
int isolate_user_and_network(const struct shared_namespaces *shared, bool has_host_network,
			     struct error *err);
/* Makes the IPC, UTS and pid namespaces, of which the next child is pid 1. Sets errno. */
int isolate_children(void);
/* Adds the socket at which look-ups wait for a gateway, unless the network is the host's. */
int isolate_name_server(const struct network_plan *network, struct channel_fds *for_launcher,
			struct error *err);
/* Adds raw sockets that show the TCP on the jail's own loopback, and returns how many. */
size_t isolate_taps(const struct network_plan *network, struct channel_fds *for_launcher);
/* Leaves the caller's session, and arranges to die with the launcher. */
int isolate_session(struct error *err);
/* Enters `cgroup`, unless that is NULL, and then a cgroup namespace whose root it is. */
int isolate_cgroup(const struct cgroup *cgroup, struct error *err);
/* In a new pid namespace: sets its first pid, its limit on processes and its OOM score. */
int isolate_processes(int proc_fd, uint64_t most, struct error *err);
