/* The copy has other inode numbers, so a file is known by what a move keeps: its size and mtime. */
#include "worker/moved_hidden.h"

#include <fcntl.h>
#include <stdlib.h>

#include "base/path.h"
#include "base/walk.h"

struct moved {
	int64_t stamp[2];
	char *path;
	bool went_alone; /* and not just with a directory above it */
};

struct moved_files {
	LIST_OF(struct moved);
};

static void moved_files_free(struct moved_files *files)
{
	LIST_FOR_EACH (file, files)
		free(file->path);
	LIST_FREE(files);
}

static struct moved stamp_of(const struct stat *status)
{
	return (struct moved){ { status->st_size, nanoseconds(status->st_mtim) } };
}

static int compare_stamps(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(((struct moved *)NULL)->stamp));
}

/* 0 if the file system does not tell, and INT64_MAX if there is no such file. */
static int64_t birth_of(int dir_fd, const char *path)
{
	struct statx status;

	if (statx(dir_fd, path, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH, STATX_BTIME, &status) < 0)
		return INT64_MAX;
	if (!(status.stx_mask & STATX_BTIME))
		return 0;
	return nanoseconds((struct timespec){ status.stx_btime.tv_sec, status.stx_btime.tv_nsec });
}

/* A move gives a new ctime to what is moved, but to nothing beneath it. */
static void add_moved(const struct draft *draft, const char *hidden, int64_t copied_by,
		      struct moved_files *files)
{
	int host_fd = draft->project_layer->host_fd;
	AUTO_FD int dir_fd = open_parent(host_fd, hidden);
	bool is_in_moved = false;

	ANCESTORS_FOR_EACH (directory, hidden)
		is_in_moved |=
			ctime_is_since(side_at(host_fd, directory).version.ctime, draft->pinned_at);
	WALK (entry, dir_fd, path_name(hidden)) {
		bool is_below_change = entry->parent ? entry->parent->mark : is_in_moved;

		/* A move into a directory changes that too. */
		if ((entry->type == DT_REG && !is_below_change) || walk_stat(entry) < 0)
			continue;

		bool has_changed =
			ctime_is_since(nanoseconds(entry->status.st_ctim), draft->pinned_at);

		entry->mark = is_below_change || has_changed;
		walk_enter(entry);
		/* A build's copy can have the mtime of its source, but is born later. */
		if (entry->mark && entry->type == DT_REG && entry->status.st_size &&
		    nanoseconds(entry->status.st_mtim) <= copied_by &&
		    birth_of(entry->dir_fd, entry->name) <= copied_by) {
			struct moved file = stamp_of(&entry->status);

			file.path = path_join(hidden, entry->path);
			file.went_alone = has_changed;
			LIST_ADD(files, file);
		}
	}
}

/* If the host has it under the old name too, that is a copy which you have left in view. */
static bool has_moved_to(const struct layer *layer, const char *path, const struct moved *file,
			 int64_t copied_by)
{
	AUTO_FREE char *directory = path_parent(path);

	if (!file->went_alone && birth_of(layer->host_fd, directory) <= copied_by)
		return false;

	struct side pinned = side_at(layer->lower_fd, path), now = side_at(layer->host_fd, path),
		    moved = side_at(layer->host_fd, file->path);

	moved.version.mode = now.version.mode = pinned.version.mode;
	return !sides_equal(&pinned, &now) && sides_equal(&pinned, &moved);
}

int moved_hidden_check(const struct draft *draft, const struct strings *hidden, struct error *err)
{
	const struct layer *layer = draft->project_layer;
	AUTO(moved_files_free) struct moved_files files = { 0 };
	struct version pin;

	if (!draft->pinned_at || !hidden->count)
		return 0;
	/* The copy was renamed into place once it was whole. */
	if (version_look(draft->fd, PIN_DIRECTORY, &pin, NULL) < 0)
		return error_set(err, errno, "look at the pinned copy");
	LIST_FOR_EACH (path, hidden)
		add_moved(draft, *path, pin.ctime, &files);
	if (!files.count)
		return 0;
	LIST_SORT(&files, compare_stamps);
	WALK (entry, layer->lower_fd, "") {
		if (paths_hold(hidden, entry->path) || walk_enter(entry) == 0 ||
		    walk_stat(entry) < 0)
			continue;

		const struct moved stamp = stamp_of(&entry->status);
		const struct moved *file =
			bsearch(&stamp, files.items, files.count, sizeof(stamp), compare_stamps);

		while (file && file > files.items && !compare_stamps(file - 1, &stamp))
			file--;
		for (; file && file < files.items + files.count && !compare_stamps(file, &stamp);
		     file++)
			if (has_moved_to(layer, entry->path, file, pin.ctime))
				return error_set(
					err, 0,
					"cannot hide %s: the pinned copy has it as %s, from "
					"before you moved it; hide that name too, or touch the "
					"hidden file if the jail may read that copy",
					file->path, entry->path);
	}
	return 0;
}
