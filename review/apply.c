#include "review/apply.h"

#include "base/cleanup.h"
#include "base/output.h"
#include "base/status.h"
#include "overlay/apply.h"
#include "overlay/tidy.h"
#include "review/choice.h"
#include "review/digest.h"
#include "review/status.h"

static bool is_chosen(const struct item *item)
{
	return item->is_chosen;
}

static int check_copy(const struct applied *applied, const struct side *copy, struct error *err)
{
	struct hash hash;

	if (hash_side(copy, &hash) < 0)
		return error_set(err, errno, "read the copy of %s", applied->change->path);
	if (memcmp(&hash, applied->context, sizeof(hash)) == 0)
		return 0;
	error_fill(err, 0, "%s changed after its digest was taken", applied->change->path);
	err->code = ESTALE;
	return -1;
}

static bool report_conflicts(const struct review *review, bool overwrite)
{
	size_t count = 0;

	LIST_FOR_EACH (item, &review->items) {
		const struct change *change = item->change;

		if (item->is_chosen && change->is_conflict &&
		    (!overwrite || change->would_take_unseen)) {
			report("conflict: %s: %s", change->path, conflict_reason(review, item));
			count++;
		}
	}
	if (count)
		report("nothing was applied; keep the host's version with remand discard PATH, "
		       "take the "
		       "draft's with --overwrite, or name the other paths");
	return count > 0;
}

static int report_left_held(const struct review *review, const struct scope *scope,
			    const struct left_held *left)
{
	LIST_FOR_EACH (item, &review->items)
		if (item->sensitive && !item->is_chosen && scope_holds(scope, item->change->path) &&
		    !item->fold)
			report("held: %s: %s", item->change->path, item->sensitive);
	if (left->sensitive)
		report("%s still held; read it with remand diff, then apply it by name or with "
		       "--sensitive",
		       counted(left->sensitive, "sensitive change"));
	if (left->ignored)
		report("%s that git ignores still held; apply by name or with --ignored",
		       counted(left->ignored, "change"));
	if (review->git_data && scope->is_whole)
		report("git's own data, such as commits, stays held: this version does not apply "
		       "it");
	return left->sensitive || left->blocked_folders ? STATUS_REFUSED : STATUS_DONE;
}

static int write_chosen(struct review *review, const struct hash *hashes, struct error *err)
{
	struct application application = { .jails_run = review->jails_run,
					   .check_copy = hashes ? check_copy : NULL };
	AUTO(survey_free) struct survey rest = { 0 };

	LIST_FOR_EACH (item, &review->items)
		if (item->is_chosen)
			POOL_ADD(&application.changes,
				 (struct applied){ item->change, item->is_ignored,
						   hashes ? &hashes[item - review->items.items]
							  : NULL });
	if (!application.changes.count)
		return 0;
	if (draft_apply(&review->draft, &application, err) < 0)
		return -1;
	return review->jails_run ? 0 : layer_tidy(&review->draft.tree, NULL, &rest, err);
}

int review_apply(struct review *review, const struct scope *scope,
		 const struct apply_options *options, struct error *err)
{
	const struct hash *hashes = NULL;
	const char *digest = NULL;
	size_t count = 0;

	if (review_list(review, err) < 0 ||
	    (options->expect && review_digest(review, &digest, &hashes, err) < 0))
		return -1;
	if (options->expect && !streq(digest, options->expect)) {
		report("nothing was applied: the draft is no longer the one with that digest; "
		       "review it again");
		return STATUS_REFUSED;
	}

	struct left_held left = choose_items(review, scope, options);

	if (report_conflicts(review, options->overwrite))
		return STATUS_REFUSED;
	LIST_FOR_EACH (item, &review->items)
		count += item->is_chosen && item_is_listed(item);
	if (options->dry_run) {
		items_print(review, is_chosen);
	} else if (write_chosen(review, hashes, err) < 0) {
		if (err->code != ESTALE)
			return -1;
		report("%s", err->text);
		return STATUS_REFUSED;
	}
	if (count)
		say_line(PLAIN, "%s %s to %s.", options->dry_run ? "Would apply" : "Applied",
			 counted(count, "change"), review->project.path);
	else
		say_line(PLAIN, "Nothing to apply.");
	return report_left_held(review, scope, &left);
}

int review_discard(struct review *review, const struct scope *scope, bool only_ignored,
		   struct error *err)
{
	struct strings paths = only_ignored ? (struct strings){ 0 } : scope->paths;
	struct error unlisted;
	bool is_listed = review_list(review, only_ignored ? err : &unlisted) == 0;
	size_t count = 0;

	if (!is_listed && only_ignored)
		return -1;
	if (review->jails_run) {
		report("nothing was discarded: a jail is using the draft; wait for it to end");
		return STATUS_REFUSED;
	}
	LIST_FOR_EACH (item, &review->items) {
		if (!item_is_listed(item) || !scope_holds(scope, item->change->path) ||
		    (only_ignored && !item->is_ignored))
			continue;
		if (only_ignored)
			POOL_ADD(&paths, item->change->path);
		count++;
	}
	if (review->exists && layer_discard(&review->draft.tree, &paths, err) < 0)
		return -1;
	say_line(PLAIN, "Discarded %s.", is_listed ? counted(count, "change") : "the changes");
	return STATUS_DONE;
}
