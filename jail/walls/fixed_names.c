#include "jail/walls/fixed_names.h"

#include <fcntl.h>
#include <stdlib.h>

#include "base/path.h"
#include "base/walk.h"
#include "host/namespace.h"

#define MOST_TRIES 100

static int compare_with_beneath(const void *directory, const void *item)
{
	const char *path = *(const char *const *)item;

	return path_is_within(path, directory) ? 0 : path_compare(directory, path);
}

static int make_point(const struct walk_entry *entry)
{
	mode_t type =
		entry->type == DT_FIFO || entry->type == DT_SOCK ? DTTOIF(entry->type) : S_IFREG;

	return entry->type == DT_DIR ? mkdirat(entry->parent->twin_fd, entry->name, 0)
				     : mknodat(entry->parent->twin_fd, entry->name, type, 0);
}

static int add_link(const struct walk_entry *entry)
{
	AUTO_FREE char *target = read_link(entry->dir_fd, entry->name);

	return target ? symlinkat(target, entry->parent->twin_fd, entry->name) : -1;
}

static int add_mount(const struct walk_entry *entry)
{
	int dir_fd = entry->parent->twin_fd;
	AUTO_FD int point_fd =
		make_point(entry) < 0 ? -1 : open_without_links(dir_fd, entry->name, O_PATH);
	AUTO_FD int fd = -1;

	if (point_fd < 0)
		return -1;
	/*
	 * The kernel mounts no file that has been deleted, as by a save since it was opened. If the
	 * host's own mount shows such a file, no try succeeds, and the point stays blank.
	 */
	for (int tries = 0; tries < MOST_TRIES; tries++) {
		fd_replace(&fd, open_without_links(entry->dir_fd, entry->name, O_PATH));
		if (fd < 0 && errno == ENOENT)
			return unlinkat(dir_fd, entry->name,
					entry->type == DT_DIR ? AT_REMOVEDIR : 0);

		AUTO_FD int mount_fd = fd < 0 ? -1 : mount_clone(fd, 0);

		if (mount_fd >= 0 && mount_attach(mount_fd, point_fd) == 0)
			return 0;
		if (errno != ENOENT || mount_fd < 0)
			return -1;
	}
	return 0;
}

static int add_directory(struct walk_entry *entry, int top_fd)
{
	int dir_fd = entry->parent ? entry->parent->twin_fd : top_fd;

	if (walk_stat(entry) < 0 || (entry->parent && make_point(entry) < 0))
		return -1;
	/* One that the jail could not have entered stays empty. */
	if (faccessat(entry->dir_fd, entry->parent ? entry->name : ".", X_OK, AT_EACCESS) < 0)
		return errno == EACCES ? 0 : -1;
	if (walk_enter(entry) < 0 || (entry->twin_fd = open_directory(dir_fd, entry->name)) < 0)
		return -1;
	return fchmod(entry->twin_fd, entry->status.st_mode & ALLPERMS);
}

static int add_entry(struct walk_entry *entry, const struct strings *hidden, int top_fd)
{
	if (!entry->parent)
		return add_directory(entry, top_fd);
	if (entry->type == DT_UNKNOWN && walk_stat(entry) < 0)
		return -1;
	if (paths_hold(hidden, entry->path))
		return make_point(entry);
	if (entry->type == DT_DIR && bsearch(entry->path, hidden->items, hidden->count,
					     sizeof(*hidden->items), compare_with_beneath))
		return add_directory(entry, top_fd);
	return entry->type == DT_LNK ? add_link(entry) : add_mount(entry);
}

static int fail(const struct mount *grant, const char *path, struct error *err)
{
	error_fill(err, errno, "show %s%s%s without what is hidden", grant->path, *path ? "/" : "",
		   path);
	return error_cure(err, "grant only the parts of it that the jail needs");
}

int fixed_names_mount(const struct acquired *acquired, const struct mount *grant, int *fd,
		      struct error *err)
{
	/* A cache's covers lie on its overlay's names. Without that, it is a read-only grant. */
	if (!grant->hidden.count ||
	    (grant->kind == MOUNT_CACHE && acquired_for(acquired, grant)->fd >= 0))
		return 0;

	AUTO_FD int top_fd = mount_new("tmpfs", (const char *[]){ "mode=0", NULL },
				       MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV);

	if (top_fd < 0 || mount_attach(top_fd, *fd) < 0)
		return fail(grant, "", err);
	WALK (entry, *fd, "")
		if (add_entry(entry, &grant->hidden, top_fd) < 0 && errno != ENOENT)
			return fail(grant, entry->path, err);
	if (mount_make_read_only(top_fd) < 0)
		return fail(grant, "", err);
	fd_replace(fd, fd_take(&top_fd));
	return 0;
}
