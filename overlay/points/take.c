#include "overlay/points/take.h"

#include <fcntl.h>
#include <sys/param.h>
#include <sys/vfs.h>
#include <time.h>

#include "base/channel.h"
#include "base/cleanup.h"
#include "base/path.h"
#include "host/record.h"

#define OWED_RECORD "owed"
#define IGNORED_RECORD "ignored"
/* To copy this much takes about as long as to start a review that asks git. */
#define UNASKED_FILES 2000
#define UNASKED_BYTES (16 << 20)
/* What one point copies. Files past that are in it only by their names. */
#define POINT_BYTES (MOST_HISTORY_BYTES / 2)
/* History must not take the room that an apply of the same files needs. */
#define ROOM_FACTOR 4

/* An entry of the new point. */
struct fresh {
	PointEntry entry;
	Kept draft, base;
	struct side draft_side, base_side;
	const PointEntry *last;    /* of the latest point; or NULL */
	const struct base *record; /* or NULL */
	Kept *earlier;
	bool is_gone;
};

struct taker {
	const struct draft *draft;
	struct points *points;
	const struct point_request *request;
	LIST_OF(struct fresh) fresh;
	uint64_t bytes; /* that are still to be copied */
	bool holds_any;
	struct log_frame frame;
};

static void taker_free(struct taker *taker)
{
	frame_close(&taker->frame);
	LIST_FOR_EACH (fresh, &taker->fresh) {
		free(fresh->earlier);
		free(fresh->entry.earlier);
	}
	LIST_FREE(&taker->fresh);
}

Point point_new(Point__Kind kind)
{
	Point point = POINT__INIT;
	struct timespec now = { 0 };

	clock_gettime(CLOCK_REALTIME, &now);
	point.format = RECORD_FORMAT;
	point.time = nanoseconds(now);
	point.kind = kind;
	return point;
}

static bool wants_copy(const Kept *kept, const struct side *side)
{
	return !kept_is_whole(kept) && kept->size <= POINT_FILE_LIMIT && side->fd >= 0;
}

/* The latest point's, with its content, if that is the same file and was left alone. */
static Kept kept_again(const Kept *last, const struct side *side)
{
	struct version then = last ? kept_version(last) : (struct version){ KIND_ABSENT };

	return last && version_untouched(&then, &side->version) ? *last : kept_of(&side->version);
}

static bool is_as_before(const struct fresh *fresh)
{
	const PointEntry *last = fresh->last, *entry = &fresh->entry;

	return last && kept_equal(last->draft, &fresh->draft) &&
	       kept_equal(last->origin, &fresh->base) && last->draft->ctime == fresh->draft.ctime &&
	       last->origin->ctime == fresh->base.ctime && last->is_implied == entry->is_implied &&
	       last->is_unseen == entry->is_unseen && last->doubt == entry->doubt &&
	       last->n_earlier == entry->n_earlier;
}

/* Whether it may have been written again just after the latest point had read it. */
static bool is_racy(const struct taker *taker, const Kept *kept)
{
	const struct points *points = taker->points;

	return kept->size && points->all.count &&
	       ctime_is_since(kept->ctime, points->all.items[points->all.count - 1]->time - TICK);
}

static void add_change(struct taker *taker, const struct layer *layer, const struct change *change,
		       const PointEntry *last)
{
	const struct base *base = bases_find(&layer->bases, change->path);
	struct fresh fresh = { POINT_ENTRY__INIT, .last = last };

	fresh.draft_side = change_draft_side(layer, change);
	fresh.draft_side.version.ctime = change_stamp(layer, change);
	fresh.base_side =
		base ? change_base_side(layer, change) : (struct side){ { KIND_UNKNOWN }, -1 };
	fresh.draft = kept_again(last ? last->draft : NULL, &fresh.draft_side);
	fresh.base = kept_again(last ? last->origin : NULL, &fresh.base_side);
	fresh.entry.layer = layer_index(taker->draft, layer);
	fresh.entry.path = change->path;
	fresh.entry.has_is_implied = fresh.entry.is_implied = change->is_implied;
	fresh.entry.has_is_unseen = fresh.entry.is_unseen = base && !base->was_seen;
	fresh.entry.doubt = base ? base->doubt : NO_DOUBT;
	fresh.entry.has_doubt = fresh.entry.doubt != NO_DOUBT;
	fresh.base.host_blob = base ? base->blob : NULL;
	fresh.record = base;
	fresh.entry.n_earlier = base ? base->earlier.count : 0;
	fresh.entry.has_merged_hash = base && base->merged_hash;
	fresh.entry.merged_hash = base ? base->merged_hash : 0;
	if (is_racy(taker, &fresh.draft))
		fresh.draft = kept_of(&fresh.draft_side.version);

	uint64_t bytes = (wants_copy(&fresh.draft, &fresh.draft_side) ? fresh.draft.size : 0) +
			 (wants_copy(&fresh.base, &fresh.base_side) ? fresh.base.size : 0);

	taker->holds_any = true;
	taker->bytes += bytes;
	if (bytes || !is_as_before(&fresh))
		LIST_ADD(&taker->fresh, fresh);
}

static void add_gone(struct taker *taker, const PointEntry *last)
{
	struct fresh fresh = { POINT_ENTRY__INIT, .last = last, .is_gone = true };

	fresh.entry.layer = last->layer;
	fresh.entry.path = last->path;
	LIST_ADD(&taker->fresh, fresh);
}

static bool is_left_out(const struct taker *taker, const struct layer *layer, const char *path,
			bool is_in_latest)
{
	const struct strings *ignored = &taker->request->ignored;

	if (layer_is_git_data(layer, path))
		return is_git_lock(layer, path);
	/* The worker's list may be out of date, and a review has known better. */
	if (taker->request->cannot_ask_git)
		return !is_in_latest && paths_hold(ignored, path);
	return ignored->count &&
	       bsearch(&path, ignored->items, ignored->count, sizeof(char *), path_order);
}

/* The scans and the latest point have the same order. */
static void compare_with_latest(struct taker *taker)
{
	const struct entries *latest = &taker->points->latest;
	size_t next = 0;

	LIST_FOR_EACH (layer, &taker->draft->layers) {
		enum layer_index index = layer_index(taker->draft, layer);

		LIST_FOR_EACH (change, &taker->request->scans[index]->changes) {
			const PointEntry key = { .layer = index, .path = change->path };

			while (next < latest->count && entry_compare(latest->items[next], &key) < 0)
				add_gone(taker, latest->items[next++]);

			bool is_known = next < latest->count &&
					entry_compare(latest->items[next], &key) == 0;

			if (!is_left_out(taker, layer, change->path, is_known))
				add_change(taker, layer, change,
					   is_known ? latest->items[next++] : NULL);
		}
	}
	while (next < latest->count)
		add_gone(taker, latest->items[next++]);
}

/* A file that does not hold still is not kept, and the next point tries again. */
static int copy(struct taker *taker, const struct side *side, const Kept *last, Kept *kept)
{
	AUTO(content_close) struct content content = { -1 };
	uint64_t copied = taker->frame.at - taker->points->end;

	if (!wants_copy(kept, side) || copied + kept->size > POINT_BYTES)
		return 0;

	AUTO(bytes_free) struct bytes bytes = { xzalloc(kept->size + 1), kept->size };

	if (content_open(side, &content) < 0 ||
	    content_read(&content, 0, bytes.data, bytes.size) < 0 ||
	    (side->version.ctime && !content_is_untouched(&content, side)))
		return 0;
	if (!last || !kept_is_whole(last) || last->size != kept->size ||
	    last->checksum != stable_hash(bytes.data, bytes.size))
		return frame_add(&taker->frame, &bytes, kept);

	/* It was only touched. A checksum can be matched on purpose, so the log has to agree. */
	AUTO(bytes_free) struct bytes then = { 0 };

	if (!last->has_at || points_read(taker->points, last, &then) < 0 ||
	    memcmp(then.data, bytes.data, bytes.size) != 0)
		return frame_add(&taker->frame, &bytes, kept);
	kept->has_at = kept->has_checksum = true;
	kept->at = last->at;
	kept->checksum = last->checksum;
	return 0;
}

/* The list grows at its end, by the base of the point before, so little of it is new. */
static int copy_earlier(struct taker *taker, struct fresh *fresh)
{
	const struct bases *bases = &taker->draft->layers.items[fresh->entry.layer].bases;
	const PointEntry *last = fresh->last;
	size_t count = fresh->entry.n_earlier;

	fresh->earlier = count ? xzalloc(count * sizeof(Kept)) : NULL;
	fresh->entry.earlier = count ? xzalloc(count * sizeof(Kept *)) : NULL;
	for (size_t i = 0; i < count; i++) {
		const struct earlier *earlier = &fresh->record->earlier.items[i];
		struct side side = bases_earlier_side(bases, earlier);
		Kept *kept = fresh->entry.earlier[i] = &fresh->earlier[i];

		*kept = kept_again(!last                 ? NULL
				   : i < last->n_earlier ? last->earlier[i]
							 : last->origin,
				   &side);
		kept->host_blob = earlier->blob;
		kept->has_was_judged = kept->was_judged = i < fresh->record->judged;
		kept->has_was_applied_over = kept->was_applied_over = earlier->was_applied_over;
		if (copy(taker, &side, NULL, kept) < 0)
			return -1;
	}
	return 0;
}

static int copy_all(struct taker *taker)
{
	struct statfs disk;

	if (fstatfs(taker->draft->fd, &disk) == 0 && disk.f_blocks &&
	    (uint64_t)disk.f_bavail * disk.f_bsize / ROOM_FACTOR < MIN(taker->bytes, POINT_BYTES)) {
		errno = ENOSPC;
		return -1;
	}
	if (frame_begin(&taker->frame, taker->points, taker->draft->fd, POINTS_LOG) < 0)
		return -1;
	LIST_FOR_EACH (fresh, &taker->fresh) {
		const PointEntry *last = fresh->last;

		if (fresh->is_gone)
			continue;
		if (layer_must_yield(taker->draft->project_layer)) {
			errno = EINTR;
			return -1;
		}
		if (copy(taker, &fresh->draft_side, last ? last->draft : NULL, &fresh->draft) < 0 ||
		    copy(taker, &fresh->base_side, last ? last->origin : NULL, &fresh->base) < 0 ||
		    copy_earlier(taker, fresh) < 0)
			return -1;
		fresh->entry.draft = &fresh->draft;
		fresh->entry.origin = &fresh->base;
	}
	return 0;
}

static bool is_work(const struct taker *taker, const struct fresh *fresh)
{
	const struct draft *draft = taker->draft;

	if (fresh->entry.layer < draft->layers.count &&
	    is_git_index(&draft->layers.items[fresh->entry.layer], fresh->entry.path))
		return false;
	if (fresh->is_gone || !fresh->last)
		return !(fresh->last ?: &fresh->entry)->is_implied;
	return !kept_equal(fresh->last->draft, &fresh->draft);
}

static bool is_needless(const struct taker *taker)
{
	const Point *point = &taker->request->point;

	LIST_FOR_EACH (fresh, &taker->fresh)
		if (is_work(taker, fresh))
			return false;
	return (point->kind == POINT__KIND__COMMAND || point->kind == POINT__KIND__QUIET) &&
	       !point->ends_quiet;
}

/* Gives each of the point's `applied` that has not been kept yet the host's content. */
static int copy_applied(struct taker *taker)
{
	const Point *point = &taker->request->point;

	for (size_t i = 0; i < point->n_applied; i++) {
		PointEntry *entry = point->applied[i];
		struct side host = { kept_version(entry->draft),
				     taker->draft->project_layer->host_fd, entry->path };

		if (copy(taker, &host, NULL, entry->draft) < 0)
			return -1;
	}
	return 0;
}

static int finish(struct taker *taker)
{
	AUTO(entries_free) struct entries entries = { 0 };
	Point point = taker->request->point;

	LIST_FOR_EACH (fresh, &taker->fresh)
		if (fresh->is_gone || !is_as_before(fresh) ||
		    fresh->draft.at != fresh->last->draft->at ||
		    fresh->base.at != fresh->last->origin->at)
			LIST_ADD(&entries, &fresh->entry);
	point.id = taker->points->last_id + 1;
	point.entries = entries.items;
	point.n_entries = entries.count;
	point.has_holds_nothing = point.holds_nothing = !taker->holds_any;
	point.has_follows_damage = point.follows_damage = taker->points->is_damaged;
	return frame_finish(&taker->frame, &point);
}

static int write_record(const struct draft *draft, const char *name, const ProtobufCMessage *record,
			struct error *err)
{
	AUTO_FREE char *directory = path_join(draft->path, HISTORY_DIRECTORY);

	return record_write(directory, name, record, CAN_BE_MADE_AGAIN, err);
}

static void *read_record(const struct draft *draft, const char *name,
			 const ProtobufCMessageDescriptor *type)
{
	AUTO_FREE char *directory = path_join(draft->path, HISTORY_DIRECTORY);
	void *record;

	return record_read(directory, name, type, &record, &(struct error){ 0 }) < 0 ? NULL
										     : record;
}

int point_take(const struct draft *draft, struct points *points,
	       const struct point_request *request, struct error *err)
{
	AUTO(taker_free) struct taker taker = { draft, points, request };

	compare_with_latest(&taker);
	if (is_needless(&taker))
		return POINT_IS_NEEDLESS;
	if (request->cannot_ask_git &&
	    (taker.fresh.count > UNASKED_FILES || taker.bytes > UNASKED_BYTES))
		return write_record(draft, OWED_RECORD, &request->point.base, err) ?: POINT_IS_OWED;
	if (copy_all(&taker) < 0 || copy_applied(&taker) < 0)
		return error_set(err, errno, "write to %s/" POINTS_LOG, draft->path);
	/* Only their contents tell that files were merely touched. */
	if (is_needless(&taker))
		return POINT_IS_NEEDLESS;
	if (finish(&taker) < 0)
		return error_set(err, errno, "write to %s/" POINTS_LOG, draft->path);
	return POINT_IS_TAKEN;
}

bool point_is_owed(const char *draft)
{
	AUTO_FREE char *path = path_join(draft, HISTORY_DIRECTORY "/" OWED_RECORD);

	return access(path, F_OK) == 0;
}

Point *owed_point_read(const struct draft *draft)
{
	Point *point = read_record(draft, OWED_RECORD, &point__descriptor);

	if (point && (point->n_applied || point->label ||
		      (point->kind != POINT__KIND__COMMAND && point->kind != POINT__KIND__QUIET))) {
		message_free(&point);
		return NULL;
	}
	return point;
}

void owed_point_remove(const struct draft *draft)
{
	unlinkat(draft->fd, HISTORY_DIRECTORY "/" OWED_RECORD, 0);
}

static uint64_t rules_stamp(const struct draft *draft)
{
	const struct layer *layer = draft->project_layer;

	return (uint64_t)side_at(layer->host_fd, ".gitignore").version.ctime +
	       (uint64_t)side_at(layer->upper_fd, ".gitignore").version.ctime +
	       (uint64_t)side_at(layer->host_fd, ".git/info/exclude").version.ctime;
}

IgnoredPaths *ignored_paths_read(const struct draft *draft)
{
	IgnoredPaths *ignored = read_record(draft, IGNORED_RECORD, &ignored_paths__descriptor);

	if (!ignored || ignored->rules_stamp == rules_stamp(draft))
		return ignored;
	message_free(&ignored);
	return NULL;
}

int ignored_paths_write(const struct draft *draft, const struct strings *paths, struct error *err)
{
	IgnoredPaths ignored = IGNORED_PATHS__INIT;

	ignored.format = RECORD_FORMAT;
	ignored.rules_stamp = rules_stamp(draft);
	ignored.paths = (char **)paths->items;
	ignored.n_paths = paths->count;
	return write_record(draft, IGNORED_RECORD, &ignored.base, err);
}
