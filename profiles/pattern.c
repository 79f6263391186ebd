#include "profiles/pattern.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>

#include "base/cleanup.h"
#include "base/files.h"
#include "base/path.h"

static bool matches_name(const char *pattern, const char *name)
{
	/* A file may really be called [id].tsx. */
	return streq(pattern, name) || fnmatch(pattern, name, 0) == 0;
}

static void expand(const char *path, const char *const *rest, size_t count, struct strings *matches)
{
	int fd = open_folder(AT_FDCWD, path);

	if (fd < 0) {
		if (!is_no_folder(errno))
			POOL_ADD(matches, pool_printf("%s", path));
		return;
	}

	DIR *folder = must_have(fdopendir(fd));
	size_t any_depth = streq(*rest, "**") && count > 1;

	for (const struct dirent *entry; (entry = readdir(folder));) {
		const char *name = entry->d_name;
		bool may_be_folder = entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN;
		bool matched = matches_name(rest[any_depth], name);

		if (streq(name, ".") || streq(name, "..") || (!matched && !may_be_folder))
			continue;

		AUTO_FREE char *child = path_join(path, name);

		if (matched && count == any_depth + 1) {
			POOL_ADD(matches, pool_printf("%s", child));
			continue;
		}
		if (matched)
			expand(child, rest + any_depth + 1, count - any_depth - 1, matches);
		if (any_depth && may_be_folder && !streq(name, ".git"))
			expand(child, rest, count, matches);
	}
	closedir(folder);
}

void pattern_expand(const char *folder, const struct strings *components, struct strings *matches)
{
	struct strings simple = { 0 };

	LIST_FOR_EACH (component, components) {
		bool repeats = simple.count && streq(*component, "**") &&
			       streq(simple.items[simple.count - 1], "**");

		if (!repeats && !streq(*component, "."))
			POOL_ADD(&simple, *component);
	}
	if (simple.count)
		expand(folder, simple.items, simple.count, matches);
}
