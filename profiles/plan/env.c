/* A jail's environment: a few variables that every jail has, then env.pass, then env.set. */
#include "profiles/plan/planner.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/path.h"
#include "base/process.h"
#include "netpolicy/certificates.h"
#include "profiles/plan/system_paths.h"

static const char *const certificate_variables[] = { CERTIFICATE_VARIABLES };

static const char *const git_overrides[] = { "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=include.path",
					     ("GIT_CONFIG_VALUE_0=" JAIL_GIT_OVERRIDES) };

static const char *visible_path(struct plan *plan, const char *host_path)
{
	struct strings directories = strings_split(host_path, ":"), visible = { 0 };

	LIST_FOR_EACH (directory, &directories) {
		struct resolved real =
			**directory == '/' ? path_resolve(*directory) : (struct resolved){ 0 };

		if (!real.path || plan_shows(plan, real.path))
			POOL_ADD(&visible, *directory);
		else if (S_ISDIR(real.type) && path_is_within(real.path, plan->places.home.path) &&
			 !plan_hidden_at(plan, real.path))
			POOL_ADD(&plan->lost_from_path, *directory);
	}
	if (plan->system)
		POOL_ADD(&visible, plan_jails_variable(plan, "PATH"));
	return pool_printf("PATH=%s", visible.count ? strings_join(&visible, ":") : SYSTEM_PATH);
}

const Origin *plan_passing_origin(const struct plan *plan, const char *name)
{
	const Origin *origin = NULL;

	TEXTS_FOR_EACH (pattern, plan->profile->env->pass)
		if (fnmatch((*pattern)->text, name, 0) == 0)
			origin = (*pattern)->origin;
	return origin;
}

static void pass(struct plan *plan, const char *assignment)
{
	const char *equals = strchr(assignment, '=');
	const char *name =
		equals ? pool_printf("%.*s", (int)(equals - assignment), assignment) : "";
	const Origin *origin = equals ? plan_passing_origin(plan, name) : NULL;

	if (origin)
		plan_set_variable(plan,
				  streq(name, "PATH") ? visible_path(plan, equals + 1) : assignment,
				  origin);
}

/* A socket that is granted as $NAME is of no use without that variable. */
static void pass_socket_variables(struct plan *plan)
{
	TEXTS_FOR_EACH (socket, plan->profile->sockets) {
		struct strings names = strings_split((*socket)->text, "${}");
		const char *value =
			*(*socket)->text == '$' && names.count == 1 ? getenv(*names.items) : NULL;

		if (value && *value == '/' &&
		    plan_mount_at(plan, path_resolve(value).path)->kind == MOUNT_SOCKET)
			plan_set_variable(plan, pool_printf("%s=%s", *names.items, value),
					  (*socket)->origin);
	}
}

/* It says that it needs a system. Where the host has a sudo, that one is replaced. */
static void add_sudo_to_path(struct plan *plan)
{
	LIST_FOR_EACH (variable, &plan->environment)
		if (starts_with(variable->text, "PATH="))
			variable->text = pool_printf("%s:" JAIL_PROGRAMS, variable->text);
}

void plan_environment(struct plan *plan)
{
	const struct mount *git_config = plan_mount_at(plan, JAIL_GIT_CONFIG);
	const Flag *system_data = plan->profile->inherit->system_data;

	plan_set_variable(plan, "PATH=" SYSTEM_PATH, NULL);
	if (plan->system)
		plan_set_variable(plan, plan->system->path, plan->system->origin);
	plan_set_variable(plan, pool_printf("HOME=%s", plan->places.home_as_given), NULL);
	plan_set_variable(plan, pool_printf("PWD=%s", plan->cwd), NULL);

	/* As the system's file it ranks lowest, so the jail's own `git config` still has effect. */
	if (git_config->kind == MOUNT_TEXT)
		plan_set_variable(plan, "GIT_CONFIG_SYSTEM=" JAIL_GIT_CONFIG, git_config->origin);
	if (plan_mount_at(plan, JAIL_GIT_OVERRIDES)->kind == MOUNT_TEXT)
		ARRAY_FOR_EACH (assignment, git_overrides)
			plan_set_variable(plan, *assignment, git_config->origin);
	/* As uid 0, tar would give files to their old owners, of whom a jail knows none. */
	if (geteuid() == 0 && system_data && system_data->value)
		plan_set_variable(plan, "TAR_OPTIONS=--no-same-owner", system_data->origin);
	pass_socket_variables(plan);
	for (char **assignment = environ; *assignment; assignment++)
		pass(plan, *assignment);
	LIST_FOR_EACH (assignment, &plan->tool_variables)
		pass(plan, *assignment);
	if (!plan->system && access(HOSTS_SUDO, F_OK) < 0)
		add_sudo_to_path(plan);
	plan_pass_certificates(plan);
	TEXTS_FOR_EACH (assignment, plan->profile->env->set)
		plan_set_variable(plan, (*assignment)->text, (*assignment)->origin);
	plan_set_variable(plan, JAIL_ID_VARIABLE "=(its id)", NULL);
	if (plan->network.secrets.count)
		ARRAY_FOR_EACH (name, certificate_variables)
			plan_set_variable(plan, pool_printf("%s=" JAIL_CERTIFICATES, *name), NULL);
	LIST_FOR_EACH (url, &plan->network.base_urls)
		plan_set_variable(plan, pool_printf("%s=%s", (*url)->variable->text, (*url)->text),
				  (*url)->variable->origin);
	/* The launcher makes the placeholder, once it has the real value. */
	LIST_FOR_EACH (secret, &plan->network.secrets)
		plan_set_variable(plan, pool_printf("%s=(a placeholder)", secret->name),
				  secret->given->env->origin);
}
