/*
 * The calls that a launcher or a review makes to a draft's keeper. It is the keeper's worker that
 * answers them.
 */
#pragma once

#include "base/channel.h"
#include "base/error.h"
#include "keeper/protocol.pb-c.h"

/* The answer to a JOIN brings the keeper's lock, and then a mount for each of the draft's layers.
 */
#define KEEPER_FIRST_MOUNT_FD 1

/* A jail's connection. If it breaks, the jail has to end. */
struct keeper_call {
	const char *directory, *project;
	KeeperRequest request;
	int socket_fd;
	KeeperReply *reply; /* the latest; also there after a failure that it tells of */
	struct channel_fds fds;
};

/* With a JOIN for the caller to fill in. */
struct keeper_call keeper_call_new(const char *draft, const char *project);
/* Sends it, having started a keeper if none runs. */
int keeper_begin_joining(struct keeper_call *call, struct error *err);
/* Takes the answer to that. If the keeper was on its way out, it asks the next. */
int keeper_join(struct keeper_call *call, size_t least_fds, struct error *err);

int keeper_announce(const struct keeper_call *call, int init_pidfd, struct error *err);
/* From now on, the worker sends the news of jail/protocol/news.h to that socket. */
void keeper_ask_for_news(const struct keeper_call *call, int socket_fd);
void keeper_begin_leaving(const struct keeper_call *call, const struct strings *command,
			  int exit_status);
/* Takes the answer to that. Hangs up, whatever it returns. */
int keeper_leave(struct keeper_call *call, struct error *err);

/* Has the keeper, if there is one, record the bases that it can. Returns whether a jail runs. */
bool keeper_scan(const char *draft);

/* A review's way to write into a draft that jails are using. */
struct keeper_visit {
	int socket_fd;
	struct channel_fds overlays; /* one for each layer; none unless a jail runs */
};

/* keeper_scan, but it also brings the overlays. End the visit whatever it returns. */
bool keeper_visit(const char *draft, struct keeper_visit *visit);
/* If so when asked under the draft's lock, the overlays stay mounted until that is let go. */
bool keeper_is_staying(const struct keeper_visit *visit);
void keeper_end_visit(struct keeper_visit *visit);

/*
 * Sends an idle keeper away. `*lock_fd` then keeps the draft unmounted until it is closed. It is -1
 * if a jail is running.
 */
int keeper_retire(const char *directory, int *lock_fd, struct error *err);

/*
 * The same in two halves, but the keeper may stay, which spares the next jail the start of another.
 * `*socket_fd` is from service_dial_at, or -1; the first leaves it -1 if there is no keeper. One
 * that stays waits until it is closed, and must not be asked anything before. Else the second
 * closes it.
 */
void keeper_ask_to_unmount(const char *directory, int *socket_fd);
int keeper_await_unmount(const char *directory, int *socket_fd, int *lock_fd, struct error *err);
