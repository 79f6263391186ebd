#include "host/stopped.h"

#include <fcntl.h>

#include "base/path.h"
#include "base/read.h"

static bool has_file_in(const char *pid, const char *directory)
{
	AUTO_FREE char *path = xprintf("/proc/%s/fd", pid);
	AUTO_FD int fd = open_directory(AT_FDCWD, path);
	AUTO(strings_free) struct heap_strings numbers = { 0 };

	if (fd >= 0)
		list_directory(fd, &numbers);
	LIST_FOR_EACH (number, &numbers) {
		AUTO_FREE char *file = read_link(fd, *number);

		if (file && path_is_within(file, directory))
			return true;
	}
	return false;
}

/* The caller frees it. NULL unless the process is stopped, and a suspect. */
static char *name_if_to_blame(const char *pid, const struct wait *wait)
{
	AUTO_FREE char *path = xprintf("/proc/%s/stat", pid);
	AUTO(bytes_free) struct bytes line = { 0 };

	/* It starts: PID (NAME) STATE PARENT */
	if (read_file(AT_FDCWD, path, 4096, &line) < 0 || !strchr(line.data, ')'))
		return NULL;

	const char *name = strchr(line.data, '(') + 1, *rest = strrchr(line.data, ')');

	if (!starts_with(rest, ") T "))
		return NULL;

	pid_t own = (pid_t)strtol(pid, NULL, 10),
	      parent = (pid_t)strtol(rest + strlen(") T "), NULL, 10);

	if (wait->pid ? own == wait->pid || parent == wait->pid
		      : wait->directory && starts_with(name, "remand-") &&
				has_file_in(pid, wait->directory))
		return must_have(strndup(name, rest - name));
	return NULL;
}

bool tell_of_stopped(const struct wait *wait)
{
	AUTO_FD int fd = open_directory(AT_FDCWD, "/proc");
	AUTO(strings_free) struct heap_strings names = { 0 };

	if (fd >= 0)
		list_directory(fd, &names);
	LIST_FOR_EACH (pid, &names) {
		AUTO_FREE char *name = strtol(*pid, NULL, 10) ? name_if_to_blame(*pid, wait) : NULL;

		if (name) {
			report("waiting for %s, as %s is stopped; to resume it: kill -CONT %s",
			       wait->what, name, *pid);
			return true;
		}
	}
	return false;
}

bool is_stopped(pid_t pid)
{
	AUTO_FREE char *number = xprintf("%d", pid);
	AUTO_FREE char *name = name_if_to_blame(number, &(struct wait){ .pid = pid });

	return name;
}
