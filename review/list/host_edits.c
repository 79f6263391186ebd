#include "review/list/host_edits.h"

#include "base/cleanup.h"
#include "base/path.h"
#include "overlay/sync/generated.h"
#include "overlay/write.h"
#include "review/content/text.h"
#include "review/judge/conflicts.h"
#include "review/judge/outputs.h"
#include "review/judge/stale_writes.h"

/* The lines of what a tool has generated may fit together and still be wrong. */
static bool may_be_merged(const struct review *review, const struct item *item,
			  const struct base *base)
{
	struct side draft = change_draft_side(item->layer, item->in_layer);

	return item->change->is_conflict && !item->is_unsettled && base->doubt != MISSED_VERSION &&
	       base->version.kind == KIND_FILE && item->change->draft.kind == KIND_FILE &&
	       item->change->host.kind == KIND_FILE && !base->fresh_mtime &&
	       !paths_hold(&VIEW_OF(item->layer->masked), base->path) &&
	       !item_is_output(review, item) && !is_generated(&draft);
}

/* A copy in memory, so that what is merged is also what is recorded or expected. */
static bool hold_still(struct side *side)
{
	AUTO(bytes_free) struct bytes text = { 0 };
	const struct side *copy;

	if (side->version.size > TEXT_LIMIT || text_load(side, &text) < 0 ||
	    !side_is_untouched(side) || !(copy = text_spool(&text, &side->version)))
		return false;
	*side = (struct side){ side->version, copy->fd, NULL, copy->offset };
	return true;
}

static int note_merged(struct bases *bases, const char *path, const struct side *merged,
		       struct error *err)
{
	AUTO(bytes_free) struct bytes text = { 0 };

	if (text_load(merged, &text) < 0)
		return error_set(err, errno, "read the merge of %s", path);

	uint64_t hash = merged_hash_of(stable_hash(text.data, text.size), merged->version.mode);

	return bases_set_merged_hash(bases, bases_find(bases, path), hash, err) < 0 ? -1 : 1;
}

/* Returns 1 if it has merged. */
static int merge(struct review *review, const struct item *item, const struct base *base,
		 bool *must_wait, struct error *err)
{
	struct layer *layer = review->draft.project_layer;
	struct side sides[] = { change_base_side(layer, item->in_layer),
				change_host_side(layer, item->in_layer),
				change_draft_side(layer, item->in_layer) };
	struct side *host = &sides[1], *draft = &sides[2];
	const char *path = item->in_layer->path;
	bool is_being_saved = side_may_be_written(host);
	const struct side *merged;

	if (!hold_still(host) || !hold_still(draft)) {
		*must_wait |= !side_is_untouched(host) || !side_is_untouched(draft);
		return 0;
	}
	if (sides_merge(sides, &merged))
		return 0;
	/* So it is compared by content: a write within the clock's tick changes nothing else. */
	draft->version.inode = 0;

	bool holds_it = sides_equal(merged, draft);

	/* To mend a write that takes back an edit would also undo a revert that was meant. */
	if (base->doubt && !holds_it)
		return 0;

	const struct wanted wanted = { path,
				       *draft,
				       *merged,
				       *host,
				       .follows_host = true,
				       .is_only_copy = true,
				       .only_in_place = !review_may_write(review) };
	int result = is_being_saved ? WRITE_MUST_WAIT
		     : holds_it ? bases_follow(&layer->bases, path, host, base->is_complete, err)
				: layer_write(layer, &wanted, err);

	*must_wait |= result == WRITE_MUST_WAIT;
	if (result == WRITE_IS_DONE)
		return note_merged(&layer->bases, path, merged, err);
	/* It stays a conflict, which an apply can merge with no room in the draft. */
	return result < 0 && !is_out_of_room(err->code) ? -1 : 0;
}

/*
 * A build has removed a directory that the host's build made during the session. Nothing tells
 * which versions it had seen there, and with generated files that does not matter.
 */
static bool clears_hosts_output(const struct review *review, const struct item *item)
{
	const struct base *base = bases_find(&item->layer->bases, item->in_layer->path);

	return item->change->kind == CHANGE_DELETED && !item->change->would_take_unseen &&
	       base->version.kind == KIND_UNKNOWN && item_proves_built(review, item);
}

static int take_host_for_base(struct review *review, const struct item *item, struct error *err)
{
	struct bases *bases = &review->draft.project_layer->bases;
	struct side host = change_host_side(item->layer, item->in_layer);

	return bases_record(bases, host.path, &host, bases_find(bases, host.path)->is_complete,
			    err) < 0
		       ? -1
		       : 1;
}

static int follow(struct review *review, struct item *item, bool *must_wait, struct error *err)
{
	const struct bases *bases = &item->layer->bases;

	if (layer_is_git_data(item->layer, item->in_layer->path))
		return 0;
	if (clears_hosts_output(review, item))
		return take_host_for_base(review, item, err);

	int judged = stale_write_judge(review, item, err);

	if (judged)
		return judged;

	const struct base *base = bases_find(bases, item->in_layer->path);

	*must_wait |= item->is_unsettled && item->change->is_conflict;
	return may_be_merged(review, item, base) ? merge(review, item, base, must_wait, err) : 0;
}

int host_edits_follow(struct review *review, struct error *err)
{
	struct bases *bases = &review->draft.project_layer->bases;
	bool must_wait = false;
	int result = 0;

	/* Held work must be had on a full disk too, and the next listing comes to the same
	 * verdicts. */
	bases->can_defer = true;
	LIST_FOR_EACH (item, &review->items) {
		int followed = result < 0 ? -1 : follow(review, item, &must_wait, err);

		/* Until it is listed again, its base is not the one that the scan judged it by. */
		item->is_unsettled |= followed > 0;
		result = followed ?: result;
	}
	bases->can_defer = false;
	draft_note_merge_waits(&review->draft, must_wait);
	return result;
}
