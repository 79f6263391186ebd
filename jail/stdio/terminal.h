/*
 * Joins the caller's terminal to a pty of the jail's own, so that the jail never holds the real
 * one. It goes raw only while stdin and stdout are both that terminal and we are in the foreground.
 * Otherwise it is left as it is, for a pager or the shell, and only whole lines are passed in.
 */
#pragma once

#include <stdint.h>
#include <sys/ioctl.h>
#include <termios.h>

#include "base/error.h"
#include "jail/stdio/terminal_filter.h"

struct terminal {
	int fd; /* one of 0, 1 and 2; -1 if none is a terminal */
	bool is_stream[3];
	int master;
	bool may_write_clipboard;
	bool is_raw, got_keys;
	bool last_key_interrupts; /* it was Ctrl-C, for which a raw terminal sends no signal */
	struct termios saved;
	int64_t claim_line_at; /* when a waiting line becomes the jail's; 0 if none waits */
	struct relay *input, *output;
	struct terminal_filter *filter; /* in `output` */
};

void terminal_find(struct terminal *terminal);

/* In the launcher, which then owns `master`. */
void terminal_connect(struct terminal *terminal, int master);

/* Call before each poll. Fills in two entries, and returns how many ms the poll may take, or -1. */
int terminal_prepare(struct terminal *terminal, struct pollfd interests[2]);
void terminal_serve(struct terminal *terminal, const struct pollfd interests[2]);

void terminal_copy_size(const struct terminal *terminal);
/* Gives the caller's modes back, until the next terminal_prepare. */
void terminal_restore(struct terminal *terminal);
/* The same, once all that the jail wrote has been shown in the modes that it was meant for. */
void terminal_release(struct terminal *terminal);
