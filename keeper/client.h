/*
 * The keeper is the one process that mounts a draft, and holds the namespaces that its jails share.
 * It is started by the first jail, and gone a few seconds after the last.
 */
#pragma once

#include "base/error.h"
#include "base/memory.h"
#include "keeper/protocol.pb-c.h"

/* The descriptors that a keeper is started with. */
enum {
	KEEPER_LISTENER_FD = 3,
	KEEPER_LOCK_FD = 4,
};

struct membership {
	int socket_fd; /* readable only if the keeper has died */
	int user_fd, network_fd, draft_fd;
	int lock_fd; /* so that no second keeper mounts the draft while this jail has it */
};

/* What a jail needs of its draft. The paths and patterns are relative to the project. */
struct joining {
	const char *draft, *project;
	struct strings hidden, sensitive;
	bool followed_git; /* as the keeper's last reply asked */
};

/* The functions that take `reply` leave there what the keeper said, which the caller frees. */

/* Starts a keeper if there is none. */
int keeper_join(const struct joining *joining, struct membership *membership, KeeperReply **reply,
		struct error *err);
/* From here on the jail counts as running until its init is gone, whatever befalls us. */
int keeper_announce(struct membership *membership, int init_pidfd, struct error *err);
/* Ends the membership, whatever it returns. */
int keeper_leave(struct membership *membership, KeeperReply **reply, struct error *err);

/* Has the keeper, if there is one, record the bases that it can. Returns whether a jail runs. */
bool keeper_survey(const char *draft);

/*
 * Sends an idle keeper away. `*lock_fd` then keeps the draft unmounted until it is closed. It is -1
 * if a jail is running.
 */
int keeper_retire(const char *draft, int *lock_fd, struct error *err);
