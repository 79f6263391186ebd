/*
 * `system`: another root in place of the host's. Nothing is read of the layer, and of the root only
 * whether a shell is there and what package_sources.c says.
 */
#include "host/systems.h"
#include "profiles/plan/planner.h"

#include <fcntl.h>

#include "base/files.h"
#include "base/path.h"
#include "profiles/plan/system_paths.h"

#define STOCK_DEFAULT "stock/default.yaml"

/* The host's files stay out of these, unless the user names them. */
static const char *const own_directories[] = {
	"/bin",  "/etc", "/lib",     "/lib32",    "/lib64",   "/libx32",
	"/sbin", "/usr", "/var/lib", "/var/lock", "/var/run",
};

/* Of the variables that the stock default passes, these describe the user and not the host. */
static const char *const personal_variables[] = { "USER",     "LOGNAME", "TERM",  "COLORTERM",
						  "NO_COLOR", "TZ",      "EMAIL", "GIT_*" };
/* These name programs and locales that a system may lack, whichever stock profile passes them. */
static const char *const host_variables[] = {
	"PATH", "SHELL", "LANG*", "LC_*", "EDITOR", "VISUAL"
};

static const char *const resolver_files[] = { "/etc/hosts", "/etc/resolv.conf" };

static bool is_toolchain_path(const Text *item)
{
	return streq(item->origin->file, STOCK_DEFAULT);
}

static bool is_host_variable(const Text *item)
{
	if (is_toolchain_path(item))
		return !name_matches(item->text, &STRINGS_OF(personal_variables));
	return origin_is_stock(item->origin) &&
	       name_matches(item->text, &STRINGS_OF(host_variables));
}

static void leave_out(Texts *list, bool (*is_left_out)(const Text *))
{
	size_t kept = 0;

	for (size_t i = 0; i < list->n_items; i++)
		if (!is_left_out(list->items[i]))
			list->items[kept++] = list->items[i];
	list->n_items = kept;
}

static bool root_has(const struct planned_system *system, const char *path)
{
	AUTO_FD int root_fd = open_directory(AT_FDCWD, system->root);
	AUTO_FD int fd = open_beneath(root_fd, path + 1, O_PATH | O_NOFOLLOW);

	return fd >= 0;
}

/* With no command, run starts $SHELL, which is the host's. */
static void replace_shell(struct plan *plan)
{
	const char *shell = getenv("SHELL");

	if (plan->command.count != 1 || !shell || *shell != '/' ||
	    !streq(*plan->command.items, shell) || root_has(plan->system, shell))
		return;
	plan->command = (struct strings){ 0 };
	POOL_ADD(&plan->command, plan->system->shell);
}

int plan_system(struct plan *plan, struct error *err)
{
	const Text *choice = plan->profile->system;
	struct system found;

	if (!choice)
		return 0;
	if (system_find(&plan->places, choice->text, &found, err) < 0)
		return error_context(err, "%s", origin_text(choice->origin));

	struct planned_system *system = plan->system = pool_alloc(sizeof(*system));

	*system = (struct planned_system){ found.name, found.record->id, found.root,
					   .origin = choice->origin };
	if (plan->home != HOME__MODE__fresh) {
		system->owner = plan->project.state ?: found.directory;
		system->layer = pool_printf("%s/%s", system_layers_path(system->owner, found.name),
					    system->id);
	}
	system->is_bootstrapped =
		name_matches(found.record->source, &WORDS("debian:*", "ubuntu:*"));
	system->shell = root_has(system, "/bin/bash") ? "/bin/bash" : "/bin/sh";
	system_set_variables(system, &STRINGS_IN(found.record, environment));
	replace_shell(plan);
	leave_out(plan->profile->files->read, is_toolchain_path);
	leave_out(plan->profile->files->cache, is_toolchain_path);
	leave_out(plan->profile->env->pass, is_host_variable);
	return 0;
}

void plan_add_system(struct plan *plan)
{
	const struct planned_system *system = plan->system;
	const struct mount mounts[] = {
		{ MOUNT_SYSTEM, "/", system->root, ACCESS_WRITE, true, .origin = system->origin },
		{ MOUNT_LINK, JAIL_SUDO, JAIL_INIT },
		{ MOUNT_TMPFS, JAIL_SESSIONS, NULL, ACCESS_WRITE, true },
		/* apt checks that it has become another user, and under sudo it has not. */
		{ MOUNT_TEXT, JAIL_APT_CONFIG, "APT::Sandbox::User \"root\";\n", ACCESS_READ },
	};

	ARRAY_FOR_EACH (mount, mounts)
		POOL_ADD(&plan->mounts, *mount);
}

static bool is_systems_own(const char *path)
{
	ARRAY_FOR_EACH (directory, own_directories)
		if (path_is_within(path, *directory))
			return true;
	return false;
}

bool plan_system_owns(const struct plan *plan, const char *path)
{
	return plan_mount_at(plan, path)->kind == MOUNT_SYSTEM && is_systems_own(path);
}

bool plan_system_keeps(const struct plan *plan, struct mount *mount)
{
	const Flag *search_paths = plan->profile->inherit->search_paths;
	bool is_implied = origin_is_stock(mount->origin) ||
			  (search_paths && mount->origin == search_paths->origin);

	switch (mount->kind) {
	case MOUNT_SCAFFOLD:
	case MOUNT_COVER:
		return false;
	case MOUNT_LINK:
		/* Elsewhere, a link that is no mount would stay behind in the layer. */
		mount->is_pinned = !path_is_within(mount->path, "/dev") &&
				   !path_is_within(mount->path, "/.remand");
		return !is_systems_own(mount->path);
	case MOUNT_HOST:
	case MOUNT_CACHE:
		return mount_writes_host(mount) || !is_implied || !is_systems_own(mount->path);
	default:
		return true;
	}
}

static bool holds_hidden(const struct plan *plan, const char *directory)
{
	LIST_FOR_EACH (hidden, &plan->hidden)
		if (path_is_within(hidden->text, directory))
			return true;
	return false;
}

bool plan_bring_command(struct plan *plan, const char *real, const Origin *origin)
{
	const char *name = *plan->command.items, *place = real;
	const char *packages = strstr(real, "/node_modules/") ? installation_of(real) : NULL;
	bool is_in_the_way = is_systems_own(real);

	if (is_in_the_way) {
		const char *source = packages ?: real;
		bool is_distributions = !packages && !path_is_within(real, "/usr/local");

		if (strchr(name, '/') || holds_hidden(plan, source) ||
		    (is_distributions && !strings_contain(&plan->stack.chosen, name)))
			return false;
		place = pool_printf(JAIL_HOST_FILES "%s", real);
		POOL_ADD(&plan->mounts,
			 (struct mount){ MOUNT_HOST, pool_printf(JAIL_HOST_FILES "%s", source),
					 source, ACCESS_READ, packages != NULL, .origin = origin });
	}
	plan->system->host_program = real;
	if (!strchr(name, '/'))
		POOL_ADD(&plan->mounts,
			 (struct mount){ MOUNT_LINK, pool_printf(JAIL_HOST_PROGRAMS "/%s", name),
					 place, .origin = origin });
	return !is_in_the_way;
}

/* An image has none that fit this machine, if it has any. A gateway brings its own. */
void plan_add_system_resolver(struct plan *plan)
{
	if (!plan->network.host)
		return;
	ARRAY_FOR_EACH (path, resolver_files) {
		struct resolved file = path_resolve(*path);

		if (S_ISREG(file.type) && !plan_hidden_at(plan, file.path) &&
		    plan_mount_at(plan, *path)->kind == MOUNT_SYSTEM)
			plan_insert_mount(plan,
					  (struct mount){ MOUNT_HOST, *path, file.path, ACCESS_READ,
							  .makes_mount_point = true });
	}
}
