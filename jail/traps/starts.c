#include "jail/traps/starts.h"

#include <fcntl.h>

#include "base/cleanup.h"
#include "base/files.h"
#include "seccomp/start_calls.h"

bool is_start(const struct seccomp_notif *call)
{
	ARRAY_FOR_EACH (start_call, start_calls)
		if (call->data.nr == start_call->number)
			return true;
	return false;
}

static ProtobufCBinaryData read_head(int process_fd, const char *name, size_t limit)
{
	AUTO_FD int fd = openat(process_fd, name, O_RDONLY | O_CLOEXEC);
	uint8_t *data = xzalloc(limit);
	ssize_t count = fd < 0 ? 0 : read(fd, data, limit);

	return (ProtobufCBinaryData){ count > 0 ? count : 0, data };
}

bool start_read(int listener_fd, const struct seccomp_notif *call, size_t limit,
		StartedProgram *start)
{
	AUTO_FREE char *path = xprintf("/proc/%u", call->pid);
	AUTO_FD int process_fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);

	start->pid = call->pid;
	start->stat = read_head(process_fd, "stat", 1024);
	start->arguments = read_head(process_fd, "cmdline", limit);
	start->program = read_link(process_fd, "exe");
	start->directory = read_link(process_fd, "cwd");
	/* A call that a signal has interrupted comes again, and must then be new. */
	return start->stat.len && trap_still_waits(listener_fd, call);
}

void start_free(StartedProgram *start)
{
	free(start->stat.data);
	free(start->arguments.data);
	free(start->program);
	free(start->directory);
}
