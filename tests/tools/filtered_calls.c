/*
 * filtered-calls keeper|worker|parser|none: loads that process's seccomp filter, and prints the
 * calls that still reach the kernel. Each has arguments with which it can only fail.
 */
#include <stdio.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "confine/confine.h"

static const struct tried_call {
	const char *name;
	long number, first_argument;
} calls[] = {
	{ "connect", SYS_connect, -1 },  { "execve", SYS_execve, 0 },  { "fsopen", SYS_fsopen, 0 },
	{ "inet", SYS_socket, AF_INET }, { "ptrace", SYS_ptrace, -1 }, { "setns", SYS_setns, -1 },
	{ "unix", SYS_socket, AF_UNIX }, { "write", SYS_write, -1 },
};

int main(int argc, char **argv)
{
	const char *who = argv[argc - 1];
	struct confinement confinement = { .skips_landlock = true,
					   .calls = streq(who, "keeper")   ? CALLS_OF_KEEPER
						    : streq(who, "parser") ? CALLS_OF_PARSER
									   : CALLS_OF_WORKER };

	if (!streq(who, "none") && confine_self(&confinement, &(struct error){ 0 }) < 0)
		return 1;
	ARRAY_FOR_EACH (call, calls)
		if (syscall(call->number, call->first_argument, -1L, -1L, -1L) >= 0 ||
		    errno != ENOSYS)
			puts(call->name);
	_exit(fflush(stdout) != 0);
}
