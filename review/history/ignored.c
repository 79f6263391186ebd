#include "review/history/ignored.h"

#include <fcntl.h>

#include "base/channel.h"
#include "base/cleanup.h"
#include "host/git.h"
#include "overlay/points/take.h"
#include "review/git/host_git.h"
#include "review/judge/ignored.h"

struct changes {
	LIST_OF(struct change);
};

static void changes_free(struct changes *changes)
{
	LIST_FREE(changes);
}

static void add_entries(const struct layer *layer, PointEntry *const *entries, size_t count,
			const struct scan *scan, struct changes *changes)
{
	for (size_t i = 0; i < count; i++) {
		const PointEntry *entry = entries[i];

		if (entry->layer != PROJECT_LAYER || !entry->draft ||
		    layer_is_git_data(layer, entry->path) || (scan && scan_find(scan, entry->path)))
			continue;
		LIST_ADD(changes,
			 (struct change){ entry->path,
					  entry->origin->kind ? CHANGE_MODIFIED : CHANGE_ADDED,
					  kept_version(entry->draft), kept_version(entry->origin),
					  .is_implied = entry->is_implied });
	}
}

static int compare_changes(const void *a, const void *b)
{
	return path_compare(((const struct change *)a)->path, ((const struct change *)b)->path);
}

/* What git is asked, and which of the draft's rules are read, goes by how things are now. */
static void look_again(const struct layer *layer, struct change *change)
{
	if (change->draft.kind == KIND_DIRECTORY) {
		struct version host = side_at(layer->host_fd, change->path).version;

		change->host = host.kind == KIND_LINK ? host : change->host;
	} else if (streq(path_name(change->path), ".gitignore")) {
		change->draft = side_at(layer->upper_fd, change->path).version;
	}
}

static struct changes gather(const struct layer *layer, const struct points *points,
			     const struct scan *scan)
{
	struct changes changes = { 0 };
	size_t kept = 0;

	for (size_t i = 0; points && i < points->all.count; i++) {
		const Point *point = points->all.items[i];

		add_entries(layer, point->entries, point->n_entries, scan, &changes);
		add_entries(layer, point->applied, point->n_applied, scan, &changes);
	}
	for (size_t i = 0; scan && i < scan->changes.count; i++)
		if (!layer_is_git_data(layer, scan->changes.items[i].path))
			LIST_ADD(&changes, scan->changes.items[i]);
	LIST_SORT(&changes, compare_changes);
	LIST_FOR_EACH (change, &changes)
		if (!kept || !streq(change->path, changes.items[kept - 1].path))
			changes.items[kept++] = *change;
	changes.count = kept;
	LIST_FOR_EACH (change, &changes)
		look_again(layer, change);
	return changes;
}

struct ignored_paths ignored_in_review(const struct review *review)
{
	struct ignored_paths ignored = { 0 };

	LIST_FOR_EACH (item, &review->items) {
		const struct strings *outermost = &ignored.outermost;
		const char *path = item->change->path;

		if (!item->is_ignored)
			continue;
		POOL_ADD(&ignored.each, pool_printf("%s", path));
		if (!outermost->count ||
		    !path_is_within(path, outermost->items[outermost->count - 1]))
			POOL_ADD(&ignored.outermost,
				 pool_printf("%s",
					     item->ignored_in ? item->ignored_in->path : path));
	}
	return ignored;
}

static void keep_as_not_ignored(const struct review *review, struct item *item)
{
	const struct ignored_directory *directory = item->ignored_in;

	item->is_ignored = false;
	LIST_FOR_EACH (other, &review->items)
		if (directory && other->ignored_in == directory)
			*other = (struct item){ other->change, other->layer, other->in_layer };
}

/* A checkpoint has asked git, so what it has was not ignored then. A later rule must not take it.
 */
static void keep_what_labels_hold(const struct review *review, const struct points *points)
{
	AUTO(entries_free) struct entries held = { 0 };

	for (size_t done = 0, i = 0; points && i < points->all.count; i++) {
		if (!points->all.items[i]->label)
			continue;
		entries_advance(&held, points->all.items + done, i + 1 - done, false);
		done = i + 1;
		LIST_FOR_EACH (entry, &held) {
			struct item *item = review_item(review, (*entry)->path);

			if ((*entry)->layer == PROJECT_LAYER && item && item->is_ignored)
				keep_as_not_ignored(review, item);
		}
	}
}

int ignored_find(const struct review *review, const struct points *points, const struct scan *scan,
		 struct ignored_paths *ignored, struct error *err)
{
	const struct layer *layer = review->draft.project_layer;
	AUTO(changes_free) struct changes changes = gather(layer, points, scan);
	AUTO_FREE struct item *items = xzalloc((changes.count + 1) * sizeof(*items));
	struct review asker = *review;

	for (size_t i = 0; i < changes.count; i++)
		items[i] = (struct item){ &changes.items[i], layer, &changes.items[i] };
	asker.items.items = items;
	asker.items.count = changes.count;
	asker.notices = (struct strings){ 0 };
	asker.scratch = pool_printf("%s/ignored", review->scratch);
	if (remove_tree(AT_FDCWD, asker.scratch, err) < 0 || ignored_mark(&asker, NULL, err) < 0)
		return -1;
	keep_what_labels_hold(&asker, points);
	*ignored = ignored_in_review(&asker);
	return 0;
}

bool ignored_holds(const struct ignored_paths *ignored, uint32_t layer, const char *path)
{
	return layer == PROJECT_LAYER && ignored->each.count &&
	       bsearch(&path, ignored->each.items, ignored->each.count, sizeof(char *), path_order);
}

/* The worker would leave out a tracked file in an ignored directory too. */
static bool holds_tracked(const struct bytes *tracked, const char *directory)
{
	const char *path;

	for (size_t at = 0; (path = git_next_field(tracked, &at));)
		if (path_is_within(path, directory))
			return true;
	return false;
}

void ignored_tell_worker(const struct review *review, const struct ignored_paths *ignored)
{
	AUTO(message_free) IgnoredPaths *known = ignored_paths_read(&review->draft);
	AUTO(bytes_free) struct bytes tracked = { 0 };
	struct strings all = { 0 }, mixed = { 0 }, outermost = { 0 };

	if (!ignored->each.count ||
	    !host_git_ask(review->project.path,
			  &WORDS("ls-files", "-z", "--cached", "--ignored", "--exclude-standard"),
			  NULL, &tracked))
		return;
	LIST_FOR_EACH (path, &ignored->outermost)
		if (holds_tracked(&tracked, *path))
			POOL_ADD(&mixed, *path);
		else
			POOL_ADD(&all, *path);
	LIST_FOR_EACH (path, &ignored->each)
		if (paths_hold(&mixed, *path) && !holds_tracked(&tracked, *path))
			POOL_ADD(&all, *path);
	for (size_t i = 0; known && i < known->n_paths; i++)
		POOL_ADD(&all, known->paths[i]);
	paths_sort(&all);
	LIST_FOR_EACH (path, &all)
		if (!outermost.count ||
		    !path_is_within(*path, outermost.items[outermost.count - 1]))
			POOL_ADD(&outermost, *path);
	ignored_paths_write(&review->draft, &outermost, &(struct error){ 0 });
}
