#include "profiles/plan/live.h"

#include "base/path.h"
#include "profiles/load/value.h"
#include "profiles/plan/planner.h"

int plan_live_path(const struct places *places, const struct project *project, const Text *item,
		   const char **path, struct error *err)
{
	struct plan plan = { *places, *project };

	if (plan_expand(&plan, item->text, item->origin,
			origin_is_flag(item->origin) ? places->cwd : project->path, path, err) < 0)
		return -1;
	if (!*path)
		return error_at(err, item->origin,
				"\"%s\" has a variable that is not set, or is relative to a "
				"directory that is gone; give the whole path",
				item->text);
	/* After a link, a .. does not undo the step before it. */
	if (!path_has_component(*path, "..") || !path_resolve(*path).links.count)
		*path = pool_keep(path_normalize(*path));
	return 0;
}

/* It shares no list that planning adds to. */
static struct plan *plan_beside(const struct plan *running)
{
	struct plan *plan = pool_alloc(sizeof(*plan));

	*plan = (struct plan){ running->places,
			       running->project,
			       .profile = profile_new(),
			       .draft = running->draft,
			       .workspace = running->workspace,
			       .tool_variables = running->tool_variables };
	schema_merge(&plan->profile->base, &running->profile->base);
	LIST_FOR_EACH (hidden, &running->hidden)
		POOL_ADD(&plan->hidden, *hidden);
	POOL_ADD(&plan->mounts, *running->mounts.items);
	return plan;
}

const struct plan *plan_live_read(const struct plan *running, const char *path, struct error *err)
{
	struct plan *plan = plan_beside(running);

	/* Hiding is planned again, since a pattern may match more by now. */
	if (plan_hide(plan, err) < 0 ||
	    plan_add_read(plan, path, origin_new("--read", 0, 0), err) < 0 ||
	    plan_sort_mounts(plan, err) < 0)
		return NULL;
	plan_fix_names(plan);
	return plan;
}

const struct mount *plan_mount_showing(const struct plan *plan, const char *path)
{
	const struct mount *mount = plan_mount_at(plan, path);
	bool is_stand_in = mount->kind == MOUNT_HOST && !streq(mount->source, mount->path);

	return plan_shows(plan, path) && !is_stand_in ? mount : NULL;
}

/* Of what a grant around it would cover, a start keeps just these. */
static bool gives_more_than_reading(const struct mount *mount)
{
	return mount->access == ACCESS_WRITE || mount->kind == MOUNT_DRAFT ||
	       mount->kind == MOUNT_SOCKET;
}

const char *plan_live_obstacle(const struct plan *running, const struct mount *mount)
{
	const char *path = mount->path, *in_home = path_below(path, running->places.home.path);
	const struct mount *parent = plan_mount_at(running, path);

	if (running->runsc)
		return "gVisor has a copy of the jail's mounts";
	/* Landlock's rules cannot grow, and the one for the private home holds for all below it. */
	if (!in_home || !*in_home)
		return pool_printf("%s is not beneath your home", path);
	LIST_FOR_EACH (inner, &running->mounts)
		if (path_is_within(inner->path, path) && gives_more_than_reading(inner))
			return pool_printf("%s would cover the jail's %s", path, inner->path);
	if (parent->kind == MOUNT_HOME || parent->kind == MOUNT_SCAFFOLD ||
	    (streq(parent->path, path) && parent->access == ACCESS_READ && !parent->is_directory &&
	     mount->kind == MOUNT_HOST && !mount->is_directory))
		return NULL;
	return pool_printf("the jail has something else at %s", parent->path);
}

const struct plan *plan_with_mounts(const struct plan *plan, const struct mounts *more)
{
	if (!more->count)
		return plan;

	struct plan *copy = pool_alloc(sizeof(*copy));

	*copy = *plan;
	copy->mounts.pool_block = NULL;
	LIST_FOR_EACH (mount, more)
		plan_insert_mount(copy, *mount);
	return copy;
}
