/* A jail's environment: a few variables that every jail has, then env.pass, then env.set. */
#include "profiles/planner.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/process.h"

static void put(struct plan *plan, const char *assignment, const Origin *origin)
{
	size_t through_equals = strcspn(assignment, "=") + 1;

	LIST_FOR_EACH (variable, &plan->environment) {
		if (strncmp(variable->text, assignment, through_equals) == 0) {
			*variable = (struct setting){ assignment, origin };
			return;
		}
	}
	POOL_ADD(&plan->environment, (struct setting){ assignment, origin });
}

static const char *visible_path(const struct plan *plan, const char *host_path)
{
	struct strings folders = strings_split(host_path, ":"), visible = { 0 };

	LIST_FOR_EACH (folder, &folders)
		if (**folder != '/' || plan_shows(plan, path_resolve(*folder).path))
			POOL_ADD(&visible, *folder);
	return pool_printf("PATH=%s", visible.count ? strings_join(&visible, ":") : SYSTEM_PATH);
}

static void pass(struct plan *plan, const char *assignment)
{
	const char *equals = strchr(assignment, '=');
	const char *name =
		equals ? pool_printf("%.*s", (int)(equals - assignment), assignment) : "";
	const Origin *origin = NULL;

	TEXTS_FOR_EACH (pattern, plan->layers.profile->env->pass)
		if (equals && fnmatch((*pattern)->text, name, 0) == 0)
			origin = (*pattern)->origin;
	if (origin)
		put(plan, streq(name, "PATH") ? visible_path(plan, equals + 1) : assignment,
		    origin);
}

void plan_environment(struct plan *plan)
{
	const struct mount *git_config = plan_mount_at(plan, JAIL_GIT_CONFIG);

	put(plan, "PATH=" SYSTEM_PATH, NULL);
	put(plan, pool_printf("HOME=%s", plan->places.home_as_given), NULL);
	put(plan, pool_printf("PWD=%s", plan->cwd), NULL);

	/* As the system's file it ranks lowest, so the jail's own `git config` still has effect. */
	if (git_config->kind == MOUNT_TEXT)
		put(plan, "GIT_CONFIG_SYSTEM=" JAIL_GIT_CONFIG, git_config->origin);
	for (char **assignment = environ; *assignment; assignment++)
		pass(plan, *assignment);
	TEXTS_FOR_EACH (assignment, plan->layers.profile->env->set)
		put(plan, (*assignment)->text, (*assignment)->origin);
}
