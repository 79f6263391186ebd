#include "review/choice.h"

#include "base/path.h"

static bool needs_approval(const struct item *item, const struct scope *scope,
			   const struct apply_options *options)
{
	return item->sensitive && !options->sensitive && !scope_names(scope, item);
}

/* Half of node_modules is of no use, so an ignored folder goes whole or not at all. */
static void hold_back_blocked_folds(struct review *review, const struct scope *scope,
				    const struct apply_options *options, struct left_held *left)
{
	struct item *end = review->items.items + review->items.count;

	for (struct item *first = review->items.items, *next; first < end; first = next) {
		bool is_blocked = false, is_wanted = false;

		for (next = first; next < end && next->fold == first->fold; next++) {
			is_wanted |= next->is_chosen && item_is_listed(next);
			is_blocked |= scope_holds(scope, next->change->path) &&
				      (needs_approval(next, scope, options) ||
				       (next->change->is_conflict && !options->overwrite));
		}
		if (!first->fold || !is_blocked || !is_wanted)
			continue;
		report("%s/ stays held as a whole, for a conflict or a sensitive change in it",
		       first->fold);
		left->blocked_folders++;
		for (struct item *item = first; item < next; item++)
			item->is_chosen = false;
	}
}

void choose_folders(struct review *review)
{
	struct item *end = review->items.items + review->items.count;

	/* From the end, so that a folder comes after all that it holds. */
	for (struct item *item = end; item-- > review->items.items;) {
		const struct change *change = item->change;
		bool any = false, all = true;

		for (const struct item *inner = item + 1;
		     inner < end && path_is_within(inner->change->path, change->path); inner++) {
			any |= inner->is_chosen;
			all &= inner->is_chosen;
		}
		if (change->draft.kind == KIND_FOLDER && change->host.kind != KIND_FOLDER)
			item->is_chosen = any || (item->is_chosen && item_is_listed(item));
		else if (change->draft.kind != KIND_FOLDER && !all)
			item->is_chosen = false;
	}
}

struct left_held choose_items(struct review *review, const struct scope *scope,
			      const struct apply_options *options)
{
	struct left_held left = { 0 };

	if (!review->items.count)
		return left;
	LIST_FOR_EACH (item, &review->items) {
		bool is_approved_by_flag = item->sensitive && options->sensitive && !item->fold;

		item->is_chosen = false;
		if (!scope_holds(scope, item->change->path))
			continue;
		if (item->is_ignored && !options->ignored && !scope_reaches_ignored(scope, item) &&
		    !is_approved_by_flag && (item->fold || !item->sensitive))
			left.ignored += item_is_listed(item);
		else if (needs_approval(item, scope, options))
			left.sensitive++;
		else
			item->is_chosen = true;
	}
	hold_back_blocked_folds(review, scope, options, &left);
	choose_folders(review);
	return left;
}
