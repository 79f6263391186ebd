/* Fetches what the arguments of a trapped call stand for: the caller's memory and descriptors. */
#pragma once

#include <sys/types.h>

#include "jail/traps/traps.h"

/* Reads what there is of `size` bytes of the caller's memory; returns how many, or -1. */
ssize_t trap_read(const struct seccomp_notif *call, uint64_t address, void *buffer, size_t size);
/* A copy of the caller's descriptor `number`. Reports through errno. */
int trap_borrow(int listener_fd, const struct seccomp_notif *call, int number);
/* The path in the address of a connect, or "" if it has none. `path` has room for PATH_MAX. */
void trap_read_socket_path(const struct seccomp_notif *call, uint64_t address, uint32_t size,
			   char *path);
