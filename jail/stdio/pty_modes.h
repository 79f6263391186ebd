/* The modes of a jail's pty. The jail sets them, so the launcher looks at them only here. */
#pragma once

#include <stdbool.h>

/* Gives it the modes of the terminal `from_fd`, which may be `master` itself. */
void pty_copy_modes(int from_fd, int master, bool may_echo);
/* Whether a program there reads single keys, and not lines. */
bool pty_reads_keys(int master);
/* The character that ends its input, usually Ctrl-D. */
int pty_end_of_file(int master, char *character);
