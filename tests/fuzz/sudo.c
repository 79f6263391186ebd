/* What a jail can ask of init on a system, and the package sources that an image may have. */
#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>

#include "base/path.h"
#include "profiles/plan/package_sources.h"
#include "seccomp/load.h"
#include "tests/fuzz/fuzz.h"

/* What the command's process did. It runs here, so these calls must leave the fuzzer alone. */
static struct {
	int filters;
	bool has_run;
} seen;

static int pretend_exec(const char *program, char **argv)
{
	/* The denied calls, and the fake root. */
	EXPECT(program && *argv && seen.filters == 2);
	while (*argv)
		argv++;
	seen.has_run = true;
	errno = ENOENT;
	return -1;
}

#define clearenv() (void)0
#define putenv(assignment) EXPECT(strlen(assignment) < SIZE_MAX)
#define dup2(from, to) fcntl(from, F_GETFD)
#undef dprintf
#define dprintf(fd, ...) (void)snprintf(NULL, 0, __VA_ARGS__)
#define umask(mask) (void)(mask)
#define signal(number, handler) (void)(handler)
#define sigprocmask(how, set, old) 0
#define fchdir(fd) fcntl(fd, F_GETFD)
#define setpgid(pid, group) (group)
#define setsid() 0
#define filter_load(data, size, flags) ((void)(data), seen.filters++, 0)
#define execvp pretend_exec
#include "jail/sudo/server.c" /* NOLINT(bugprone-suspicious-include) */

FUZZ_TARGET(sudo_request)
{
	AUTO(pair_close) struct pair sockets = pair_open(SOCK_STREAM);
	AUTO_FD int directory_fd = open_directory(AT_FDCWD, ".");
	AUTO(channel_fds_close) struct channel_fds fds = { 0 };
	InitRequest__System system = INIT_REQUEST__SYSTEM__INIT;
	const InitRequest__Start start = { .has_denials = true, .system = &system };
	size_t count = next_byte(input) % 6;

	send_frame(sockets.ours, next_field(input), directory_fd, count);

	AUTO(message_free) SudoRequest *request = receive_request(sockets.theirs, &fds);

	seen.filters = seen.has_run = 0;
	if (request)
		EXPECT(run_as_root(sockets.theirs, request, &fds, &start) == 1);
	EXPECT(!seen.has_run || count == 4);
}

FUZZ_TARGET(package_sources)
{
	bool names_it = memmem(input->data, input->size, "beside.example", 14);

	put_file("root/etc/apt/sources.list", next_field(input));
	put_file("root/etc/apt/mirrors", next_field(input));
	put_text("beside", "http://beside.example/\n");

	struct strings mirrors = mirrors_named_in("root");

	LIST_FOR_EACH (mirror, &mirrors)
		EXPECT(!strpbrk(*mirror, "/@# \t\r\n"));
	EXPECT(names_it || !strings_contain(&mirrors, "beside.example"));
}
