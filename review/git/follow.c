/*
 * An index or a packed-refs in the draft shadows the host's as a whole, and a commit on top of a
 * stale one would undo the host's. So each is made anew: the host's, with the jail's changes.
 */
#include "review/git/parts.h"

#include "base/cleanup.h"
#include "base/path.h"
#include "overlay/release.h"
#include "overlay/tidy.h"
#include "review/git/roles.h"

struct following {
	bool index, refs;
};

static bool is_followed(struct following following, const char *path)
{
	bool is_index = streq(path, ".git/index") || starts_with(path, ".git/sharedindex.");

	return role_of(&(struct change){ (char *)path }) == ROLE_COMPARED &&
	       (is_index ? following.index : following.refs);
}

static bool will_land(const struct operation *operation, const char *path)
{
	LIST_FOR_EACH (landing, &operation->landings)
		if (path_is_within(landing->path, path))
			return true;
	return false;
}

/* Deletions go before the new files are put in, and old files after, so no crash loses a commit. */
static int drop_old(const struct repository *repository, struct following following,
		    const struct operation *operation, bool deletions, struct error *err)
{
	struct strings paths = { 0 };

	LIST_FOR_EACH (item, &repository->data) {
		const struct change *change = *item;

		if (is_followed(following, change->path) &&
		    (deletions ? change->draft.kind == KIND_ABSENT
			       : version_has_content(&change->draft) &&
					 !will_land(operation, change->path)))
			POOL_ADD(&paths, change->path);
	}
	return paths.count ? layer_discard(repository->layer, &paths, err) : 0;
}

static struct following what_can_follow(const struct repository *repository)
{
	struct following following = { change_to(repository, "index") != NULL,
				       change_to(repository, "packed-refs") != NULL };

	/* On commits of its own, the jail's index is not the host's business. */
	if (move_of(repository, "HEAD") || move_of(repository, repository->branch) ||
	    repository->merge_files.count)
		following.index = false;
	/* The bases are all that tells of a conflict. */
	LIST_FOR_EACH (move, &repository->refs)
		following.refs &= !move->conflict;
	return following;
}

int repository_follow_host(struct repository *repository, struct error *err)
{
	struct following following = what_can_follow(repository);
	AUTO(operation_free) struct operation operation = { 0 };
	bool index_conflicts = false;

	if (repository->fault || (!following.index && !following.refs))
		return 0;
	if ((following.refs &&
	     (refs_move(repository, TAKE_DRAFT, err) < 0 || stashes_replay(repository, err) < 0)) ||
	    (following.index && index_update(repository, TAKE_DRAFT, err) < 0) ||
	    view_differences(repository, &operation, err) < 0 ||
	    drop_old(repository, following, &operation, true, err) < 0)
		return -1;
	LIST_FOR_EACH (change, &repository->index)
		index_conflicts |= change->is_conflict;
	LIST_FOR_EACH (landing, &operation.landings) {
		struct side base = { landing->before, repository->layer->host_fd, landing->path };

		/* Then it is compared with HEAD, by which what the host staged still shows. */
		if (index_conflicts && streq(landing->path, ".git/index"))
			base = (struct side){ { KIND_UNKNOWN }, -1 };
		if (is_followed(following, landing->path) &&
		    layer_put(repository->layer, landing->path, &landing->source, &base, err) < 0)
			return -1;
	}
	return drop_old(repository, following, &operation, false, err);
}
