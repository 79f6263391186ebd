/* Variables that release what they hold when their scope ends. None of them disturbs errno. */
#pragma once

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#define AUTO(destructor) __attribute__((cleanup(destructor), unused))
#define AUTO_FD AUTO(fd_close)
#define AUTO_FREE AUTO(pointer_free)

static inline void fd_close(int *fd)
{
	int saved = errno;

	if (*fd >= 0)
		close(*fd);
	*fd = -1;
	errno = saved;
}

static inline void pointer_free(void *pointer_address)
{
	free(*(void **)pointer_address);
}

/* Moves a descriptor out of the variable that owns it. */
static inline int fd_take(int *fd)
{
	int taken = *fd;

	*fd = -1;
	return taken;
}

static inline void fd_replace(int *fd, int new_fd)
{
	fd_close(fd);
	*fd = new_fd;
}
