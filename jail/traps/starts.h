/*
 * Learns of each program that a jail starts. To trap execve would let a signal make it fail with
 * EINTR, as a shell's SIGCHLD does, and would come before its result is known. So the trap is on a
 * call of the new program's (seccomp/start_calls.h): by then the exec has succeeded, and has reset
 * every signal handler.
 */
#pragma once

#include "jail/protocol/parsers.pb-c.h"
#include "jail/traps/traps.h"

bool is_start(const struct seccomp_notif *call);
/* Copies from /proc, unread, with at most `limit` bytes of arguments. False if the caller has gone.
 */
bool start_read(int listener_fd, const struct seccomp_notif *call, size_t limit,
		StartedProgram *start);
void start_free(StartedProgram *start);
