/* Carries bytes, unread, one way between a caller's descriptor and a jail's pipe or pty. */
#pragma once

#include <poll.h>
#include <stdbool.h>
#include <stddef.h>

#define RELAY_BUFFER_SIZE 65536

struct relay {
	int from, to;  /* -1 once it has ended */
	int *jail_end; /* whichever of the two the relay owns; NULL if neither */
	bool to_file;  /* a write to `to` never waits */
	/* May be NULL. It gets all that is read, and only what it inserts is written. */
	void (*filter)(void *context, const char *bytes, size_t size);
	void *context;
	char *inserted;
	int write_error;
	size_t start, end;
	char buffer[];
};

/* In the pool. */
struct relay *relay_new(int from, int to);

static inline size_t relay_backlog(const struct relay *relay)
{
	return relay->end - relay->start;
}

/* What the relay waits for. Accepts NULL. */
struct pollfd relay_interest(const struct relay *relay);
/* Call when that has come. */
void relay_step(struct relay *relay);
/* Passes on what a jail that has ended left behind. Accepts NULL. */
void relay_drain(struct relay *relay);
/* Adds at least one byte to the backlog of a relay that has a filter. */
void relay_insert(struct relay *relay, const void *bytes, size_t size);
void relay_end(struct relay *relay);
