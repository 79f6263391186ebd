/* Starts remand-review on a jail's draft, with one of the words that only a launcher gives it. */
#pragma once

#include <sys/types.h>

#include "profiles/plan/plan.h"

enum review_place {
	IN_CALLERS_JOB,
	AWAY_FROM_TERMINAL, /* so that Ctrl-Z cannot stop it while it has the draft's lock */
};

pid_t review_start(const struct plan *plan, const char *word, const int streams[3],
		   enum review_place place, struct error *err);

/*
 * The review that applies a draft of workspace auto when a command ends. To load and confine it
 * takes about as long as a short jail, so it can be started ahead, and then waits for its cue.
 */
struct last_review {
	pid_t pid;     /* 0 if none was started */
	int socket_fd; /* the other end is its stdin */
};

/*
 * Only if the draft's last command ran alone and needed one, since it slows a command that writes
 * nothing. A failure comes up again, and is reported, in last_review_run.
 */
void last_review_start_ahead(struct last_review *review, const struct plan *plan);
/* Returns when it has done its work. `command_began` is by the clock that stamps files. */
void last_review_run(struct last_review *review, const struct plan *plan, int64_t command_began,
		     bool jails_run);
/* Accepts one that was not started, or has been run. */
void last_review_dismiss(struct last_review *review);
