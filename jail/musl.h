/* Comes before each source of an init that is built on musl, and adds what only glibc has. */
#pragma once

#include <errno.h>
#include <sched.h> /* declares memset too */
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ALLPERMS 07777
#define MADV_POPULATE_WRITE 23

#define TEMP_FAILURE_RETRY(call)                                                                   \
	({                                                                                         \
		long retried;                                                                      \
		do                                                                                 \
			retried = (call);                                                          \
		while (retried == -1 && errno == EINTR);                                           \
		retried;                                                                           \
	})

/* Init has no use for the function that calls this, and would not link if it had. */
int posix_spawn_file_actions_addclosefrom_np(posix_spawn_file_actions_t *actions, int from);

/* musl ignores _FORTIFY_SOURCE, so the calls that fill a buffer get its check here. */
static inline size_t size_or_abort(size_t size, size_t room)
{
	if (size > room)
		abort();
	return size;
}

#define FITTING(buffer, size) size_or_abort(size, __builtin_dynamic_object_size(buffer, 0))
#define memcpy(to, from, size) memcpy(to, from, FITTING(to, size))
#define memmove(to, from, size) memmove(to, from, FITTING(to, size))
#define mempcpy(to, from, size) mempcpy(to, from, FITTING(to, size))
#define memset(to, byte, size) memset(to, byte, FITTING(to, size))
#define read(fd, to, size) read(fd, to, FITTING(to, size))
#define readlinkat(dir_fd, name, to, size) readlinkat(dir_fd, name, to, FITTING(to, size))
#define snprintf(to, size, ...) snprintf(to, FITTING(to, size), __VA_ARGS__)
