#include "review/sensitive/configured_paths.h"

#include <fcntl.h>

#include "base/cleanup.h"
#include "base/path.h"
#include "base/resolve.h"
#include "host/git.h"
#include "host/git_directory.h"
#include "review/confine/confine.h"
#include "review/git/host_git.h"
#include "review/git/host_settings.h"
#include "review/sensitive/names.h"

/* Any other key, also one of a later git, may name a program to run or a file to include. */
static const char inert_keys[] =
	"user.* branch.* color.* blame.* safe.* core.worktree lfs.fetch* "
	"init.defaultbranch maintenance.repo remote.*.fetch submodule.active submodule.*.url";

static const char *from(const char *directory, const char *path)
{
	if (starts_with(path, "~/"))
		return pool_printf("%s%s", getenv("HOME"), path + 1);
	return *path == '/' ? path : pool_keep(path_join(directory, path));
}

static void add_if_inside(const char *project, const char *path, struct strings *configured)
{
	const char *inside = path_below(path, project);

	if (inside && *inside && !strings_contain(configured, inside))
		POOL_ADD(configured, inside);
}

static void add(const char *project, const char *path, bool only_links, struct strings *configured)
{
	struct resolved resolved = path_resolve(path);

	if (resolved.links.count || !only_links)
		add_if_inside(project, resolved.path, configured);
	LIST_FOR_EACH (link, &resolved.links)
		add_if_inside(project, link->path, configured);
}

static void add_linked_hooks(const char *project, const char *hooks, struct strings *configured)
{
	AUTO_FD int fd = open(hooks, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	AUTO(strings_free) struct heap_strings names = { 0 };

	if (fd >= 0 && list_directory(fd, &names) == 0)
		LIST_FOR_EACH (name, &names)
			add(project, from(hooks, *name), true, configured);
}

/* A bare word such as "log" is seldom a path, and a directory that is named is seldom run. */
static void add_word(const char *project, const char *directory, const char *word,
		     struct strings *configured)
{
	const char *path = from(directory, word);
	mode_t type = path_resolve(path).type;
	bool is_spelled_out = *word == '/' || starts_with(word, "./") || starts_with(word, "~/");

	if (is_spelled_out || S_ISREG(type) || (!type && strpbrk(word, "./")))
		add(project, path, false, configured);
}

/* git runs commands at its worktree's `top`. A variable or $(...) most often stands for that. */
static void add_words(const char *project, const char *top, const char *value,
		      struct strings *configured)
{
	const char *const separators[] = { "", "\"'", " \t\n\"'`;&|()<>=,:}" };

	ARRAY_FOR_EACH (between, separators) {
		struct strings words = strings_split(value + (*value == '!'), *between);

		LIST_FOR_EACH (word, &words) {
			const char *rest = strchr("$/", **word) ? strchr(*word, '/') : NULL;

			add_word(project, top, *word, configured);
			if (!rest || !rest[1])
				continue;
			add_word(project, top, rest + 1, configured);
			add_word(project, from(top, ".git"), rest + 1, configured);
			add_word(project, getenv("HOME"), rest + 1, configured);
		}
	}
}

/* Returns whether its hooks could be listed. */
static bool add_repository(const char *project, const char *top, const struct git_entries *entries,
			   struct strings *configured)
{
	const char *named = git_directory_named_by(top);
	const char *hooks = from(*named ? named : from(top, ".git"), "hooks");

	LIST_FOR_EACH (entry, entries) {
		const char *beside = pool_keep(path_parent(from(top, entry->file)));

		if (streq(entry->key, "core.hookspath"))
			hooks = from(top, entry->value);
		else if (git_key_matches(entry->key, "include.path includeif.*.path"))
			add(project, from(beside, entry->value), false, configured);
		else if (!git_key_matches(entry->key, inert_keys))
			add_words(project, top, entry->value, configured);
		if (*entry->file)
			add(project, from(top, entry->file), false, configured);
	}
	add(project, hooks, false, configured);
	add_linked_hooks(project, hooks, configured);
	return !confinement_hides(AT_FDCWD, hooks);
}

/* git takes a git directory that it cannot read for none, and fails on such an include. */
static bool is_partly_hidden(const char *top, int status)
{
	const char *named = git_directory_named_by(top);
	const char *directory = *named ? named : from(top, ".git");

	return confinement_hides(AT_FDCWD, from(top, ".git")) ||
	       confinement_hides(AT_FDCWD, from(directory, "HEAD")) ||
	       (status == GIT_FATAL && access(from(directory, "HEAD"), F_OK) == 0);
}

struct strings configured_paths(const char *project, const struct strings *names,
				struct strings *unread)
{
	AUTO(bytes_free) struct bytes listing = { 0 };
	AUTO_FD int project_fd = open_directory(AT_FDCWD, project);
	struct strings configured = { 0 };
	struct git_entries entries;

	if (!host_settings_recall(project, &entries)) {
		host_git_ask(project, &GIT_CONFIG_LIST, NULL, &listing);
		entries = git_entries_in(&listing);
	}
	if (!add_repository(project, project, &entries, &configured))
		POOL_ADD(unread, "");
	LIST_FOR_EACH (name, names)
		if (may_have_link(project_fd, *name))
			add(project, from(project, *name), true, &configured);
	return configured;
}

void configured_paths_add_inner(const char *project, const struct strings *inner_repositories,
				struct strings *configured, struct strings *unread)
{
	LIST_FOR_EACH (directory, inner_repositories) {
		const char *top = from(project, *directory);
		AUTO(bytes_free) struct bytes inner = { 0 };
		int status = git_ask(top, &GIT_CONFIG_LIST, NULL, &inner, &(struct error){ 0 });
		struct git_entries entries = git_entries_in(&inner);

		/* What is no repository, such as a test's fixture, runs nothing. */
		if (is_partly_hidden(top, status) ||
		    (status == 0 && !add_repository(project, top, &entries, configured)))
			POOL_ADD(unread, *directory);
		else if (status != 0 && status != GIT_FATAL && git_is_installed())
			add(project, top, false, configured);
	}
}
