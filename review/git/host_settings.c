#include "review/git/host_settings.h"

#include <fcntl.h>

#include "base/cleanup.h"
#include "base/path.h"
#include "base/resolve.h"
#include "host/git.h"
#include "host/git_directory.h"
#include "overlay/version.h"

struct noted_file {
	const char *path;
	bool was_there;
	struct stat status; /* when git had answered */
};

static struct {
	const char *project;
	int64_t asked_at;
	bool is_awaited, is_known;
	struct git_entries entries;
	POOL_LIST_OF(struct noted_file) files;
} kept;

static const char *from(const char *directory, const char *path)
{
	if (starts_with(path, "~/"))
		return pool_printf("%s%s", getenv("HOME"), path + 1);
	return *path == '/' ? path : pool_keep(path_join(directory, path));
}

static void name_files(const char *directory, const struct strings *names, struct strings *files)
{
	LIST_FOR_EACH (name, names)
		POOL_ADD(files, from(directory, *name));
}

struct strings git_default_files(void)
{
	const char *home = getenv("HOME"), *config = getenv("XDG_CONFIG_HOME");
	const char *programs[] = { git_program.path, path_resolve(git_program.path).path };
	const char *chosen[] = { getenv("GIT_CONFIG_GLOBAL"), getenv("GIT_CONFIG_SYSTEM") };
	struct strings files = { 0 };

	name_files(home, &WORDS(".gitconfig"), &files);
	name_files(config && *config ? config : from(home, ".config"),
		   &WORDS("git/config", "git/ignore", "git/attributes"), &files);
	ARRAY_FOR_EACH (path, chosen)
		if (*path)
			POOL_ADD(&files, *path);
	name_files("/etc", &WORDS("gitconfig", "gitattributes"), &files);
	ARRAY_FOR_EACH (program, programs)
		name_files(pool_keep(path_parent(*program)),
			   &WORDS("../etc/gitconfig", "../etc/gitattributes"), &files);
	return files;
}

/* An include can depend on the branch. Returns the top of the worktree, or else the root. */
static const char *name_repositorys_files(const char *top, struct strings *files)
{
	const char *named = git_directory_named_by(top);
	const char *directory = *named ? named : from(top, ".git");

	name_files(directory, &WORDS("config", "config.worktree", "HEAD", "reftable/tables.list"),
		   files);
	if (*named)
		POOL_ADD(files, from(top, ".git"));
	if (streq(top, "/") ||
	    faccessat(AT_FDCWD, from(directory, "HEAD"), F_OK, AT_SYMLINK_NOFOLLOW) == 0)
		return top;
	return name_repositorys_files(pool_keep(path_parent(top)), files);
}

/* Such as ~user/ and %(prefix)/, which a listing leaves as they are. */
static bool takes_git_to_expand(const char *path)
{
	return *path && strchr("~%:", *path) && !starts_with(path, "~/");
}

static void note_files(const struct strings *paths, bool were_read)
{
	LIST_FOR_EACH (path, paths) {
		struct noted_file file = { *path };

		file.was_there = stat(*path, &file.status) == 0 || were_read;
		POOL_ADD(&kept.files, file);
	}
}

static bool take_answer(void)
{
	AUTO(bytes_free) struct bytes listing = { 0 };

	if (git_ask(kept.project, &GIT_CONFIG_LIST, NULL, &listing, &(struct error){ 0 }) != 0)
		return false;
	kept.entries = git_entries_in(&listing);

	struct strings read = { 0 }, looked_for = git_default_files();
	const char *top = name_repositorys_files(kept.project, &looked_for);

	LIST_FOR_EACH (entry, &kept.entries) {
		const char *file = from(top, entry->file);

		if (*entry->file && !strings_contain(&read, file))
			POOL_ADD(&read, file);
		if (git_key_matches(entry->key, GIT_KEYS_OF_FILES) &&
		    takes_git_to_expand(entry->value))
			return false;
		if (git_key_matches(entry->key, "include.path includeif.*.path"))
			POOL_ADD(&looked_for, from(pool_keep(path_parent(file)), entry->value));
	}
	note_files(&read, true);
	note_files(&looked_for, false);
	return true;
}

/* A ctime does not tell of an old file that a link or a directory's rename has put in place. */
static bool may_have_changed(const struct noted_file *file)
{
	struct stat now;

	if (stat(file->path, &now) < 0)
		return file->was_there;
	return !file->was_there || !same_inode(&now, &file->status) ||
	       nanoseconds(now.st_ctim) != nanoseconds(file->status.st_ctim) ||
	       ctime_is_since(nanoseconds(now.st_ctim), kept.asked_at);
}

void host_settings_ask_ahead(const char *project)
{
	if (kept.project || !git_is_installed())
		return;
	kept.project = project;
	kept.asked_at = ctime_now();
	kept.is_awaited = true;
	git_ask_ahead(project, &GIT_CONFIG_LIST, NULL);
}

bool host_settings_recall(const char *directory, struct git_entries *entries)
{
	if (!kept.project || !streq(directory, kept.project))
		return false;
	if (kept.is_awaited)
		kept.is_known = take_answer();
	kept.is_awaited = false;
	LIST_FOR_EACH (file, &kept.files)
		kept.is_known = kept.is_known && !may_have_changed(file);
	*entries = kept.entries;
	return kept.is_known;
}
