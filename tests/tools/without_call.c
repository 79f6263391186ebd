/* Plays a host on which one system call fails: without-call NAME ERRNO PROGRAM... */
#include <seccomp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);

	if (argc > 3 && filter &&
	    seccomp_rule_add(filter, SCMP_ACT_ERRNO(strtol(argv[2], NULL, 10)),
			     seccomp_syscall_resolve_name(argv[1]), 0) == 0 &&
	    seccomp_load(filter) == 0)
		execv(argv[3], argv + 3);
	perror("without-call");
	seccomp_release(filter);
	return 2;
}
