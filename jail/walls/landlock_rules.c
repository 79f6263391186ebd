#include "jail/walls/landlock_rules.h"

#include "base/cleanup.h"
#include "base/path.h"

static bool holds_mounts(const struct plan *plan, const struct mount *mount)
{
	return mount + 1 < plan->mounts.items + plan->mounts.count &&
	       path_is_within(mount[1].path, mount->path);
}

static uint64_t rights_for(const struct acquired *acquired, const struct mount *mount)
{
	LIST_FOR_EACH (cover, &acquired->covers)
		if (path_is_within(mount->path, cover->path))
			return 0;
	if (mount->kind == MOUNT_CACHE && acquired_for(acquired, mount)->fd < 0)
		return RIGHTS_TO_READ;
	switch (mount->access) {
	case ACCESS_NONE:
		return 0;
	case ACCESS_LIST:
		return RIGHT_READ_DIR;
	case ACCESS_READ:
		return mount->kind == MOUNT_SOCKET ? RIGHT_RESOLVE_UNIX : RIGHTS_TO_READ;
	case ACCESS_WRITE:
		break;
	}
	if (mount->kind == MOUNT_DEVICE || mount->kind == MOUNT_PTS)
		return RIGHT_READ_DIR | RIGHT_READ_FILE | RIGHT_WRITE_FILE | RIGHT_TRUNCATE |
		       RIGHT_IOCTL_DEV;

	/* So that a command reaches a database that another has started. */
	if (mount->is_shared && !holds_mounts(acquired->plan, mount))
		return RIGHTS_TO_WRITE | RIGHT_RESOLVE_UNIX;
	/*
	 * RESOLVE_UNIX is left out. It concerns only a server outside this jail, and as the private
	 * home and /tmp lie above many grants, a right given there would hold for those too.
	 */
	return RIGHTS_TO_WRITE;
}

int landlock_make_rules(const struct acquired *acquired, int readable_fd, struct ruleset *ruleset,
			struct error *err)
{
	const struct plan *plan = acquired->plan;

	if (landlock_check_for_jail(err) < 0)
		return -1;

	/* A process under file rules cannot mount, so there the mounts stand alone. */
	if (plan->nesting || plan->runsc)
		return ruleset_create_for_scopes(ruleset, err);
	if (ruleset_create(ruleset, err) < 0)
		return -1;
	LIST_FOR_EACH (mount, &plan->mounts) {
		uint64_t rights = rights_for(acquired, mount);

		if (rights && ruleset_allow_path(ruleset, mount->path, rights, err) < 0)
			return -1;
	}
	return readable_fd < 0 ? 0 : ruleset_allow(ruleset, readable_fd, RIGHT_READ_FILE, err);
}
