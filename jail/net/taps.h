/* A tap is a raw socket on a jail's loopback, which gets a copy of its TCP headers. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Starts zeroed, but for `fd`. */
struct tap {
	int fd, family;
	bool has_filter;
};

/* Whether a port of localhost has answered a new connection, and how. */
struct segment {
	uint16_t port;
	bool accepts, refuses;
};

/* False if no segment waits. */
bool tap_read(struct tap *tap, struct segment *segment);
