/* The copy has other inode numbers, so a file is known by what a move keeps: its size and mtime. */
#include "worker/moved_hidden.h"

#include <fcntl.h>
#include <stdlib.h>

#include "base/path.h"
#include "base/walk.h"

struct moved {
	int64_t stamp[2];
	char *path;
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
		if (walk_stat(entry) < 0)
			continue;
		entry->mark = (entry->parent ? entry->parent->mark : is_in_moved) ||
			      ctime_is_since(nanoseconds(entry->status.st_ctim), draft->pinned_at);
		walk_enter(entry);
		if (entry->mark && entry->type == DT_REG && entry->status.st_size &&
		    nanoseconds(entry->status.st_mtim) <= copied_by) {
			LIST_ADD(files, stamp_of(&entry->status));
			files->items[files->count - 1].path = path_join(hidden, entry->path);
		}
	}
}

/* If the host has it under the old name too, that is a copy which you have left in view. */
static bool has_moved_to(const struct layer *layer, const char *path, const char *hidden)
{
	struct side pinned = side_at(layer->lower_fd, path), now = side_at(layer->host_fd, path),
		    moved = side_at(layer->host_fd, hidden);

	moved.version.mode = now.version.mode = pinned.version.mode;
	return sides_equal(&pinned, &moved) && !sides_equal(&pinned, &now);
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
			if (has_moved_to(layer, entry->path, file->path))
				return error_set(
					err, 0,
					"cannot hide %s: the pinned copy has it as %s, from "
					"before you moved it; hide that name too, or end the "
					"pin with remand discard",
					file->path, entry->path);
	}
	return 0;
}
