#include "overlay/draft.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/param.h>
#include <time.h>

#include "base/cleanup.h"
#include "base/files.h"
#include "base/path.h"
#include "host/record.h"
#include "host/wait.h"
#include "overlay/in_place.h"
#include "overlay/pin.h"

#define LAYER_NAME "project"
#define LAYER_DIRECTORY "layers/" LAYER_NAME
#define TICK_WAIT_US 200
#define MERGE_MARK "merge-waits"
#define PINNED_FORMAT 2

const char *const layer_subdirectories[] = { "", "git" };

/* The caller frees it. */
static char *file_of_layer(const char *draft, enum layer_index index, const char *name)
{
	AUTO_FREE char *directory = path_join(draft, layer_subdirectories[index]);

	return path_join(directory, name);
}

const char *layer_path(const char *draft, enum layer_index index)
{
	return pool_keep(file_of_layer(draft, index, LAYER_DIRECTORY));
}

const char *layer_upper_path(const char *draft, enum layer_index index)
{
	return pool_keep(file_of_layer(draft, index, LAYER_DIRECTORY "/upper"));
}

/* 0.2.0 had a journal for each layer. */
bool draft_has_pending(const char *draft)
{
	for (size_t index = 0; index < MOST_LAYERS; index++) {
		AUTO_FREE char *path = file_of_layer(draft, index, PENDING_DIRECTORY);

		if (access(path, F_OK) == 0)
			return true;
	}
	return false;
}

bool layer_is_blank(const char *draft, enum layer_index index)
{
	ssize_t count = count_names(AT_FDCWD, layer_upper_path(draft, index));

	return count < 0 ? errno == ENOENT : !count;
}

bool draft_is_blank(const char *draft)
{
	for (size_t index = 0; index < MOST_LAYERS; index++)
		if (!layer_is_blank(draft, index))
			return false;
	return !draft_has_pending(draft);
}

int draft_check_name(const char *name, struct error *err)
{
	if (name_is_plain(name))
		return 0;
	return error_set(
		err, 0,
		"\"%s\" cannot name a draft; use up to 64 letters, digits, dots, dashes and "
		"underscores, starting with a letter or a digit",
		name);
}

int draft_check_format(const char *draft, struct error *err)
{
	static const char *const records[] = { "draft", PENDING_DIRECTORY "/" JOURNAL_RECORD,
					       PENDING_DIRECTORY "/" DONE_RECORD,
					       UNDO_DIRECTORY "/" DONE_RECORD };

	for (size_t index = 0; index < MOST_LAYERS; index++) {
		AUTO_FREE char *directory = file_of_layer(draft, index, "");

		ARRAY_FOR_EACH (record, records)
			if (record_check_format(directory, *record, err) < 0)
				return -1;
	}
	return 0;
}

static int fail_damaged(const struct draft *draft, struct error *err)
{
	record_damaged(draft->path, "draft", err);
	return error_cure(err,
			  "remove it to go on: the held changes stay, but remand forgets which "
			  "paths their jails' profiles called sensitive");
}

static int read_record(struct draft *draft, struct error *err)
{
	AUTO(message_free) DraftRecord *record = NULL;

	if (record_read(draft->path, "draft", &draft_record__descriptor, &record, err) < 0)
		return err->code == RECORD_IS_DAMAGED ? fail_damaged(draft, err) : -1;
	if (record && !record->n_layers)
		return fail_damaged(draft, err);
	strings_free(&draft->project_layer->masked);
	strings_free(&draft->project_layer->sensitive);
	for (size_t i = 0; record && i < record->n_layers; i++) {
		const DraftRecord__Layer *layer = record->layers[i];

		if (!streq(layer->name, LAYER_NAME))
			continue;
		for (size_t j = 0; j < layer->n_masked; j++)
			LIST_ADD(&draft->project_layer->masked, xstrdup(layer->masked[j]));
		for (size_t j = 0; j < layer->n_sensitive; j++)
			LIST_ADD(&draft->project_layer->sensitive, xstrdup(layer->sensitive[j]));
	}
	return 0;
}

static void add_layer(struct draft *draft, const char *host_path, bool is_git_directory)
{
	LIST_ADD(&draft->layers, (struct layer){ host_path, -1, -1, -1, -1, is_git_directory, -1,
						 .bases.fd = -1, .saves = NO_SAVES });
	draft->project_layer = draft->layers.items;
	draft->git_layer = &draft->layers.items[draft->layers.count - 1];
}

static int open_layer(const struct draft *draft, struct layer *layer, struct error *err)
{
	AUTO_FREE char *directory = file_of_layer("", layer_index(draft, layer), LAYER_DIRECTORY);

	if ((layer->fd = make_directories(draft->fd, directory, err)) < 0 ||
	    (layer->upper_fd = make_directories(layer->fd, "upper", err)) < 0)
		return error_context(err, "%s", draft->path);
	layer->lower_fd = layer->host_fd = open_directory(AT_FDCWD, layer->host_path);
	return layer->host_fd < 0 ? error_set(err, errno, "open %s", layer->host_path) : 0;
}

static void close_pin(struct layer *layer)
{
	if (layer_is_pinned(layer))
		fd_close(&layer->lower_fd);
	layer->lower_fd = layer->host_fd;
}

static int open_pin(struct draft *draft, struct error *err)
{
	int64_t pinned_at = pin_time(draft->path);

	if (pinned_at == draft->pinned_at)
		return 0;
	LIST_FOR_EACH (layer, &draft->layers) {
		const char *tree = pin_trees[layer_index(draft, layer)];

		close_pin(layer);
		if (!pinned_at || (layer->lower_fd = open_directory(draft->fd, tree)) >= 0)
			continue;
		error_fill(err, errno, "open %s/%s", draft->path, tree);
		return error_cure(err,
				  "if you remove %s/" PIN_DIRECTORY
				  ", the held changes stay, and the draft is no longer pinned",
				  draft->path);
	}
	draft->pinned_at = pinned_at;
	return 0;
}

int draft_open(struct draft *draft, const char *path, const char *project,
	       const char *git_directory, struct error *err)
{
	*draft = (struct draft){ path, project, -1, -1 };
	add_layer(draft, project, false);
	if (git_directory)
		add_layer(draft, git_directory, true);

	/* First, so that a draft of a later format is left as it is. */
	if (draft_check_format(path, err) < 0 || read_record(draft, err) < 0 ||
	    (draft->fd = make_directories(AT_FDCWD, path, err)) < 0)
		return -1;
	LIST_FOR_EACH (layer, &draft->layers)
		if (open_layer(draft, layer, err) < 0)
			return -1;
	draft->lock_fd = openat(draft->fd, "lock", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	return draft->lock_fd < 0 ? error_set(err, errno, "open %s/lock", path)
				  : open_pin(draft, err);
}

int layer_open_merged(struct layer *layer, struct error *err)
{
	AUTO_FD int fd = open_directory(layer->fd, MERGED_DIRECTORY);
	struct stat merged, around;

	if (fd < 0 || fstat(fd, &merged) < 0 || fstat(layer->fd, &around) < 0)
		return error_set(err, errno, "open the draft's overlay");
	/* If the keeper has ended meanwhile, this is the bare mount point. */
	if (merged.st_dev == around.st_dev)
		return error_set(err, 0, "the draft's overlay is no longer mounted");
	layer->merged_fd = fd_take(&fd);
	return 0;
}

void draft_close(struct draft *draft)
{
	LIST_FOR_EACH (layer, &draft->layers) {
		bases_close(&layer->bases);
		saves_close(&layer->saves);
		strings_free(&layer->masked);
		strings_free(&layer->sensitive);
		fd_close(&layer->merged_fd);
		close_pin(layer);
		fd_close(&layer->host_fd);
		fd_close(&layer->upper_fd);
		fd_close(&layer->fd);
	}
	LIST_FREE(&draft->layers);
	fd_close(&draft->lock_fd);
	fd_close(&draft->fd);
	*draft = (struct draft){ draft->path, draft->project, -1, -1 };
}

static const char *boot_id(void)
{
	static struct bytes id;

	if (!id.data)
		read_file(AT_FDCWD, "/proc/sys/kernel/random/boot_id", 64, &id);
	return id.data ?: "";
}

static int64_t read_clock(clockid_t clock)
{
	struct timespec time = { 0 };

	clock_gettime(clock, &time);
	return nanoseconds(time);
}

/* When the machine was booted, which moves only if the clock is set. It errs towards earlier. */
static int64_t earliest_boot_time(void)
{
	int64_t now = read_clock(CLOCK_REALTIME);

	return now - read_clock(CLOCK_BOOTTIME);
}

/* The stamp's mtime is that time. What the host saved after a step back looks older by as much. */
static int64_t step_back_since(const struct stat *stamp)
{
	int64_t uptime = read_clock(CLOCK_BOOTTIME), then = nanoseconds(stamp->st_mtim);

	/* So it is in a stamp of 0.2.0. */
	if (then == nanoseconds(stamp->st_ctim))
		return 0;
	return MAX(then - (read_clock(CLOCK_REALTIME) - uptime), 0);
}

/*
 * The stamp holds the boot in which it was touched. Bases are not synced as they are recorded, so
 * after a power cut some may be missing that belong to an earlier time than the stamp's.
 */
int64_t draft_read_since(const struct draft *draft, enum layer_index index)
{
	AUTO_FREE char *name = file_of_layer("", index, "since");
	AUTO_FD int fd = open_file(draft->fd, name, O_RDONLY);
	AUTO(bytes_free) struct bytes boot = { 0 };
	struct stat status;

	if (fd < 0 || read_all(fd, 64, &boot) < 0 || !streq(boot.data, boot_id()) ||
	    fstat(fd, &status) < 0)
		return 0;
	return MAX(nanoseconds(status.st_ctim) - step_back_since(&status), 0);
}

static int forget_since(const char *draft, enum layer_index index, struct error *err)
{
	AUTO_FREE char *path = file_of_layer(draft, index, "since");

	return unlink(path) < 0 && errno != ENOENT ? error_set(err, errno, "remove %s", path) : 0;
}

int draft_forget_since(const char *draft, struct error *err)
{
	for (size_t index = 0; index < MOST_LAYERS; index++)
		if (forget_since(draft, index, err) < 0)
			return -1;
	return 0;
}

void draft_reload(struct draft *draft)
{
	LIST_FOR_EACH (layer, &draft->layers)
		bases_close(&layer->bases);
}

static int load_layer(const struct draft *draft, struct layer *layer, struct error *err)
{
	enum layer_index index = layer_index(draft, layer);

	if (bases_load(&layer->bases, layer->fd, err) < 0)
		return err->code == NOT_A_FILE
			       ? error_context(err, "%s/bases", layer_path(draft->path, index))
			       : -1;

	/* Or a host edit from before the stamp would be taken for the base that was lost. */
	if (layer->bases.may_miss_some) {
		if (forget_since(draft->path, index, err) < 0)
			return -1;
		bases_reset_length(&layer->bases);
	}
	layer->since = draft_read_since(draft, index);
	return in_place_recover(layer, err);
}

int draft_lock(struct draft *draft, struct error *err)
{
	if (wait_for_lock(draft->lock_fd, draft->path, err) < 0 || read_record(draft, err) < 0 ||
	    open_pin(draft, err) < 0)
		return -1;
	LIST_FOR_EACH (layer, &draft->layers)
		if (load_layer(draft, layer, err) < 0)
			return -1;
	return 0;
}

const char *draft_take_damage(struct draft *draft)
{
	bool was_damaged = false;

	LIST_FOR_EACH (layer, &draft->layers) {
		was_damaged |= layer->bases.was_damaged;
		layer->bases.was_damaged = false;
	}
	if (!was_damaged)
		return NULL;
	return "the draft's log of bases was damaged, so some changes may count as conflicts; read "
	       "them with remand diff, and take them with remand apply --overwrite";
}

void draft_unlock(const struct draft *draft)
{
	LIST_FOR_EACH (layer, &draft->layers)
		bases_note_length(&layer->bases);
	flock(draft->lock_fd, LOCK_UN);
}

static int write_record(struct draft *draft, const struct strings *masked, struct error *err)
{
	const struct heap_strings *sensitive = &draft->project_layer->sensitive;
	DraftRecord__Layer layer = DRAFT_RECORD__LAYER__INIT;
	DraftRecord record = DRAFT_RECORD__INIT;

	layer.name = LAYER_NAME;
	layer.lower = (char *)draft->project;
	layer.masked = (char **)masked->items;
	layer.n_masked = masked->count;
	layer.sensitive = (char **)sensitive->items;
	layer.n_sensitive = sensitive->count;
	/* An earlier release would mount a pinned draft over the host's files. */
	record.format = draft->pinned_at ? PINNED_FORMAT : RECORD_FORMAT;
	record.layers = (DraftRecord__Layer *[]){ &layer };
	record.n_layers = 1;
	if (record_write(draft->path, "draft", &record.base,
			 sensitive->count ? MUST_SURVIVE_POWER_CUT : CAN_BE_MADE_AGAIN, err) < 0)
		return -1;
	return read_record(draft, err);
}

int draft_note_pin(struct draft *draft, struct error *err)
{
	return open_pin(draft, err) < 0
		       ? -1
		       : write_record(draft, &VIEW_OF(draft->project_layer->masked), err);
}

int draft_set_masked(struct draft *draft, const struct strings *masked, struct error *err)
{
	if (strings_equal(masked, &VIEW_OF(draft->project_layer->masked)) &&
	    faccessat(draft->fd, "draft", F_OK, 0) == 0)
		return 0;
	return write_record(draft, masked, err);
}

int draft_add_sensitive(struct draft *draft, const struct strings *patterns, struct error *err)
{
	struct heap_strings *known = &draft->project_layer->sensitive;
	size_t count = known->count;

	LIST_FOR_EACH (pattern, patterns)
		if (!strings_contain(&VIEW_OF(*known), *pattern))
			LIST_ADD(known, xstrdup(*pattern));
	return known->count == count
		       ? 0
		       : write_record(draft, &VIEW_OF(draft->project_layer->masked), err);
}

/* Returns the new ctime. `times` may be NULL. */
static int64_t touch(int fd, const struct timespec times[2])
{
	struct stat status;

	return futimens(fd, times) < 0 || fstat(fd, &status) < 0 ? -1 : nanoseconds(status.st_ctim);
}

static int renew_since(const struct draft *draft, struct layer *layer, struct error *err)
{
	AUTO_FREE char *name = file_of_layer("", layer_index(draft, layer), "since");
	AUTO_FD int fd = open_file(draft->fd, name, O_WRONLY | O_CREAT);

	if (fd < 0 || (!layer->since && write_all(fd, boot_id(), strlen(boot_id())) < 0))
		return is_out_of_room(errno)
			       ? 0
			       : error_set(err, errno, "write %s/%s", draft->path, name);

	/* No clock agrees with ctime. Once it has moved, all that was saved before is older. */
	const struct timespec times[] = { { 0, UTIME_OMIT }, as_time(earliest_boot_time()) };
	int64_t first = touch(fd, times), now;

	while ((now = touch(fd, times)) == first && now >= 0)
		usleep(TICK_WAIT_US);
	if (now < 0)
		return error_set(err, errno, "touch %s/%s", draft->path, name);
	layer->since = now;
	return 0;
}

int draft_begin_session(struct draft *draft, struct error *err)
{
	/* An earlier time can only add conflicts. A later one needs every base to be on disk. */
	LIST_FOR_EACH (layer, &draft->layers)
		if (!layer->bases.is_behind && renew_since(draft, layer, err) < 0)
			return -1;
	return 0;
}

int64_t draft_caught_up_at(const struct draft *draft)
{
	struct stat status;

	return fstatat(draft->fd, "reconciled", &status, 0) < 0 ? 0 : nanoseconds(status.st_mtim);
}

bool draft_merge_waits(const struct draft *draft)
{
	return faccessat(draft->fd, MERGE_MARK, F_OK, 0) == 0;
}

/* Without the mark, the next listing merges all the same. */
void draft_note_merge_waits(const struct draft *draft, bool waits)
{
	if (waits)
		mknodat(draft->fd, MERGE_MARK, S_IFREG | 0600, 0);
	else if (draft_merge_waits(draft))
		unlinkat(draft->fd, MERGE_MARK, 0);
}

int64_t draft_clock(const struct draft *draft)
{
	return touch(draft->lock_fd, NULL);
}

int draft_note_caught_up(const struct draft *draft, int64_t time)
{
	AUTO_FD int fd = open_file(draft->fd, "reconciled", O_WRONLY | O_CREAT);

	return fd < 0 ? -1 : futimens(fd, (struct timespec[]){ as_time(time), as_time(time) });
}
