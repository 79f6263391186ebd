/*
 * For --learn, threads of init trace the command and all that it starts. A seccomp filter stops
 * each call that looks for a path. This is by ptrace, since a signal cannot interrupt such a stop,
 * while a call that waits for a listener can fail with EINTR. Init sees only what the jail does, so
 * the time that it takes tells nothing of the host.
 *
 * A process that works beside another gets a thread of its own, which follows it from core to
 * core. A stop then wakes no other core, and waits for no other process's stop.
 */
#pragma once

#include <sys/types.h>

#include "jail/protocol/init.pb-c.h"

struct tracer;

/* A fork whose child is to be traced. The jail must have no other process yet. */
pid_t tracer_fork(struct tracer **tracer, const InitRequest__Trace *trace, int control_fd);
/* In that child, before its exec. It reports a failure to the launcher. */
int tracer_submit(const struct tracer *tracer);

/* In these, `tracer` may be NULL. */

/* Answers SIGNAL_TO_TRACE. */
void tracer_adopt(struct tracer *tracer, pid_t pid);
/*
 * In the place of a waitpid for any child, with WNOHANG and WUNTRACED, which would take stops that
 * a tracing thread waits for. It always tells of the command, and SIGCHLD says when to call it
 * again.
 */
pid_t tracer_reap(struct tracer *tracer, int *status);
/* Once no process is left. */
void tracer_report(struct tracer *tracer, InitReport *report);
