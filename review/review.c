#include "review/review.h"

#include <fcntl.h>

#include "base/cleanup.h"
#include "base/namespace.h"
#include "base/path.h"
#include "base/process.h"
#include "keeper/client.h"
#include "landlock/ruleset.h"
#include "overlay/journal.h"
#include "overlay/walk.h"
#include "review/ignored.h"
#include "review/sensitive.h"

int review_find(struct review *review, const char *project, const char *name, struct error *err)
{
	*review = (struct review){ .name = name, .unmounted_fd = -1 };
	if (places_find(&review->places, err) < 0 ||
	    project_find(&review->places, project, &review->project, err) < 0)
		return -1;
	review->draft.path = draft_path(review->project.state, name);
	review->exists = access(review->draft.path, F_OK) == 0 || errno != ENOENT;

	/* A misspelt name must not pass for a draft with nothing in it. */
	if (!review->exists && !streq(name, DEFAULT_DRAFT))
		report("%s has no draft \"%s\"", review->project.path, name);
	return review->exists ? project_claim_state(&review->project, err) : 0;
}

/* Where jails can no longer start, held work must still be had, so a missing wall is no failure. */
static int confine(const struct review *review, struct error *err)
{
	AUTO(ruleset_close) struct ruleset ruleset = { -1 };
	const struct draft *draft = &review->draft;

	/* It lets us read a file of mode 000. Root can already, and would lose other users' files.
	 */
	if (geteuid() != 0)
		namespaces_create(0, err);
	if (landlock_abi(err) < 0)
		return 0;
	if (ruleset_create(&ruleset, err) < 0 ||
	    ruleset_allow_path(&ruleset, "/", RIGHTS_TO_READ, err) < 0 ||
	    ruleset_allow_path(&ruleset, "/dev/null", RIGHTS_TO_WRITE, err) < 0 ||
	    ruleset_allow(&ruleset, draft->fd, RIGHTS_TO_WRITE | RIGHT_MAKE_CHAR, err) < 0 ||
	    ruleset_allow(&ruleset, draft->tree.host_fd, RIGHTS_TO_WRITE, err) < 0)
		return -1;

	/* Landlock's first ABI forbids every move between folders, which an apply is made of. */
	return ruleset.handled & RIGHT_REFER ? ruleset_enforce(&ruleset, err) : 0;
}

int review_open(struct review *review, enum intent intent, struct error *err)
{
	const char *recovered;

	if (!review->exists)
		return 0;
	descriptors_raise_limit();
	if (intent == CHANGES_DRAFT) {
		if (keeper_retire(review->draft.path, &review->unmounted_fd, err) < 0)
			return -1;
		review->jails_run = review->unmounted_fd < 0;
	}
	if (draft_open(&review->draft, review->draft.path, review->project.path, err) < 0 ||
	    confine(review, err) < 0 || draft_lock(&review->draft, err) < 0 ||
	    journal_recover(&review->draft, &recovered, err) < 0)
		return -1;
	if (recovered)
		report("%s", recovered);
	return 0;
}

int review_list(struct review *review, struct error *err)
{
	review->items.count = review->git_data = 0;
	if (!review->exists)
		return 0;
	if (layer_survey(&review->draft.tree, NULL, &review->survey, err) < 0)
		return -1;
	if (review->survey.too_deep) {
		const char *path = review->survey.too_deep;

		return error_set(err, 0,
				 "the draft has folders more than %d deep, or a path too long, "
				 "beneath %.*s; remove "
				 "them in a jail, or with remand discard PATH",
				 DEPTH_LIMIT, (int)strcspn(path, "/"), path);
	}
	LIST_FOR_EACH (change, &review->survey.changes) {
		if (is_repository_data(change))
			review->git_data += !change->is_implied;
		else
			POOL_ADD(&review->items, (struct item){ change });
	}
	if (ignored_mark(review, err) < 0)
		return -1;
	LIST_FOR_EACH (item, &review->items)
		item->sensitive = sensitive_reason(review, item);
	return 0;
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
