#include "review/review.h"

#include <fcntl.h>

#include "base/cleanup.h"
#include "base/path.h"
#include "host/git.h"
#include "host/git_program.h"
#include "host/record.h"
#include "host/wait.h"
#include "keeper/client.h"
#include "namespaces/directory.h"
#include "overlay/scan/prune.h"
#include "overlay/trash.h"
#include "overlay/txn/transaction.h"
#include "review/git/host_git.h"

int review_find(struct review *review, const char *project, const char *name, struct error *err)
{
	*review =
		(struct review){ .name = name, .unmounted_fd = -1, .keeper_fd = -1, .turn_fd = -1 };
	if (places_find(&review->places, err) < 0 ||
	    project_find(&review->places, project, &review->project, err) < 0)
		return -1;
	git_program_choose(&review->places, review->project.path);
	review->draft.path = draft_path(review->project.state, name);
	review->exists = access(review->draft.path, F_OK) == 0 || errno != ENOENT;
	if (!review->exists)
		return record_check_format(review->project.state, PROJECT_RECORD, err) < 0
			       ? -1
			       : draft_check_known(review->project.state, name, err);

	/* Only the verb drafts needs that record, so a full disk is no failure. */
	return project_claim_state(&review->project, err) < 0 && !is_out_of_room(err->code) ? -1
											    : 0;
}

static int mend(struct review *review, struct error *err)
{
	const char *recovered;

	if (transaction_recover(&review->draft, &recovered, err) < 0)
		return -1;
	if (recovered)
		NOTICE_ADD(&review->notices, "%s", recovered);
	if ((recovered = draft_take_damage(&review->draft)))
		NOTICE_ADD(&review->notices, "%s", recovered);
	return remove_tree(review->draft.fd, SCRATCH_DIRECTORY, err);
}

/* Of two drafts that made the same directory at once, one would be refused as stale. */
static int wait_for_turn(struct review *review, struct error *err)
{
	fd_replace(&review->turn_fd, open_directory(AT_FDCWD, review->project.state));
	if (review->turn_fd < 0)
		return error_set(err, errno, "lock %s", review->project.state);
	return wait_for_lock(review->turn_fd, review->project.state, err);
}

static int unmount_if_idle(struct review *review, struct error *err)
{
	const char *draft = review->draft.path;

	return review->keeper_fd >= 0
		       ? keeper_await_unmount(draft, &review->keeper_fd, &review->unmounted_fd, err)
		       : keeper_retire(draft, &review->unmounted_fd, err);
}

/* Returns 1, with the lock let go again, if the jails that were running have ended meanwhile. */
static int lock(struct review *review, enum intent intent, struct error *err)
{
	AUTO(keeper_end_visit) struct keeper_visit visit = { -1 };
	struct draft *draft = &review->draft;

	if (intent == CHANGES_DRAFT && unmount_if_idle(review, err) < 0)
		return -1;
	review->keeper_waits = intent == SERVES_IDLE_KEEPER || intent == SERVES_BUSY_KEEPER;
	review->is_unmounted = intent == SERVES_IDLE_KEEPER || review->unmounted_fd >= 0;
	review->jails_run = intent != ONLY_READS && !review->is_unmounted;

	bool is_visit =
		!review->keeper_waits && !review->is_unmounted && keeper_visit(draft->path, &visit);

	if (intent == CHANGES_DRAFT && review->jails_run && !is_visit)
		return 1;
	if (is_visit && visit.overlays.count != draft->layers.count)
		return error_set(
			err, 0,
			"the jails that run on this draft were started by another "
			"version of remand, or with another git directory; end them first");
	if (intent == CHANGES_DRAFT && wait_for_turn(review, err) < 0)
		return -1;
	review->scratch = pool_printf("%s/" SCRATCH_DIRECTORY, draft->path);
	/* The log of bases may have been rewritten since we last held the lock. */
	draft_reload(draft);
	if (draft_lock(draft, err) < 0)
		return -1;
	if (is_visit && !keeper_is_staying(&visit)) {
		review_unlock(review);
		return 1;
	}
	LIST_FOR_EACH (layer, &draft->layers) {
		if (is_visit)
			layer->merged_fd =
				fd_take(&visit.overlays.items[layer_index(draft, layer)]);
		else if (intent == SERVES_BUSY_KEEPER && layer_open_merged(layer, err) < 0)
			return -1;
	}
	return 0;
}

int review_lock(struct review *review, enum intent intent, struct error *err)
{
	int result;

	if (!review->exists)
		return 0;
	while ((result = lock(review, intent, err)) > 0)
		continue;
	if (result < 0)
		return -1;
	/* To finish a transaction, it takes the overlay, or else to know that none is mounted. */
	if (!review_may_write(review) && transaction_is_pending(&review->draft)) {
		review_unlock(review);
		return review_lock(review, CHANGES_DRAFT, err);
	}
	return mend(review, err);
}

void review_unlock(struct review *review)
{
	if (!review->scratch)
		return;
	remove_tree(review->draft.fd, SCRATCH_DIRECTORY, &(struct error){ 0 });
	review->scratch = NULL;
	/* They would keep the overlay alive, and the next keeper would mount it a second time. */
	LIST_FOR_EACH (layer, &review->draft.layers)
		fd_close(&layer->merged_fd);
	draft_unlock(&review->draft);
	fd_close(&review->turn_fd);
	fd_close(&review->unmounted_fd);
	fd_close(&review->keeper_fd);
	review->is_unmounted = false;
	trash_empty(review->draft.fd);

	/* The keeper then lets the jails see the project as it is now. */
	if (review->jails_run && !review->keeper_waits)
		keeper_scan(review->draft.path);
}

struct strings *review_notices(struct review *review)
{
	if (host_git_failure() && !review->has_noted_git) {
		review->has_noted_git = true;
		NOTICE_ADD(
			&review->notices,
			"cannot tell what git ignores, tracks or runs, so every change counts as "
			"sensitive: %s%s",
			git_is_installed() ? pool_printf("%s: ", git_program.path) : "",
			host_git_failure());
	}
	return &review->notices;
}

const char *review_path_outside(const struct review *review, const char *path)
{
	if (!draft_has_outside_git(&review->draft))
		return NULL;
	return *path ? path_below(path, review->git.shown_as) : "";
}

int review_drop(struct review *review, const struct strings *paths, struct error *err)
{
	struct strings outside = { 0 };

	LIST_FOR_EACH (path, paths)
		if (review_path_outside(review, *path))
			POOL_ADD(&outside, review_path_outside(review, *path));
	if (layer_discard(review->draft.project_layer, paths, err) < 0)
		return -1;
	return outside.count ? layer_discard(review->draft.git_layer, &outside, err) : 0;
}

static int compare_with_item(const void *path, const void *item)
{
	return path_compare(path, ((const struct item *)item)->change->path);
}

struct item *review_item(const struct review *review, const char *path)
{
	if (!review->items.count)
		return NULL;
	return bsearch(path, review->items.items, review->items.count, sizeof(struct item),
		       compare_with_item);
}

struct item *item_skip(const struct review *review, struct item *item)
{
	struct item *next = item + 1, *end = review->items.items + review->items.count;

	while (next < end && path_is_within(next->change->path, item->change->path))
		next++;
	return next;
}

#define IMPORT_MARK "imported"

int review_mark_imported(const struct review *review, struct error *err)
{
	AUTO_FD int fd = open_file(review->draft.fd, IMPORT_MARK, O_WRONLY | O_CREAT);

	return fd < 0 ? error_set(err, errno, "write in %s", review->draft.path) : 0;
}

bool review_is_unstarted_import(const struct review *review)
{
	return review->exists && !review->draft.project_layer->since &&
	       faccessat(review->draft.fd, IMPORT_MARK, F_OK, 0) == 0;
}
