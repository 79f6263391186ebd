#include "review/show/renames.h"

#include <sys/param.h>

#include "base/cleanup.h"
#include "review/content/text.h"

/* How many deleted files of the same size a new one is compared with. */
#define CANDIDATES 16
/* Each edited file is compared with each deleted one, so both are bounded. */
#define MOST_EDITED 100
#define LARGEST_EDITED (256 << 10)
#define LEAST_SIMILARITY 50

struct candidates {
	POOL_LIST_OF(struct difference *);
};

struct difference difference_of(const struct item *item)
{
	return (struct difference){ { item->change->path, item->change->path,
				      change_old_side(item->layer, item->in_layer),
				      change_draft_side(item->layer, item->in_layer) },
				    item };
}

static struct candidates candidates_in(const struct differences *differences, bool wants_deleted)
{
	struct candidates found = { 0 };

	LIST_FOR_EACH (each, differences) {
		const struct version *own =
			&(wants_deleted ? &each->pair.old : &each->pair.new)->version;
		const struct version *other =
			&(wants_deleted ? &each->pair.new : &each->pair.old)->version;

		if (own->kind == KIND_FILE && own->size && !other->kind && !each->is_old_name &&
		    !(each->item && (each->item->sensitive || each->item->conflict)))
			POOL_ADD(&found, each);
	}
	return found;
}

static void join(struct difference *deleted, struct difference *added)
{
	deleted->is_old_name = true;
	added->renamed_from = deleted;
	added->pair.old_path = deleted->pair.old_path;
	added->pair.old = deleted->pair.old;
}

static int compare_sizes(const void *a, const void *b)
{
	uint64_t first = (*(struct difference *const *)a)->pair.old.version.size;
	uint64_t second = (*(struct difference *const *)b)->pair.old.version.size;

	return (first > second) - (first < second);
}

/* `deleted` is sorted by size. */
static void find_unchanged(struct difference *added, const struct candidates *deleted)
{
	size_t low = 0, high = deleted->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (deleted->items[middle]->pair.old.version.size < added->pair.new.version.size)
			low = middle + 1;
		else
			high = middle;
	}
	for (size_t i = low; !added->renamed_from && i < MIN(deleted->count, low + CANDIDATES); i++)
		if (!deleted->items[i]->is_old_name &&
		    sides_equal(&deleted->items[i]->pair.old, &added->pair.new))
			join(deleted->items[i], added);
}

/* NULL for a file that is too large, or no text. */
static git_hashsig *signature_of(const struct side *side)
{
	AUTO(bytes_free) struct bytes text = { 0 };
	git_hashsig *signature = NULL;

	if (side->version.size <= LARGEST_EDITED && text_load(side, &text) == 0 &&
	    !memchr(text.data, '\0', text.size))
		git_hashsig_create(&signature, text.data, text.size,
				   GIT_HASHSIG_SMART_WHITESPACE | GIT_HASHSIG_ALLOW_SMALL_FILES);
	return signature;
}

static void find_edited(const struct candidates *deleted, const struct candidates *added)
{
	git_hashsig *signatures[MOST_EDITED] = { 0 };
	size_t count = added->count ? MIN(deleted->count, MOST_EDITED) : 0;

	if (count)
		libgit2_start();
	for (size_t i = 0; i < count; i++)
		signatures[i] = signature_of(&deleted->items[i]->pair.old);
	for (size_t at = 0; count && at < MIN(added->count, MOST_EDITED); at++) {
		git_hashsig *own = signature_of(&added->items[at]->pair.new);
		struct difference *nearest = NULL;
		int best = LEAST_SIMILARITY - 1;

		for (size_t i = 0; own && i < count; i++) {
			int similarity = signatures[i] && !deleted->items[i]->is_old_name
						 ? git_hashsig_compare(signatures[i], own)
						 : 0;

			nearest = similarity > best ? deleted->items[i] : nearest;
			best = MAX(best, similarity);
		}
		if (nearest)
			join(nearest, added->items[at]);
		git_hashsig_free(own);
	}
	for (size_t i = 0; i < count; i++)
		git_hashsig_free(signatures[i]);
}

void renames_find(const struct differences *differences, enum rename_kinds kinds)
{
	struct candidates deleted = candidates_in(differences, true);
	struct candidates added = deleted.count ? candidates_in(differences, false) : deleted;

	LIST_SORT(&deleted, compare_sizes);
	LIST_FOR_EACH (each, &added)
		find_unchanged(*each, &deleted);
	if (kinds == ONLY_UNCHANGED || !deleted.count)
		return;
	deleted = candidates_in(differences, true);
	added = candidates_in(differences, false);
	find_edited(&deleted, &added);
}
