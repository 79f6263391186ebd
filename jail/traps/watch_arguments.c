#include "jail/traps/watch_arguments.h"

#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <seccomp.h>
#include <sys/inotify.h>

#include "base/cleanup.h"
#include "jail/traps/arguments.h"

static const char *const descriptor_directories[] = { "/proc/self/fd/", "/proc/thread-self/fd/",
						      "/dev/fd/" };

int watch_flags(const struct seccomp_notif *call)
{
	return call->data.nr == SCMP_SYS(inotify_init1) ? (int)call->data.args[0] : 0;
}

static bool have_same(pid_t first, pid_t second, const char *link)
{
	AUTO_FREE char *first_path = xprintf("/proc/%d/%s", first, link);
	AUTO_FREE char *second_path = xprintf("/proc/%d/%s", second, link);
	struct stat a, b;

	return stat(first_path, &a) == 0 && stat(second_path, &b) == 0 && same_inode(&a, &b);
}

bool watch_can_be_served(int listener_fd, const struct seccomp_notif *call, pid_t init)
{
	AUTO_FD int borrowed_fd = trap_borrow(listener_fd, call, -1);

	/* Only one who may take the caller's descriptors is told that there is no such one. */
	return errno == EBADF && !(watch_flags(call) & ~(IN_CLOEXEC | IN_NONBLOCK)) &&
	       have_same(call->pid, init, "ns/mnt");
}

/* Opens what `*path` starts from, and moves that past the part which says so. */
static int open_start(int listener_fd, const struct seccomp_notif *call, char **path)
{
	AUTO_FREE char *start = xprintf("/proc/%u/%s", call->pid, **path == '/' ? "root" : "cwd");

	ARRAY_FOR_EACH (directory, descriptor_directories) {
		size_t length = strlen(*directory);
		char *rest;

		if (!starts_with(*path, *directory) || !isdigit((unsigned char)(*path)[length]))
			continue;

		long number = strtol(*path + length, &rest, 10);

		*path = rest + strspn(rest, "/");
		return trap_borrow(listener_fd, call,
				   number > INT_MAX || (*rest && *rest != '/') ? -1 : (int)number);
	}
	*path += strspn(*path, "/");
	return open(start, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

int watch_describe_change(int listener_fd, const struct seccomp_notif *call,
			  InitRequest__Watch *watch, struct channel_fds *fds)
{
	bool adds = call->data.nr == SCMP_SYS(inotify_add_watch);
	int instance_fd = trap_borrow(listener_fd, call, (int)call->data.args[0]);
	struct stat instance;

	fds->items[fds->count++] = instance_fd;
	if (instance_fd < 0 || fstat(instance_fd, &instance) < 0 || !S_ISFIFO(instance.st_mode))
		return LET_RUN;
	watch->kind = adds ? INIT_REQUEST__WATCH__KIND__ADD : INIT_REQUEST__WATCH__KIND__REMOVE;
	watch->number = call->data.args[adds ? 2 : 1];
	if (!adds)
		return 0;

	ssize_t count = trap_read(call, call->data.args[1], watch->path, PATH_MAX);

	if (count <= 0 || !memchr(watch->path, '\0', count))
		return count == PATH_MAX ? ENAMETOOLONG : EFAULT;
	if (!*watch->path)
		return ENOENT;
	if ((fds->items[fds->count++] = open_start(listener_fd, call, &watch->path)) < 0)
		return errno == EBADF ? ENOENT : errno;
	return trap_still_waits(listener_fd, call) ? 0 : LET_RUN;
}
