#include "overlay/moves.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/inotify.h>

#include "base/cleanup.h"
#include "base/files.h"
#include "base/path.h"
#include "overlay/version.h"

/* The user's editors draw on the same store of watches. The shallowest folders come first. */
#define FOLDER_LIMIT 8192
#define FOLDERS_IN_A_STEP 32

void moves_begin_round(struct moves *moves)
{
	if (moves->inotify_fd < 0)
		moves->inotify_fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	if (moves->inotify_fd >= 0 && !moves->pending.count)
		LIST_ADD(&moves->pending, xstrdup(""));
}

/* A new watch; or -1, with EEXIST if there is one. */
static int add_watch(const struct moves *moves, int folder_fd)
{
	return inotify_add_watch(moves->inotify_fd, path_of_fd(folder_fd).text,
				 IN_MOVE_SELF | IN_MASK_CREATE);
}

static bool changed_since(int fd, int64_t since)
{
	struct stat status;

	return fstat(fd, &status) < 0 || ctime_is_since(nanoseconds(status.st_ctim), since);
}

static void watch_children(struct moves *moves, int host_fd, const char *path, int64_t since)
{
	int fd = open_folder(host_fd, path);
	DIR *folder = fd < 0 ? NULL : must_have(fdopendir(fd));

	for (const struct dirent *entry; folder && (entry = readdir(folder));) {
		const char *name = entry->d_name;

		if (entry->d_type != DT_DIR || streq(name, ".") || streq(name, "..") ||
		    moves->pending.count >= FOLDER_LIMIT)
			continue;

		AUTO_FD int child_fd = open_without_links(fd, name, O_PATH | O_DIRECTORY);
		int watch = child_fd < 0 ? -1 : add_watch(moves, child_fd);

		/* The watch tells of what comes after it, and the ctimes of what came before. */
		if (watch >= 0 && changed_since(child_fd, since) && changed_since(fd, since))
			inotify_rm_watch(moves->inotify_fd, watch);
		if (!streq(name, "node_modules") &&
		    !(streq(path, ".git") && streq(name, "objects")))
			LIST_ADD(&moves->pending, path_join(path, name));
	}
	if (folder)
		closedir(folder);
}

/* Leaves only the watches of folders that have not moved. */
static void take_events(struct moves *moves)
{
	for (struct inotify_event event; read(moves->inotify_fd, &event, sizeof(event)) > 0;) {
		if (event.mask & IN_Q_OVERFLOW)
			fd_close(&moves->inotify_fd);
		else if (event.mask & IN_MOVE_SELF)
			inotify_rm_watch(moves->inotify_fd, event.wd);
	}
}

bool moves_continue_round(struct moves *moves, int host_fd, int64_t since)
{
	take_events(moves);
	for (int i = 0; i < FOLDERS_IN_A_STEP && moves->next < moves->pending.count; i++)
		watch_children(moves, host_fd, moves->pending.items[moves->next++], since);
	if (moves->next < moves->pending.count)
		return true;
	strings_free(&moves->pending);
	moves->next = 0;
	return false;
}

bool moves_ruled_out(struct moves *moves, int folder_fd)
{
	if (!moves)
		return false;
	take_events(moves);

	int watch = add_watch(moves, folder_fd);

	if (watch >= 0)
		inotify_rm_watch(moves->inotify_fd, watch);
	return watch < 0 && errno == EEXIST;
}
