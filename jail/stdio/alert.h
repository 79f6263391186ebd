/*
 * Tells a person of a notice while a program draws their terminal: by the title, a notification and
 * the bell. None of these touches a cell, a mode or the cursor, which only the program could put
 * right again. While ours stands, the program's own titles wait.
 */
#pragma once

#include "jail/stdio/escapes.h"

struct alert {
	struct escapes *escapes;    /* to whose `passed` it adds */
	const char *notification;   /* the start of one; NULL if the terminal can show no alert */
	const char *wanted, *shown; /* NULL for none */
	int64_t shown_at, quiet_until;
};

/* For the caller's terminal. */
struct alert alert_new(struct escapes *escapes);

/* Takes the place of an earlier one. The text must last, and be safe for a terminal. */
void alert_raise(struct alert *alert, const char *text);
void alert_end(struct alert *alert);
/* Ends one that someone who is at the keys has had the time to read. */
void alert_note_key(struct alert *alert);

/* Call after those, and after each piece of output: adds what has changed to the output. */
void alert_prepare(struct alert *alert);
/* Gives the title back at once. */
void alert_finish(struct alert *alert);
