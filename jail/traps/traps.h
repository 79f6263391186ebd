/* A call that the guard filter has trapped waits until the launcher answers it. */
#pragma once

#include <linux/seccomp.h>
#include <stdbool.h>
#include <stdint.h>

/* Has the kernel switch straight between the caller and us, where it can. */
void traps_wake_directly(int listener_fd);

/* Fails if the caller has been interrupted or killed meanwhile. */
int trap_receive(int listener_fd, struct seccomp_notif *call);
/* If not, its pid may be another's by now, and what was found by that pid is not to be used. */
bool trap_still_waits(int listener_fd, const struct seccomp_notif *call);

/* Lets the call run, so that the kernel makes every decision. */
void trap_continue(int listener_fd, const struct seccomp_notif *call);
/* Ends the call with an errno; or with success, for 0. */
void trap_answer(int listener_fd, const struct seccomp_notif *call, int error_code);
/* These end it with success and a result: a number, or a copy of `fd` that the caller gets. */
void trap_return(int listener_fd, const struct seccomp_notif *call, int value);
void trap_return_descriptor(int listener_fd, const struct seccomp_notif *call, int fd,
			    bool closes_on_exec);
