/* The project, and the git directory that a linked worktree or a submodule has outside it. */
#include "profiles/plan/planner.h"

#include "base/path.h"
#include "host/git_directory.h"
#include "host/helper.h"
#include "profiles/load/value.h"
#include "profiles/plan/links.h"

static void add_tree(struct plan *plan, const char *path)
{
	const Workspace *choice = plan->profile->workspace;
	const char *in_home = path_below(path, plan->places.home.path);
	const char *slash = in_home ? strchr(in_home, '/') : NULL;

	POOL_ADD(&plan->mounts,
		 (struct mount){
			 plan->workspace == WORKSPACE__MODE__direct ? MOUNT_HOST : MOUNT_DRAFT,
			 path, path,
			 plan->workspace == WORKSPACE__MODE__read_only ? ACCESS_READ : ACCESS_WRITE,
			 true, .origin = choice ? choice->origin : NULL });

	/* Work saved beside the project would vanish into the private home, so let it fail. */
	if (slash)
		POOL_ADD(&plan->mounts,
			 (struct mount){ MOUNT_SCAFFOLD,
					 pool_printf("%.*s", (int)(slash - path), path), NULL,
					 ACCESS_LIST, true });
}

/* An apply that changed one would widen the jails that use it. */
static void guard_profiles(struct plan *plan)
{
	LIST_FOR_EACH (path, &plan->stack.paths) {
		struct resolved profile = path_resolve(*path);
		const Origin *origin = origin_new(profile.path, 1, 1);

		plan_make_sensitive(plan, profile.path, origin);
		LIST_FOR_EACH (link, &profile.links)
			plan_make_sensitive(plan, link->path, origin);
	}
}

/*
 * The archive may have been unpacked in the project, and whoever changes remand's programs has no
 * jail at the next start. Whole directories, since a helper is first looked for beside its caller.
 */
static void guard_own_programs(struct plan *plan, const char *init)
{
	struct error ignored;

	if (!path_is_within(init, plan->project.path))
		return;

	const char *programs[] = { init, launcher_find(&ignored) ?: init };

	ARRAY_FOR_EACH (program, programs)
		plan_make_sensitive(plan, pool_keep(path_parent(*program)),
				    origin_new(*program, 1, 1));
}

void plan_add_project(struct plan *plan, const char *init)
{
	struct error why_not;

	guard_profiles(plan);
	guard_own_programs(plan, init);
	add_tree(plan, plan->project.path);
	if (git_directory_find(&plan->places, plan->project.path, &plan->git_directory, &why_not) <
	    0)
		plan_warn(plan, NULL, "git will not work in the jail: %s", why_not.text);
	if (plan->git_directory && plan_hidden_at(plan, plan->git_directory))
		plan->git_directory = NULL;
	if (plan->git_directory)
		add_tree(plan, plan->git_directory);
}

void plan_add_feedback(struct plan *plan)
{
	enum mount_kind around = plan_mount_at(plan, JAIL_FEEDBACK)->kind;

	if ((plan->workspace == WORKSPACE__MODE__review ||
	     plan->workspace == WORKSPACE__MODE__auto) &&
	    (around == MOUNT_SCAFFOLD || around == MOUNT_SYSTEM))
		plan_insert_mount(plan, (struct mount){ MOUNT_HOST, JAIL_FEEDBACK,
							pool_printf("%s/" FEEDBACK_FILE,
								    draft_path(plan->project.state,
									       plan->draft)),
							ACCESS_READ, .makes_mount_point = true });
}
