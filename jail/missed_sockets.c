#include "jail/missed_sockets.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <sys/syscall.h>

#include "base/files.h"
#include "base/path.h"
#include "jail/protocol/misses.h"
#include "jail/traps/arguments.h"

#define MOST_SOCKETS 100

/* The look-up stays inside the jail's root, so that its speed tells nothing of the host. */
static bool jail_lacks(pid_t pid, const char *path)
{
	const struct open_how how = { .flags = O_PATH | O_CLOEXEC,
				      .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS };
	AUTO_FREE char *root = xprintf("/proc/%d/root", pid);
	AUTO_FD int root_fd = open(root, O_PATH | O_CLOEXEC);
	AUTO_FD int fd = root_fd < 0 ? -1 : syscall(SYS_openat2, root_fd, path, &how, sizeof(how));

	return root_fd >= 0 && fd < 0 && errno == ENOENT;
}

void missed_sockets_take(struct strings *misses, const struct seccomp_notif *call)
{
	char path[PATH_MAX];

	trap_read_socket_path(call, call->data.args[1], call->data.args[2], path);
	if (*path != '/' || misses->count == MOST_SOCKETS || !jail_lacks(call->pid, path))
		return;

	AUTO_FREE char *normal = path_normalize(path);
	AUTO_FREE char *entry = xprintf("%c%s", MISS_ABSENT, normal);

	if (!strings_contain(misses, entry))
		POOL_ADD(misses, pool_printf("%s", entry));
}
