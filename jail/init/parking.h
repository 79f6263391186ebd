/*
 * The kernel cannot pass a tracee from one thread to another, and while a process has no tracer,
 * each call that the filter would stop fails. So it is parked meanwhile: with its signals blocked,
 * it sleeps in a call of ours, and afterwards makes its own call anew. Only on x86-64.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <sys/user.h>

struct parked {
	struct user_regs_struct registers;
	uint64_t signal_mask;
};

/* Whether it could sleep undisturbed, and be seized again. */
bool may_park(pid_t pid);

/* At a stop by the filter. The process is then to be detached. */
int park(pid_t pid, struct parked *parked);
/* At its first stop under the new tracer. */
void unpark(pid_t pid, const struct parked *parked);
