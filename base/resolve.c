#include "base/resolve.h"

#include <fcntl.h>

#include "base/cleanup.h"
#include "base/files.h"
#include "base/path.h"

/* The kernel's own bound. */
#define LINK_LIMIT 40

static void follow(struct resolved *resolved, const char *path)
{
	struct strings names = strings_split(path, "/");

	if (*path == '/')
		resolved->path = "/";
	LIST_FOR_EACH (name, &names) {
		AUTO_FREE char *joined = path_join(resolved->path, *name);
		const char *next = pool_keep(path_normalize(joined));
		char *target =
			resolved->links.count < LINK_LIMIT ? read_link(AT_FDCWD, next) : NULL;

		if (target) {
			POOL_ADD(&resolved->links, (struct link){ next, pool_keep(target) });
			follow(resolved, target);
		} else {
			resolved->path = next;
		}
	}
}

struct resolved path_resolve(const char *absolute_path)
{
	struct resolved resolved = { pool_keep(path_normalize(absolute_path)) };
	AUTO_FD int fd = open_without_links(AT_FDCWD, absolute_path, O_PATH);
	struct stat status;

	/* Most paths hold no link, and cost this one call. */
	if (fd < 0 && errno != ENOENT) {
		follow(&resolved, absolute_path);
		fd = open_without_links(AT_FDCWD, resolved.path, O_PATH);
	}
	if (fd >= 0 && fstat(fd, &status) == 0)
		resolved.type = status.st_mode & S_IFMT;
	return resolved;
}
