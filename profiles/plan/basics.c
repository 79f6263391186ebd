/* Adds the mounts that every jail has: the system, /proc, /dev, /tmp, a home and the project. */
#include "host/helper.h"
#include "profiles/plan/planner.h"

#include <unistd.h>

#include "base/path.h"
#include "base/process.h"

/* The last three are often links into /run or /var, of which the jail gets only their targets. */
static const char *const system_paths[] = {
	"/usr",           "/etc",       "/bin",
	"/sbin",          "/lib",       "/lib32",
	"/lib64",         "/libx32",    "/etc/resolv.conf",
	"/etc/localtime", "/usr/local",
};

static const struct mount private_mounts[] = {
	{ MOUNT_TMPFS, "/dev/shm", NULL, ACCESS_WRITE, true },
	{ MOUNT_PTS, "/dev/pts", NULL, ACCESS_WRITE, true },
	{ MOUNT_DEVICE, "/dev/full", "/dev/full", ACCESS_WRITE },
	{ MOUNT_DEVICE, "/dev/null", "/dev/null", ACCESS_WRITE },
	{ MOUNT_DEVICE, "/dev/random", "/dev/random", ACCESS_WRITE },
	{ MOUNT_DEVICE, "/dev/tty", "/dev/tty", ACCESS_WRITE },
	{ MOUNT_DEVICE, "/dev/urandom", "/dev/urandom", ACCESS_WRITE },
	{ MOUNT_DEVICE, "/dev/zero", "/dev/zero", ACCESS_WRITE },
	{ MOUNT_LINK, "/dev/fd", "/proc/self/fd" },
	{ MOUNT_LINK, "/dev/ptmx", "pts/ptmx" },
	{ MOUNT_LINK, "/dev/stdin", "/proc/self/fd/0" },
	{ MOUNT_LINK, "/dev/stdout", "/proc/self/fd/1" },
	{ MOUNT_LINK, "/dev/stderr", "/proc/self/fd/2" },
};

static void add(struct plan *plan, struct mount mount)
{
	POOL_ADD(&plan->mounts, mount);
}

void plan_add_links(struct plan *plan, const struct resolved *resolved, const Origin *origin)
{
	LIST_FOR_EACH (link, &resolved->links)
		add(plan, (struct mount){ MOUNT_LINK, link->path, link->target, .origin = origin });
}

void plan_add_host(struct plan *plan, const struct resolved *resolved, enum access access,
		   const Origin *origin)
{
	plan_add_links(plan, resolved, origin);
	add(plan, (struct mount){ MOUNT_HOST, resolved->path, resolved->path, access,
				  S_ISDIR(resolved->type), .origin = origin });
}

static const char *home_store(const struct plan *plan, Home__Mode mode)
{
	const struct strings *chosen = &plan->stack.chosen;
	const char *name = strings_join(chosen, "+");
	bool per_project = mode == HOME__MODE__project && plan->project.path;

	/* The + keeps these apart from the plain names. */
	if (!name_is_plain(name))
		name = pool_printf("+%s", (char *)pool_keep(name_for_key(name)));
	if (per_project)
		return pool_printf("%s/homes/%s", plan->project.state, name);
	return pool_printf("%s/%s/%s", plan->places.state.path,
			   mode == HOME__MODE__shared ? "homes" : "homes-without-project", name);
}

static void add_home(struct plan *plan)
{
	const Home *choice = plan->profile->home;
	struct mount home = { MOUNT_HOME, plan->places.home.path,
			      NULL,       ACCESS_WRITE,
			      true,       .origin = choice ? choice->origin : NULL };

	if (plan->home != HOME__MODE__fresh)
		home.source = plan->home_store = home_store(plan, plan->home);
	plan->shared_home_store = home_store(plan, HOME__MODE__shared);
	add(plan, home);
	plan_add_links(plan, &plan->places.home, NULL);
}

static void add_hosts_system(struct plan *plan)
{
	add(plan, (struct mount){ MOUNT_SCAFFOLD, "/", NULL, ACCESS_LIST, true });
	ARRAY_FOR_EACH (path, system_paths) {
		if (!plan->network.host && streq(*path, "/etc/resolv.conf"))
			continue;

		struct resolved resolved = path_resolve(*path);

		if (S_ISDIR(resolved.type) || S_ISREG(resolved.type))
			plan_add_host(plan, &resolved, ACCESS_READ, NULL);
	}
}

int plan_add_basics(struct plan *plan, struct error *err)
{
	const char *init = helper_find("remand-init", err);

	if (!init)
		return -1;
	add(plan, (struct mount){ MOUNT_HOST, JAIL_INIT, path_resolve(init).path, ACCESS_READ });

	/* uid 0 owns the kernel's settings there, and needs no capability to change them. */
	add(plan, (struct mount){ MOUNT_PROC, "/proc", NULL, geteuid() ? ACCESS_WRITE : ACCESS_READ,
				  true });
	add(plan, (struct mount){ MOUNT_TMPFS, "/tmp", NULL, ACCESS_WRITE, true,
				  .is_shared = plan->workspace == WORKSPACE__MODE__auto });
	ARRAY_FOR_EACH (mount, private_mounts)
		add(plan, *mount);
	if (plan->system)
		plan_add_system(plan);
	else
		add_hosts_system(plan);
	add_home(plan);
	if (plan->workspace != WORKSPACE__MODE__none)
		plan_add_project(plan, init);
	return 0;
}
