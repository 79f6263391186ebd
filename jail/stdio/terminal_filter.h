/*
 * Has a confined child, remand-terminal, turn what a jail writes into what a terminal of the
 * caller's may get. That child runs escapes.h and alert.h, and the caller passes the bytes both
 * ways unread. If the child fails, the relay ends, and nothing more is shown.
 */
#pragma once

#include "confine/parser.h"
#include "jail/protocol/parsers.pb-c.h"
#include "jail/stdio/alert.h"
#include "jail/stdio/relay.h"

struct terminal_filter {
	struct relay *relay;
	bool drops_cr; /* the terminal will put a CR before each LF itself */
	bool has_alerted, has_failed;
	struct error failure;
	struct parser parser;
	struct alert alert; /* in use only in the child, as its `escapes` are */
};

/* Puts one into the relay. In the pool. The functions below accept NULL. */
struct terminal_filter *terminal_filter_new(struct relay *relay, bool may_write_clipboard);

/* Adds an alert to the relay's backlog, as soon as it can be shown. `text` is quoted already. */
void terminal_filter_alert(struct terminal_filter *filter, const char *text);
/* For END_ALERT and NOTE_KEY. */
void terminal_filter_tell(struct terminal_filter *filter, TerminalRequest__Kind kind);
/* Once the relay is drained. Ends an alert, and waits until that is written. */
void terminal_filter_give_title_back(struct terminal_filter *filter, int terminal_fd);

/* Ends the child. Fails if that has failed. */
int terminal_filter_finish(struct terminal_filter *filter, struct error *err);
