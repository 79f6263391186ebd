/* Makes the records of the command log. It does no I/O, and runs in a confined child. */
#pragma once

#include "base/files.h"
#include "jail/net/secret_hashes.h"

#define LONGEST_ARGUMENTS (8 << 10)

/* Starts zeroed, but for the first three. */
struct command_events {
	const char *jail, *draft;
	struct secret_hashes secrets;
	uint64_t recent[32]; /* where a program makes two trapped calls, it is to count once */
	size_t recent_count;
	struct bytes packed;
};

/* The `parse` of confine/parser.h, for a struct command_events and a StartedProgram. */
ProtobufCBinaryData command_event_for(void *context, const void *request);
