/* All that the launcher makes of the arguments of a trapped inotify call. */
#pragma once

#include "base/channel.h"
#include "jail/protocol/init.pb-c.h"
#include "jail/traps/traps.h"

/* Of a call that opens an instance. */
int watch_flags(const struct seccomp_notif *call);
/* If not, its caller gets a real instance, with which it hears only of the jails' own writes. */
bool watch_can_be_served(int listener_fd, const struct seccomp_notif *call, pid_t init);

#define LET_RUN (-1)

/*
 * Of a call that adds or removes a watch. Returns 0, or the errno that the call gets, or LET_RUN.
 * `watch->path` has room for PATH_MAX bytes.
 */
int watch_describe_change(int listener_fd, const struct seccomp_notif *call,
			  InitRequest__Watch *watch, struct channel_fds *fds);
