/*
 * Raises one of a jail's walls and no other, since each would hide a hole in the next:
 *   one-wall landlock|seccomp|capabilities|mounts [read PATH | write PATH]... -- PROGRAM...
 * Paths are absolute and real, and each comes before those within it.
 */
#include <errno.h>
#include <sched.h>
#include <unistd.h>

#include "base/status.h"
#include "confine/capabilities.h"
#include "host/namespace.h"
#include "jail/walls/filters.h"
#include "jail/walls/landlock_rules.h"
#include "jail/walls/rootfs.h"

static char **read_grants(char **words, struct plan *plan)
{
	POOL_ADD(&plan->mounts, (struct mount){ MOUNT_SCAFFOLD, "/", .is_directory = true });
	for (; words[0] && words[1] && !streq(words[0], "--"); words += 2)
		POOL_ADD(&plan->mounts,
			 (struct mount){ MOUNT_HOST, words[1], words[1],
					 streq(words[0], "write") ? ACCESS_WRITE : ACCESS_READ,
					 S_ISDIR(path_resolve(words[1]).type),
					 .makes_mount_point = true });
	return words;
}

static int raise_wall(const char *wall, const struct plan *plan, struct error *err)
{
	struct acquired acquired = acquired_new(plan);
	struct ruleset ruleset;

	if (streq(wall, "landlock"))
		return landlock_make_rules(&acquired, -1, &ruleset, err) < 0
			       ? -1
			       : ruleset_enforce(&ruleset, err);
	if (streq(wall, "seccomp"))
		return filters_install(&(struct filters){ stock_allowlist }, NULL, err);
	if (streq(wall, "capabilities"))
		return capabilities_drop(err);
	if (streq(wall, "mounts"))
		return namespaces_create(CLONE_NEWNS, err) < 0 ? -1 : rootfs_enter(&acquired, err);
	return error_set(err, 0, "there is no wall \"%s\"", wall);
}

int main(int argc, char **argv)
{
	struct plan plan = { 0 };
	struct error err;
	char **rest = argc > 2 ? read_grants(argv + 2, &plan) : NULL;

	if (!rest || !rest[0] || !rest[1]) {
		error_fill(&err, 0, "one-wall takes a wall, its grants, -- and a program");
	} else if (raise_wall(argv[1], &plan, &err) == 0) {
		execv(rest[1], rest + 1);
		error_fill(&err, errno, "start %s", rest[1]);
	}
	report("%s", err.text);
	return STATUS_REMAND_FAILED;
}
