/* Searches /proc, which has the processes of jails too, for one that holds up a wait. */
#pragma once

#include "host/wait.h"

/* Returns whether it has found one, and said how to resume it. */
bool tell_of_stopped(const struct wait *wait);

bool is_stopped(pid_t pid);
