#include "jail/init/attached_streams.h"

#include <sys/ioctl.h>

#include "base/channel.h"
#include "base/cleanup.h"
#include "jail/protocol/init.pb-c.h"
#include "jail/stdio/pty.h"

int attached_streams_install(int control_fd)
{
	AUTO(channel_fds_close) struct channel_fds pipes = { 0 };
	AUTO(channel_fds_close) struct channel_fds master = { 0 };
	AUTO(message_free)
	InitRequest *request = channel_receive(control_fd, &init_request__descriptor, &pipes);
	AUTO_FD int slave = -1;
	InitReport report = INIT_REPORT__INIT;
	size_t next = 0;

	if (!request || setsid() < 0)
		return -1;
	if (request->terminal_streams &&
	    ((slave = pty_make(&master.items[master.count++], &(struct error){ 0 })) < 0 ||
	     ioctl(slave, TIOCSCTTY, 0) < 0))
		return -1;
	for (int fd = 0; fd < 3; fd++) {
		int source = request->terminal_streams & (1U << fd) ? slave
			     : next < pipes.count                   ? pipes.items[next++]
								    : -1;

		if (dup2(source, fd) < 0)
			return -1;
	}
	report.kind = INIT_REPORT__KIND__READY;
	return channel_send(control_fd, &report.base, &master);
}
