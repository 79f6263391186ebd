#include "jail/stdio/pty.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>

#include "base/files.h"

int pty_make(int *master, struct error *err)
{
	const int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;

	*master = open_without_links(AT_FDCWD, "/dev/pts/ptmx", flags | O_NONBLOCK);

	int slave = *master < 0 || unlockpt(*master) < 0 ? -1 : ioctl(*master, TIOCGPTPEER, flags);

	if (slave < 0)
		return error_set(err, errno, "make the jail's terminal");
	return slave;
}
