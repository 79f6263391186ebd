/* How a process of init's gets traced for --learn: the command, and what sudo runs. */
#pragma once

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>

#include "jail/protocol/init.pb-c.h"
#include "seccomp/load.h"

/*
 * The process sends init this signal, and gets it back with an errno or 0. It uses tgkill, which
 * fails if the queue is full, where kill would leave out the sender. Neither lets that be forged.
 */
#define SIGNAL_TO_TRACE SIGRTMIN

/* From here on, the jail can write the caller's memory too. */
static inline int submit_to_tracer(const InitRequest__Trace *trace)
{
	siginfo_t answer = { 0 };
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGNAL_TO_TRACE);
	if (sigprocmask(SIG_BLOCK, &signals, NULL) < 0 || prctl(PR_SET_DUMPABLE, 1) < 0 ||
	    tgkill(1, 1, SIGNAL_TO_TRACE) < 0)
		return -1;
	while (answer.si_pid != 1)
		if (sigwaitinfo(&signals, &answer) < 0 && errno != EINTR)
			return -1;
	errno = answer.si_int;
	if (errno || sigprocmask(SIG_UNBLOCK, &signals, NULL) < 0)
		return -1;
	return filter_load(trace->filter.data, trace->filter.len, 0);
}
