/* One command in a jail, as its caller sees it: signals go in, streams pass, a status comes out. */
#pragma once

#include "jail/protocol/init.pb-c.h"
#include "jail/stdio/streams.h"

#define SESSION_POLL_COUNT (2 + STREAM_POLL_COUNT)

struct session {
	int control_fd; /* to the process that waits for the command */
	int signal_fd;
	bool was_asked_to_stop;
	bool got_ctrl_c; /* as a signal, and so did the rest of our job */
	struct streams streams;
};

struct outcome {
	int status;     /* the command's, as a shell would give it */
	int exec_error; /* an errno, if the command could not be started */
	bool timed_out, tried_nesting;
	bool met_unreachable;      /* it failed, and a jail on its loopback tried the network */
	bool was_interactive;      /* something was typed to it */
	bool ended_with_jail;      /* of an attached command */
	struct strings background; /* the names of what the command left running */
	struct bytes misses;       /* after a trace; see jail/protocol/misses.h */
	int64_t user_us, system_us, peak_bytes;
};

enum progress {
	FAILED = -1,
	RUNNING,
	ENDED,
};

/* From here on, signals wait to be passed to the command. */
int session_catch_signals(struct session *session, struct error *err);

/* Returns how many ms the poll may take, or -1. */
int session_interests(struct session *session, struct pollfd interests[SESSION_POLL_COUNT]);
/* Returns whether there is a report to be received from `control_fd`. */
bool session_serve(struct session *session, const struct pollfd interests[SESSION_POLL_COUNT]);
/* For those that come once the command has been ordered to start. */
enum progress session_take_report(struct session *session, const InitReport *report,
				  struct outcome *outcome, struct error *err);

/* Gives the terminal and the signals back, and passes on the last output if streams were joined. */
int session_finish(struct session *session, bool had_streams, struct error *err);

/*
 * Call last. If the user's Ctrl-C ended the command, it ends this process too, since a shell leaves
 * a loop or a script only when its child died of the signal. The shell's $? is the same.
 */
void session_share_interrupt(const struct session *session, const struct outcome *outcome);
