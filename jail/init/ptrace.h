/* ptrace, and a tracee's memory. */
#pragma once

#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "jail/traps/arguments.h"

/* glibc's ptrace takes these numbers as pointers. */
static inline long trace_request(int request, pid_t pid, unsigned long address, unsigned long data)
{
	return syscall(SYS_ptrace, request, pid, address, data);
}

static inline ssize_t trace_read(pid_t pid, uint64_t address, void *buffer, size_t size)
{
	return trap_read(&(struct seccomp_notif){ .pid = pid }, address, buffer, size);
}
