/* Chooses the grants that get fixed names: see jail/walls/fixed_names.h. */
#include "profiles/plan/planner.h"

#include "base/path.h"

/* Not remand's own directories, which no save replaces, and which would fix /etc in every jail. */
static void add_covered(const struct plan *plan, struct mount *grant)
{
	const struct mount *end = plan->mounts.items + plan->mounts.count;

	for (const struct mount *inner = grant + 1;
	     inner < end && path_is_within(inner->path, grant->path); inner++) {
		const struct planned_text *hidden = plan_hidden_at(plan, inner->path);

		if (inner->kind == MOUNT_COVER && (!hidden || hidden->origin) &&
		    plan_mount_at(plan, pool_keep(path_parent(inner->path))) == grant)
			POOL_ADD(&grant->hidden, path_below(inner->path, grant->path));
	}
}

/* What does not exist yet has no cover. */
static void add_missing(const struct plan *plan, struct mount *grant)
{
	LIST_FOR_EACH (hidden, &plan->hidden) {
		const char *path = hidden->origin ? path_below(hidden->text, grant->source) : NULL;

		if (path && plan_mount_at(plan, pool_keep(path_join(grant->path, path))) == grant)
			POOL_ADD(&grant->hidden, path);
	}
}

/* Nothing is said of a skill's credentials, which the user has not asked to hide. */
static void allow_for_side_effects(struct plan *plan, const struct mount *grant)
{
	const struct planned_text *hidden = NULL;
	bool exists = false;

	/* To name a mistyped path would seem to confirm it. Only what exists has a cover. */
	LIST_FOR_EACH (path, &grant->hidden) {
		const struct planned_text *next =
			plan_hidden_at(plan, pool_keep(path_join(grant->source, *path)));

		if (!next)
			continue;
		exists = plan_mount_at(plan, pool_keep(path_join(grant->path, *path)))->kind ==
			 MOUNT_COVER;
		if (exists || !hidden)
			hidden = next;
		if (exists)
			break;
	}
	if (!hidden)
		return;
	plan_warn_daily(
		plan,
		"while it runs, the jail does not see new or replaced files in the "
		"directories of %s that lead to a hidden path, such as %s%s; to avoid that, "
		"grant only the parts that it needs",
		grant->path, hidden->text, exists ? "" : ", which is missing");
	/* Git would not look for a repository above a directory that is a mount of its own. */
	if (!plan_jails_variable(plan, "GIT_DISCOVERY_ACROSS_FILESYSTEM"))
		plan_set_variable(plan, "GIT_DISCOVERY_ACROSS_FILESYSTEM=1", NULL);
}

void plan_fix_names(struct plan *plan)
{
	LIST_FOR_EACH (grant, &plan->mounts) {
		bool is_read = grant->kind == MOUNT_HOST && grant->access == ACCESS_READ;

		if (!grant->is_directory || (!is_read && grant->kind != MOUNT_CACHE))
			continue;
		add_covered(plan, grant);
		add_missing(plan, grant);
		paths_sort(&grant->hidden);
		if (is_read)
			allow_for_side_effects(plan, grant);
	}
}
