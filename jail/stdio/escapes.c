#include "jail/stdio/escapes.h"

#include "base/cleanup.h"
#include "jail/stdio/escape_rules.h"

/* An image is one sequence. */
#define LONGEST_SEQUENCE (32 << 20)
#define TMUX_WRAPPER "\033Ptmux;"
#define DEEPEST_TMUX 2

enum {
	BEL = 0x07,
	CAN = 0x18,
	SUB = 0x1a,
	ESC = 0x1b,
	DEL = 0x7f,
	C1_LEAD = 0xc2, /* in UTF-8 */
};

struct escapes *escapes_new(bool may_write_clipboard)
{
	struct escapes *escapes = pool_alloc(sizeof(*escapes));
	/* GNU screen would end such a wrapper early, and hand the terminal half a sequence. */
	bool in_tmux =
		starts_with(getenv("TERM") ?: "", "tmux") || (getenv("TMUX") && !getenv("STY"));

	*escapes = (struct escapes){ may_write_clipboard, in_tmux ? DEEPEST_TMUX : 0 };
	return escapes;
}

void escapes_free(struct escapes *escapes)
{
	LIST_FREE(&escapes->held);
	LIST_FREE(&escapes->passed);
	LIST_FREE(&escapes->title);
}

static void hold(struct escapes *escapes, uint8_t byte)
{
	if (escapes->held.count < LONGEST_SEQUENCE)
		LIST_ADD(&escapes->held, (char)byte);
}

static bool is_wrapper(const struct escapes *escapes)
{
	return escapes->tmux_depth && escapes->held.count >= strlen(TMUX_WRAPPER) &&
	       memcmp(escapes->held.items, TMUX_WRAPPER, strlen(TMUX_WRAPPER)) == 0;
}

/* It passes only if what tmux would take out of it passes whole. Each ESC in it is doubled. */
static bool wrapper_passes(const struct escapes *outer)
{
	AUTO(escapes_free)
	struct escapes inner = { outer->may_write_clipboard, outer->tmux_depth - 1 };
	AUTO_FREE char *content = xzalloc(outer->held.count);
	size_t size = 0;

	for (size_t i = strlen(TMUX_WRAPPER); i < outer->held.count; i++) {
		content[size++] = outer->held.items[i];
		i += outer->held.items[i] == ESC;
	}
	escapes_filter(&inner, content, size);
	return size && inner.passed.count == size && memcmp(inner.passed.items, content, size) == 0;
}

static bool passes(struct escapes *escapes)
{
	if (escapes->held.count == LONGEST_SEQUENCE)
		return false;
	if (is_wrapper(escapes))
		return wrapper_passes(escapes);
	hold(escapes, '\0');
	escapes->held.count--;
	return escape_is_harmless(escapes->held.items + 1, escapes->may_write_clipboard);
}

/* Of a sequence that passes, and so has a NUL after it. */
static bool sets_title(const struct escapes *escapes)
{
	const char *body = escapes->held.items + 1;

	return starts_with(body, "]0;") || starts_with(body, "]2;");
}

static void finish(struct escapes *escapes, const char *terminator)
{
	escapes->state = IN_TEXT;
	if (!passes(escapes))
		return;
	if (escapes->withholds_titles && sets_title(escapes)) {
		escapes->title.count = 0;
		LIST_FOR_EACH (byte, &escapes->held)
			LIST_ADD(&escapes->title, *byte);
		return;
	}
	LIST_FOR_EACH (byte, &escapes->held)
		LIST_ADD(&escapes->passed, *byte);
	for (; *terminator; terminator++)
		LIST_ADD(&escapes->passed, *terminator);
}

static void begin(struct escapes *escapes)
{
	escapes->state = IN_ESCAPE;
	escapes->held.count = 0;
	hold(escapes, ESC);
}

static void take_text(struct escapes *escapes, uint8_t byte)
{
	escapes->state = IN_TEXT;
	LIST_ADD(&escapes->passed, (char)byte);
}

/* The Linux console's two, for its palette, have no terminator. All others start with a number. */
static void take_start_of_osc(struct escapes *escapes, uint8_t byte)
{
	hold(escapes, byte);
	if (byte >= '0' && byte <= '9')
		escapes->state = IN_STRING;
	else if (byte == 'P' || byte == 'R')
		finish(escapes, "");
	else
		take_text(escapes, byte);
}

static void take_in_escape(struct escapes *escapes, uint8_t byte)
{
	bool is_first = escapes->held.count == 1;
	int kind = is_first ? byte : escapes->held.items[1];

	if (byte > DEL) {
		take_text(escapes, byte);
	} else if (kind == ']' && !is_first) {
		take_start_of_osc(escapes, byte);
	} else if (byte < ' ' || byte == DEL) {
		/* A terminal acts on a control at once, and goes on with the sequence. */
		LIST_ADD(&escapes->passed, (char)byte);
	} else {
		hold(escapes, byte);
		if (kind == 'P' || kind == 'X' || kind == '^' || kind == '_')
			escapes->state = IN_STRING;
		else if (kind == '[' || kind == ']' ? !is_first && byte >= '@' : byte >= '0')
			finish(escapes, "");
	}
}

/* Terminals ignore a control in a string, so one is left out, and cannot split a keyword. */
static void take_in_string(struct escapes *escapes, uint8_t byte)
{
	if (byte == BEL && escapes->held.items[1] == ']')
		finish(escapes, "\a");
	else if ((byte >= ' ' && byte != DEL) || is_wrapper(escapes))
		hold(escapes, byte);
}

static void step(struct escapes *escapes, uint8_t byte);

static void take_string_end(struct escapes *escapes, uint8_t byte)
{
	if (byte == '\\') {
		finish(escapes, "\033\\");
	} else if (byte == ESC && is_wrapper(escapes)) {
		hold(escapes, ESC);
		hold(escapes, ESC);
		escapes->state = IN_STRING;
	} else {
		begin(escapes);
		step(escapes, byte);
	}
}

static void step(struct escapes *escapes, uint8_t byte)
{
	/* Both cancel a sequence. Neither is passed on, as CAN also starts a ZMODEM transfer. */
	if (byte == CAN || byte == SUB)
		escapes->state = IN_TEXT;
	else if (escapes->state == IN_STRING_END)
		take_string_end(escapes, byte);
	else if (byte == ESC && escapes->state == IN_STRING)
		escapes->state = IN_STRING_END;
	else if (byte == ESC)
		begin(escapes);
	else if (escapes->state == IN_STRING)
		take_in_string(escapes, byte);
	else if (escapes->state == IN_ESCAPE)
		take_in_escape(escapes, byte);
	else
		take_text(escapes, byte);
}

/* Whether the byte goes on with a character of UTF-8 that is neither a control nor overlong. */
static bool continues_character(struct escapes *escapes, uint8_t byte)
{
	uint8_t lead = escapes->previous;
	uint8_t least = lead == C1_LEAD || lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;

	if (escapes->continuations && byte >= least && byte < 0xc0)
		return escapes->continuations--;
	escapes->continuations = byte > 0xf4 ? 0 : (byte >= 0xc2) + (byte >= 0xe0) + (byte >= 0xf0);
	return false;
}

/*
 * The C1 controls that start or end a sequence are left out, so that what follows is text. They
 * mostly come from text in the wrong encoding, and many terminals do not obey them.
 */
static void take_byte(struct escapes *escapes, uint8_t byte)
{
	bool is_c1 = !continues_character(escapes, byte) && byte > DEL &&
		     strchr("\x90\x98\x9b\x9c\x9d\x9e\x9f", byte);

	if (escapes->previous == C1_LEAD && !is_c1)
		step(escapes, C1_LEAD);
	escapes->previous = byte;
	if (!is_c1 && byte != C1_LEAD)
		step(escapes, byte);
}

size_t drop_carriage_returns(char *bytes, size_t size)
{
	size_t kept = 0;

	for (size_t i = 0; i < size; i++)
		if (bytes[i] != '\r' || i + 1 == size || bytes[i + 1] != '\n')
			bytes[kept++] = bytes[i];
	return kept;
}

void escapes_filter(struct escapes *escapes, const char *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		take_byte(escapes, bytes[i]);
}
