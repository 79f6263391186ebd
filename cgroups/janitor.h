/* A process that removes a jail's cgroup if the launcher ends without doing so. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* On return it is in a session of its own and holds none of the caller's descriptors. */
pid_t janitor_start(const char *jail, struct error *err);
void janitor_dismiss(pid_t janitor);
