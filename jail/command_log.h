/* The programs that a project's jails started: a record for the person, and no wall. */
#pragma once

#include "confine/parser.h"
#include "jail/command_events.h"
#include "jail/protocol/command_log.pb-c.h"
#include "jail/stdio/notices.h"
#include "jail/traps/starts.h"

/* Starts zeroed. */
struct command_log {
	const struct plan *plan; /* NULL if the jail has no log */
	const char *path;
	struct parser parser; /* it gets each start unread, and its answer is appended unread */
	struct command_events events;
	bool has_failed;
};

/* Of a host/record_log.h of CommandEvents. The jails with no project share one. In the pool. */
const char *command_log_path(const struct places *places, const struct project *project);

void command_log_prepare(struct command_log *log, const struct plan *plan,
			 const struct secret_values *secrets);
/* Lets init start, which must come before it is sent more than a socket holds. */
void command_log_begin(const struct command_log *log, int listener_fd, int control_fd,
		       struct notices *notices);
void command_log_take(struct command_log *log, int listener_fd, const struct seccomp_notif *call,
		      struct notices *notices);
