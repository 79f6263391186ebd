#include "base/resolve.h"

#include <fcntl.h>

#include "base/cleanup.h"
#include "base/path.h"
#include "base/read.h"

/* The kernel's own bound. */
#define LINK_LIMIT 40

/* Notes the first link in `path`, and returns `path` with the target in its place; or NULL. */
static const char *past_first_link(struct resolved *resolved, const char *path)
{
	for (const char *end = path; *end;) {
		end = strchrnul(end + 1, '/');

		/* On the heap: in the pool, each step of a long path would stay. */
		AUTO_FREE char *so_far = must_have(strndup(path, end - path));
		char *place = path_normalize(so_far), *target = read_link(AT_FDCWD, place);

		if (target) {
			const char *from = *target == '/' ? "" : pool_keep(path_parent(place));

			POOL_ADD(&resolved->links,
				 (struct link){ pool_keep(place), pool_keep(target) });
			return pool_printf("%s/%s%s", from, target, end);
		}
		free(place);
	}
	return NULL;
}

/* Most are directories, and to ask for one saves a call. */
static int open_typed(const char *path, mode_t *type)
{
	int fd = open_without_links(AT_FDCWD, path, O_PATH | O_DIRECTORY);
	struct stat status;

	if (fd >= 0)
		*type = S_IFDIR;
	else if (errno == ENOTDIR && (fd = open_without_links(AT_FDCWD, path, O_PATH)) >= 0 &&
		 fstat(fd, &status) == 0)
		*type = status.st_mode & S_IFMT;
	return fd;
}

struct resolved path_resolve(const char *absolute_path)
{
	struct resolved resolved = { 0 };
	const char *path = absolute_path;
	AUTO_FD int fd = -1;

	/* Most paths hold no link, and cost this one call. A .. can lead out of what is missing. */
	while ((fd = open_typed(path, &resolved.type)) < 0 &&
	       (errno != ENOENT || path_has_component(path, ".."))) {
		const char *next =
			resolved.links.count < LINK_LIMIT ? past_first_link(&resolved, path) : NULL;

		if (!next) {
			fd = open_typed(pool_keep(path_normalize(path)), &resolved.type);
			break;
		}
		path = next;
	}
	resolved.path = pool_keep(path_normalize(path));
	return resolved;
}
