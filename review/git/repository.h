/*
 * What a draft did to the project's repository, as commits, refs and index entries. The draft's
 * .git is treated like an untrusted remote. Its data files, and none of its configuration, are
 * copied to a scratch repository that only a confined git reads. The objects that come out are
 * verified by the host's git, which then makes the same moves on a copy of the host's own files.
 * Those land like any others, so they are journalled and can be undone.
 */
#pragma once

#include "base/files.h"
#include "overlay/operation.h"

struct ref_move {
	const char *name;
	/* An object id, "ref: NAME" for a symbolic ref, or NULL where there is none. */
	const char *old, *new, *host;
	const char *conflict;   /* why it is one, or NULL */
	struct strings commits; /* the new ones as "ID SUBJECT", latest first */
	size_t dropped;         /* how many of the host's commits it would leave behind */
};

struct index_change {
	const char *path;
	struct strings entries; /* each "MODE ID STAGE"; none if the path left the index */
	bool is_conflict;
};

struct stash {
	const char *id, *message;
};

struct remark {
	const char *subject, *reason;
};

/* All in the pool. */
struct repository {
	const char *project, *scratch;
	struct layer *layer;
	const struct survey *survey;
	LIST_OF(const struct change *)
	data; /* every change under .git that is not for a person to read */

	const char *fault;  /* why none of it can be carried over, or NULL */
	const char *branch; /* that the draft's HEAD names, or "HEAD" */
	LIST_OF(struct ref_move) refs;
	LIST_OF(struct index_change) index;
	LIST_OF(struct stash) new_stashes; /* oldest first */
	struct strings dropped_stashes;
	struct strings settings; /* harmless ones: "KEY\nVALUE", or "KEY" if it was unset */
	LIST_OF(const struct change *) large_files; /* of git LFS */
	LIST_OF(const struct change *) merge_files; /* also the removals that end a rebase */
	struct strings merge_heads;                 /* of a merge that is not committed yet */
	LIST_OF(struct remark) sensitive;
	struct strings left_out; /* folders and files that stay held */
	bool has_objects;        /* new ones, verified and waiting in the scratch folder */
};

/*
 * Call once `data` is filled. It never fails: reviewing files does not need the repository to open,
 * so whatever goes wrong becomes `fault`.
 */
void repository_examine(struct repository *repository);

/* Whether there is anything to carry over. */
bool repository_has_news(const struct repository *repository);
size_t repository_conflicts(const struct repository *repository);

/* Whether the draft's .git/config differs only in keys that can make git run nothing. */
bool config_is_harmless(struct repository *repository, const struct change *change);

enum on_conflict {
	KEEP_BOTH, /* the draft's branches go under remand/, and the host's index entries stay */
	TAKE_DRAFT,
};

/* Imports the objects, and adds to `operation` the landings and releases for all the rest. */
int repository_carry(struct repository *repository, enum on_conflict choice,
		     struct operation *operation, struct error *err);

/* Has the draft's index and packed refs follow the host's. Wants the overlay unmounted. */
int repository_follow_host(struct repository *repository, struct error *err);

/* Whether the host's configuration would have signed the commits. */
bool repository_signs_commits(const struct repository *repository);

/* Of the entries of the host's index, which git rewrites at every `git status`; NULL on failure. */
const char *host_index_digest(const char *project);
