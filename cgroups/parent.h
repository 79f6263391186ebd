/*
 * The cgroup under which jails' cgroups are made and removed. Concurrent jails share it:
 *
 *   PARENT/remand-jail-ID/         the limits; its launcher holds a flock on it
 *   PARENT/remand-jail-ID/inside/  the jail's processes
 *   PARENT/remand-outside/         the processes that PARENT had, if any, until its last jail ends
 */
#pragma once

#include "base/memory.h"

#define JAIL_PREFIX "remand-jail-"
#define INSIDE "inside"

/*
 * Makes the cgroup `jail` and its leaf, with `controllers`. Returns the descriptor that marks it as
 * in use. Call parent_remove_jail after a failure too.
 */
int parent_add_jail(const char *jail, const struct strings *controllers, struct error *err);

/* Also removes the jails whose launchers are gone. A missing `jail` is no error. */
void parent_remove_jail(const char *jail);
