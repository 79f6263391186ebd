/* All that the launcher makes of the arguments of a trapped rename. */
#pragma once

#include <limits.h>
#include <stddef.h>

#include "jail/traps/traps.h"

struct operand {
	int start_fd;
	char text[PATH_MAX];
	char *path; /* in `text`, and relative to `start_fd` */
};

/* `index` is 0 for the old name, and 1 for the new. */
int operand_read(const struct seccomp_notif *call, size_t index, struct operand *operand);
void operand_close(struct operand *operand);
unsigned rename_flags(const struct seccomp_notif *call);

/* With more layers, a directory that the host lacks may need one too. */
bool rename_may_need_copy_up(const struct seccomp_notif *call, bool has_more_layers);
