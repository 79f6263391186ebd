/*
 * What pid 1 can take on only once the jail's mounts are all there: its streams, the Landlock
 * rules and its working directory. The setup process sends them ahead of any command.
 */
#pragma once

#include "base/channel.h"
#include "base/error.h"
#include "jail/protocol/init.pb-c.h"

/* `fds` are what the message carries. */
int last_walls_raise(const InitRequest__LastWalls *walls, const struct channel_fds *fds,
		     struct error *err);

/* Says on init's end of the control socket why the jail cannot start, and ends the process. */
_Noreturn void give_up_start(int control_fd, const struct error *err);
