/*
 * To wake a thread on another core costs more than all the rest of a stop, above all in a virtual
 * machine. While every core is busy, the scheduler leaves a tracer where it is.
 */
#pragma once

#include <sys/types.h>

/* Moves the calling thread to the core on which `pid` last ran. It is not bound there. */
void follow_to_core(pid_t pid);
