/* A terminal of the jail's own. */
#pragma once

#include "base/error.h"

/* Makes a pty in the jail's root, and returns the slave. */
int pty_make(int *master, struct error *err);
