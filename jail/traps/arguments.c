#include "jail/traps/arguments.h"

#include <fcntl.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>

#include "base/cleanup.h"
#include "base/process.h"

/* From Linux 6.9. */
#define PIDFD_OF_THREAD O_EXCL

ssize_t trap_read(const struct seccomp_notif *call, uint64_t address, void *buffer, size_t size)
{
	/* In two pieces, since the page after a short string may not be mapped. */
	size_t first = MIN(size, getpagesize() - address % getpagesize());
	char *start = (char *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
	struct iovec pieces[] = { { start, first }, { start + first, size - first } };

	return process_vm_readv(call->pid, &(struct iovec){ buffer, size }, 1, pieces, 2, 0);
}

static pid_t process_of(pid_t thread)
{
	AUTO_FREE char *path = xprintf("/proc/%d/status", thread);
	AUTO(bytes_free) struct bytes status = { 0 };
	const char *line = read_file(AT_FDCWD, path, 1 << 20, &status) < 0
				   ? NULL
				   : strstr(status.data, "\nTgid:");

	return line ? (pid_t)strtol(line + strlen("\nTgid:"), NULL, 10) : thread;
}

int trap_borrow(int listener_fd, const struct seccomp_notif *call, int number)
{
	AUTO_FD int pidfd = syscall(SYS_pidfd_open, call->pid, PIDFD_OF_THREAD);

	if (pidfd < 0)
		pidfd = pidfd_for(process_of(call->pid));
	if (pidfd < 0 || !trap_still_waits(listener_fd, call))
		return -1;
	return syscall(SYS_pidfd_getfd, pidfd, number, 0);
}

void trap_read_socket_path(const struct seccomp_notif *call, uint64_t address, uint32_t size,
			   char *path)
{
	struct sockaddr_un given = { 0 };

	*path = '\0';
	if (size <= sizeof(given) && trap_read(call, address, &given, size) == size &&
	    given.sun_family == AF_UNIX)
		*(char *)mempcpy(path, given.sun_path, sizeof(given.sun_path)) = '\0';
}
