#include "jail/init/follow.h"

#include <fcntl.h>
#include <sched.h>

#include "base/cleanup.h"
#include "base/files.h"

/* Of /proc/PID/stat, counted from the name. */
#define CORE_FIELD 37

/* Or -1. The name may hold anything, but the last parenthesis ends it. */
static int core_of(pid_t pid)
{
	AUTO_FREE char *path = xprintf("/proc/%d/stat", pid);
	AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
	char text[1024] = "";
	const char *at = read(fd, text, sizeof(text) - 1) > 0 ? strrchr(text, ')') : NULL;

	for (int field = 0; at && field < CORE_FIELD; field++)
		at = strchr(at + 1, ' ');
	return at ? (int)strtol(at, NULL, 10) : -1;
}

void follow_to_core(pid_t pid)
{
	int core = core_of(pid);
	cpu_set_t allowed, only;

	if (core < 0 || core == sched_getcpu() ||
	    sched_getaffinity(0, sizeof(allowed), &allowed) < 0)
		return;
	CPU_ZERO(&only);
	CPU_SET(core, &only);
	if (sched_setaffinity(0, sizeof(only), &only) == 0)
		sched_setaffinity(0, sizeof(allowed), &allowed);
}
