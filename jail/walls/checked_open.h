/* Opens what a jail may have replaced, and checks that it is still what the plan meant. */
#pragma once

#include <sys/stat.h>

#include "base/error.h"

/* The link itself. This and the next report through errno. */
int link_open(int dir_fd, const char *path);
/* Opens the jail's pid 1, if it is the host's `expected`: a jail with nesting can move /.remand. */
int init_open(const char *path, const struct stat *expected);
bool is_on_device(int fd, dev_t device);
/* Call it once inside the jail. */
int working_directory_enter(const char *path, struct error *err);
