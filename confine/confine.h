/* How each of remand's own processes gives up what it does not need. Jails have jail/walls. */
#pragma once

#include "base/memory.h"
#include "confine/calls.h"
#include "landlock/ruleset.h"

#define MAY_READ (RIGHT_READ_FILE | RIGHT_READ_DIR)
#define MAY_RUN RIGHTS_TO_READ
#define MAY_WRITE (RIGHTS_TO_WRITE & ~RIGHT_EXECUTE)
#define CAPABILITY(number) (UINT64_C(1) << (number))

/* Where the system's programs and libraries are. */
#define SYSTEM_CODE                                                                                \
	WORDS("/usr", "/lib", "/lib64", "/bin", "/opt", "/etc/ld.so.cache", "/nix/store",          \
	      "/gnu/store")

/* Rights at and beneath some files and directories. */
struct file_rule {
	uint64_t rights;
	struct strings paths;      /* each must exist, and have no link in it */
	struct strings if_present; /* links are followed, so name none that a jail can write */
	const int *fds;
	size_t fd_count;
};

struct confinement {
	const struct file_rule *files; /* ends with a rule that has no rights */
	bool mounts;                   /* then no `files`: under file rules, nothing can mount */
	bool skips_landlock;           /* scopes too, for the sake of programs that it starts */
	uint64_t capabilities;         /* those to keep, as far as the process has them */
	enum call_filter calls;
	bool has_filter;        /* that one already, from an earlier confinement */
	bool is_optional;       /* go without Landlock or seccomp on a kernel that lacks it */
	bool keeps_environment; /* which confine_child otherwise wipes */
};

/*
 * Confines the calling thread and all that it starts, for good. Descriptors that are open stay
 * usable. Where Landlock can, it also bars signals and abstract sockets of other processes.
 */
int confine_self(const struct confinement *confinement, struct error *err);
