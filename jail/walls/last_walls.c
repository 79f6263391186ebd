#include "jail/walls/last_walls.h"

#include <sys/ioctl.h>

#include "base/cleanup.h"
#include "base/status.h"
#include "jail/walls/checked_open.h"
#include "landlock/ruleset.h"

#define STREAM_COUNT 3

static int install_streams(const InitRequest__LastWalls *walls, const int *fds, struct error *err)
{
	for (int fd = 0; fd < STREAM_COUNT; fd++)
		if (dup2(fds[fd], fd) < 0)
			return error_set(err, errno, "give the jail its streams");
	if (walls->has_terminal_stream && ioctl(walls->terminal_stream, TIOCSCTTY, 0) < 0)
		return error_set(err, errno, "make the jail's terminal");
	return 0;
}

int last_walls_raise(const InitRequest__LastWalls *walls, const struct channel_fds *fds,
		     struct error *err)
{
	if (!walls || fds->count != STREAM_COUNT + !!walls->brings_ruleset)
		return error_set(err, EMFILE, "receive the jail's descriptors");
	if (install_streams(walls, fds->items, err) < 0 ||
	    (walls->brings_ruleset &&
	     ruleset_enforce(&(struct ruleset){ fds->items[STREAM_COUNT] }, err) < 0))
		return -1;
	/* With no more rights than the command has, as the draft may have a link there. */
	return working_directory_enter(walls->directory, err);
}

_Noreturn void give_up_start(int control_fd, const struct error *err)
{
	InitReport report = INIT_REPORT__INIT;

	report.kind = INIT_REPORT__KIND__FAILED;
	report.text = (char *)err->text;
	channel_send(control_fd, &report.base, NULL);
	_exit(STATUS_REMAND_FAILED);
}
