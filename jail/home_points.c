#include "jail/home_points.h"

#include <fcntl.h>

#include "base/files.h"
#include "base/path.h"
#include "host/wait.h"
#include "jail/walls/mount_point.h"

#define LARGEST_LIST (16 << 20)

/* The locks are the process's, so that no child inherits them. To close any copy would end them. */
static int list_fd = -1;

static struct flock lock_for(const char *path, short type)
{
	return (struct flock){ .l_type = type,
			       .l_start = (off_t)(stable_hash(path, strlen(path)) >> 2),
			       .l_len = 1 };
}

static bool another_jail_needs(const char *path)
{
	struct flock lock = lock_for(path, F_WRLCK);

	return fcntl(list_fd, F_GETLK, &lock) < 0 || lock.l_type != F_UNLCK;
}

static void add_once(struct strings *paths, const char *path)
{
	if (!strings_contain(paths, path))
		POOL_ADD(paths, pool_printf("%s", path));
}

/* Relative to the home, and each after the directories that lead to it. */
static void add_needed(const struct plan *plan, const struct mounts *mounts, struct strings *needed)
{
	const char *home = plan->places.home.path;

	LIST_FOR_EACH (mount, mounts) {
		const char *path = path_below(mount->path, home);
		AUTO_FREE char *parent = path && *path ? path_parent(mount->path) : NULL;

		if (!parent || !streq(plan_mount_at(plan, parent)->path, home))
			continue;
		ANCESTORS_FOR_EACH (directory, path)
			add_once(needed, directory);
		add_once(needed, path);
	}
}

/* Each path ends with a NUL. One that does not was cut short by a crash. */
static int list_read(struct strings *paths)
{
	struct bytes content = { 0 };

	if (lseek(list_fd, 0, SEEK_SET) < 0 || read_all(list_fd, LARGEST_LIST, &content) < 0)
		return -1;
	pool_keep(content.data);
	for (char *at = content.data, *end; (end = memchr(at, 0, content.data + content.size - at));
	     at = end + 1)
		POOL_ADD(paths, at);
	return 0;
}

static void list_write(const struct strings *paths)
{
	if (ftruncate(list_fd, 0) == 0)
		LIST_FOR_EACH (path, paths)
			if (write_all(list_fd, *path, strlen(*path) + 1) < 0)
				return;
}

static void settle(int home_fd, const struct strings *needed)
{
	struct strings listed = { 0 }, kept = { 0 };
	bool has_changed = false;

	fcntl(list_fd, F_SETLK, &(struct flock){ .l_type = F_UNLCK });
	LIST_FOR_EACH (path, needed) {
		struct flock lock = lock_for(*path, F_RDLCK);

		if (fcntl(list_fd, F_SETLK, &lock) < 0)
			return;
	}
	if (list_read(&listed) < 0)
		return;
	/* From the last, so that a directory is emptied before its own turn. */
	paths_sort(&listed);
	for (size_t i = listed.count; i-- > 0;) {
		const char *path = listed.items[i];

		if (strings_contain(needed, path) || another_jail_needs(path)) {
			POOL_ADD(&kept, path);
		} else {
			mount_point_remove_if_empty(home_fd, path);
			has_changed = true;
		}
	}
	LIST_FOR_EACH (path, needed)
		if (!strings_contain(&listed, *path) && mount_point_is_absent(home_fd, *path)) {
			POOL_ADD(&kept, *path);
			has_changed = true;
		}
	if (has_changed)
		list_write(&kept);
}

void home_points_settle(const struct plan *plan, const struct mounts *live)
{
	if (!plan->home_store)
		return;

	AUTO_FREE char *homes = path_parent(plan->home_store);
	AUTO_FD int homes_fd = open(homes, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	AUTO_FD int home_fd = open(plan->home_store, O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct strings needed = { 0 };

	add_needed(plan, &plan->mounts, &needed);
	add_needed(plan, live, &needed);
	if (list_fd < 0)
		list_fd = open_file(AT_FDCWD, pool_printf("%s@mount-points", plan->home_store),
				    O_RDWR | O_CREAT | O_APPEND);
	if (list_fd >= 0 && home_fd >= 0 && homes_fd >= 0 &&
	    wait_for_lock(homes_fd, homes, &(struct error){ 0 }) == 0)
		settle(home_fd, &needed);
}

void home_points_release(void)
{
	fd_close(&list_fd);
}
