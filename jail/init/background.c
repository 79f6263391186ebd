#include "jail/init/background.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>

#include "base/cleanup.h"
#include "base/process.h"

/* A tool's helper ends as soon as it sees its pipe close. A server does not. */
#define PATIENCE_MS 200
#define MOST_NAMES 5

/* Every orphan becomes a child of init. */
static bool any_child_runs(struct tracer *tracer)
{
	pid_t pid;

	for (int status; (pid = tracer_reap(tracer, &status)) > 0;)
		continue;
	return pid == 0;
}

static void add_name(int proc_fd, const char *pid, struct strings *names)
{
	AUTO_FREE char *path = xprintf("%s/comm", pid);
	AUTO_FD int fd = openat(proc_fd, path, O_RDONLY | O_CLOEXEC);
	char name[32] = "";

	if (read(fd, name, sizeof(name) - 1) <= 0)
		return;
	name[strcspn(name, "\n")] = '\0';
	if (!streq(name, "remand-init") && !strings_contain(names, name))
		POOL_ADD(names, pool_printf("%s", name));
}

static struct strings list_names(void)
{
	DIR *proc = opendir("/proc");
	struct strings names = { 0 };

	if (!proc)
		return names;
	for (const struct dirent *entry; names.count < MOST_NAMES && (entry = readdir(proc));)
		if (strtol(entry->d_name, NULL, 10) > 1)
			add_name(dirfd(proc), entry->d_name, &names);
	closedir(proc);
	return names;
}

struct strings background_wait(struct tracer *tracer)
{
	int64_t deadline = monotonic_ms() + PATIENCE_MS;
	sigset_t child;

	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	while (any_child_runs(tracer)) {
		int64_t left = deadline - monotonic_ms();

		if (left <= 0)
			return list_names();
		sigtimedwait(&child, NULL, &(struct timespec){ 0, left * 1000000 });
	}
	return (struct strings){ 0 };
}
