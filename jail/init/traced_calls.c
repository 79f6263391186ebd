#include "jail/init/traced_calls.h"

#include <fcntl.h>
#include <limits.h>

#include "base/cleanup.h"
#include "base/path.h"
#include "jail/init/ptrace.h"

/* Few paths are longer, and each page that is read costs time. */
#define USUAL_PATH 256

static bool read_text(pid_t pid, uint64_t address, char *text, size_t size)
{
	ssize_t count = trace_read(pid, address, text, size);

	return count > 0 && memchr(text, '\0', count);
}

static char *read_directory(pid_t pid, int fd)
{
	AUTO_FREE char *link =
		fd == AT_FDCWD ? xprintf("/proc/%d/cwd", pid) : xprintf("/proc/%d/fd/%d", pid, fd);

	return read_link(AT_FDCWD, link);
}

static const char *working_directory_of(const struct traced_calls *calls, struct caller *caller)
{
	uint64_t era = calls->era;

	if (!caller->directory || caller->era != era) {
		free(caller->directory);
		caller->directory = read_directory(caller->pid, AT_FDCWD);
		caller->era = era;
	}
	return caller->directory;
}

static enum lookup_kind kind_of(pid_t pid, const struct lookup_call *call,
				const uint64_t *arguments)
{
	uint64_t flags = arguments[call->path + 1];

	if (call->kind != LOOKUP_OPENS && call->kind != LOOKUP_OPENS_HOW)
		return call->kind;
	if (call->kind == LOOKUP_OPENS_HOW && trace_read(pid, flags, &flags, sizeof(flags)) < 0)
		return LOOKUP_READS;
	return (flags & O_ACCMODE) == O_RDONLY ? LOOKUP_READS : LOOKUP_WRITES;
}

/* A compiler opens the same few thousand paths for each file. */
static bool is_repeat(struct traced_calls *calls, const char *start, const char *text)
{
	const uint64_t parts[] = { stable_hash(start, strlen(start)),
				   stable_hash(text, strlen(text)), calls->links_made };
	uint64_t hash = stable_hash(parts, sizeof(parts));

	return atomic_exchange(&calls->opened[hash % ARRAY_LENGTH(calls->opened)], hash) == hash;
}

static void take_lookup(struct traced_calls *calls, struct caller *caller,
			const struct lookup_call *call, const uint64_t *arguments)
{
	pid_t pid = caller->pid;
	bool connects = call->kind == LOOKUP_CONNECTS;
	int fd = call->path && !connects ? (int)arguments[0] : AT_FDCWD;
	enum lookup_kind kind = connects ? LOOKUP_READS : kind_of(pid, call, arguments);
	AUTO_FREE char *directory = NULL, *path = NULL;
	const char *start = "";
	char text[PATH_MAX];

	if (connects)
		trap_read_socket_path(&(struct seccomp_notif){ .pid = pid }, arguments[1],
				      arguments[2], text);
	else if (!read_text(pid, arguments[call->path], text, USUAL_PATH) &&
		 !read_text(pid, arguments[call->path], text, sizeof(text)))
		return;
	if (!*text)
		return;
	if (*text != '/') {
		directory = fd == AT_FDCWD ? NULL : read_directory(pid, fd);
		start = fd == AT_FDCWD ? working_directory_of(calls, caller) : directory;
		if (!start || *start != '/')
			return;
	}
	if (call->kind == LOOKUP_OPENS && kind == LOOKUP_READS && is_repeat(calls, start, text))
		return;
	path = path_join(start, text);
	misses_try(&calls->misses, path, kind);
}

bool traced_call_take(struct traced_calls *calls, struct caller *caller)
{
	struct __ptrace_syscall_info info = { 0 };

	if (trace_request(PTRACE_GET_SYSCALL_INFO, caller->pid, sizeof(info), (uintptr_t)&info) < 0)
		return false;

	int number = info.seccomp.nr;

	ARRAY_FOR_EACH (call, lookups)
		if (call->number == number)
			take_lookup(calls, caller, call, info.seccomp.args);
	if (number == SCMP_SYS(symlink) || number == SCMP_SYS(symlinkat))
		calls->links_made++;
	return number == SCMP_SYS(chdir) || number == SCMP_SYS(fchdir);
}
