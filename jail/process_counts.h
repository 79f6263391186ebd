/* Numbers that /proc has of a jail's processes. */
#pragma once

#include <stdint.h>

/* The number after `label` in a file of /proc; or 0. */
uint64_t proc_number_after(const char *path, const char *label);

/* Sums over all processes of that /proc. The bytes include those of children that were reaped. */
uint64_t proc_count_threads(int proc_fd);
uint64_t proc_count_written_bytes(int proc_fd);
