/*
 * The launcher's side of remand-ns, a service (keeper/service.h) for each project and draft
 * name. It is apart from the keeper, so that a discard can unmount a draft while jails that do not
 * use the draft go on.
 */
#pragma once

#include "base/channel.h"
#include "jail/walls/early_init.h"
#include "namespaces/protocol.pb-c.h"
#include "profiles/plan/acquired.h"

/* The descriptors that answer a JOIN. After the caches may come a CA, and a root template's two. */
enum {
	NAMESPACES_LOCK_FD, /* so that nothing mounts the caches again while a jail has them */
	NAMESPACES_USER_FD,
	NAMESPACES_NETWORK_FD,
	NAMESPACES_FIRST_CACHE_FD,
};

#define MOST_CACHES 60

_Static_assert(NAMESPACES_FIRST_CACHE_FD + MOST_CACHES + 3 <= CHANNEL_MAX_FDS,
	       "a reply must have room for all that comes with it");

/* A CA for secrets, as `remand-gateway ca` has made it. */
struct kept_authority {
	const char *description; /* NULL if there is none */
	int fd;                  /* the socket that holds its key */
};

struct namespaces_client {
	const char *directory; /* NULL if the jail shares nothing */
	int socket_fd;         /* once joined, it is readable only if the service has died */
	NamespacesRequest join;
	struct shared_namespaces shared;
	const char *root_template_key; /* NULL if this jail is to leave no root template */
	const char *failed_cache;      /* after an error: the directory that it is about, or NULL */
	struct kept_authority authority;
};

/* Sends a JOIN, if the jail shares anything, and does not wait. The purpose may be NULL. */
int namespaces_ask(struct namespaces_client *client, const struct acquired *acquired,
		   const char *authority_purpose, struct error *err);
/* Waits for the answer to one. Fills in `shared`, and the caches' descriptors in `acquired`. */
int namespaces_join(struct namespaces_client *client, struct acquired *acquired, struct error *err);
/* Returns a mount of the system's kept layer. It is the jail's for as long as `client` is open. */
int namespaces_join_system(struct namespaces_client *client, const struct planned_system *system,
			   struct error *err);
/* For later jails that ask with the same purpose. If this fails, the next makes its own. */
void namespaces_leave_authority(const struct namespaces_client *client,
				const struct kept_authority *authority);
/* Call as soon as a jail has built one; accepts none. If this fails, the next builds its own. */
void namespaces_leave_root_template(const struct namespaces_client *client,
				    const struct acquired *acquired,
				    const struct root_template_fds *fds);
/* These two serve jail/walls/early_init.h. The context is the `struct request` of the start. */
void namespaces_leave_terms(const struct namespaces_client *client, const struct bytes *terms);
recall_last_jail namespaces_recall_last_jail;
