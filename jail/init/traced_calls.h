/* Reads the path of a call at which the filter has stopped a process, and has it tried. */
#pragma once

#include <stdatomic.h>

#include "jail/init/misses.h"

/* What all tracing threads share. */
struct traced_calls {
	struct misses misses;
	/* An era ends at any stop but a call's start: at the end of a chdir, or at a new pid. */
	_Atomic uint64_t era;
	/* Hashes of what was opened for reading. A new link outdates them all. */
	_Atomic uint64_t opened[1 << 16], links_made;
};

/* Starts zeroed but for `pid`. */
struct caller {
	pid_t pid;
	char *directory; /* its working directory, on the heap; or NULL */
	uint64_t era;    /* in which that was read */
};

/* Returns whether the call may change a working directory. */
bool traced_call_take(struct traced_calls *calls, struct caller *caller);
