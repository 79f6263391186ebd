#include "jail/stdio/pty_modes.h"

#include <termios.h>

void pty_copy_modes(int from_fd, int master, bool may_echo)
{
	struct termios modes;

	if (tcgetattr(from_fd, &modes) < 0)
		return;
	if (!may_echo)
		modes.c_lflag &= ~ECHO;
	tcsetattr(master, TCSANOW, &modes);
}

bool pty_reads_keys(int master)
{
	struct termios modes;

	return tcgetattr(master, &modes) == 0 && !(modes.c_lflag & ICANON);
}

int pty_end_of_file(int master, char *character)
{
	struct termios modes;

	if (tcgetattr(master, &modes) < 0)
		return -1;
	*character = (char)modes.c_cc[VEOF];
	return 0;
}
