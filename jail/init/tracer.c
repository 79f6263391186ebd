#include "jail/init/tracer.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "base/channel.h"
#include "base/cleanup.h"
#include "base/path.h"
#include "jail/init/burst.h"
#include "jail/protocol/misses.h"
#include "jail/traps/arguments.h"
#include "seccomp/load.h"

#define OPTIONS                                                                                    \
	(PTRACE_O_TRACESECCOMP | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE |  \
	 PTRACE_O_TRACESYSGOOD)
/* In the place of a signal's number, for the stop at the end of a call. */
#define END_OF_CALL (SIGTRAP | 0x80)
/* Few paths are longer, and each page that is read costs time. */
#define USUAL_PATH 256

struct stop {
	pid_t pid;
	int status;
};

struct working_directory {
	pid_t pid;
	uint64_t era; /* in which it was read */
	char *path;   /* or NULL */
};

struct tracer {
	const InitRequest__Trace *trace;
	struct misses misses;
	int control_fd;
	int gate_fd; /* the child reads from it the errno of being seized */
	LIST_OF(struct stop) stops;
	/* An era ends at any stop but a call's start: at the end of a chdir, or at a new pid. */
	uint64_t era;
	struct working_directory directories[64];
	/* Hashes of what was opened for reading. A new link outdates them all. */
	uint64_t opened[1 << 16], links_made;
};

/* glibc's ptrace takes these numbers as pointers. */
static long trace_request(int request, pid_t pid, unsigned long address, unsigned long data)
{
	return syscall(SYS_ptrace, request, pid, address, data);
}

pid_t tracer_fork(struct tracer **tracer, const InitRequest__Trace *trace, int control_fd)
{
	int gate[2];

	/* The child inherits this, and could not be traced otherwise. */
	if (pipe2(gate, O_CLOEXEC) < 0 || prctl(PR_SET_DUMPABLE, 1) < 0)
		return -1;
	*tracer = pool_alloc(sizeof(**tracer));
	(*tracer)->trace = trace;
	(*tracer)->misses.shown = STRINGS_IN(trace, shown);
	(*tracer)->control_fd = control_fd;
	(*tracer)->gate_fd = gate[0];

	AUTO_FD int opener_fd = gate[1];
	pid_t pid = fork();

	if (pid == 0)
		return 0;
	close(gate[0]);
	if (pid < 0 || prctl(PR_SET_DUMPABLE, 0) < 0 || bursts_prepare(control_fd) < 0)
		return -1;

	int failure = trace_request(PTRACE_SEIZE, pid, 0, OPTIONS) < 0 ? errno : 0;

	return write_all(opener_fd, &failure, sizeof(failure)) < 0 ? -1 : pid;
}

int tracer_submit(const struct tracer *tracer)
{
	const ProtobufCBinaryData *filter = &tracer->trace->filter;
	InitReport report = INIT_REPORT__INIT;
	int failure = ECHILD;

	if (read(tracer->gate_fd, &failure, sizeof(failure)) > 0 && !failure &&
	    filter_load(filter->data, filter->len, 0) == 0)
		return 0;
	report.kind = INIT_REPORT__KIND__FAILED;
	report.text =
		pool_printf("--learn cannot trace the command: %s; it needs ptrace, so run it "
			    "under no other tracer, with kernel.yama.ptrace_scope 1 or less",
			    error_describe(failure ?: errno));
	channel_send(tracer->control_fd, &report.base, NULL);
	return -1;
}

void tracer_adopt(const struct tracer *tracer, pid_t pid)
{
	if (!tracer)
		return;

	int failure = trace_request(PTRACE_SEIZE, pid, 0, OPTIONS) < 0 ? errno : 0;

	sigqueue(pid, SIGNAL_TO_TRACE, (union sigval){ failure });
}

static ssize_t read_memory(pid_t pid, uint64_t address, void *buffer, size_t size)
{
	return trap_read(&(struct seccomp_notif){ .pid = pid }, address, buffer, size);
}

static bool read_text(pid_t pid, uint64_t address, char *text, size_t size)
{
	ssize_t count = read_memory(pid, address, text, size);

	return count > 0 && memchr(text, '\0', count);
}

static char *read_directory(pid_t pid, int fd)
{
	AUTO_FREE char *link =
		fd == AT_FDCWD ? xprintf("/proc/%d/cwd", pid) : xprintf("/proc/%d/fd/%d", pid, fd);

	return read_link(AT_FDCWD, link);
}

static const char *working_directory_of(struct tracer *tracer, pid_t pid)
{
	struct working_directory *known =
		&tracer->directories[pid % ARRAY_LENGTH(tracer->directories)];

	if (known->pid != pid || known->era != tracer->era) {
		free(known->path);
		*known = (struct working_directory){ pid, tracer->era,
						     read_directory(pid, AT_FDCWD) };
	}
	return known->path;
}

static enum lookup_kind kind_of(pid_t pid, const struct lookup_call *call,
				const uint64_t *arguments)
{
	uint64_t flags = arguments[call->path + 1];

	if (call->kind != LOOKUP_OPENS && call->kind != LOOKUP_OPENS_HOW)
		return call->kind;
	if (call->kind == LOOKUP_OPENS_HOW && read_memory(pid, flags, &flags, sizeof(flags)) < 0)
		return LOOKUP_READS;
	return (flags & O_ACCMODE) == O_RDONLY ? LOOKUP_READS : LOOKUP_WRITES;
}

/* A compiler opens the same few thousand paths for each file. */
static bool is_repeat(struct tracer *tracer, const char *start, const char *text)
{
	const uint64_t parts[] = { stable_hash(start, strlen(start)),
				   stable_hash(text, strlen(text)), tracer->links_made };
	uint64_t hash = stable_hash(parts, sizeof(parts));
	uint64_t *slot = &tracer->opened[hash % ARRAY_LENGTH(tracer->opened)], earlier = *slot;

	*slot = hash;
	return earlier == hash;
}

static void take_lookup(struct tracer *tracer, pid_t pid, const struct lookup_call *call,
			const uint64_t *arguments)
{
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
		start = fd == AT_FDCWD ? working_directory_of(tracer, pid) : directory;
		if (!start || *start != '/')
			return;
	}
	if (call->kind == LOOKUP_OPENS && kind == LOOKUP_READS && is_repeat(tracer, start, text))
		return;
	path = path_join(start, text);
	misses_try(&tracer->misses, path, kind);
}

/* Returns whether the call may change a working directory. */
static bool take_call(struct tracer *tracer, pid_t pid)
{
	struct __ptrace_syscall_info info = { 0 };

	if (trace_request(PTRACE_GET_SYSCALL_INFO, pid, sizeof(info), (uintptr_t)&info) < 0)
		return false;

	int number = info.seccomp.nr;

	ARRAY_FOR_EACH (call, lookups)
		if (call->number == number)
			take_lookup(tracer, pid, call, info.seccomp.args);
	tracer->links_made += number == SCMP_SYS(symlink) || number == SCMP_SYS(symlinkat);
	return number == SCMP_SYS(chdir) || number == SCMP_SYS(fchdir);
}

bool tracer_take(struct tracer *tracer, pid_t pid, int status)
{
	if (!tracer || !WIFSTOPPED(status))
		return false;
	/* Job control has stopped it, and is to resume it too. */
	if (status >> 16 == PTRACE_EVENT_STOP && WSTOPSIG(status) != SIGTRAP) {
		trace_request(PTRACE_LISTEN, pid, 0, 0);
		return false;
	}
	LIST_ADD(&tracer->stops, (struct stop){ pid, status });
	return true;
}

static void resume(struct tracer *tracer, const struct stop *stop)
{
	int event = stop->status >> 16, signal = WSTOPSIG(stop->status), request = PTRACE_CONT;

	if (event != PTRACE_EVENT_SECCOMP)
		tracer->era++;
	else if (take_call(tracer, stop->pid))
		request = PTRACE_SYSCALL;
	trace_request(request, stop->pid, 0, event || signal == END_OF_CALL ? 0 : signal);
}

/* To wait here takes half the calls of a turn through poll. Other news is left for waitpid. */
static void serve_burst(struct tracer *tracer)
{
	siginfo_t next;

	burst_begin(tracer->control_fd);
	while (burst_lasts() &&
	       waitid(P_ALL, 0, &next, WEXITED | WSTOPPED | WNOWAIT | __WALL) == 0 &&
	       next.si_code == CLD_TRAPPED && next.si_status >> 8 == PTRACE_EVENT_SECCOMP)
		resume(tracer, &(struct stop){ next.si_pid, W_STOPCODE(next.si_status) });
	burst_end();
}

void tracer_resume(struct tracer *tracer)
{
	if (!tracer || !tracer->stops.count)
		return;
	LIST_FOR_EACH (stop, &tracer->stops)
		resume(tracer, stop);
	LIST_FREE(&tracer->stops);
	serve_burst(tracer);
}

void tracer_report(struct tracer *tracer, InitReport *report)
{
	if (!tracer)
		return;

	struct bytes packed = misses_pack(&tracer->misses);

	report->has_misses = true;
	report->misses = (ProtobufCBinaryData){ packed.size, (uint8_t *)packed.data };
}
