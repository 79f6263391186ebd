#include "overlay/saves.h"

#include <fcntl.h>
#include <inttypes.h>

#include "base/cleanup.h"
#include "base/path.h"

/* Past this a session's log keeps no content, so that a build on the host cannot fill the disk. */
#define LOG_ROOM (256 << 20)
#define SAVES_LOG SAVES_DIRECTORY "/bases"

static const struct side missed = { { KIND_UNKNOWN }, -1 };

char *baseline_path(int64_t since)
{
	return xprintf(SAVES_DIRECTORY "/baseline-%" PRId64, since);
}

void saves_close(struct saves *saves)
{
	bases_close(&saves->log);
	bases_close(&saves->baseline);
	bytes_free(&saves->clean);
	fd_close(&saves->baseline_fd);
	*saves = NO_SAVES;
}

void saves_refresh(struct saves *saves, int layer_fd, int64_t since)
{
	AUTO_FD int fd = open_directory(layer_fd, SAVES_DIRECTORY);
	AUTO_FREE char *baseline = baseline_path(since);
	struct error ignored;

	if (saves->since != since)
		saves_close(saves);
	saves->since = since;
	if (fd < 0)
		return;
	if (saves->log.is_read_only)
		bases_load(&saves->log, fd, &ignored);
	if (saves->baseline_fd >= 0 ||
	    (saves->baseline_fd = open_directory(layer_fd, baseline)) < 0)
		return;
	saves->baseline.is_read_only = true;
	if (bases_load(&saves->baseline, saves->baseline_fd, &ignored) < 0 ||
	    saves->baseline.was_damaged)
		fd_close(&saves->baseline_fd);
}

static bool lies_beneath(const struct bases *log, const char *path, enum kind kind)
{
	const struct base *base = bases_find(log, "");

	if (base && base->version.kind == kind)
		return true;
	ANCESTORS_FOR_EACH (directory, path)
		if ((base = bases_find(log, directory)) && base->version.kind == kind)
			return true;
	return false;
}

/* It is made when it is first needed, since most sessions have no save. */
static int open_to_write(struct saves *saves, int layer_fd)
{
	struct error ignored;

	if (!saves->log.is_read_only)
		return saves->log.fd;

	AUTO_FD int fd = make_directories(layer_fd, SAVES_DIRECTORY, &ignored);

	saves->log.is_read_only = false;
	bases_close(&saves->log);
	return fd < 0 ? -1 : bases_load(&saves->log, fd, &ignored);
}

bool saves_are_none(int layer_fd)
{
	return faccessat(layer_fd, SAVES_LOG, F_OK, 0) < 0 && errno == ENOENT;
}

void saves_add(struct saves *saves, int layer_fd, const struct side *host, bool may_have_missed)
{
	struct bases *log = &saves->log;
	struct side kept = *host;
	struct error ignored;

	if (lies_beneath(&saves->baseline, host->path, KIND_SPECIAL) ||
	    open_to_write(saves, layer_fd) < 0)
		return;

	const struct base *last = bases_find(log, host->path);

	if (!may_have_missed && last && version_untouched(&last->version, &host->version))
		return;
	if (kept.version.size > EARLIER_CONTENT_LIMIT || log->end > LOG_ROOM)
		kept.fd = -1;
	/* A log with a version missing must not be believed. */
	if ((may_have_missed && bases_follow(log, host->path, &missed, false, &ignored) < 0) ||
	    (host->version.kind != KIND_DIRECTORY &&
	     bases_follow(log, host->path, &kept, false, &ignored) < 0)) {
		bases_close(log);
		unlinkat(layer_fd, SAVES_LOG, 0);
	}
}

/* Its "ID SIZE MODE"; "" if the list cannot be read; NULL if it is not in there. */
static const char *find_clean(struct saves *saves, const char *path)
{
	AUTO_FREE char *key = xprintf("%c%s", 0, path);
	size_t size = strlen(path) + 2;

	if (!saves->clean.data &&
	    read_file(saves->baseline_fd, CLEAN_LIST, SIZE_MAX, &saves->clean) < 0)
		return "";

	const char *found = memmem(saves->clean.data, saves->clean.size, key, size);

	return found ? found + size : NULL;
}

/* The version at the session's start. */
static int record_first(struct saves *saves, struct bases *bases, const char *path,
			struct error *err)
{
	const struct base *copy = bases_find(&saves->baseline, path);
	const char *clean = copy ? NULL : find_clean(saves, path);
	struct side first = { { KIND_ABSENT }, -1 };
	struct version version = { KIND_FILE };
	char *end;

	if (clean && strchr(clean, ' ')) {
		AUTO_FREE char *blob = must_have(strndup(clean, strcspn(clean, " ")));

		version.size = strtoull(clean + strlen(blob), &end, 10);
		version.mode = strtoul(end, NULL, 8);
		return bases_record_blob(bases, path, version, blob, err);
	}
	if (copy)
		first = bases_side(&saves->baseline, copy, &missed);
	else if (clean || lies_beneath(&saves->baseline, path, KIND_UNKNOWN) ||
		 lies_beneath(&saves->baseline, path, KIND_SPECIAL))
		first = missed;
	return bases_record(bases, path, &first, true, err);
}

/* If this is cut off, the base is an earlier version, and the later ones are merged as new saves.
 */
int saves_give_base(struct saves *saves, struct bases *bases, const struct side *host,
		    int64_t written_at, struct error *err)
{
	const struct base *last = bases_find(&saves->log, host->path);

	if (!last || saves->baseline_fd < 0 || !version_untouched(&last->version, &host->version))
		return 0;
	if (record_first(saves, bases, host->path, err) < 0 ||
	    (lies_beneath(&saves->log, host->path, KIND_UNKNOWN) &&
	     bases_follow(bases, host->path, &missed, true, err) < 0))
		return -1;
	for (size_t i = 0; i <= last->earlier.count; i++) {
		struct side saved =
			i < last->earlier.count
				? bases_earlier_side(&saves->log, &last->earlier.items[i])
				: bases_side(&saves->log, last, host);

		/* One from the same tick of the clock is merged in, which is right either way. */
		if (saved.version.ctime >= written_at)
			break;
		if (bases_follow(bases, host->path, &saved, true, err) < 0)
			return -1;
	}
	return 1;
}
