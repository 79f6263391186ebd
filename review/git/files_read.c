#include "review/git/files_read.h"

#include <fcntl.h>

#include "base/cleanup.h"
#include "base/path.h"
#include "host/git.h"
#include "host/git_directory.h"
#include "review/git/host_settings.h"

#define LIST_LIMIT (1 << 20)

static const char keys_of_files[] = "^(include\\.path|includeif\\..*\\.path|fsck\\.skiplist|"
				    "core\\.(excludesfile|attributesfile|hookspath))$";

#define ASK_FOR_FILES                                                                              \
	WORDS("config", "--show-scope", "--show-origin", "--null", "--type=path", "--get-regexp",  \
	      keys_of_files)

/* Tools such as repo and git-new-workdir make these links to another git directory. */
static const char *const shared_directories[] = { "objects", "refs", "reftable", "logs",
						  "info",    "lfs",  "modules",  "worktrees" };
static const char *const shared_files[] = { "config",  "config.worktree", "packed-refs",
					    "shallow", "info/exclude",    "info/attributes" };

static const char *from(const char *directory, const char *path)
{
	return *path == '/' ? path : pool_keep(path_join(directory, path));
}

/* Returns the real path if it is new. No setting opens the whole home. */
static const char *add(const char *path, mode_t type, struct strings *paths)
{
	struct resolved real = path && *path == '/' ? path_resolve(path) : (struct resolved){ 0 };

	if (real.type != type || strings_contain(paths, real.path) ||
	    (type == S_IFDIR && path_is_within(path_resolve(getenv("HOME")).path, real.path)))
		return NULL;
	POOL_ADD(paths, real.path);
	return real.path;
}

static void add_files(const char *directory, const struct strings *names, struct strings *paths)
{
	LIST_FOR_EACH (name, names)
		add(from(directory, *name), S_IFREG, paths);
}

static struct strings lines_of(const char *directory, const char *name)
{
	AUTO_FD int fd = open_file(AT_FDCWD, from(directory, name), O_RDONLY);
	AUTO(bytes_free) struct bytes text = { 0 };

	return strings_split(fd < 0 || read_all(fd, LIST_LIMIT, &text) < 0 ? "" : text.data, "\n");
}

static bool has(const char *directory, const char *name)
{
	return faccessat(AT_FDCWD, from(directory, name), F_OK, AT_SYMLINK_NOFOLLOW) == 0;
}

void git_alternates(const char *objects, struct strings *paths)
{
	struct strings lines = lines_of(objects, "info/alternates");

	LIST_FOR_EACH (line, &lines) {
		const char *other = from(objects, *line);

		if (has(other, "pack") && (other = add(other, S_IFDIR, paths)))
			git_alternates(other, paths);
	}
}

static void add_git_directory(const char *directory, struct strings *paths);

/* A submodule's name can have slashes. */
static void add_submodules(const char *modules, struct strings *paths)
{
	struct strings names = names_in(modules);

	LIST_FOR_EACH (name, &names) {
		const char *directory = from(modules, *name);

		(has(directory, "HEAD") ? add_git_directory : add_submodules)(directory, paths);
	}
}

static void add_git_directory(const char *directory, struct strings *paths)
{
	if (!has(directory, "HEAD") || !(directory = add(directory, S_IFDIR, paths)))
		return;

	struct strings common = lines_of(directory, "commondir");

	if (common.count)
		add_git_directory(from(directory, *common.items), paths);
	ARRAY_FOR_EACH (name, shared_directories)
		add(from(directory, *name), S_IFDIR, paths);
	add_files(directory, &STRINGS_OF(shared_files), paths);
	git_alternates(from(directory, "objects"), paths);
	add_submodules(from(directory, "modules"), paths);
}

/* Returns the top of the worktree, which may be above `directory`; or that, if there is none. */
static const char *add_repository(const char *directory, struct strings *paths,
				  struct strings *hooks)
{
	struct strings rules = { 0 };

	for (const char *top = directory;; top = pool_keep(path_parent(top))) {
		const char *named = git_directory_named_by(top);
		const char *git_directory = *named ? named : from(top, ".git");

		POOL_ADD(&rules, top);
		if (has(git_directory, "HEAD")) {
			LIST_FOR_EACH (each, &rules)
				if (*each != directory)
					add_files(*each,
						  &WORDS(".git", ".gitignore", ".gitattributes",
							 ".gitmodules"),
						  paths);
			add_git_directory(git_directory, paths);
			POOL_ADD(hooks, from(git_directory, "hooks"));
			return top;
		}
		if (streq(top, "/"))
			return directory;
	}
}

static void name_files(const char *directory, const struct strings *names, struct strings *files)
{
	LIST_FOR_EACH (name, names)
		POOL_ADD(files, from(directory, *name));
}

static struct git_entries entries_of_files(const char *directory)
{
	AUTO(bytes_free) struct bytes listing = { 0 };
	struct git_entries all, entries = { 0 };

	if (!host_settings_recall(directory, &all)) {
		/* If this fails, so will the next question, which is reported. */
		git_ask(directory, &ASK_FOR_FILES, NULL, &listing, &(struct error){ 0 });
		return git_entries_in(&listing);
	}
	LIST_FOR_EACH (entry, &all) {
		struct git_entry expanded = *entry;

		if (starts_with(entry->value, "~/"))
			expanded.value = pool_printf("%s%s", getenv("HOME"), entry->value + 1);
		if (git_key_matches(entry->key, GIT_KEYS_OF_FILES))
			POOL_ADD(&entries, expanded);
	}
	return entries;
}

static struct strings users_files(const char *directory, const char *top, struct strings *hooks)
{
	if (!git_is_installed())
		return (struct strings){ 0 };

	/* git gives up on one that it cannot read, even if that is empty. */
	struct strings files = git_default_files();
	struct git_entries entries = entries_of_files(directory);

	LIST_FOR_EACH (entry, &entries) {
		const char *beside = pool_keep(path_parent(from(top, entry->file)));
		const char *path =
			from(starts_with(entry->key, "include") ? beside : top, entry->value);

		if (streq(entry->key, "core.hookspath"))
			POOL_ADD(hooks, path);
		else
			POOL_ADD(&files, pool_printf("%s", path));
	}
	return files;
}

void git_files_read(const char *directory, struct strings *paths, struct strings *hooks)
{
	const char *top = add_repository(directory, paths, hooks);
	struct strings files = users_files(directory, top, hooks);

	LIST_FOR_EACH (file, &files)
		add(*file, S_IFREG, paths);
}

struct strings git_settings_files(const char *directory)
{
	struct strings paths = { 0 }, hooks = { 0 };
	const char *top = add_repository(directory, &paths, &hooks);
	struct strings files = users_files(directory, top, &hooks);

	while (!streq(directory, top)) {
		directory = pool_keep(path_parent(directory));
		name_files(directory, &WORDS(".gitignore", ".git/index", ".git/info/exclude"),
			   &files);
	}
	return files;
}
