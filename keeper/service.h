/*
 * A service is a background process that several jails share. It belongs to one directory, which
 * has its socket and its lock. The first client starts it, and it ends SERVICE_IDLE_MS after the
 * last has gone, unless it lingers; see worker/linger.h.
 */
#pragma once

#include "base/error.h"
#include "base/files.h"

#define SERVICE_IDLE_MS 3000

/* The descriptors that it starts with. Its environment is empty. */
enum {
	SERVICE_LISTENER_FD = 3,
	SERVICE_LOCK_FD = 4,
};

struct service {
	const char *program, *directory;
	struct strings arguments; /* those after the directory */
	struct bytes input;       /* for its stdin: what other users must not see in ps */
};

/* Returns a connection, having started the service if none runs. */
int service_connect(const struct service *service, struct error *err);

/* Gets a connection if the service runs, and otherwise its lock. The other of the two is -1. */
int service_contact(const char *directory, int *lock_fd, int *socket_fd, struct error *err);

/*
 * Stands for what a service inherits from the client that starts it. One that lingers makes way for
 * a client whose own would have had other groups, limits, mounts or another cgroup.
 */
uint64_t service_context(void);

/* For the service itself: whether `directory` still has its lock. */
bool service_is_in_place(const char *directory);

/* Connects only if it runs. Reports through errno. A confined process puts its own here. */
extern int (*service_dial)(int directory_fd);
/* The same by its path. */
int service_dial_at(const char *directory);
