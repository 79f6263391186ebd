/* The verbs discard and undo, which take entries out of the draft and so need it unmounted. */
#include "review/apply.h"

#include "base/cleanup.h"
#include "base/output.h"
#include "base/status.h"
#include "overlay/tidy.h"
#include "overlay/undo.h"
#include "review/git/show.h"
#include "review/verdicts.h"

#define MOST_REASONS 20

static bool refuses_for_jails(const struct review *review, const char *past)
{
	if (review->jails_run)
		report("nothing was %s: a jail is using the draft; wait for it to end", past);
	return review->jails_run;
}

/* A draft that is too deep to list, or a disk too full for a journal, must not be a dead end. */
static int discard_for_good(struct review *review, const struct strings *paths, struct error *err)
{
	report("this discard cannot be undone: %s", err->text);
	if (remove_tree(review->draft.fd, UNDO_FOLDER, err) < 0 ||
	    layer_discard(&review->draft.tree, paths, err) < 0)
		return -1;
	say_line(PLAIN, "Discarded.");
	return STATUS_DONE;
}

static int choose(struct review *review, const struct scope *scope, bool only_ignored,
		  struct error *err)
{
	LIST_FOR_EACH (item, &review->items)
		if (scope_holds(scope, item->change->path) && (item->is_ignored || !only_ignored))
			item->verdict = VERDICT_DISCARD;
	verdicts_settle(review);
	LIST_FOR_EACH (item, &review->items)
		if (!only_ignored && item->verdict != VERDICT_DISCARD &&
		    scope_holds(scope, item->change->path))
			return error_set(err, 0,
					 "the draft has a file in the place of a folder above %s; "
					 "discard that",
					 item->change->path);
	return 0;
}

int review_discard(struct review *review, const struct scope *scope, bool only_ignored,
		   struct error *err)
{
	struct decision decision = { .discarded =
					     only_ignored ? (struct strings){ 0 } : scope->paths };

	if (refuses_for_jails(review, "discarded"))
		return STATUS_REFUSED;
	if (review_list(review, err) < 0)
		return only_ignored || (!scope->is_whole && !review->survey.too_deep)
			       ? -1
			       : discard_for_good(review, &scope->paths, err);
	if (choose(review, scope, only_ignored, err) < 0)
		return -1;

	size_t count = verdicts_count(review, VERDICT_DISCARD);
	bool with_git = false;

	LIST_FOR_EACH (change, &review->repository.data)
		with_git |= !only_ignored && scope_holds(scope, (*change)->path) &&
			    repository_is_shown(&review->repository);

	/* What status does not even show must not take the place of the last undo. */
	int status = count || with_git ? verdicts_carry_out(review, &decision, err) : STATUS_DONE;

	if (status < 0 && (err->code == ENOSPC || err->code == EDQUOT) && !only_ignored) {
		error_fill(err, err->code, "keep what it drops");
		return discard_for_good(review, &scope->paths, err);
	}

	/* What is never applied needs no undo, and may be all that there was. */
	if (status != STATUS_DONE ||
	    (review->exists && (review->never_applied.count || (!count && !with_git)) &&
	     layer_discard(&review->draft.tree, &decision.discarded, err) < 0))
		return status ?: -1;
	if (count || with_git)
		say_line(PLAIN, "Discarded %s%s; remand undo brings %s back.",
			 counted(count, "change"), with_git ? " and git's own" : "",
			 count + with_git == 1 ? "it" : "them");
	else
		say_line(PLAIN, "Nothing to discard.");
	return STATUS_DONE;
}

static int refuse_for_later_edits(const struct undo *undo)
{
	for (size_t i = 0; i < undo->later_edits.count && i < MOST_REASONS; i++)
		report("%s", undo->later_edits.items[i]);
	report("nothing was undone, since that would destroy a later edit");
	return STATUS_REFUSED;
}

static int undo_last(struct review *review, struct undo *undo, struct error *err)
{
	const char *recorded = undo->last->index_digest;
	bool has_same_index =
		recorded && streq(recorded, host_index_digest(review->project.path) ?: "");

	/* An index that a jail only refreshed is no later edit, and following the host drops it. */
	if (review_list(review, err) < 0 || repository_follow_host(&review->repository, err) < 0 ||
	    layer_tidy(&review->draft.tree, NULL, &review->survey, err) < 0 ||
	    undo_plan(&review->draft, &review->survey, has_same_index ? ".git/index" : NULL, undo,
		      err) < 0)
		return -1;
	if (undo->later_edits.count)
		return refuse_for_later_edits(undo);

	int status = refusal_if_stale(review_run(review, &undo->operation, err), err);

	if (status == STATUS_DONE)
		say_line(PLAIN, "Undid the last %s; its changes are held again.",
			 undo->last->purpose == JOURNAL__PURPOSE__APPLY ? "apply" : "discard");
	return status;
}

int review_undo(struct review *review, struct error *err)
{
	AUTO(undo_free) struct undo undo = { .old_fd = -1 };

	if (refuses_for_jails(review, "undone"))
		return STATUS_REFUSED;
	if (review->exists && undo_read(&review->draft, &undo, err) < 0)
		return -1;
	if (undo.last)
		return undo_last(review, &undo, err);
	say_line(PLAIN, "Nothing to undo.");
	return STATUS_DONE;
}
