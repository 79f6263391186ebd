/* The steps that plan_make takes, each in a file of its own. Only they may change a plan. */
#pragma once

#include "profiles/plan/plan.h"

/* Notes nothing for a stock profile, which names many paths that one machine will lack. */
#define plan_note(plan, origin, ...)                                                               \
	do {                                                                                       \
		if (!origin_is_stock(origin))                                                      \
			POOL_ADD(&(plan)->notes,                                                   \
				 (struct note){ pool_printf(__VA_ARGS__), origin });               \
	} while (0)
#define plan_warn(plan, ...) notes_warn(&(plan)->notes, __VA_ARGS__)
#define plan_warn_daily(plan, ...)                                                                 \
	POOL_ADD(&(plan)->notes, (struct note){ pool_printf(__VA_ARGS__), NULL, true, true })

/* These come first, since they add to `hidden` and `mounts`. plan_network calls plan_secrets. */
int plan_network(struct plan *plan, struct error *err);
int plan_secrets(struct plan *plan, struct error *err);
const char *plan_loopback(const struct plan *plan);
int plan_add_rules(const Texts *list, struct rules *rules, struct error *err);
/* Has the jail find `own_file` wherever `path` leads, if the host has a file there. */
void plan_substitute(struct plan *plan, const char *path, const char *own_file);

/* Before all of those. It takes the host's toolchains out of the profile. */
int plan_system(struct plan *plan, struct error *err);
/* A step of that, from the image's `assignments`. */
void system_set_variables(struct planned_system *system, const struct strings *assignments);
/* The rest are only for a plan that has a system. */
void plan_allow_mirror(struct plan *plan);
void plan_add_system(struct plan *plan);
/* Lets the jail find the host's program `real`. Returns whether it is to be granted in place. */
bool plan_bring_command(struct plan *plan, const char *real, const Origin *origin);
/* Whether a mount is to lie directly on the system. It may adjust the mount. */
bool plan_system_keeps(const struct plan *plan, struct mount *mount);
/* Whether a system's own files lie there, where the host's would not fit. */
bool plan_system_owns(const struct plan *plan, const char *path);
/* Once the mounts are sorted. */
void plan_add_system_resolver(struct plan *plan);
/* Last, so that no mount and no check depends on what an image sets. */
void plan_add_system_variables(struct plan *plan);

/* Fills `hidden` from files.hide, and with remand's own directories. */
int plan_hide(struct plan *plan, struct error *err);
/* Fails if git tracks a hidden file, since the jail could then commit its deletion. */
int plan_check_untracked(struct plan *plan, struct error *err);

/* These add mounts unsorted, and may add several for one path. */
int plan_add_basics(struct plan *plan, struct error *err);
void plan_add_project(struct plan *plan, const char *init);
/* After all other mounts, since a grant of /run leaves no place for it. */
void plan_add_feedback(struct plan *plan);
int plan_add_devices(struct plan *plan, struct error *err);
int plan_add_gvisor(struct plan *plan, struct error *err);
/* Before the grants, to which it adds. */
void plan_add_display(struct plan *plan);
int plan_add_grants(struct plan *plan, struct error *err);
/* One absolute path, as in files.read. It fails where that would be skipped. */
int plan_add_read(struct plan *plan, const char *path, const Origin *origin, struct error *err);
void plan_add_system_data(struct plan *plan);
/* After the grants. `command` is the real path of one whose folder is inherited; or NULL. */
void plan_add_search_paths(struct plan *plan, const char *command);
/* Last of all, since each gives way to any mount in its place. */
void plan_add_usual_links(struct plan *plan);
/* Whether a directory holds the home, the project or another place for private files. */
bool plan_is_too_broad(const struct plan *plan, const char *directory);
/* The directory that a program is in; or for one from npm, which needs it all, node_modules. */
const char *installation_of(const char *program);
void plan_add_root_covers(struct plan *plan);
/* The links by which `resolved` was reached, so that its usual spelling works in the jail too. */
void plan_add_links(struct plan *plan, const struct resolved *resolved, const Origin *origin);
void plan_add_host(struct plan *plan, const struct resolved *resolved, enum access access,
		   const Origin *origin);

/* Sorts the mounts, covers what is hidden, and drops those that are hidden or change nothing. */
int plan_sort_mounts(struct plan *plan, struct error *err);
/* The only way to add one after that, since it keeps their order. */
void plan_insert_mount(struct plan *plan, struct mount mount);

void plan_environment(struct plan *plan);
/* A step of that. With a secret it does nothing, since the gateway's bundle has those CAs. */
void plan_pass_certificates(struct plan *plan);
/* The entry of env.pass that passes the variable; or NULL. */
const Origin *plan_passing_origin(const struct plan *plan, const char *name);
/* Sets a variable of the jail's, from NAME=VALUE. */
void plan_set_variable(struct plan *plan, const char *assignment, const Origin *origin);
/* The value of a variable of the jail's; or NULL. */
const char *plan_jails_variable(const struct plan *plan, const char *name);
/* Once the environment is known. */
int plan_provider(struct plan *plan, struct error *err);

/* Fills `tool_variables` from what go, pnpm and mise are told elsewhere, for a profile to use. */
void plan_tool_variables(struct plan *plan);
/* These three add to the sorted mounts, in this order, once the environment is known. */
void plan_add_tool_homes(struct plan *plan);
void plan_add_tool_settings(struct plan *plan);
void plan_add_identity(struct plan *plan);
/* Without its store, pre-commit fails each commit, and blames the network. */
void plan_warn_of_pre_commit(struct plan *plan);
/* Once all homes are among the mounts. */
int plan_login(struct plan *plan, struct error *err);
/* These three add to the sorted mounts. The first two give way to those that are there. */
int plan_add_instructions(struct plan *plan, struct error *err);
int plan_add_texts(struct plan *plan, struct error *err);
int plan_add_browser(struct plan *plan, struct error *err);
/* Once all covers are among the mounts. */
void plan_fix_names(struct plan *plan);
/* After all that it tells of. */
void plan_add_readme(struct plan *plan);

/*
 * Makes the path in `text` absolute, with ~ and $VAR expanded. Leaves it NULL, with a note, if a
 * variable is unset or there is nothing for it to be relative to.
 */
int plan_expand(struct plan *plan, const char *text, const Origin *origin, const char *relative_to,
		const char **path, struct error *err);
