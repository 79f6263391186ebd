/*
 * Finds the ports of localhost on which a jail has missed a server that the host has. A tap shows
 * how each connection was answered, so no call waits for this. The kernel is asked for the host's
 * listeners, so no server gets a connection.
 */
#pragma once

#include <stddef.h>

#include "jail/net/taps.h"

#define MOST_TAPS 2
#define MOST_MISSED_PORTS 64
#define MOST_HOST_SERVERS 8

/* Starts zeroed. */
struct host_servers {
	struct tap taps[MOST_TAPS];
	uint8_t *served; /* a bit for each port that the jail has served; NULL until the first */
	uint16_t missed[MOST_MISSED_PORTS], found[MOST_HOST_SERVERS];
	size_t tap_count, missed_count, found_count;
	int64_t check_at;
};

/* Call when the tap is readable, and at the end. */
void host_servers_read(struct host_servers *servers, struct tap *tap);

/* The ms until host_servers_next is due, or -1. */
int host_servers_timeout(const struct host_servers *servers);
/* The next refused port that only the host serves, each once and only the first few; or 0. */
uint16_t host_servers_next(struct host_servers *servers);
