/* inherit.tool_settings: copies the harmless part of each tool's file, and names the rest. */
#include "profiles/plan/planner.h"

#include <fcntl.h>
#include <fnmatch.h>

#include "base/cleanup.h"
#include "base/path.h"
#include "base/process.h"
#include "confine/child.h"
#include "host/helper.h"
#include "host/jail_writable.h"
#include "profiles/tools/filter.h"
#include "profiles/tools/summary.h"

#define LARGEST_DIRECTORY (16 << 10)

/* Each holds options, among which a password is common, or a file that the jail does not have. */
static const char *const option_variables[] = { "GRADLE_OPTS", "JAVA_TOOL_OPTIONS", "MAVEN_OPTS",
						"NODE_OPTIONS" };

struct found_file {
	const struct tool_file *row;
	const char *path, *real, *place;
	size_t number; /* names its copy */
};

struct settings_copier {
	struct plan *plan;
	const Origin *origin;
	struct strings seen;
	const char *parent; /* the directory above the project that is being searched; or NULL */
	POOL_LIST_OF(struct found_file) untrusted; /* these wait for remand-settings */
};

/* The first of `paths` whose variable is set, in the jail or for the user. */
static const char *first_path(const struct plan *plan, const char *paths, bool in_jail)
{
	for (const char *at = paths;; at += strcspn(at, " ") + 1) {
		int start = strcspn(at, "/ "), end = strcspn(at, " ");
		const char *name = pool_printf("%.*s", start - 1, at + 1);
		const char *value = *at == '~' ? plan->places.home.path
				    : in_jail  ? plan_jails_variable(plan, name)
					       : getenv(name);

		if (value && *value == '/')
			return pool_printf("%s%.*s", value, end - start, at + start);
	}
}

/* With the links followed that the jail has. */
static const char *place_in_jail(const struct plan *plan, const char *path)
{
	const char *place = pool_keep(path_normalize(path));

	for (const struct mount *link; (link = plan_mount_at(plan, place))->kind == MOUNT_LINK;) {
		const char *next = pool_printf("%s%s", path_resolve(link->path).path,
					       place + strlen(link->path));

		if (streq(next, place))
			break;
		place = next;
	}
	return place;
}

static bool is_hidden(const struct plan *plan, const struct resolved *file)
{
	LIST_FOR_EACH (link, &file->links)
		if (plan_hidden_at(plan, link->path))
			return true;
	return plan_hidden_at(plan, file->path);
}

/* The size of the file at `place` in a private home; or -1. A mere mount point is empty. */
static off_t size_of_jails_own(const struct mount *parent, const char *place)
{
	if (parent->kind != MOUNT_HOME || !parent->source)
		return -1;

	AUTO_FD int home_fd = open_directory(AT_FDCWD, parent->source);
	AUTO_FD int fd = open_without_links(home_fd, path_below(place, parent->path), O_PATH);
	struct stat status;

	return fstat(fd, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : -1;
}

static void note_left_out(struct plan *plan, const char *path, const char *what, const char *why,
			  bool is_warning)
{
	const char *text = pool_printf("left out of the jail: %s%s, since %s; --read of that file "
				       "shows it with its credentials, and --hide ends this notice",
				       what, path, why);

	POOL_ADD(&plan->notes, (struct note){ text, NULL, is_warning, true });
}

static void note_lines(struct plan *plan, const char *path, const char *lines, const char *why,
		       bool is_warning)
{
	if (*lines)
		note_left_out(plan, path, pool_printf("%s of ", lines), why, is_warning);
}

/* `remand init` puts a mirror's address in a variable. */
static bool has_a_mirror(const struct plan *plan, const char *mirrors)
{
	LIST_FOR_EACH (variable, &plan->environment) {
		const char *address = strstr(variable->text, "://");
		const char *host =
			address ? pool_keep(strndup(address + 3, strcspn(address + 3, "/"))) : "";

		if (*host && strstr(mirrors, host))
			return true;
	}
	return false;
}

static void note_filtered(struct plan *plan, const char *path, const char *const *summary)
{
	const Network *network = plan->profile->network;
	bool downloads = (network->allow && network->allow->n_items) ||
			 (network->internet && network->internet->value) ||
			 (network->host && network->host->value);

	if (*summary[SUMMARY_FAILURE])
		note_left_out(plan, path, "", summary[SUMMARY_FAILURE], true);
	note_lines(plan, path, summary[SUMMARY_LEFT_OUT], "a credential could be there", true);
	note_lines(plan, path, summary[SUMMARY_MIRRORS],
		   "a registry's address can hold a credential",
		   downloads && !has_a_mirror(plan, summary[SUMMARY_MIRRORS_TEXT]));
	note_lines(plan, path, summary[SUMMARY_IRRELEVANT],
		   "such a setting is a credential, or does not affect a build", false);
}

static void show_text(struct settings_copier *copier, const struct found_file *file,
		      const char *text)
{
	const char *copy = pool_printf("/.remand/settings/%zu", file->number);

	plan_insert_mount(copier->plan, (struct mount){ MOUNT_TEXT, copy, text, ACCESS_READ,
							.origin = copier->origin });
	plan_insert_mount(copier->plan,
			  (struct mount){ MOUNT_SUBSTITUTE, file->place, copy, ACCESS_READ,
					  .makes_mount_point = true, .origin = copier->origin });
}

static bool is_vacant(const struct mount *around)
{
	return around->kind == MOUNT_HOME || around->kind == MOUNT_SCAFFOLD ||
	       around->kind == MOUNT_TMPFS;
}

static void use_summary(struct settings_copier *copier, const struct found_file *file,
			const char *const *summary)
{
	struct plan *plan = copier->plan;
	const struct mount *around = plan_mount_at(plan, file->place);
	const char *text = summary[SUMMARY_TEXT];

	/* Two files can have one place, as .cargo/config and .cargo/config.toml do. */
	if (!is_vacant(around))
		return;
	if (*text && size_of_jails_own(around, file->place) > 0) {
		note_left_out(plan, file->path, "", "the jail has saved one of its own there",
			      true);
		return;
	}
	if (*text)
		show_text(copier, file, text);
	note_filtered(plan, file->path, summary);
}

/* SUMMARY_STRINGS for each file that waits. Any other number means that `err` is set. */
static struct strings ask_for_summaries(const struct settings_copier *copier, struct error *err)
{
	const char *argv[] = { helper_find("remand-settings", err), NULL };
	AUTO(bytes_free) struct bytes list = { 0 };
	struct bytes answer = { 0 };
	FILE *out = must_have(open_memstream(&list.data, &list.size));

	LIST_FOR_EACH (file, &copier->untrusted) {
		answer_add(out, pool_printf("%td", file->row - parents_tool_files));
		answer_add(out, file->real);
	}
	fclose(out);
	if (!*argv || process_capture(argv, (char *[]){ NULL }, &list, &answer, err) != 0) {
		bytes_free(&answer);
		return (struct strings){ 0 };
	}
	pool_keep(answer.data);
	error_fill(err, 0, "remand-settings gave no proper answer");
	return answer_strings(&answer);
}

static void copy_untrusted(struct settings_copier *copier)
{
	struct error err;
	struct strings all = ask_for_summaries(copier, &err);
	size_t count = copier->untrusted.count;

	for (size_t i = 0; i < count; i++)
		use_summary(copier, &copier->untrusted.items[i],
			    all.items && all.count == count * SUMMARY_STRINGS
				    ? all.items + i * SUMMARY_STRINGS
				    : summary_of_failure(err.text).items);
}

/* A ~/.nvmrc is as much the user's own as ~/.npmrc is, and should not slow each start. */
static bool is_users_own(const struct settings_copier *copier, const struct resolved *file)
{
	const struct plan *plan = copier->plan;

	return !copier->parent || (streq(copier->parent, plan->places.home.path) &&
				   !jail_could_shape(&plan->places, plan->project.path, file));
}

static void copy_filtered(struct settings_copier *copier, const struct tool_file *row,
			  const char *path, const struct resolved *resolved, const char *place)
{
	struct plan *plan = copier->plan;
	struct found_file file = { row, path, resolved->path, place, copier->seen.count };

	if (jails_link_in(&plan->places, plan->project.path, resolved))
		plan_warn(plan, NULL,
			  "left out of the jail: %s, since a jail could have written a link on the "
			  "way to it; put the file itself there",
			  path);
	else if (is_users_own(copier, resolved))
		use_summary(copier, &file, summary_of_file(row->tool, file.real).items);
	else
		POOL_ADD(&copier->untrusted, file);
}

static void copy_file(struct settings_copier *copier, const struct tool_file *row, const char *path,
		      const char *path_in_jail)
{
	struct plan *plan = copier->plan;
	struct resolved file = path_resolve(path);
	const char *place = place_in_jail(plan, path_in_jail);
	const struct mount *granted = plan_mount_at(plan, file.path);
	const struct mount *around = plan_mount_at(plan, place);

	if (!S_ISREG(file.type) || is_hidden(plan, &file) || plan_hidden_at(plan, place) ||
	    strings_contain(&copier->seen, place) || !is_vacant(around))
		return;
	POOL_ADD(&copier->seen, place);
	if (row->new_name) {
		place = pool_printf("%s/%s", (char *)pool_keep(path_parent(place)), row->new_name);
		if (plan_mount_at(plan, place)->kind != around->kind)
			return;
	}
	/* The user has granted it where a variable leads, which the jail does not have. */
	if (granted->kind == MOUNT_HOST && streq(granted->path, file.path) &&
	    !origin_is_stock(granted->origin))
		plan_insert_mount(plan, (struct mount){ MOUNT_HOST, place, file.path, ACCESS_READ,
							.makes_mount_point = true,
							.origin = granted->origin });
	else
		copy_filtered(copier, row, path, &file, place);
}

static bool is_pattern(const struct tool_file *row)
{
	return strpbrk(path_name(row->paths), "*(");
}

static void copy_matching(struct settings_copier *copier, const struct tool_file *row,
			  const struct strings *names, const char *directory, const char *in_jail)
{
	const char *pattern = path_name(row->paths);

	LIST_FOR_EACH (name, names)
		if (fnmatch(pattern, *name, FNM_EXTMATCH) == 0)
			copy_file(copier, row, pool_keep(path_join(directory, *name)),
				  pool_keep(path_join(in_jail, *name)));
}

static void copy_if_there(struct settings_copier *copier, const struct tool_file *row,
			  const char *path, const char *path_in_jail)
{
	if (!is_pattern(row)) {
		if (access(path, F_OK) == 0)
			copy_file(copier, row, path, path_in_jail);
		return;
	}

	AUTO_FREE char *directory = path_parent(path);
	AUTO_FREE char *in_jail = path_parent(path_in_jail);
	AUTO_FD int fd = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
	AUTO(strings_free) struct heap_strings names = { 0 };

	if (fd >= 0 && list_directory(fd, &names) == 0)
		copy_matching(copier, row, &VIEW_OF(names), directory, in_jail);
}

/* One listing spares a call for each row, unless the directory is as large as /tmp can be. */
static void copy_from_parent(struct settings_copier *copier, const char *directory)
{
	AUTO_FD int fd = open(directory, O_PATH | O_CLOEXEC);
	AUTO(strings_free) struct heap_strings names = { 0 };
	struct stat status;
	bool is_listed = fstat(fd, &status) == 0 && status.st_size <= LARGEST_DIRECTORY &&
			 list_directory(fd, &names) == 0;

	copier->parent = directory;
	for (const struct tool_file *row = parents_tool_files; row->paths; row++) {
		AUTO_FREE char *first = must_have(strndup(row->paths, strcspn(row->paths, "/")));

		if (strchr(first, '*')) {
			copy_matching(copier, row, &VIEW_OF(names), directory, directory);
		} else if (is_listed ? strings_search(&VIEW_OF(names), first)
				     : faccessat(fd, first, F_OK, 0) == 0) {
			const char *path = pool_keep(path_join(directory, row->paths));

			copy_if_there(copier, row, path, path);
		}
	}
}

static bool has_absolute_path(const char *options)
{
	struct strings words = strings_split(options, " \t=:\"'");

	LIST_FOR_EACH (word, &words)
		if (**word == '/')
			return true;
	return false;
}

static void pass_options(struct plan *plan, const char *name, const Origin *origin)
{
	const char *value = getenv(name);

	if (!value || plan_jails_variable(plan, name))
		return;
	if (text_is_harmless(value, true) && !has_absolute_path(value))
		plan_set_variable(plan, pool_printf("%s=%s", name, value), origin);
	else
		plan_warn_daily(
			plan,
			"left out of the jail: %s, since it may hold a credential or name a file "
			"outside; to pass it: --env %s",
			name, name);
}

void plan_add_tool_settings(struct plan *plan)
{
	const Flag *flag = plan->profile->inherit->tool_settings;

	if (!flag || !flag->value)
		return;

	struct settings_copier copier = { plan, flag->origin };
	const char *directory = plan->workspace == WORKSPACE__MODE__none ? "/" : plan->project.path;

	ARRAY_FOR_EACH (name, option_variables)
		pass_options(plan, *name, flag->origin);
	for (const struct tool_file *row = users_tool_files; row->paths; row++)
		copy_if_there(&copier, row, first_path(plan, row->paths, false),
			      first_path(plan, row->paths, true));
	while (!streq(directory, "/"))
		copy_from_parent(&copier, directory = pool_keep(path_parent(directory)));
	if (copier.untrusted.count)
		copy_untrusted(&copier);
}
