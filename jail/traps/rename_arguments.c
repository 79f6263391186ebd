#include "jail/traps/rename_arguments.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <seccomp.h>
#include <stdio.h>
#include <sys/statfs.h>

#include "base/cleanup.h"
#include "base/files.h"
#include "base/path.h"
#include "jail/traps/arguments.h"

void operand_close(struct operand *operand)
{
	fd_close(&operand->start_fd);
}

int operand_read(const struct seccomp_notif *call, size_t index, struct operand *operand)
{
	bool has_directories = call->data.nr != SCMP_SYS(rename);
	int directory = has_directories ? (int)call->data.args[2 * index] : AT_FDCWD;
	ssize_t count = trap_read(call, call->data.args[has_directories ? 2 * index + 1 : index],
				  operand->text, sizeof(operand->text));

	operand->start_fd = -1;
	if (count <= 0 || !memchr(operand->text, '\0', count))
		return -1;

	AUTO_FREE char *start = *operand->text == '/' ? xprintf("/proc/%u/root", call->pid)
				: directory == AT_FDCWD
					? xprintf("/proc/%u/cwd", call->pid)
					: xprintf("/proc/%u/fd/%d", call->pid, directory);

	operand->path = operand->text + strspn(operand->text, "/");
	operand->start_fd = open(start, O_PATH | O_DIRECTORY | O_CLOEXEC);
	return operand->start_fd < 0 ? -1 : 0;
}

unsigned rename_flags(const struct seccomp_notif *call)
{
	return call->data.nr == SCMP_SYS(renameat2) ? call->data.args[4] : 0;
}

/* Most renames are of a file, or of a directory that a jail made, and go on at once. */
bool rename_may_need_copy_up(const struct seccomp_notif *call, bool has_more_layers)
{
	if (rename_flags(call) & RENAME_EXCHANGE)
		return true;

	AUTO(operand_close) struct operand from;
	struct statfs system;

	if (operand_read(call, 0, &from) < 0)
		return false;

	AUTO_FD int fd =
		open_without_links(from.start_fd, from.path, O_PATH | O_DIRECTORY | O_NOFOLLOW);

	/* A link or a ".." on the way is for init to follow, inside. */
	if (fd < 0)
		return errno == ELOOP || errno == EXDEV;

	if (fstatfs(fd, &system) < 0 || system.f_type != OVERLAYFS_SUPER_MAGIC)
		return false;

	AUTO_FREE char *path = read_link(AT_FDCWD, path_of_fd(fd).text);
	AUTO_FD int host_fd = path ? open_without_links(AT_FDCWD, path, O_PATH | O_DIRECTORY) : -1;

	return has_more_layers || !path || host_fd >= 0;
}
