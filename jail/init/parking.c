#include "jail/init/parking.h"

#include "base/cleanup.h"
#include "base/memory.h"
#include "jail/init/ptrace.h"
#include "jail/process_counts.h"

#ifdef __x86_64__

#define SYSCALL_INSTRUCTION_SIZE 2
/* Of /proc/PID/status, where a newline in a name is escaped. */
#define THREADS "\nThreads:"
#define FILTERS "\nSeccomp_filters:"

static bool get_registers(pid_t pid, struct user_regs_struct *registers)
{
	return trace_request(PTRACE_GETREGS, pid, 0, (uintptr_t)registers) == 0;
}

/* Drops the call that the process is in, and has it make the one that `registers` are in. */
static int make_call(pid_t pid, struct user_regs_struct registers)
{
	registers.rax = registers.orig_rax;
	registers.orig_rax = -1;
	registers.rip -= SYSCALL_INSTRUCTION_SIZE;
	return trace_request(PTRACE_SETREGS, pid, 0, (uintptr_t)&registers);
}

static int sleep_for_ever(pid_t pid, struct user_regs_struct registers)
{
	registers.orig_rax = SYS_ppoll;
	registers.rdi = registers.rsi = registers.rdx = registers.r10 = registers.r8 = 0;
	return make_call(pid, registers);
}

static int set_signal_mask(pid_t pid, uint64_t mask)
{
	return trace_request(PTRACE_SETSIGMASK, pid, sizeof(mask), (uintptr_t)&mask);
}

/*
 * A filter beyond init's and the one that stops it could refuse the sleep. To read memory takes the
 * same right as to seize, which a process that is not dumpable denies; and another thread could
 * make it so at any time.
 */
bool may_park(pid_t pid)
{
	AUTO_FREE char *status = xprintf("/proc/%d/status", pid);
	struct user_regs_struct registers;
	char byte;

	return proc_number_after(status, THREADS) == 1 &&
	       proc_number_after(status, FILTERS) ==
		       proc_number_after("/proc/self/status", FILTERS) + 1 &&
	       get_registers(pid, &registers) && trace_read(pid, registers.rsp, &byte, 1) > 0;
}

int park(pid_t pid, struct parked *parked)
{
	uint64_t *mask = &parked->signal_mask;

	if (!get_registers(pid, &parked->registers) ||
	    trace_request(PTRACE_GETSIGMASK, pid, sizeof(*mask), (uintptr_t)mask) < 0 ||
	    set_signal_mask(pid, UINT64_MAX) < 0)
		return -1;
	return sleep_for_ever(pid, parked->registers);
}

void unpark(pid_t pid, const struct parked *parked)
{
	make_call(pid, parked->registers);
	set_signal_mask(pid, parked->signal_mask);
}

#else

bool may_park(pid_t pid)
{
	(void)pid;
	return false;
}

int park(pid_t pid, struct parked *parked)
{
	(void)pid, (void)parked;
	return -1;
}

void unpark(pid_t pid, const struct parked *parked)
{
	(void)pid, (void)parked;
}

#endif
