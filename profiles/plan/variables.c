/* Keeps a jail's variables, each as NAME=VALUE. On a system, some are an image's. */
#include "profiles/plan/planner.h"

#include "base/process.h"
#include "profiles/plan/system_paths.h"

const char *variable_name(const char *assignment)
{
	return pool_keep(strndup(assignment, strcspn(assignment, "=")));
}

void variables_replace(const struct strings *variables, const char *assignment)
{
	size_t through_equals = strcspn(assignment, "=") + 1;

	LIST_FOR_EACH (variable, variables)
		if (strncmp(*variable, assignment, through_equals) == 0)
			*variable = assignment;
}

void plan_set_variable(struct plan *plan, const char *assignment, const Origin *origin)
{
	size_t through_equals = strcspn(assignment, "=") + 1;

	LIST_FOR_EACH (variable, &plan->environment) {
		if (strncmp(variable->text, assignment, through_equals) == 0) {
			*variable = (struct planned_text){ assignment, origin };
			return;
		}
	}
	POOL_ADD(&plan->environment, (struct planned_text){ assignment, origin });
}

const char *plan_jails_variable(const struct plan *plan, const char *name)
{
	size_t length = strlen(name);

	LIST_FOR_EACH (variable, &plan->environment)
		if (starts_with(variable->text, name) && variable->text[length] == '=')
			return variable->text + length + 1;
	return NULL;
}

void system_set_variables(struct planned_system *system, const struct strings *assignments)
{
	const char *path = SYSTEM_PATH;

	POOL_ADD(&system->environment, "LANG=C.UTF-8");
	POOL_ADD(&system->environment, pool_printf("SHELL=%s", system->shell));
	LIST_FOR_EACH (assignment, assignments) {
		if (starts_with(*assignment, "PATH="))
			path = *assignment + strlen("PATH=");
		else if (strchr(*assignment, '=') && **assignment != '=')
			POOL_ADD(&system->environment, *assignment);
	}
	system->path = pool_printf("PATH=" JAIL_PROGRAMS ":%s:" JAIL_HOST_PROGRAMS, path);
	POOL_ADD(&system->environment, system->path);
	LIST_FOR_EACH (assignment, &system->environment) {
		const char *value = strchr(*assignment, '=') + 1;

		if (*value == '/')
			POOL_ADD(&system->named_paths, value);
	}
}

void plan_add_system_variables(struct plan *plan)
{
	const struct strings *all = &plan->system->environment;

	/* Of two assignments to a name, the later counts. */
	for (size_t i = all->count; i--;)
		if (!plan_jails_variable(plan, variable_name(all->items[i])))
			plan_set_variable(plan, all->items[i], plan->system->origin);
}
