#include "jail/system_start.h"

#include "profiles/plan/system_paths.h"

/* Where a system may let every user write. An image names such a place in GOPATH or CARGO_HOME. */
static struct strings usual_open_directories(const struct planned_system *system)
{
	struct strings directories = { 0 };

	POOL_ADD(&directories, "/var/tmp");
	POOL_ADD(&directories, "/run/lock");
	LIST_FOR_EACH (path, &system->named_paths)
		POOL_ADD(&directories, *path);
	return directories;
}

InitRequest__System *system_start_message(const struct plan *plan)
{
	const struct planned_system *system = plan->system;

	if (!system)
		return NULL;

	InitRequest__System *message = schema_new(&init_request__system__descriptor);
	struct strings writable = { 0 }, maybe_writable = usual_open_directories(system);

	LIST_FOR_EACH (mount, &plan->mounts)
		if (mount->access == ACCESS_WRITE && mount->kind != MOUNT_SYSTEM &&
		    !streq(mount->path, JAIL_SESSIONS))
			POOL_ADD(&writable, mount->path);
	/* A process under file rules cannot mount, and gVisor has no Landlock. */
	message->is_read_only = !plan->nesting && !plan->runsc;
	message->writable = (char **)writable.items;
	message->n_writable = writable.count;
	message->maybe_writable = (char **)maybe_writable.items;
	message->n_maybe_writable = maybe_writable.count;
	message->environment = (char **)system->environment.items;
	message->n_environment = system->environment.count;
	message->user = getenv("USER") ?: "";
	message->home = (char *)plan->places.home_as_given;
	message->shell = (char *)system->shell;
	return message;
}
