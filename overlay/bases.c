#include "overlay/bases.h"

#include <endian.h>
#include <fcntl.h>
#include <limits.h>
#include <search.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/xattr.h>

#include "base/cleanup.h"
#include "base/files.h"
#include "host/record.h"

#define LOG_NAME "bases"
#define NEW_LOG_NAME "bases.new"
#define LENGTH_ATTRIBUTE "user.remand.length"
#define SMALL_LOG (1 << 20)
#define USUAL_RECORD_SIZE 80
/* For the earlier versions of one path. */
#define EARLIER_ROOM (16 << 20)
/* Each write is tested against them all. */
#define MOST_JUDGED 64
#define RECORD_SIZE_LIMIT (PATH_MAX + 512)

static int compare_bases(const void *a, const void *b)
{
	return strcmp(((const struct base *)a)->path, ((const struct base *)b)->path);
}

static void forget_earlier(struct base *base)
{
	LIST_FOR_EACH (earlier, &base->earlier)
		free(earlier->blob);
	LIST_FREE(&base->earlier);
	base->judged = 0;
}

static void forget_oldest_judged(struct base *base, size_t kept)
{
	size_t count = base->judged - MIN(kept, base->judged);

	if (!count)
		return;
	for (size_t i = 0; i < count; i++)
		free(base->earlier.items[i].blob);
	base->earlier.count -= count;
	base->judged -= count;
	memmove(base->earlier.items, base->earlier.items + count,
		base->earlier.count * sizeof(struct earlier));
}

static void base_free(void *item)
{
	struct base *base = item;

	forget_earlier(base);
	free(base->blob);
	free(base->path);
	free(base);
}

static uint64_t size_of_earlier(const struct base *base)
{
	uint64_t size = 0;

	LIST_FOR_EACH (earlier, &base->earlier)
		size += USUAL_RECORD_SIZE + (earlier->content_at ? earlier->version.size : 0);
	return size;
}

/* What is too much to keep becomes a version with no content, which can only add conflicts. */
static void add_to_earlier(struct base *base, bool is_applied_over)
{
	while (base->judged && size_of_earlier(base) > EARLIER_ROOM)
		forget_oldest_judged(base, base->judged / 2);

	bool is_full = size_of_earlier(base) > EARLIER_ROOM;
	bool is_kept = !base->fresh_mtime && base->version.size <= EARLIER_CONTENT_LIMIT;

	if (is_full) {
		forget_earlier(base);
		LIST_ADD(&base->earlier, (struct earlier){ { KIND_UNKNOWN } });
	}
	LIST_ADD(&base->earlier, (struct earlier){ base->version, is_kept ? base->content_at : 0,
						   base->blob, is_applied_over });
	base->blob = NULL;
}

struct base *bases_find(const struct bases *bases, const char *path)
{
	struct base **found = tfind(&(struct base){ (char *)path }, &bases->tree, compare_bases);

	return found ? *found : NULL;
}

/* Takes a record that lies just before `bases->end` into memory, and steps over its content. */
static void absorb(struct bases *bases, const BaseRecord *record)
{
	struct base *base = bases_find(bases, record->path);

	bases->superseded += base != NULL;
	if (!record->version) {
		if (base) {
			tdelete(base, &bases->tree, compare_bases);
			base_free(base);
			bases->count--;
		}
		return;
	}
	if (base && record->earlier >= BASE_RECORD__EARLIER__JOINED)
		add_to_earlier(base, record->earlier == BASE_RECORD__EARLIER__APPLIED_OVER);
	else if (base && record->earlier != BASE_RECORD__EARLIER__KEPT)
		forget_earlier(base);
	if (!base) {
		base = xzalloc(sizeof(*base));
		base->path = xstrdup(record->path);
		must_have(tsearch(base, &bases->tree, compare_bases));
		bases->count++;
	}
	base->version = version_from_record(record->version);
	base->is_complete = record->is_complete;
	base->was_seen = record->was_seen;
	base->fresh_mtime = record->fresh_mtime;
	if (record->has_was_undone)
		base->was_undone = record->was_undone;
	base->unknown_in = record->unknown_in;
	base->awaits_save = record->awaits_save;
	base->doubt = MIN(record->doubt, MISSED_VERSION);
	base->merged_hash = record->merged_hash;
	if (record->has_judged)
		base->judged = MIN(record->judged, base->earlier.count);
	forget_oldest_judged(base, MOST_JUDGED);

	char *blob = record->blob ? xstrdup(record->blob) : NULL;

	free(base->blob);
	base->blob = blob;
	if (!record->keeps_content)
		base->content_at = record->content_follows ? bases->end : 0;
	if (record->content_follows)
		bases->end += base->version.size;
}

/* A content is read by its version's kind and size, so those must be what the log has room for. */
static bool is_sound(const struct bases *bases, const BaseRecord *record, uint64_t room)
{
	if (!record->version)
		return !record->content_follows;

	struct version version = version_from_record(record->version);
	const struct base *old = record->keeps_content ? bases_find(bases, record->path) : NULL;

	if (record->content_follows)
		return !record->keeps_content && version_has_content(&version) &&
		       version.size <= room;
	if (old && old->content_at)
		return version.kind == old->version.kind && version.size == old->version.size;
	return record->version->kind <= KIND_UNKNOWN;
}

/* 1 after a record, 0 at one that is not whole. */
static int load_record(struct bases *bases, off_t log_size, struct error *err)
{
	AUTO(message_free) BaseRecord *record = NULL;
	struct {
		uint32_t size;
		uint8_t packed[RECORD_SIZE_LIMIT];
	} frame;
	ssize_t count = pread(bases->fd, &frame, sizeof(frame), bases->end);

	if (count < 0)
		return error_set(err, errno, "read the draft's bases");

	size_t size = count < (ssize_t)sizeof(frame.size) ? 0 : le32toh(frame.size);

	if (!size || sizeof(frame.size) + size > (size_t)count)
		return 0;
	if (record_unpack(&base_record__descriptor, frame.packed, size, &record, err) < 0)
		return err->code == RECORD_IS_DAMAGED ? 0 : error_context(err, "the draft's bases");

	off_t content_at = bases->end + sizeof(frame.size) + size;

	if (!is_sound(bases, record, log_size - content_at))
		return 0;
	bases->end = content_at;
	absorb(bases, record);
	return 1;
}

/* -1 for a log that is new, or that an earlier release or another program has put there. */
static off_t noted_length(const struct bases *bases)
{
	uint64_t length;

	if (fgetxattr(bases->fd, LENGTH_ATTRIBUTE, &length, sizeof(length)) != sizeof(length))
		return -1;
	return (off_t)le64toh(length);
}

void bases_reset_length(struct bases *bases)
{
	uint64_t length = htole64(bases->end);

	fsetxattr(bases->fd, LENGTH_ATTRIBUTE, &length, sizeof(length), 0);
	bases->may_miss_some = false;
}

void bases_note_length(const struct bases *bases)
{
	if (bases->fd >= 0 && !bases->may_miss_some && noted_length(bases) < bases->end)
		bases_reset_length(&(struct bases){ bases->fd, bases->end });
}

int bases_load(struct bases *bases, int layer_fd, struct error *err)
{
	struct stat status;

	if (bases->fd < 0)
		bases->fd = open_file(layer_fd, LOG_NAME,
				      bases->is_read_only ? O_RDONLY : O_RDWR | O_CREAT);
	if (bases->fd < 0 || fstat(bases->fd, &status) < 0)
		return error_set(err, errno, "open the draft's bases");

	/* It has shrunk since we read it. */
	if (status.st_size < bases->end) {
		bases_close(bases);
		return bases_load(bases, layer_fd, err);
	}
	while (bases->end < status.st_size) {
		int loaded = load_record(bases, status.st_size, err);

		if (loaded < 0)
			return -1;
		if (loaded == 0) {
			if (!bases->is_read_only && ftruncate(bases->fd, bases->end) < 0)
				return error_set(err, errno, "mend the draft's bases");
			break;
		}
	}

	off_t noted = noted_length(bases);

	bases->was_damaged |= bases->end < noted;
	bases->may_miss_some = bases->end < noted || noted < 0;
	return 0;
}

void bases_close(struct bases *bases)
{
	tdestroy(bases->tree, base_free);
	fd_close(&bases->fd);
	*bases = (struct bases){ .fd = -1, .is_read_only = bases->is_read_only };
}

/* The length goes in last, so that a record counts only once it and its content are whole. */
static int append(struct bases *bases, BaseRecord *record, const struct side *source)
{
	record->format = RECORD_FORMAT;
	record->has_content_follows = record->content_follows = source != NULL;

	AUTO(bytes_free) struct bytes packed = message_pack(&record->base);
	AUTO(content_close) struct content content = { -1 };
	uint32_t size = htole32(packed.size);

	errno = ESTALE;
	if ((source && content_open(source, &content) < 0) ||
	    lseek(bases->fd, bases->end + sizeof(size), SEEK_SET) < 0 ||
	    write_all(bases->fd, packed.data, packed.size) < 0 ||
	    (source && (copy_range(content.fd, content.offset, content.size, bases->fd) < 0 ||
			!content_is_untouched(&content, source))) ||
	    pwrite(bases->fd, &size, sizeof(size), bases->end) != sizeof(size)) {
		int failure = errno;

		bases->is_behind |= ftruncate(bases->fd, bases->end) < 0;
		errno = failure;
		return -1;
	}
	bases->end += sizeof(size) + packed.size;
	absorb(bases, record);
	return 0;
}

static int append_or_defer(struct bases *bases, BaseRecord *record)
{
	if (append(bases, record, NULL) == 0)
		return 0;
	if (!bases->can_defer || !is_out_of_room(errno))
		return -1;
	bases->is_behind = true;
	absorb(bases, record);
	return 0;
}

static BaseRecord record_for(const char *path, VersionRecord *version, bool is_complete)
{
	BaseRecord record = BASE_RECORD__INIT;

	record.path = (char *)path;
	record.version = version;
	record.has_is_complete = record.is_complete = is_complete;
	record.has_was_seen = record.was_seen = true;
	return record;
}

static int record_version(struct bases *bases, BaseRecord record, const struct side *source,
			  BaseRecord__Earlier earlier, struct error *err)
{
	VersionRecord version = version_to_record(&source->version);
	bool keeps_content = version_has_content(&source->version) && source->fd >= 0 &&
			     source->version.size <= BASE_CONTENT_LIMIT;

	record.version = &version;
	record.earlier = earlier;
	record.has_earlier = earlier != BASE_RECORD__EARLIER__FORGOTTEN;
	if (keeps_content && append(bases, &record, source) == 0)
		return 0;
	/* With no copy it equals only an untouched host file, which can only add conflicts. */
	if (append_or_defer(bases, &record) < 0)
		return error_set(err, errno, "record the base of %s", record.path);
	return 0;
}

int bases_record(struct bases *bases, const char *path, const struct side *source, bool is_complete,
		 struct error *err)
{
	return record_version(bases, record_for(path, NULL, is_complete), source,
			      BASE_RECORD__EARLIER__FORGOTTEN, err);
}

int bases_follow(struct bases *bases, const char *path, const struct side *source, bool is_complete,
		 struct error *err)
{
	return record_version(bases, record_for(path, NULL, is_complete), source,
			      BASE_RECORD__EARLIER__JOINED, err);
}

int bases_record_applied(struct bases *bases, const char *path, const struct side *source,
			 bool is_complete, struct error *err)
{
	const struct base *old = bases_find(bases, path);

	return record_version(bases, record_for(path, NULL, is_complete), source,
			      old && old->earlier.count ? BASE_RECORD__EARLIER__APPLIED_OVER
							: BASE_RECORD__EARLIER__FORGOTTEN,
			      err);
}

int bases_record_blob(struct bases *bases, const char *path, struct version version,
		      const char *blob, struct error *err)
{
	BaseRecord record = record_for(path, NULL, false);

	record.blob = (char *)blob;
	return record_version(bases, record, &(struct side){ version, -1 },
			      BASE_RECORD__EARLIER__FORGOTTEN, err);
}

int bases_record_unseen(struct bases *bases, const char *path, bool is_complete, struct error *err)
{
	VersionRecord version = version_to_record(&(struct version){ KIND_UNKNOWN });
	BaseRecord record = record_for(path, &version, is_complete);

	record.was_seen = false;
	if (append_or_defer(bases, &record) < 0)
		return error_set(err, errno, "record the base of %s", path);
	return 0;
}

static BaseRecord record_of(const struct base *base, VersionRecord *version)
{
	BaseRecord record = record_for(base->path, version, base->is_complete);

	record.was_seen = base->was_seen;
	record.was_undone = base->was_undone;
	record.has_was_undone = true;
	record.fresh_mtime = base->fresh_mtime;
	record.has_fresh_mtime = base->fresh_mtime != 0;
	record.unknown_in = base->unknown_in;
	record.has_unknown_in = base->unknown_in != 0;
	record.has_awaits_save = record.awaits_save = base->awaits_save;
	record.blob = base->blob;
	record.doubt = base->doubt;
	record.has_doubt = base->doubt != NO_DOUBT;
	record.merged_hash = base->merged_hash;
	record.has_merged_hash = base->merged_hash != 0;
	record.judged = base->judged;
	record.has_judged = base->judged != 0;

	return record;
}

/* Writes down what was changed in `amended`, a copy of a base, and keeps the content. */
static int amend(struct bases *bases, struct base amended, struct error *err)
{
	VersionRecord version = version_to_record(&amended.version);
	BaseRecord record = record_of(&amended, &version);

	record.has_keeps_content = record.keeps_content = true;
	record.has_earlier = amended.earlier.count > 0;
	record.earlier =
		record.has_earlier ? BASE_RECORD__EARLIER__KEPT : BASE_RECORD__EARLIER__FORGOTTEN;
	if (append_or_defer(bases, &record) < 0)
		return error_set(err, errno, "record the base of %s", amended.path);
	return 0;
}

int bases_set_complete(struct bases *bases, struct base *base, bool is_complete, struct error *err)
{
	struct base amended = *base;

	amended.is_complete = is_complete;
	return base->is_complete == is_complete ? 0 : amend(bases, amended, err);
}

int bases_set_fresh_mtime(struct bases *bases, struct base *base, int64_t mtime, struct error *err)
{
	struct base amended = *base;

	amended.fresh_mtime = mtime;

	return amend(bases, amended, err);
}

int bases_set_unknown_in(struct bases *bases, struct base *base, int64_t since, bool awaits_save,
			 struct error *err)
{
	struct base amended = *base;

	amended.unknown_in = since;
	amended.awaits_save = awaits_save;
	return amend(bases, amended, err);
}

int bases_set_doubt(struct bases *bases, struct base *base, enum doubt doubt, struct error *err)
{
	struct base amended = *base;

	amended.doubt = doubt;
	return amend(bases, amended, err);
}

int bases_set_merged_hash(struct bases *bases, struct base *base, uint64_t hash, struct error *err)
{
	struct base amended = *base;

	amended.merged_hash = hash;
	return amend(bases, amended, err);
}

int bases_set_judged(struct bases *bases, struct base *base, uint64_t hash, struct error *err)
{
	struct base amended = *base;

	amended.judged = base->earlier.count;
	amended.merged_hash = hash;
	return amend(bases, amended, err);
}

int bases_forget_earlier(struct bases *bases, struct base *base, struct error *err)
{
	struct base amended = *base;

	amended.earlier.count = 0;
	amended.merged_hash = 0;
	return amend(bases, amended, err);
}

int bases_set_undone(struct bases *bases, const char *path, bool was_undone, struct error *err)
{
	const struct base *base = bases_find(bases, path);

	if (!base || base->was_undone == was_undone)
		return 0;

	struct base amended = *base;

	amended.was_undone = was_undone;
	return amend(bases, amended, err);
}

int bases_forget(struct bases *bases, const char *path, struct error *err)
{
	BaseRecord record = record_for(path, NULL, false);

	if (append_or_defer(bases, &record) < 0)
		return error_set(err, errno, "forget the base of %s", path);
	return 0;
}

static void collect(const void *node, VISIT visit, void *list)
{
	if (visit == postorder || visit == leaf)
		LIST_ADD((struct base_list *)list, *(struct base *const *)node);
}

struct base_list bases_list(const struct bases *bases)
{
	struct base_list all = { 0 };

	twalk_r(bases->tree, collect, &all);
	return all;
}

void base_list_free(struct base_list *list)
{
	LIST_FREE(list);
}

int bases_sweep(struct bases *bases, bool (*is_obsolete)(const struct base *, void *),
		void *context, bool will_compact, struct error *err)
{
	AUTO(base_list_free) struct base_list all = bases_list(bases);

	LIST_FOR_EACH (base, &all) {
		BaseRecord record = record_for((*base)->path, NULL, false);

		if (!is_obsolete(*base, context))
			continue;
		if (will_compact)
			absorb(bases, &record);
		else if (bases_forget(bases, (*base)->path, err) < 0)
			return -1;
	}
	return 0;
}

static int copy_versions(const struct bases *from, const struct base *base, struct bases *to)
{
	BaseRecord__Earlier step = BASE_RECORD__EARLIER__FORGOTTEN;

	for (size_t i = 0; i <= base->earlier.count; i++) {
		const struct earlier each =
			i < base->earlier.count
				? base->earlier.items[i]
				: (struct earlier){ base->version, base->content_at, base->blob };
		struct side kept = bases_earlier_side(from, &each);
		VersionRecord version = version_to_record(&each.version);
		BaseRecord record = i < base->earlier.count
					    ? record_for(base->path, &version, false)
					    : record_of(base, &version);

		record.blob = each.blob;
		record.earlier = step;
		record.has_earlier = i > 0;
		if (append(to, &record, each.content_at ? &kept : NULL) < 0)
			return -1;
		step = each.was_applied_over ? BASE_RECORD__EARLIER__APPLIED_OVER
					     : BASE_RECORD__EARLIER__JOINED;
	}
	return 0;
}

static int copy_all(const struct bases *from, struct bases *to)
{
	AUTO(base_list_free) struct base_list all = bases_list(from);

	LIST_FOR_EACH (base, &all)
		if (copy_versions(from, *base, to) < 0)
			return -1;
	return 0;
}

bool bases_are_bloated(const struct bases *bases)
{
	if (bases->end < SMALL_LOG || !bases->superseded)
		return false;

	AUTO(base_list_free) struct base_list all = bases_list(bases);
	uint64_t needed = 0;

	LIST_FOR_EACH (base, &all)
		needed += USUAL_RECORD_SIZE + strlen((*base)->path) + size_of_earlier(*base) +
			  ((*base)->content_at ? (*base)->version.size : 0);
	return (uint64_t)bases->end > needed + needed / 2;
}

int bases_compact(struct bases *bases, int layer_fd, struct error *err)
{
	if (!bases->superseded)
		return 0;

	AUTO(bases_close)
	struct bases fresh = {
		.fd = open_file(layer_fd, NEW_LOG_NAME, O_RDWR | O_CREAT | O_TRUNC),
	};

	/* A full disk only puts the compaction off. */
	if (fresh.fd < 0 || copy_all(bases, &fresh) < 0) {
		unlinkat(layer_fd, NEW_LOG_NAME, 0);
		bases->is_behind = true;
		return 0;
	}
	bases_note_length(&fresh);
	if ((fresh.count && fdatasync(fresh.fd) < 0) ||
	    renameat(layer_fd, NEW_LOG_NAME, layer_fd, LOG_NAME) < 0)
		return error_set(err, errno, "rewrite the draft's bases");

	struct bases old = *bases;

	fresh.was_damaged = old.was_damaged;
	*bases = fresh;
	fresh = old;
	return 0;
}

struct side bases_side(const struct bases *bases, const struct base *base, const struct side *host)
{
	if (base->content_at)
		return (struct side){ base->version, bases->fd, NULL, base->content_at };
	if (version_untouched(&base->version, &host->version))
		return *host;
	return (struct side){ base->version, -1 };
}

struct side bases_earlier_side(const struct bases *bases, const struct earlier *earlier)
{
	return (struct side){ earlier->version, earlier->content_at ? bases->fd : -1, NULL,
			      earlier->content_at };
}
