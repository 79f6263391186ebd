#include "review/history/past.h"

#include <sys/param.h>

#include "base/cleanup.h"
#include "review/judge/conflicts.h"
#include "review/judge/stale_writes.h"

struct past past_at(struct history *history, size_t count)
{
	const struct points *points = &history->points;
	struct past past = { history };
	long git_applies = 0;

	if (!points->all.count)
		return past;
	past.time = count ? points->all.items[count - 1]->time : 0;
	entries_advance(&past.held, points->all.items, count, false);
	past.applied = applies_by_path(points->all.items + count, points->all.count - count);
	for (size_t i = count; i < points->all.count; i++)
		git_applies += points->all.items[i]->git_applies;
	past.commits_were_applied = git_applies > 0;
	return past;
}

void past_free(struct past *past)
{
	entries_free(&past->held);
	entries_free(&past->applied);
}

static void add_path(const struct history *history, uint32_t index, const char *path,
		     struct layer_paths *paths)
{
	const struct draft *draft = &history->review->draft;
	struct layer *layer = index < draft->layers.count ? &draft->layers.items[index] : NULL;

	if (layer && !ignored_holds(&history->ignored, index, path) && !is_git_lock(layer, path))
		POOL_ADD(paths, (struct layer_path){ layer, index, path });
}

static int compare_layer_paths(const void *a, const void *b)
{
	const struct layer_path *first = a, *second = b;

	return first->index != second->index ? (int)first->index - (int)second->index
					     : path_compare(first->path, second->path);
}

struct layer_paths past_paths(const struct past *past)
{
	const struct history *history = past->history;
	struct layer_paths paths = { 0 };
	size_t kept = 0;

	LIST_FOR_EACH (entry, &past->held)
		add_path(history, (*entry)->layer, (*entry)->path, &paths);
	LIST_FOR_EACH (entry, &past->applied)
		add_path(history, (*entry)->layer, (*entry)->path, &paths);
	for (uint32_t index = 0; index < MOST_LAYERS; index++)
		LIST_FOR_EACH (change, &history->scans[index].changes)
			add_path(history, index, change->path, &paths);
	LIST_SORT(&paths, compare_layer_paths);
	LIST_FOR_EACH (at, &paths) {
		if (kept && compare_layer_paths(at, &paths.items[kept - 1]) == 0)
			continue;
		at->path = pool_printf("%s", at->path);
		at->shown = history_shown_path(at->index, at->path);
		paths.items[kept++] = *at;
	}
	paths.count = kept;
	return paths;
}

bool take_hosts_edit(struct side *content, const struct side *from, const struct side *to)
{
	const struct side sides[] = { *from, *to, *content };
	const struct side *merged;

	if (sides_equal(from, to) || sides_equal(content, to))
		return true;
	if (sides_equal(content, from)) {
		*content = *to;
		return true;
	}
	if (content->version.kind == KIND_DIRECTORY && to->version.kind == KIND_DIRECTORY)
		return true;
	if (side_is_lost(content) || side_is_lost(to) || sides_merge(sides, &merged))
		return false;
	*content = *merged;
	return true;
}

/* The applies of one path. A hidden one has none, or a rewind would show what the host has. */
static struct entries applies_of(const struct past *past, const struct layer_path *at)
{
	const PointEntry key = { .layer = at->index, .path = (char *)at->path };
	const struct entries *all = &past->applied;
	size_t first = 0, end = all->count;

	if (!end || paths_hold(&VIEW_OF(at->layer->masked), at->path))
		return (struct entries){ 0 };
	while (first < end) {
		size_t middle = (first + end) / 2;

		if (entry_compare(all->items[middle], &key) < 0)
			first = middle + 1;
		else
			end = middle;
	}
	while (end < all->count && entry_compare(all->items[end], &key) == 0)
		end++;
	return (struct entries){ { all->items + first, end - first } };
}

bool past_is_present(const struct past *past, const struct layer_path *at)
{
	const struct history *history = past->history;
	const PointEntry *entry = entries_find(&past->held, at->index, at->path);
	const struct change *change = scan_find(&history->scans[at->index], at->path);

	if (!entry || !change || !version_has_content(&change->draft) || applies_of(past, at).count)
		return false;

	struct version then = kept_version(entry->draft);

	return version_untouched(&then, &change->draft) &&
	       !ctime_is_since(then.ctime, past->time - TICK);
}

/* The host's file serves for a base that it still is, kept or not. */
static int load_base(const struct past *past, const struct layer_path *at, const Kept *kept,
		     const struct side *host, struct side *base, struct error *err)
{
	struct version version = kept_version(kept);

	*base = *host;
	return version_has_content(&version) && version_untouched(&version, &host->version)
		       ? 0
		       : history_side(past->history, at->shown, kept, base, err);
}

/* The worker can neither test a write for staleness nor ask git for a base, so it is done now. */
static int settle_base(const struct past *past, const struct layer_path *at,
		       const PointEntry *entry, struct revival *revival, struct error *err)
{
	uint64_t content_hash = entry->draft->size ? entry->draft->checksum : stable_hash("", 0);
	bool is_merge = entry->has_merged_hash &&
			entry->merged_hash == merged_hash_of(content_hash, entry->draft->mode);
	size_t count = is_merge || entry->origin->kind == KIND_UNKNOWN ? 0 : entry->n_earlier;
	AUTO_FREE struct shown_version *shown = xzalloc((count + 1) * sizeof(*shown));

	revival->doubt = entry->doubt ? MIN(entry->doubt, MISSED_VERSION) : NO_DOUBT;
	revival->is_unseen = entry->is_unseen;
	if (layer_is_git_data(at->layer, at->path) || (!count && !entry->origin->host_blob))
		return 0;
	for (size_t i = 0; i < count; i++) {
		const Kept *kept = entry->earlier[i];

		shown[i] = (struct shown_version){ .blob = kept->host_blob,
						   kept->was_applied_over,
						   kept->was_judged };
		if (history_side(past->history, at->shown, kept, &shown[i].side, err) < 0)
			return -1;
	}
	shown[count] = (struct shown_version){ revival->base, entry->origin->host_blob };
	revival->doubt = stale_write_doubt(past->history->review, shown, count + 1,
					   &revival->content, &revival->base)
				 ?: revival->doubt;
	return 0;
}

/* 0 at an edit of the host's that cannot be merged; the base is then the version before it. */
static int pass_applies(const struct past *past, const struct layer_path *at, const Kept *from,
			const struct entries *applies, const struct side *host,
			struct revival *revival, struct error *err)
{
	LIST_FOR_EACH (apply, applies) {
		struct side to;

		if (!kept_equal(from, (*apply)->origin)) {
			if ((apply > applies->items &&
			     load_base(past, at, from, host, &revival->base, err) < 0) ||
			    load_base(past, at, (*apply)->origin, host, &to, err) < 0)
				return -1;
			if (!take_hosts_edit(&revival->content, &revival->base, &to))
				return 0;
		}
		from = (*apply)->draft;
	}
	return applies->count && load_base(past, at, from, host, &revival->base, err) < 0 ? -1 : 1;
}

/* A conflict is for the person to settle. One who has applied this very version has done so. */
static bool stays_in_doubt(const PointEntry *entry, const struct entries *applies,
			   const struct revival *revival)
{
	return revival->doubt &&
	       !(entry && applies->count && kept_equal(entry->draft, applies->items[0]->draft) &&
		 kept_equal(entry->origin, applies->items[0]->origin));
}

int past_revive(const struct past *past, const struct layer_path *at, const struct side *host,
		struct revival *revival, struct error *err)
{
	const PointEntry *entry = entries_find(&past->held, at->index, at->path);
	const struct entries applies = applies_of(past, at);
	const Kept *from = entry                            ? entry->origin
			   : applies.items && applies.count ? applies.items[0]->origin
							    : NULL;

	*revival = (struct revival){ *host, *host, !from };
	if (!from)
		return 0;
	if (history_side(past->history, at->shown, entry ? entry->draft : from, &revival->content,
			 err) < 0 ||
	    load_base(past, at, from, host, &revival->base, err) < 0 ||
	    (entry && settle_base(past, at, entry, revival, err) < 0))
		return -1;
	/* git's data is merged by its meaning, when the draft next catches up. */
	if (stays_in_doubt(entry, &applies, revival) || is_repository_data(at->layer, at->path))
		return 0;

	int passed = pass_applies(past, at, from, &applies, host, revival, err);

	if (passed > 0 && take_hosts_edit(&revival->content, &revival->base, host))
		*revival = (struct revival){ revival->content, *host, true };
	return MIN(passed, 0);
}
