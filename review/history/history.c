#include "review/history/history.h"

#include <inttypes.h>
#include <sys/mman.h>

#include "base/channel.h"
#include "base/cleanup.h"
#include "review/show/summary.h"

static int open_by(typeof(points_load) *load, struct history *history, struct review *review,
		   struct error *err)
{
	*history = (struct history){ review, NO_POINTS, .scans = review->scans, .contents_fd = -1 };
	if (!review->exists || load(&history->points, review->draft.fd, POINTS_LOG, err) == 0)
		return 0;
	return error_cure(err,
			  "the held changes do not need it; to start a new history, remove %s/%s",
			  review->draft.path, HISTORY_DIRECTORY);
}

int history_open(struct history *history, struct review *review, struct error *err)
{
	return open_by(points_load, history, review, err);
}

int history_open_to_add(struct history *history, struct review *review, struct error *err)
{
	return open_by(points_load_lately, history, review, err);
}

void history_close(struct history *history)
{
	if (!history->review)
		return;
	ARRAY_FOR_EACH (scan, history->own_scans)
		scan_free(scan);
	if (history->store)
		git_odb_free(history->store);
	fd_close(&history->contents_fd);
	points_close(&history->points);
	history->review = NULL;
}

int history_scan(struct history *history, struct error *err)
{
	const struct review *review = history->review;

	history->scans = history->own_scans;
	LIST_FOR_EACH (layer, &review->draft.layers)
		if (layer_scan(layer, NULL, &history->own_scans[layer_index(&review->draft, layer)],
			       err) < 0)
			return -1;
	return 0;
}

int history_look(struct history *history, bool of_points, struct error *err)
{
	struct error owed;

	if (!history->review->exists)
		return 0;
	if (history_scan(history, err) < 0 ||
	    ignored_find(history->review, of_points ? &history->points : NULL,
			 &history->scans[PROJECT_LAYER], &history->ignored, err) < 0)
		return -1;
	if (history_take_owed(history, &owed) < 0)
		NOTICE_ADD(&history->review->notices,
			   "no point was taken after the last command: %s", owed.text);
	return 0;
}

int history_take_last(struct history *history, const Point *point, struct error *err)
{
	struct point_request request = { *point, .ignored = history->ignored.each };

	for (size_t i = 0; i < MOST_LAYERS; i++)
		request.scans[i] = &history->scans[i];
	return point_take(&history->review->draft, &history->points, &request, err) < 0 ? -1 : 0;
}

int history_take(struct history *history, const Point *point, struct error *err)
{
	return history_take_last(history, point, err)
		       ?: points_load(&history->points, history->review->draft.fd, POINTS_LOG, err);
}

int history_take_owed(struct history *history, struct error *err)
{
	const struct draft *draft = &history->review->draft;

	if (!point_is_owed(draft->path))
		return 0;

	AUTO(message_free) Point *owed = owed_point_read(draft);
	int result = owed ? history_take(history, owed, err) : 0;

	if (result < 0 && err->code == EINTR)
		return -1;
	ignored_tell_worker(history->review, &history->ignored);
	owed_point_remove(draft);
	return result;
}

/* Not by review_lock, since a job can neither ask the keeper nor mend a transaction. */
int history_settle_owed(struct review *review, int worker_fd, struct error *err)
{
	AUTO(history_close) struct history history = { 0 };
	struct draft *draft = &review->draft;

	review->scratch = pool_printf("%s/" SCRATCH_DIRECTORY, draft->path);
	if (draft_lock(draft, err) < 0)
		return -1;
	if (!point_is_owed(draft->path) || draft_has_pending(draft->path))
		return 0;

	draft->project_layer->yield_fd = &worker_fd;

	int result =
		history_open(&history, review, err) < 0 ? -1 : history_look(&history, false, err);

	/* Or a later review would give the command a later state. */
	if (!layer_must_yield(draft->project_layer))
		owed_point_remove(draft);
	draft->project_layer->yield_fd = NULL;
	return result;
}

int history_find(const struct history *history, const char *name, size_t *count, struct error *err)
{
	const struct points *points = &history->points;
	bool is_number = *name && !name[strspn(name, "0123456789")];
	uint64_t id = is_number ? strtoull(name, NULL, 10) : 0;
	const char *options = summary_options(history->review, history->review->name);

	for (*count = points->all.count; *count; --*count) {
		const Point *point = points->all.items[*count - 1];

		if (is_number ? point->id == id : point->label && streq(point->label, name))
			return 0;
	}
	if (is_number && !id && (!points->all.count || points->all.items[0]->id == 1))
		return 0;
	if (is_number && id <= points->last_id && !points->is_damaged)
		return error_set(
			err, 0,
			"point %s is no longer in the history; remand history%s lists those "
			"that are",
			name, options);
	return error_set(err, 0, "the draft %s has no point \"%s\"%s; remand history%s lists them",
			 history->review->name, name,
			 points->is_damaged ? ", or none any more, since its history is damaged"
					    : "",
			 options);
}

int history_side(struct history *history, const char *path, const Kept *kept, struct side *side,
		 struct error *err)
{
	AUTO(bytes_free) struct bytes content = { 0 };
	const char *draft = history->review->draft.path;

	*side = (struct side){ kept_version(kept), -1 };
	if (!version_has_content(&side->version) || !kept_is_whole(kept))
		return 0;
	if (kept->has_blob && !history->store)
		history->store = store_open(draft);
	if (kept->size && !store_read(history->store, &history->points, kept, &content))
		return error_set(err, RECORD_IS_DAMAGED,
				 "the history in %s/" HISTORY_DIRECTORY
				 " is damaged, and has lost a "
				 "version of %s; the held changes are not affected",
				 draft, path);
	if (kept->has_at || !kept->size) {
		*side = (struct side){ side->version, history->points.fd, NULL, (off_t)kept->at };
		return 0;
	}
	if (history->contents_fd < 0)
		history->contents_fd = memfd_create("history", MFD_CLOEXEC);
	side->fd = history->contents_fd;
	side->offset = lseek(side->fd, 0, SEEK_END);
	return write_all(side->fd, content.data, content.size) < 0
		       ? error_set(err, errno, "read %s from the history", path)
		       : 0;
}

bool is_repository_data(const struct layer *layer, const char *path)
{
	/* Those two are reviewed and applied as files, as is a repository that a jail has made. */
	if (!path_has_component(path, "refs") &&
	    (path_has_component(path, "hooks") || starts_with(path_name(path), "config")))
		return false;
	return layer->is_git_directory ||
	       (path_is_within(path, ".git") &&
		side_at(layer->host_fd, ".git").version.kind == KIND_DIRECTORY);
}

const char *history_shown_path(uint32_t layer, const char *path)
{
	return layer == PROJECT_LAYER ? path : pool_keep(path_join(".git", path));
}
