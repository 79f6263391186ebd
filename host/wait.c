#include "host/wait.h"

#include <poll.h>
#include <sys/file.h>

#include "base/cleanup.h"
#include "base/process.h"
#include "host/stopped.h"

#define LOOK_EVERY_MS 1000
/* For one that is not seen to be stopped, and may be at work. A confined helper sees none. */
#define PATIENCE_MS 5000
#define POLL_MS 100
#define LOCK_RETRY_US 1000

static int64_t deadline;

void wait_set_deadline(int64_t deadline_ms)
{
	deadline = deadline_ms;
}

int wait_go_on(struct wait *wait, struct error *err)
{
	int64_t now = monotonic_ms();

	wait->began_ms = wait->began_ms ?: now;
	wait->next_look_ms = wait->next_look_ms ?: wait->began_ms + LOOK_EVERY_MS;
	if (!wait->has_told && now >= wait->next_look_ms) {
		wait->next_look_ms = now + LOOK_EVERY_MS;
		wait->has_told = tell_of_stopped(wait);
	}
	if (!wait->has_told && now - wait->began_ms >= PATIENCE_MS) {
		report("waiting for %s; if ps shows a remand process as stopped, resume it with fg "
		       "or kill -CONT",
		       wait->what);
		wait->has_told = true;
	}
	if (!wait->has_told || !deadline || now < deadline)
		return 0;
	return error_set(err, GAVE_UP_WAITING, "gave up waiting for %s", wait->what);
}

int wait_for_input(int fd, struct wait wait, struct error *err)
{
	while (fd >= 0 && poll(&(struct pollfd){ fd, POLLIN }, 1, POLL_MS) <= 0)
		if (wait_go_on(&wait, err) < 0)
			return -1;
	return 0;
}

int wait_for_lock(int fd, const char *directory, struct error *err)
{
	AUTO_FREE char *what = xprintf("another remand to finish with %s", directory);
	struct wait wait = { what, directory };

	/* Once there is nothing more to say or to decide, the kernel's queue is fairer. */
	while (flock(fd, wait.has_told && !deadline ? LOCK_EX : LOCK_EX | LOCK_NB) < 0) {
		if (errno != EWOULDBLOCK && errno != EINTR)
			return error_set(err, errno, "lock %s", directory);
		if (wait_go_on(&wait, err) < 0)
			return -1;
		usleep(LOCK_RETRY_US);
	}
	return 0;
}
