#include "overlay/base_rule.h"

#define SECOND 1000000000

static bool changed_lately(const struct layer *layer, const struct entry *entry)
{
	int64_t ctime = entry->host.version.ctime;

	/* Some file systems keep only every second second. */
	return layer->bases.was_cut_short ||
	       ctime + (ctime % SECOND ? 0 : 2LL * SECOND) >= layer->since;
}

static struct side decide(const struct layer *layer, const struct entry *entry)
{
	const struct version *host = &entry->host.version, *draft = &entry->draft.version;

	if (host->kind == KIND_ABSENT || entry->parent->was_sealed ||
	    layer_masks(layer, entry->path))
		return (struct side){ { KIND_ABSENT }, -1 };

	/* A folder's ctime moves with each entry. All it has of its own is the mode. */
	if (host->kind == KIND_FOLDER && draft->kind == KIND_FOLDER && host->mode == draft->mode)
		return entry->host;
	if (changed_lately(layer, entry) || entry->parent->may_have_moved)
		return (struct side){ { KIND_UNKNOWN }, -1 };
	return entry->host;
}

int base_rule_enter(struct layer *layer, struct entry *entry, struct error *err)
{
	const struct entry *parent = entry->parent;

	entry->base = bases_find(&layer->bases, entry->path);

	/* Moving a folder into place changes its ctime and its parent's, but none beneath it. */
	entry->may_have_moved = parent->may_have_moved ||
				(changed_lately(layer, entry) && changed_lately(layer, parent));
	entry->was_sealed = parent->was_sealed ||
			    (entry->hides_host_tree && entry->base && entry->base->is_sealed);
	if (entry->base)
		return 0;

	struct side base = decide(layer, entry);
	bool has_nothing_beneath = entry->hides_host_tree && entry->host_fd < 0;

	if (bases_record(&layer->bases, entry->path, &base, has_nothing_beneath, err) < 0)
		return -1;
	entry->base = bases_find(&layer->bases, entry->path);
	return 0;
}

int base_rule_leave(struct layer *layer, struct entry *entry, struct error *err)
{
	return bases_set_sealed(&layer->bases, entry->base, entry->hides_host_tree, err);
}
