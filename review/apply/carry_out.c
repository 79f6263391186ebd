#include "review/apply/carry_out.h"

#include <stdio.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/output.h"
#include "base/path.h"
#include "base/process.h"
#include "base/status.h"
#include "overlay/scan/git_paths.h"
#include "review/git/first_commits.h"
#include "review/git/internal.h"
#include "review/git/live.h"
#include "review/git/replay.h"
#include "review/git/roles.h"
#include "review/history/around.h"
#include "review/judge/outputs.h"
#include "review/list/commits.h"
#include "review/list/list.h"
#include "review/list/pinned_merges.h"

#define MOST_TRIES 8
#define RETRY_STEP_US 30000
#define MANY_STEPS 256
#define PROGRESS_AFTER_MS 300
#define PROGRESS_EVERY_MS 100

static void add_item(const struct item *item, bool is_output, const struct hash *hash,
		     struct part *part)
{
	const struct change *change = item->in_layer;
	struct drop drop = { change,
			     item->instead ? JOURNAL__DROP__FATE__MERGED
					   : JOURNAL__DROP__FATE__COPIED,
			     item->rest, is_output };
	struct step step = { change->path, change->host,
			     item->instead ? *item->instead
					   : change_draft_side(item->layer, change),
			     is_output && !item->instead, item->instead ? NULL : hash };

	if (item->choice == CHOICE_SPLIT)
		drop.fate = JOURNAL__DROP__FATE__SPLIT;
	if (item->choice == CHOICE_DISCARD) {
		drop.fate = JOURNAL__DROP__FATE__DISCARDED;
		POOL_ADD(&part->discarded, change->path);
	} else if (item->choice == CHOICE_APPLY || item->instead) {
		POOL_ADD(&part->steps, step);
	}
	POOL_ADD(&part->drops, drop);
}

static void plan_items(const struct review *review, const struct decision *decision,
		       struct part *parts)
{
	const bool *is_output = outputs_among_chosen(review);

	LIST_FOR_EACH (path, &decision->discarded) {
		POOL_ADD(&parts[PROJECT_LAYER].discarded, *path);
		if (review_path_outside(review, *path))
			POOL_ADD(&parts[OUTSIDE_GIT_LAYER].discarded,
				 review_path_outside(review, *path));
	}
	LIST_FOR_EACH (item, &review->items)
		if (item->choice != CHOICE_KEEP)
			add_item(item, is_output[item - review->items.items],
				 decision->hashes ? &decision->hashes[item - review->items.items]
						  : NULL,
				 &parts[layer_index(&review->draft, item->layer)]);
}

static bool is_discarded(const struct decision *decision, const char *path)
{
	LIST_FOR_EACH (directory, &decision->discarded)
		if (path_is_within(path, *directory))
			return true;
	return false;
}

static bool has_drops(const struct transaction *transaction)
{
	ARRAY_FOR_EACH (part, transaction->parts)
		if (part->drops.count)
			return true;
	return false;
}

static int find_reverts(const void *review, struct repository *worktree, struct ref_move *move,
			struct error *err)
{
	return reverts_find_in_commits(review, worktree, move, err);
}

int choices_replay(struct review *review, const struct decision *decision, struct error *err)
{
	return decision->git == CHOICE_APPLY && decision->on_git_conflict == KEEP_BOTH
		       ? repositories_replay(&review->git,
					     (struct replay_judge){ find_reverts, review }, err)
		       : 0;
}

static const char *foresee(struct review *review, struct repository *repository,
			   struct ref_move *move)
{
	const char *cause =
		replay_obstacle(repository, move, (struct replay_judge){ find_reverts, review });
	const char *name = pool_printf("%s%s%s", path_below(move->name, "refs/heads") ?: move->name,
				       *repository->place ? " of " : "", repository->place);

	if (!cause)
		return pool_printf("The commits go on top of yours on %s.", name);
	if (!is_object_id(move->new ?: ""))
		return pool_printf("%s stays as you have it: %s.", name, cause);
	return pool_printf("%s stays as you have it, and the draft's becomes %s: %s.", name,
			   strstr(move_side_name(move), "remand/"), cause);
}

struct strings choices_foresee(struct review *review)
{
	struct strings sentences = { 0 };

	REPOSITORIES_FOR_EACH(repository, &review->git)
	LIST_FOR_EACH (move, &repository->refs)
		if (move->conflict)
			POOL_ADD(&sentences, foresee(review, repository, move));
	return sentences;
}

static void discard_git_data(struct drop *drop, struct part *part)
{
	drop->fate = JOURNAL__DROP__FATE__DISCARDED;
	if (!drop->change->is_implied || drop->change->kind == CHANGE_DELETED)
		POOL_ADD(&part->discarded, drop->change->path);
}

static int carry_git(const struct review *review, const struct decision *decision,
		     struct part *part, struct error *err)
{
	size_t first = part->drops.count;

	if (repositories_carry(&review->git, decision->on_git_conflict, review->jails_run, part,
			       err) < 0)
		return -1;
	/* In a pin that got the commits without their files, a jail would commit their revert. */
	if (decision->is_for_branch && review->draft.pinned_at)
		for (size_t i = first; i < part->drops.count; i++)
			discard_git_data(&part->drops.items[i], part);
	return 0;
}

static int plan_git(struct review *review, const struct decision *decision,
		    struct transaction *transaction, struct error *err)
{
	const struct repositories *git = &review->git;
	struct part *part =
		&transaction->parts[layer_index(&review->draft, review->draft.git_layer)];

	stashes_keep_needed(review, true);
	if (decision->last_commit)
		return first_commits_carry(git, decision->last_commit, part, err);

	if (choices_replay(review, decision, err) < 0)
		return -1;

	/* With nothing else to do, the clearing of git's leftovers is not worth the last undo. */
	if (decision->git == CHOICE_APPLY &&
	    (has_drops(transaction) || repositories_have_changes(git)))
		return carry_git(review, decision, part, err);
	LIST_FOR_EACH (change, &git->data) {
		if (decision->git != CHOICE_DISCARD &&
		    !is_discarded(decision, shown_path(git, (*change)->path)))
			continue;
		POOL_ADD(&part->drops, (struct drop){ *change });
		discard_git_data(&part->drops.items[part->drops.count - 1], part);
	}
	return 0;
}

static ProtobufCBinaryData hash_for_journal(const struct side *side)
{
	struct hash *hash = pool_alloc(sizeof(*hash));

	return (ProtobufCBinaryData){ hash_side(side, hash) == 0 ? HASH_SIZE : 0, hash->bytes };
}

/*
 * So that an undo knows by its content what the undo store has no copy of. An output may be large,
 * and is known by its mtime, which it keeps.
 */
static void hash_what_is_not_held(const struct layer *layer, bool jails_run, struct part *part)
{
	LIST_FOR_EACH (step, &part->steps)
		if (step->source.fd != layer->upper_fd || (jails_run && !step->keeps_mtime))
			step->hash = hash_for_journal(&step->source);
	LIST_FOR_EACH (drop, &part->drops)
		if (drop->rest)
			drop->rest_hash = hash_for_journal(drop->rest);
}

static void lock_discarded_git_data(struct review *review, struct part *part)
{
	LIST_FOR_EACH (drop, &part->drops)
		if (drop->fate == JOURNAL__DROP__FATE__DISCARDED)
			live_add_locks(&review->git, drop->change->path, &part->jail_locks);
}

int copy_has_hash(const struct side *copy, const struct hash *expected, const char *path,
		  struct error *err)
{
	struct hash hash = { expected->is_sha256 };

	if (hash_side(copy, &hash) < 0)
		return error_set(err, errno, "read the copy of %s", path);
	if (memcmp(hash.bytes, expected->bytes, HASH_SIZE) != 0)
		return error_stale(err, "%s does not have the content that its hash stands for",
				   path);
	return 0;
}

static int check_copy(const struct step *step, const struct side *copy, struct error *err)
{
	return copy_has_hash(copy, step->expected_hash, step->path, err);
}

static void leave_held(struct review *review, struct decision *decision, const char *path,
		       const char *reason)
{
	struct item *item = review_item(review, path);

	NOTICE_ADD(&review->notices, "%s stays held: %s", path, reason);
	decision->has_left_some = true;
	if (item)
		item->choice = CHOICE_KEEP;
}

static void leave_open_files(struct review *review, struct decision *decision)
{
	LIST_FOR_EACH (item, &review->items) {
		struct side draft = change_draft_side(item->layer, item->in_layer);

		if ((item->choice != CHOICE_DISCARD && !item->rest) || !side_may_be_written(&draft))
			continue;
		leave_held(review, decision, item->change->path, "a jail has it open for writing");
		choices_keep_database(review, item);
	}
	if (decision->has_left_some)
		choices_settle(review);
}

static int run(struct review *review, struct decision *decision, struct transaction *transaction,
	       struct error *err)
{
	if (!has_drops(transaction))
		return 0;
	if ((decision->is_for_good ? transaction_run_for_good(&review->draft, transaction, err)
				   : run_with_progress(review, transaction, err)) < 0)
		return -1;
	LIST_FOR_EACH (left, &transaction->left)
		leave_held(review, decision, left->path, left->reason);
	return 0;
}

static int carry_out(struct review *review, struct decision *decision, struct error *err)
{
	struct transaction transaction = { JOURNAL__PURPOSE__DISCARD, review->jails_run,
					   .check_copy = check_copy };

	if (review->jails_run)
		leave_open_files(review, decision);
	if (pinned_merges_make(review, err) < 0)
		return -1;
	plan_items(review, decision, transaction.parts);
	if (plan_git(review, decision, &transaction, err) < 0 ||
	    sources_touch_on_host(review, &transaction.parts[PROJECT_LAYER], err) < 0)
		return -1;
	LIST_FOR_EACH (layer, &review->draft.layers) {
		enum layer_index index = layer_index(&review->draft, layer);
		struct part *part = &transaction.parts[index];

		part->scan = &review->scans[index];
		hash_what_is_not_held(layer, review->jails_run, part);
		if (review->jails_run && layer == review->draft.git_layer)
			lock_discarded_git_data(review, part);
		if (part->steps.count)
			transaction.purpose = JOURNAL__PURPOSE__APPLY;
	}
	return run(review, decision, &transaction, err);
}

int choices_carry_out(struct review *review, struct decision *decision, struct error *err)
{
	int result = carry_out(review, decision, err);

	report_all(&review->notices);
	return decision->will_try_again ? result : refusal_if_stale(result, err);
}

int show_jails_hosts_git(struct review *review, struct error *err)
{
	/* If a git is at work just now, this has the keeper try again. */
	draft_note_host_git(&review->draft, 0);
	if (review_list(review, err) < 0)
		return -1;
	return repositories_follow_host(&review->git, err) < 0 && err->code != ESTALE ? -1 : 0;
}

static int64_t next_progress_at;
static bool progress_is_shown;

static void show_progress(size_t done, size_t total)
{
	if (monotonic_ms() < next_progress_at && (done < total || !progress_is_shown))
		return;
	next_progress_at = monotonic_ms() + PROGRESS_EVERY_MS;
	progress_is_shown = true;
	if (done < total)
		fprintf(stderr, "\rCopying %zu of %zu files (%zu%%)\033[K", done, total,
			100 * done / total);
	else
		fprintf(stderr, "\rPutting %zu files in place\033[K", total);
}

struct first_point {
	struct history *history;
	struct review *review;
	const struct transaction *transaction;
};

static void *take_first_point(void *context)
{
	const struct first_point *point = context;

	history_before(point->history, point->review, point->transaction);
	return NULL;
}

int run_with_progress(struct review *review, struct transaction *transaction, struct error *err)
{
	AUTO(history_close) struct history history = { 0 };
	struct first_point point = { &history, review, transaction };

	/* The point reads each file too. That of an undo scans, which may add bases. */
	if (transaction->purpose == JOURNAL__PURPOSE__APPLY &&
	    transaction->parts[PROJECT_LAYER].steps.count >= MANY_STEPS) {
		transaction->while_syncing = take_first_point;
		transaction->context = &point;
	} else {
		take_first_point(&point);
	}
	transaction->show_progress = isatty(STDERR_FILENO) ? show_progress : NULL;
	next_progress_at = monotonic_ms() + PROGRESS_AFTER_MS;

	int result = transaction_run(&review->draft, transaction, err);

	transaction->context = NULL;
	if (progress_is_shown)
		fputs("\r\033[K", stderr);
	if (result == 0)
		history_after(&history, transaction);
	return result;
}

int refusal_if_stale(int result, struct error *err)
{
	if (result >= 0 || err->code != ESTALE)
		return result;
	report("%s", err->text);
	return STATUS_REFUSED;
}

bool waits_to_try_again(const struct review *review, int result, int try, const struct error *err)
{
	if (result >= 0 || err->code != ESTALE || !review->jails_run || try >= MOST_TRIES)
		return false;
	usleep(try * RETRY_STEP_US);
	return true;
}
