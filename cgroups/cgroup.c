#include "cgroups/cgroup.h"

#include <fcntl.h>

#include "base/cleanup.h"
#include "base/files.h"
#include "base/path.h"
#include "cgroups/cgroupfs.h"
#include "cgroups/janitor.h"
#include "cgroups/limits.h"
#include "cgroups/parent.h"
#include "cgroups/placement.h"

struct cgroup {
	const char *path;
	pid_t janitor;
	int in_use_fd;
	int procs_fd; /* the kernel judges a move by the credentials and namespace of the opener */
};

static int build(struct cgroup *cgroup, struct cgroup_limits limits, struct error *err)
{
	const char *parent = placement_choose(&limits, err);
	struct strings controllers = limits_controllers(&limits);

	if (!parent)
		return -1;
	cgroup->path = pool_keep(path_join(parent, cgroupfs_unique_name(JAIL_PREFIX, "")));

	/* First, so that there is never a cgroup without one. */
	cgroup->janitor = janitor_start(cgroup->path, err);
	if (cgroup->janitor < 0)
		return -1;
	cgroup->in_use_fd = parent_add_jail(cgroup->path, &controllers, err);
	if (cgroup->in_use_fd < 0 || limits_write(&limits, cgroup->path, err) < 0)
		return -1;
	cgroup->procs_fd = open_without_links(cgroup->in_use_fd, INSIDE "/cgroup.procs", O_WRONLY);
	if (cgroup->procs_fd < 0)
		return error_set(err, errno, "open %s/" INSIDE "/cgroup.procs", cgroup->path);
	return 0;
}

int cgroup_create(const struct cgroup_limits *limits, struct cgroup **cgroup, struct error *err)
{
	struct strings controllers = limits_controllers(limits);

	*cgroup = xzalloc(sizeof(**cgroup));
	**cgroup = (struct cgroup){ .janitor = -1, .in_use_fd = -1, .procs_fd = -1 };
	if (build(*cgroup, *limits, err) == 0)
		return 0;
	cgroup_destroy(*cgroup);
	*cgroup = NULL;
	return error_context(err, "cannot limit %s", strings_join(&controllers, " and "));
}

int cgroup_enter(const struct cgroup *cgroup, struct error *err)
{
	if (write_all(cgroup->procs_fd, "0", 1) < 0)
		return error_set(err, errno, "enter the cgroup %s", cgroup->path);
	return 0;
}

bool cgroup_ran_out_of_memory(const struct cgroup *cgroup)
{
	const char *events = cgroupfs_read(cgroup->path, INSIDE "/memory.events") ?: "";

	return strstr(events, "\noom_kill ") && !strstr(events, "\noom_kill 0\n");
}

void cgroup_destroy(struct cgroup *cgroup)
{
	if (!cgroup)
		return;
	if (cgroup->janitor > 0) {
		parent_remove_jail(cgroup->path);
		janitor_dismiss(cgroup->janitor);
	}
	fd_close(&cgroup->procs_fd);
	fd_close(&cgroup->in_use_fd);
	free(cgroup);
}
