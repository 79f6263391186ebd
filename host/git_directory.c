#include "host/git_directory.h"

#include <fcntl.h>
#include <stdio.h>

#include "base/cleanup.h"
#include "base/files.h"
#include "base/path.h"

#define FILE_LIMIT (1 << 20)
#define EXCLUDE_LIMIT (16 << 20)

/* The real path that follows `key` on a line of a file, relative to its directory; or "". */
static const char *path_in_file(const char *directory, const char *name, const char *key)
{
	AUTO_FREE char *file = path_join(directory, name);
	AUTO_FD int fd = open_regular(AT_FDCWD, file);
	AUTO(bytes_free) struct bytes text = { 0 };

	if (fd < 0 || read_all(fd, FILE_LIMIT, &text) < 0)
		return "";

	struct strings lines = strings_split(text.data, "\r\n");

	LIST_FOR_EACH (line, &lines) {
		if (!starts_with(*line, key))
			continue;

		const char *path = *line + strlen(key);

		return path_resolve(*path == '/' ? path : pool_keep(path_join(directory, path)))
			.path;
	}
	return "";
}

const char *git_directory_named_by(const char *project)
{
	return path_in_file(project, ".git", "gitdir: ");
}

/* By its place, and not by its commondir file, which could name any repository. */
static bool is_linked_worktree(const char *directory)
{
	AUTO_FREE char *above = path_parent(directory);

	return streq(path_name(above), "worktrees") &&
	       streq(path_name(path_in_file(directory, "gitdir", "")), ".git");
}

const char *git_directory_worktree(const char *directory)
{
	if (is_linked_worktree(directory))
		return pool_keep(path_parent(path_in_file(directory, "gitdir", "")));

	const char *files = path_in_file(directory, "config", "\tworktree = ");

	/* git moves the key there when a submodule gets a sparse checkout. */
	return *files ? files : path_in_file(directory, "config.worktree", "\tworktree = ");
}

int git_directory_find(const struct places *places, const char *project, const char **directory,
		       struct error *err)
{
	const char *own = git_directory_named_by(project);

	*directory = NULL;
	if (!*own || path_is_within(own, project))
		return 0;
	if (!streq(git_directory_worktree(own), project))
		return error_set(err, 0,
				 ".git names %s, which does not name this project in return; if "
				 "one was moved, run git worktree repair",
				 own);

	const char *common =
		is_linked_worktree(own) ? pool_keep(path_parent(pool_keep(path_parent(own)))) : own;

	/* A jail of another project could have written a file that names this one. */
	if (faccessat(AT_FDCWD, pool_printf("%s/HEAD", common), F_OK, AT_SYMLINK_NOFOLLOW) < 0)
		return error_set(err, 0, "%s is not a git directory; run git worktree repair",
				 common);
	if (path_is_within(project, common) || path_is_within(places->home.path, common) ||
	    path_is_within(places->state.path, common) ||
	    path_is_within(places->config.path, common))
		return error_set(err, 0, "its directory %s holds more than git's data", common);
	*directory = common;
	return 0;
}

int git_directory_exclude(const char *project, const char *path, struct error *err)
{
	const char *elsewhere = git_directory_named_by(project);
	const char *info = *elsewhere ? pool_printf("%s/info", elsewhere)
				      : pool_printf("%s/.git/info", project);
	AUTO_FD int info_fd = make_directories(AT_FDCWD, info, err);
	AUTO(bytes_free) struct bytes rules = { 0 };

	if (info_fd < 0)
		return -1;

	AUTO_FD int fd = open_file(info_fd, "exclude", O_RDWR | O_CREAT | O_NOFOLLOW);

	if (fd < 0 || read_all(fd, EXCLUDE_LIMIT, &rules) < 0 ||
	    (!strstr(rules.data, path) && dprintf(fd, "\n/%s\n", path) < 0))
		return error_set(err, errno, "add %s to %s/exclude", path, info);
	return 0;
}
