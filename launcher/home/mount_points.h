/*
 * Makes the mount points for a plan's home files in a home that is kept, and removes those that no
 * longer have a mount. An empty file that stayed would be a command or a subagent with no text.
 */
#pragma once

#include "confine/child.h"

/* Its context is the plan. It names, for the user, where a mount covers a jail's own work. */
child_job home_renew_mount_points;
