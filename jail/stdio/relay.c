#include "jail/stdio/relay.h"

#include <limits.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/memory.h"

struct relay *relay_new(int from, int to)
{
	/* The buffer is not cleared, so that one which is never used costs no page. */
	struct relay *relay = pool_keep(malloc(sizeof(*relay) + RELAY_BUFFER_SIZE));
	struct stat status;

	*relay = (struct relay){ from, to };
	relay->to_file = fstat(to, &status) == 0 && S_ISREG(status.st_mode);
	return relay;
}

struct pollfd relay_interest(const struct relay *relay)
{
	if (!relay)
		return (struct pollfd){ -1 };
	return relay_backlog(relay) ? (struct pollfd){ relay->to, POLLOUT }
				    : (struct pollfd){ relay->from, POLLIN };
}

void relay_end(struct relay *relay)
{
	if (relay->jail_end)
		fd_close(relay->jail_end);
	relay->from = relay->to = -1;
	relay->start = relay->end = 0;
}

/* Returns whether there was anything to read, which may all have been dropped. */
static bool fill(struct relay *relay)
{
	ssize_t count = read(relay->from, relay->buffer, RELAY_BUFFER_SIZE);

	relay->start = relay->end = 0;
	if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR))
		relay_end(relay);
	if (count <= 0)
		return false;
	if (relay->filter)
		relay->filter(relay->context, relay->buffer, count);
	else
		relay->end = count;
	return true;
}

/* The caller's descriptors must stay blocking, so write no more than poll has promised room for. */
static void flush(struct relay *relay)
{
	size_t size = relay->to_file ? relay_backlog(relay) : MIN(relay_backlog(relay), PIPE_BUF);
	const char *pending = relay->filter ? relay->inserted : relay->buffer;
	ssize_t count = write(relay->to, pending + relay->start, size);

	if (count >= 0) {
		relay->start += count;
	} else if (errno != EAGAIN && errno != EINTR) {
		relay->write_error = errno;
		relay_end(relay);
	}
}

void relay_insert(struct relay *relay, const void *bytes, size_t size)
{
	relay->inserted = must_have(realloc(relay->inserted, relay->end + size));
	memcpy(relay->inserted + relay->end, bytes, size);
	relay->end += size;
}

void relay_step(struct relay *relay)
{
	if (relay_backlog(relay))
		flush(relay);
	else
		fill(relay);
}

void relay_drain(struct relay *relay)
{
	while (relay && relay->from >= 0) {
		if (!relay_backlog(relay) && !fill(relay))
			return;
		if (!relay_backlog(relay))
			continue;

		struct pollfd room = relay_interest(relay);

		poll(&room, 1, -1);
		flush(relay);
	}
}
