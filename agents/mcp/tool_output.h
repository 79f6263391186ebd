/* Keeps a bounded part of what a tool call writes, and makes a JSON string of it. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

/* Of the start, and again of the end. Both together fit what clients accept from one call. */
#define KEPT_BYTES 16384

/* Starts zeroed. */
struct tool_output {
	uint64_t size; /* of all the output */
	char head[KEPT_BYTES];
	char tail[KEPT_BYTES]; /* a ring, for what follows the head */
};

/* Takes in what is waiting. Returns false at the end of the output. */
bool tool_output_read(struct tool_output *output, int fd);

/* It has a line in the place of what was cut, and one for a `status` that is a failure. */
json_t *tool_output_text(const struct tool_output *output, int status, const char *when_silent);
