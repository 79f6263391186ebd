/*
 * Filters what a jail writes to a terminal. Terminals disagree on where a broken escape sequence
 * ends, so only text and whole, well-formed sequences are passed on, each once escape_rules.h has
 * judged it. The terminal is then never left within one, and dropping one cannot join two others.
 */
#pragma once

#include <stdint.h>

#include "base/memory.h"

enum escape_state {
	IN_TEXT,
	IN_ESCAPE, /* up to the final byte, also of a CSI */
	IN_STRING, /* an OSC, DCS, APC, PM or SOS */
	IN_STRING_END,
};

struct escape_bytes {
	LIST_OF(char);
};

/* Starts zeroed, but for the first two. */
struct escapes {
	bool may_write_clipboard;
	unsigned tmux_depth; /* how often a sequence may be wrapped for tmux to pass it through */
	enum escape_state state;
	uint8_t previous, continuations; /* of UTF-8, which has the bytes of C1 controls in it */
	struct escape_bytes held;        /* the sequence so far */
	struct escape_bytes passed;      /* for the caller, who then sets the count to 0 */
	bool withholds_titles;
	struct escape_bytes title; /* the last sequence that was withheld, less its terminator */
};

/* For the caller's terminal. In the pool. */
struct escapes *escapes_new(bool may_write_clipboard);
void escapes_filter(struct escapes *escapes, const char *bytes, size_t size);
/* Drops each CR that an LF follows, in place. Returns the new size. */
size_t drop_carriage_returns(char *bytes, size_t size);
/* Frees the buffers. */
void escapes_free(struct escapes *escapes);
