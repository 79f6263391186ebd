/* Sorts a scan into items for a person, git's own data, and what is never applied. */
#include "review/list/list.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/path.h"
#include "host/git_directory.h"
#include "overlay/scan/prune.h"
#include "overlay/scan/walk.h"
#include "review/git/host_git.h"
#include "review/git/roles.h"
#include "review/judge/conflicts.h"
#include "review/judge/ignored.h"
#include "review/list/commits.h"
#include "review/list/host_edits.h"
#include "review/list/pinned_merges.h"
#include "review/sensitive/sensitive.h"

/* To fetch a base, to merge, and to find that nothing is left to do; and one more for a race. */
#define MOST_ROUNDS 4

static int scan_layer(const struct review *review, struct layer *layer, struct scan *scan,
		      struct error *err)
{
	if ((review->is_unmounted ? layer_prune : layer_scan)(layer, NULL, scan, err) < 0)
		return -1;
	if (!scan->too_deep)
		return 0;

	const char *path = layer->is_git_directory ? ".git" : scan->too_deep;

	return error_set(
		err, 0,
		"the draft has directories more than %d deep, or a path too long, beneath "
		"%.*s; remove them in a jail, or for good with remand discard --no-undo PATH",
		DEPTH_LIMIT, (int)strcspn(path, "/"), path);
}

static int find_repository(struct review *review, struct error *err)
{
	struct repositories *git = &review->git;
	const char *draft = review->draft.path;

	if (!draft_has_outside_git(&review->draft)) {
		if (side_at(review->draft.project_layer->host_fd, ".git").version.kind ==
		    KIND_DIRECTORY)
			repositories_begin(git, ".git", ".git");
		if (!layer_is_blank(draft, OUTSIDE_GIT_LAYER))
			POOL_ADD(
				&git->left_out,
				pool_printf("%s, of a git directory that the project no longer has",
					    layer_upper_path(draft, OUTSIDE_GIT_LAYER)));
		return 0;
	}

	const char *own = path_below(git_directory_named_by(git->project), git->layer->host_path);

	if (!own)
		return error_set(err, 0, ".git changed on the host just now; try again");
	git->scan = &review->scans[OUTSIDE_GIT_LAYER];

	/* Where the jail has replaced the .git file, that name is taken. */
	if (scan_find(&review->scans[PROJECT_LAYER], ".git"))
		git->shown_as = ".git-outside";
	repositories_begin(git, "", own);
	return scan_layer(review, git->layer, &review->scans[OUTSIDE_GIT_LAYER], err);
}

static void sort_changes(struct review *review, const struct layer *layer, const struct scan *scan)
{
	struct repositories *git = &review->git;

	LIST_FOR_EACH (held, &scan->changes) {
		struct change *change = held;

		if (scan == git->scan && repositories_take(git, held))
			continue;
		if (layer->is_git_directory) {
			change = memcpy(pool_alloc(sizeof(*held)), held, sizeof(*held));
			change->path = (char *)shown_path(git, held->path);
		}
		if (layer_is_git_data(layer, held->path) && held->kind == CHANGE_ADDED &&
		    held->draft.kind == KIND_FILE && fnmatch("*.lock", held->path, 0) == 0)
			POOL_ADD(&review->never_applied, change->path);
		else
			review->items.items[review->items.count++] =
				(struct item){ change, layer, held };
	}
	LIST_FOR_EACH (path, &scan->special)
		POOL_ADD(&review->never_applied,
			 layer->is_git_directory ? shown_path(git, *path) : *path);
}

static int compare_items(const void *a, const void *b)
{
	return path_compare(((const struct item *)a)->change->path,
			    ((const struct item *)b)->change->path);
}

static int list_items(struct review *review, struct error *err)
{
	size_t most = review->scans[PROJECT_LAYER].changes.count +
		      review->scans[OUTSIDE_GIT_LAYER].changes.count;

	review->items.items = pool_alloc(most * sizeof(struct item));
	sort_changes(review, review->draft.project_layer, &review->scans[PROJECT_LAYER]);
	if (ignored_mark(review, sensitive_begin_finding, err) < 0)
		return -1;
	if (draft_has_outside_git(&review->draft)) {
		sort_changes(review, review->draft.git_layer, &review->scans[OUTSIDE_GIT_LAYER]);
		LIST_SORT(&review->items, compare_items);
	}
	if (most)
		sensitive_find_in_project(review);
	return 0;
}

/* What the jail has added to git by force is tracked, like what the host has. */
static void mark_tracked(const struct review *review, const struct repository *repository)
{
	LIST_FOR_EACH (staged, &repository->index) {
		struct item *item = review_item(review, path_in_project(repository, staged->path));

		if (item && staged->entries.count)
			*item = (struct item){ item->change, item->layer, item->in_layer,
					       .is_unsettled = item->is_unsettled };
	}
}

static bool any_is_ignored(const struct review *review)
{
	LIST_FOR_EACH (item, &review->items)
		if (item->is_ignored)
			return true;
	return false;
}

/* Examining git's data takes dozens of runs of git, so it is skipped where it can be. */
static bool must_examine_git(const struct review *review)
{
	/* A keeper only needs to know what is tracked. */
	if (review->keeper_waits)
		return any_is_ignored(review);
	LIST_FOR_EACH (change, &review->git.data)
		if (!(*change)->draft.kind || (*change)->draft.ctime >= review->git.layer->since)
			return true;
	return !review->skips_old_git;
}

static int list_files(struct review *review, struct error *err)
{
	struct layer *layer = review->draft.project_layer;

	review->items.count = review->never_applied.count = 0;
	review->git = (struct repositories){ review->project.path,
					     review->scratch,
					     layer,
					     &review->scans[PROJECT_LAYER],
					     review->draft.git_layer,
					     &review->scans[PROJECT_LAYER],
					     draft_has_outside_git(&review->draft) ? ".git" : "" };
	review->git.notices = &review->notices;
	review->git.meets_pin = review->skips_verdicts && review->draft.pinned_at;
	review->git.why_sensitive = sensitive_if_checked_out;
	if (!review->exists)
		return 0;
	if (remove_tree(review->draft.fd, SCRATCH_DIRECTORY, err) < 0 ||
	    scan_layer(review, layer, &review->scans[PROJECT_LAYER], err) < 0 ||
	    find_repository(review, err) < 0 ||
	    sensitive_add_patterns(&VIEW_OF(layer->sensitive), err) < 0 ||
	    sensitive_add_patterns(&review->sensitive_patterns, err) < 0 ||
	    list_items(review, err) < 0)
		return -1;
	return review->draft.pinned_at ? 0 : host_edits_follow(review, err);
}

int review_list(struct review *review, struct error *err)
{
	int has_changed = 1;

	for (int round = 0; has_changed > 0 && round < MOST_ROUNDS; round++)
		has_changed = list_files(review, err);
	if (has_changed < 0 || !review->exists)
		return MIN(has_changed, 0);
	if (must_examine_git(review))
		repositories_examine(&review->git);
	REPOSITORIES_FOR_EACH(repository, &review->git)
	mark_tracked(review, repository);
	if (review->skips_verdicts)
		return 0;
	LIST_FOR_EACH (item, &review->items) {
		item->sensitive = sensitive_reason(review, item);
		if (!item->sensitive && item_is_listed(item) && host_git_failure())
			item->sensitive =
				"git has failed, so remand cannot tell whether git would run it";
	}
	conflicts_mark(review);
	pinned_merges_mark(review);
	if (!review->keeper_waits)
		commits_examine(review);
	return 0;
}
