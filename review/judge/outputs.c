#include "review/judge/outputs.h"

#include <fcntl.h>

#include "base/cleanup.h"
#include "base/files.h"
#include "base/parallel.h"
#include "base/path.h"
#include "host/tool_files.h"
#include "overlay/lower_copies.h"
#include "overlay/scan/git_paths.h"
#include "overlay/scan/host_walk.h"
#include "overlay/sync/generated.h"
#include "review/git/host_git.h"
#include "review/judge/ignored.h"

/* `upper_fd` is -1 for a file of the host's. */
static bool proves_built(const struct layer *layer, int upper_fd, const struct side *file)
{
	return lies_in_marked_directory(upper_fd, layer->host_fd, file->path) || is_generated(file);
}

bool host_tracks(const struct review *review, const char *path)
{
	struct strings tracked = tracked_on_host(review->project.path);

	return host_git_failure() || strings_search(&tracked, path);
}

/* Returns false if it has no file that could be an output. */
static bool find_file(const struct item *item, struct side *file)
{
	const struct change *change = item->in_layer;

	*file = change->draft.kind ? change_draft_side(item->layer, change)
				   : change_host_side(item->layer, change);
	return file->version.kind == KIND_FILE && !item->layer->is_git_directory;
}

bool item_proves_built(const struct review *review, const struct item *item)
{
	struct side file;

	return find_file(item, &file) && proves_built(item->layer, item->layer->upper_fd, &file) &&
	       !host_tracks(review, file.path);
}

bool item_is_output(const struct review *review, const struct item *item)
{
	return item->is_ignored || item_proves_built(review, item);
}

struct reading {
	const struct item *items;
	bool *is_generated;
};

/* Several threads run this at once. */
static int read_start(void *context, size_t index, struct error *err)
{
	const struct reading *reading = context;
	const struct item *item = &reading->items[index];
	struct side file;

	(void)err;
	reading->is_generated[index] = item->choice != CHOICE_KEEP && !item->is_ignored &&
				       find_file(item, &file) && is_generated(&file);
	return 0;
}

const bool *outputs_among_chosen(const struct review *review)
{
	bool *answers = pool_alloc(review->items.count * sizeof(*answers));

	loop_in_parallel(0, review->items.count, read_start,
			 &(struct reading){ review->items.items, answers }, &(struct error){ 0 });
	LIST_FOR_EACH (item, &review->items) {
		const struct layer *layer = item->layer;
		bool *answer = &answers[item - review->items.items];
		struct side file;

		*answer = item->is_ignored ||
			  (item->choice != CHOICE_KEEP && find_file(item, &file) &&
			   (*answer ||
			    lies_in_marked_directory(layer->upper_fd, layer->host_fd, file.path)) &&
			   !host_tracks(review, file.path));
	}
	return answers;
}

int outputs_on_host(const struct review *review, const struct strings *paths,
		    struct strings *outputs, struct error *err)
{
	const struct layer *layer = review->draft.project_layer;
	struct strings ignored = { 0 };

	*outputs = (struct strings){ 0 };
	if (ignored_on_host(review->project.path, paths, &ignored, err) < 0)
		return -1;
	LIST_FOR_EACH (path, paths) {
		struct side file = { .fd = layer->host_fd, .path = *path };

		if ((strings_search(&ignored, *path) || proves_built(layer, -1, &file)) &&
		    !host_tracks(review, *path))
			POOL_ADD(outputs, *path);
	}
	strings_sort(outputs);
	return 0;
}

/* The files of which the host keeps its version, and of which a jail may have seen another. */
static int list_other_versions(const struct review *review, struct strings *paths,
			       struct error *err)
{
	AUTO(lower_copies_close) struct lower_copies lower_copies;

	if (lower_copies_open(&lower_copies, review->draft.project_layer, err) < 0)
		return -1;
	*paths = lower_copies_renewed(&lower_copies);
	LIST_FOR_EACH (path, &review->scans[PROJECT_LAYER].unchanged)
		POOL_ADD(paths, *path);
	LIST_FOR_EACH (item, &review->items)
		if (item->choice != CHOICE_APPLY && !item->instead && !item->is_ignored &&
		    !item->layer->is_git_directory)
			POOL_ADD(paths, item->change->path);

	AUTO(host_search_free)
	struct host_search search = { review->draft.pinned_at, SIZE_MAX, SIZE_MAX };

	if (review->draft.pinned_at)
		host_search(review->draft.project_layer, &search);
	LIST_FOR_EACH (path, &search.changed)
		if (!review_item(review, *path))
			POOL_ADD(paths, pool_printf("%s", *path));
	return 0;
}

static bool is_applied_output(const struct drop *drop)
{
	return drop->keeps_mtime && drop->change->draft.kind == KIND_FILE &&
	       (drop->fate == JOURNAL__DROP__FATE__COPIED ||
		drop->fate == JOURNAL__DROP__FATE__MERGED) &&
	       !name_is_noise(drop->change->path);
}

int sources_touch_on_host(struct review *review, const struct part *part, struct error *err)
{
	const struct layer *layer = review->draft.project_layer;
	struct strings others, older = { 0 }, outputs;
	int64_t newest = 0;

	LIST_FOR_EACH (drop, &part->drops)
		if (is_applied_output(drop) && drop->change->draft.mtime > newest)
			newest = drop->change->draft.mtime;
	if (!newest)
		return 0;
	if (list_other_versions(review, &others, err) < 0)
		return -1;
	LIST_FOR_EACH (path, &others) {
		struct version host = side_at(layer->host_fd, *path).version;

		/* A larger one has no copy for its base, and would become a conflict. */
		if (host.kind == KIND_FILE && host.mtime <= newest &&
		    host.size <= BASE_CONTENT_LIMIT && !layer_is_git_data(layer, *path))
			POOL_ADD(&older, *path);
	}
	if (outputs_on_host(review, &older, &outputs, err) < 0)
		return -1;
	LIST_FOR_EACH (path, &older) {
		AUTO_FD int dir_fd = open_parent(layer->host_fd, *path);

		if (!strings_search(&outputs, *path) &&
		    utimensat(dir_fd, path_name(*path), NULL, AT_SYMLINK_NOFOLLOW) < 0)
			NOTICE_ADD(&review->notices,
				   "cannot touch %s, so a build may keep an output that was made "
				   "from another version of it: %s",
				   *path, error_describe(errno));
	}
	return 0;
}
