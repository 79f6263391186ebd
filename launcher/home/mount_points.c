#include "launcher/home/mount_points.h"

#include <fcntl.h>

#include "base/path.h"
#include "base/walk.h"
#include "launcher/home/new_files.h"

/* Tells a mount point from an empty file or directory that a jail has made. */
#define MARK S_ISVTX

static void sweep(const struct plan *plan, int home_fd, const char *top)
{
	AUTO_FD int parent_fd = open_parent(home_fd, top);

	if (parent_fd < 0)
		return;
	WALK (entry, parent_fd, path_name(top)) {
		AUTO_FREE char *path = path_join(top, entry->path);
		const struct stat *status = &entry->status;

		if (walk_stat(entry) < 0)
			continue;

		bool is_directory = S_ISDIR(status->st_mode);
		bool is_stale = (status->st_mode & MARK) && (is_directory || !status->st_size) &&
				!home_leads_to_mount(plan, path);

		if (!is_stale ||
		    unlinkat(entry->dir_fd, entry->name, is_directory ? AT_REMOVEDIR : 0) < 0)
			walk_enter(entry);
	}
}

/* The jail's first process would remove it, as a link that an earlier plan has left. */
static void move_link_aside(int home_fd, const char *path)
{
	AUTO_FD int dir_fd = open_parent(home_fd, path);
	const char *name = path_name(path);
	struct stat status;

	if (fstatat(dir_fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISLNK(status.st_mode))
		renameat(dir_fd, name, dir_fd,
			 pool_printf("%.200s.aside-%ju", name, (uintmax_t)status.st_ino));
}

static bool has_content(int dir_fd, const char *name, bool is_directory)
{
	if (is_directory)
		return count_names(dir_fd, name) > 0;

	AUTO_FD int fd = open_regular(dir_fd, name);
	struct stat status;

	return fstat(fd, &status) == 0 && status.st_size;
}

/* Returns whether the mount will cover something. What fails here is tried again as it is made. */
static bool make_point(int home_fd, const char *path, bool is_directory)
{
	ANCESTORS_FOR_EACH (directory, path)
		move_link_aside(home_fd, directory);
	move_link_aside(home_fd, path);

	AUTO_FD int dir_fd = make_parent(home_fd, path, 0755);
	const char *name = path_name(path);

	return (is_directory ? mkdirat(dir_fd, name, MARK | 0755)
			     : mknodat(dir_fd, name, S_IFREG | MARK | 0644, 0)) < 0 &&
	       has_content(dir_fd, name, is_directory);
}

int home_renew_mount_points(const void *context, FILE *answer, struct error *err)
{
	const struct plan *plan = context;
	const char *home = plan->places.home.path;
	AUTO_FD int home_fd = open(plan->home_store, O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct strings covered = { 0 };

	if (home_fd < 0)
		return error_set(err, errno, "open %s", plan->home_store);
	LIST_FOR_EACH (place, &plan->writes.swept)
		if (path_is_within(*place, home))
			sweep(plan, home_fd, path_below(*place, home));
	LIST_FOR_EACH (place, &plan->writes.home_files)
		if (make_point(home_fd, path_below(*place, home),
			       plan_mount_at(plan, *place)->is_directory))
			POOL_ADD(&covered, path_below(*place, home));
	fputs(strings_join(&covered, ", "), answer);
	return 0;
}
