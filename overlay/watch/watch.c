#include "overlay/watch/watch.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/inotify.h>
#include <sys/param.h>
#include <sys/statfs.h>
#include <time.h>

#include "base/cleanup.h"
#include "base/files.h"
#include "base/path.h"
#include "base/process.h"
#include "base/walk.h"
#include "overlay/version.h"
#include "overlay/watch/inotify_share.h"

#define DIRECTORIES_IN_A_STEP 16
#define LATE_MS 100
/* The rest of a larger new directory waits for a pass. */
#define MOST_IN_NEW_DIRECTORY 2000

#define NAME_EVENTS (IN_CREATE | IN_DELETE | IN_MOVE | IN_ATTRIB)

enum mark {
	HAS_STAYED = 1,
	IS_METADATA = 2,
};

/* On any other, a change may come from another machine, and raise no event here. */
static const unsigned long local_file_systems[] = {
	EXT4_SUPER_MAGIC, BTRFS_SUPER_MAGIC,    XFS_SUPER_MAGIC,           F2FS_SUPER_MAGIC,
	TMPFS_MAGIC,      0x2fc12fc1 /* ZFS */, 0xca451a4e /* bcachefs */, OVERLAYFS_SUPER_MAGIC,
};

static bool is_local(int fd)
{
	struct statfs system = { 0 };

	fstatfs(fd, &system);
	ARRAY_FOR_EACH (type, local_file_systems)
		if ((uint32_t)system.f_type == *type)
			return true;
	return false;
}

bool moves_without_trace(int directory_fd)
{
	struct statfs system;

	return fstatfs(directory_fd, &system) < 0 || system.f_type == XFS_SUPER_MAGIC;
}

/* The shallowest directories come first, as there may not be watches for all. */
static void begin_pass(struct watch *watch, int host_fd)
{
	if (watch->inotify_fd < 0)
		watch->inotify_fd = inotify_share_init();
	watch->needs_pass = watch->may_have_moved = false;
	watch->is_partial = watch->inotify_fd < 0 || !is_local(host_fd);
	if (watch->inotify_fd >= 0)
		LIST_ADD(&watch->pending, xstrdup(""));
}

/* The directory's marks, or NULL. It has none if it was not watched before. */
static unsigned char *add_watch(struct watch *watch, int directory_fd)
{
	int number = inotify_share_watch(watch->inotify_fd, directory_fd,
					 NAME_EVENTS | IN_MODIFY | IN_CLOSE_WRITE | IN_MOVE_SELF |
						 IN_MASK_ADD);

	while (number >= 0 && watch->marks.count <= (size_t)number) {
		LIST_ADD(&watch->marks, 0);
		LIST_ADD(&watch->paths, NULL);
	}
	return number < 0 ? NULL : &watch->marks.items[number];
}

/* Returns whether it had no path before. */
static bool name_directory(struct watch *watch, unsigned char *marks, const char *path)
{
	char **name = &watch->paths.items[marks - watch->marks.items];
	bool is_new = !*name;

	free(*name);
	*name = xstrdup(path);
	*marks = (*marks & ~IS_METADATA) |
		 (path_has_component(path, watch->metadata_name) ? IS_METADATA : 0);
	return is_new;
}

static void list_save(struct host_saves *saves, const char *directory, const char *name,
		      uint32_t event, bool is_late)
{
	char *path = path_join(directory, name);
	const struct host_save *last = saves->count ? &saves->items[saves->count - 1] : NULL;

	if (event == IN_MODIFY && last && last->event == event && streq(last->path, path))
		free(path);
	else
		LIST_ADD(saves, (struct host_save){ path, event, is_late });
}

void host_saves_free(struct host_saves *saves)
{
	LIST_FOR_EACH (save, saves)
		free(save->path);
	LIST_FREE(saves);
}

static void leave_to_pass(struct watch *watch)
{
	watch->needs_pass = true;
	watch->has_all_paths = false;
}

/* What was saved in it before its watch has raised no event. */
static void enter_new_directory(struct watch *watch, int host_fd, const struct host_save *directory)
{
	AUTO_FD int fd = open_directory(host_fd, directory->path);
	size_t count = 0;

	watch->events |= HOST_CHANGED_NAMES | HOST_CHANGED_FILES;
	watch->may_have_moved = true;
	if (fd < 0) {
		if (!is_no_directory(errno))
			leave_to_pass(watch);
		return;
	}
	if (directory->is_late)
		list_save(&watch->saves, directory->path, "", IN_Q_OVERFLOW, true);
	WALK (entry, fd, "") {
		AUTO_FREE char *path = path_join(directory->path, entry->path);
		AUTO_FD int inner_fd = open_directory(entry->dir_fd, entry->name);
		bool is_file = inner_fd < 0 && is_no_directory(errno);

		if (path_has_component(path, watch->metadata_name)) {
			watch->needs_pass = true;
			continue;
		}
		if (++count > MOST_IN_NEW_DIRECTORY) {
			list_save(&watch->saves, directory->path, "", IN_Q_OVERFLOW, true);
			leave_to_pass(watch);
			return;
		}

		unsigned char *marks = inner_fd < 0 ? NULL : add_watch(watch, inner_fd);

		if (inner_fd < 0)
			list_save(&watch->saves, path, "", IN_MOVED_TO, false);
		if (marks && walk_enter(entry) == 0)
			name_directory(watch, marks, path);
		else if (!is_file)
			leave_to_pass(watch);
	}
}

static void enter_new_directories(struct watch *watch, int host_fd)
{
	LIST_FOR_EACH (directory, &watch->new_directories)
		enter_new_directory(watch, host_fd, directory);
	host_saves_free(&watch->new_directories);
}

struct host_saves watch_take_saves(struct watch *watch, int host_fd)
{
	enter_new_directories(watch, host_fd);

	struct host_saves saves = watch->saves;

	watch->saves = (struct host_saves){ 0 };
	return saves;
}

bool watch_renew_paths(struct watch *watch)
{
	bool had_all = watch->has_all_paths && !watch->is_partial;

	watch->has_all_paths = had_all || !watch_is_blind(watch);
	return had_all;
}

static bool changed_since(int fd, const char *name, int64_t since)
{
	struct stat status;

	return fstatat(fd, name, &status, 0) < 0 ||
	       ctime_is_since(nanoseconds(status.st_ctim), since);
}

static void add_children(struct watch *watch, int fd, const char *path)
{
	WALK (entry, fd, "") {
		if (!entry->parent)
			watch->is_partial |= walk_enter(entry) < 0 && errno != EACCES;
		else if (entry->type != DT_DIR && entry->type != DT_UNKNOWN)
			continue;
		else if (watch->pending.count < inotify_share_size())
			LIST_ADD(&watch->pending, path_join(path, entry->name));
		else
			watch->is_partial = true;
	}
}

static void visit(struct watch *watch, int host_fd, const char *path, int64_t since)
{
	AUTO_FD int fd = open_directory(host_fd, path);

	/* One that has gone has raised an event, and one that is closed to us is so to a jail. */
	if (fd < 0) {
		watch->is_partial |= !is_no_directory(errno) && errno != EACCES;
		return;
	}

	unsigned char *marks = add_watch(watch, fd);

	if (!marks) {
		watch->is_partial = true;
		return;
	}

	/* The watch tells of what comes after it, and the ctimes of what came before. */
	bool has_stayed = (*marks & HAS_STAYED) || !changed_since(fd, "..", since) ||
			  (!changed_since(fd, ".", since) && !moves_without_trace(fd));

	*marks = has_stayed ? HAS_STAYED : 0;
	if (name_directory(watch, marks, path) && watch->has_had_pass && watch->lists_saves &&
	    !(*marks & IS_METADATA)) {
		list_save(&watch->saves, path, "", IN_Q_OVERFLOW, true);
		watch->has_all_paths = false;
	}
	watch->may_have_moved |= !has_stayed;
	add_children(watch, fd, path);
}

void watch_continue(struct watch *watch, int host_fd, int64_t since)
{
	watch_listen(watch);
	enter_new_directories(watch, host_fd);
	if (!watch->pending.count)
		begin_pass(watch, host_fd);
	for (int i = 0; i < DIRECTORIES_IN_A_STEP && watch->next < watch->pending.count; i++)
		visit(watch, host_fd, watch->pending.items[watch->next++], since);
	if (watch->next < watch->pending.count)
		return;
	strings_free(&watch->pending);
	watch->next = 0;
	watch->has_had_pass = true;
	watch->has_all_paths &= !watch->is_partial;

	/* Each directory went unwatched until its turn came. */
	watch->events = HOST_CHANGED_ALL;
}

void watch_forget_moves(struct watch *watch)
{
	LIST_FOR_EACH (marks, &watch->marks)
		*marks |= HAS_STAYED;
	watch->may_have_moved = false;
}

bool watch_has_work(const struct watch *watch)
{
	return watch->needs_pass || watch->pending.count;
}

bool watch_is_blind(const struct watch *watch)
{
	return watch_has_work(watch) || watch->is_partial || watch->new_directories.count;
}

static bool is_passing_lock(struct watch *watch, const struct inotify_event *event)
{
	if (!watch->is_idle || !event->len || !streq(event->name, watch->lock_name))
		return false;
	if (event->mask == IN_CREATE && !watch->locked_directory)
		watch->locked_directory = event->wd;
	else if (event->mask == IN_DELETE && watch->locked_directory == event->wd)
		watch->locked_directory = 0;
	else
		return false;
	return true;
}

static void note_deletion(struct watch *watch, const struct inotify_event *event)
{
	struct timespec now = { 0 };

	clock_gettime(CLOCK_REALTIME, &now);
	watch->deletions[watch->deletion_count++ % DELETIONS_KEPT] =
		(struct deletion){ event->wd, stable_hash(event->name, strlen(event->name)),
				   nanoseconds(now) };
}

/* Returns whether it is on the list. */
static bool note_save(struct watch *watch, const struct inotify_event *event)
{
	const char *directory = watch->paths.items[event->wd];
	bool is_late = monotonic_ms() > watch->attentive_at + LATE_MS;

	if (!watch->lists_saves || !directory || !event->len ||
	    (watch->marks.items[event->wd] & IS_METADATA))
		return false;
	list_save(&watch->saves, directory, event->name, event->mask, is_late);
	if ((event->mask & IN_ISDIR) && (event->mask & (IN_CREATE | IN_MOVED_TO)))
		list_save(&watch->new_directories, directory, event->name, event->mask, is_late);
	return true;
}

static void take_event(struct watch *watch, const struct inotify_event *event)
{
	if (event->mask & IN_Q_OVERFLOW) {
		LIST_FOR_EACH (marks, &watch->marks)
			*marks &= ~HAS_STAYED;
		leave_to_pass(watch);
		if (watch->lists_saves)
			list_save(&watch->saves, "", "", IN_Q_OVERFLOW, true);
	}
	if (event->wd < 0 || (size_t)event->wd >= watch->marks.count ||
	    is_passing_lock(watch, event))
		return;

	unsigned char *marks = &watch->marks.items[event->wd];
	bool is_listed = note_save(watch, event);

	if (event->mask & (IN_DELETE | IN_MOVED_FROM))
		note_deletion(watch, event);
	if (event->mask & IN_MOVE_SELF)
		*marks &= ~HAS_STAYED;
	if ((event->mask & IN_ISDIR) && (event->mask & (IN_CREATE | IN_MOVED_TO)) && !is_listed)
		watch->needs_pass = true;
	/* A change of mode can open a directory that was closed to us. */
	if ((event->mask & IN_ISDIR) && (event->mask & IN_ATTRIB))
		leave_to_pass(watch);
	watch->events |= (event->mask & NAME_EVENTS ? HOST_CHANGED_NAMES : 0) |
			 (*marks & IS_METADATA ? HOST_CHANGED_METADATA : HOST_CHANGED_FILES);
}

void watch_listen(struct watch *watch)
{
	_Alignas(struct inotify_event) char events[4096];
	const struct inotify_event *event;
	/* Not afterwards, since we may be held up just after the last read. */
	int64_t began = monotonic_ms();

	for (ssize_t size;
	     (size = inotify_share_read(watch->inotify_fd, events, sizeof(events))) > 0;) {
		for (ssize_t at = 0; at < size; at += sizeof(*event) + event->len) {
			event = (const void *)(events + at);
			take_event(watch, event);
		}
	}
	watch->attentive_at = began;
}

bool watch_is_quiet(struct watch *watch)
{
	watch_listen(watch);
	return !watch->events && !watch_is_blind(watch) && !watch->locked_directory;
}

unsigned watch_take_events(struct watch *watch)
{
	watch_listen(watch);

	unsigned events =
		watch_is_blind(watch) || watch->locked_directory ? HOST_CHANGED_ALL : watch->events;

	watch->events = watch->locked_directory = 0;
	watch->is_idle = false;
	return events;
}

bool watch_saw_deletion(struct watch *watch, int directory_fd, const char *name, int64_t since)
{
	uint64_t hash = stable_hash(name, strlen(name));

	watch_listen(watch);
	for (size_t age = 1; age <= MIN(watch->deletion_count, DELETIONS_KEPT); age++) {
		struct deletion seen =
			watch->deletions[(watch->deletion_count - age) % DELETIONS_KEPT];

		if (seen.heard_at < since)
			break;
		if (seen.name_hash != hash)
			continue;

		const unsigned char *marks = add_watch(watch, directory_fd);

		if (marks && marks - watch->marks.items == seen.directory)
			return true;
	}
	return false;
}

bool watch_saw_it_stay(struct watch *watch, int directory_fd)
{
	if (!watch)
		return false;
	watch_listen(watch);

	const unsigned char *marks = add_watch(watch, directory_fd);

	return marks && (*marks & HAS_STAYED);
}
