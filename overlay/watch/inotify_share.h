/*
 * The user's editors draw on the same inotify watches and instances, so all keepers together take a
 * quarter of each. These wrap the system's calls, and fail like them when that is used up.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "overlay/watch/inotify_limits.h"

/* Until then there is no share. */
void inotify_share_open(const char *state, struct inotify_limits limits);
/* How many watches all keepers have between them. */
size_t inotify_share_size(void);
/* Whether ours lie in its lower half. Idle keepers keep to that, and so are few. */
bool inotify_share_leaves_room(void);

/* The instance does not block. */
int inotify_share_init(void);
int inotify_share_watch(int inotify_fd, int directory_fd, uint32_t mask);
void inotify_share_unwatch_all(int inotify_fd);
/* `events` is aligned for them. */
ssize_t inotify_share_read(int inotify_fd, char *events, size_t size);
void inotify_share_close(int *inotify_fd);
