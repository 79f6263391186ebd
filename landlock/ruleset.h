/* A Landlock ruleset that handles every file right and scope of the running kernel. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

/* Debian 12's header stops at ABI 2. */
enum landlock_right {
	RIGHT_EXECUTE = 1 << 0,
	RIGHT_WRITE_FILE = 1 << 1,
	RIGHT_READ_FILE = 1 << 2,
	RIGHT_READ_DIR = 1 << 3,
	RIGHT_REMOVE_DIR = 1 << 4,
	RIGHT_REMOVE_FILE = 1 << 5,
	RIGHT_MAKE_CHAR = 1 << 6,
	RIGHT_MAKE_DIR = 1 << 7,
	RIGHT_MAKE_REG = 1 << 8,
	RIGHT_MAKE_SOCK = 1 << 9,
	RIGHT_MAKE_FIFO = 1 << 10,
	RIGHT_MAKE_BLOCK = 1 << 11,
	RIGHT_MAKE_SYM = 1 << 12,
	RIGHT_REFER = 1 << 13,
	RIGHT_TRUNCATE = 1 << 14,
	RIGHT_IOCTL_DEV = 1 << 15,
	RIGHT_RESOLVE_UNIX = 1 << 16,

	RIGHTS_TO_READ = RIGHT_EXECUTE | RIGHT_READ_FILE | RIGHT_READ_DIR,
	RIGHTS_TO_WRITE = RIGHTS_TO_READ | RIGHT_WRITE_FILE | RIGHT_REMOVE_DIR | RIGHT_REMOVE_FILE |
			  RIGHT_MAKE_DIR | RIGHT_MAKE_REG | RIGHT_MAKE_SOCK | RIGHT_MAKE_FIFO |
			  RIGHT_MAKE_SYM | RIGHT_REFER | RIGHT_TRUNCATE,
};

/* What one ABI adds. */
struct landlock_feature {
	int abi;
	const char *linux_version;
	uint64_t rights, scopes;
	const char *without; /* what follows from a kernel's lack of it */
};

/* Ends with ABI 0. */
extern const struct landlock_feature landlock_features[];

/* The kernel's ABI; or -1, with the cause and the cure. */
int landlock_abi(struct error *err);
/* The same, but it also fails for an ABI under which ordinary tools do not work. */
int landlock_check_for_jail(struct error *err);

struct ruleset {
	int fd;
	uint64_t handled;
};

int ruleset_create(struct ruleset *ruleset, struct error *err);
/* One that judges only changes to files, and has no scope. */
int ruleset_create_for_writes(struct ruleset *ruleset, struct error *err);
/* One with no file rules. Its descriptor is -1 where the kernel has no scopes. */
int ruleset_create_for_scopes(struct ruleset *ruleset, struct error *err);
void ruleset_close(struct ruleset *ruleset);
/* Allows `rights` at and beneath `fd`; of those for directories, none if it is a file. */
int ruleset_allow(const struct ruleset *ruleset, int fd, uint64_t rights, struct error *err);
int ruleset_allow_path(const struct ruleset *ruleset, const char *path, uint64_t rights,
		       struct error *err);
/* Confines the calling thread and what it starts, for good. */
int ruleset_enforce(const struct ruleset *ruleset, struct error *err);
/* The same with no file rules: only the scopes, where the kernel has those. */
int ruleset_enforce_scopes(struct error *err);
