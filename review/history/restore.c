#include "review/history/restore.h"

#include "base/cleanup.h"
#include "overlay/scan/git_paths.h"
#include "review/content/text.h"

struct restoral restoral_of(const struct layer_path *at, const struct revival *revival)
{
	struct restoral restoral = { *at,
				     { at->path, .expected.fd = -1 },
				     revival->doubt,
				     revival->is_unseen,
				     revival->is_merged };

	restoral.wanted.content = revival->content;
	restoral.wanted.base = revival->base;
	restoral.wanted.is_hosts = revival->is_merged && revival->content.version.kind &&
				   sides_equal(&revival->content, &revival->base);
	if (restoral.wanted.is_hosts)
		restoral.wanted.content = revival->base;
	return restoral;
}

/* A commit's objects come before its ref and go after it, so that a kill leaves no ref in the air.
 */
enum restoral_turn {
	ADD_OBJECTS,
	REMOVE,
	ADD,
	REMOVE_OBJECTS,
	TURNS,
};

static enum restoral_turn turn_of(const struct restoral *restoral)
{
	bool is_object = layer_is_git_object(restoral->at.layer, restoral->at.path);

	if (restoral->wanted.content.version.kind)
		return is_object ? ADD_OBJECTS : ADD;
	return is_object ? REMOVE_OBJECTS : REMOVE;
}

/* Or it would be tested as a jail's write, and might be taken for a stale one. */
static int note_as_merged(struct bases *bases, const struct wanted *wanted, struct error *err)
{
	AUTO(bytes_free) struct bytes text = { 0 };

	if (text_load(&wanted->content, &text) < 0)
		return error_set(err, errno, "read %s from the history", wanted->path);
	return bases_set_merged_hash(
		bases, bases_find(bases, wanted->path),
		merged_hash_of(stable_hash(text.data, text.size), wanted->content.version.mode),
		err);
}

static int amend_base(const struct restoral *restoral, struct error *err)
{
	struct bases *bases = &restoral->at.layer->bases;
	const struct wanted *wanted = &restoral->wanted;

	if (wanted->follows_host && !wanted->is_hosts)
		return note_as_merged(bases, wanted, err);
	if (restoral->is_unseen && !wanted->content.version.kind)
		return bases_record_unseen(bases, wanted->path, wanted->is_complete, err);
	return restoral->doubt ? bases_set_doubt(bases, bases_find(bases, wanted->path),
						 restoral->doubt, err)
			       : 0;
}

/*
 * A base is recorded after its file is written. A version that lacks the host's edit must not pass
 * for an ordinary change if this process is killed in between.
 */
static int doubt_meanwhile(const struct restoral *restoral, enum doubt *old, struct error *err)
{
	struct layer *layer = restoral->at.layer;
	const char *path = restoral->at.path;
	struct base *base = bases_find(&layer->bases, path);

	*old = base ? base->doubt : NO_DOUBT;
	if (layer_is_git_data(layer, path) || restoral->is_merged)
		return 0;
	if (base)
		return bases_set_doubt(&layer->bases, base, MISSED_VERSION, err) ?: 1;
	return bases_record(&layer->bases, path, &(struct side){ { KIND_UNKNOWN }, -1 }, false,
			    err);
}

static bool has_base_already(const struct restoral *restoral)
{
	const struct wanted *wanted = &restoral->wanted;
	const struct base *base = bases_find(&restoral->at.layer->bases, wanted->path);

	return base && base->content_at && base->was_seen && !base->doubt && !base->fresh_mtime &&
	       !base->earlier.count && !wanted->is_hosts && wanted->base.version.inode &&
	       wanted->content.version.kind == KIND_FILE &&
	       version_untouched(&base->version, &wanted->base.version);
}

static int write_one(struct restoral *restoral, struct error *err)
{
	struct layer *layer = restoral->at.layer;
	enum doubt old;
	int is_doubted = doubt_meanwhile(restoral, &old, err);

	/* To delete what is in a directory has brought that into the upper directory. */
	if (!restoral->wanted.expected.version.kind) {
		struct side now = side_at(layer->upper_fd, restoral->at.path);

		if (now.version.kind == KIND_DIRECTORY)
			restoral->wanted.expected = now;
	}
	restoral->wanted.keeps_base = has_base_already(restoral);
	/* What the host has put beneath it since was not deleted with it. */
	restoral->wanted.is_complete = restoral->wanted.content.version.kind != KIND_DIRECTORY &&
				       !restoral->wanted.is_hosts;

	int result = is_doubted < 0 ? -1 : layer_write(layer, &restoral->wanted, err);

	if (result != WRITE_MUST_WAIT)
		return result < 0 ? -1 : amend_base(restoral, err);
	restoral->must_wait = true;
	return is_doubted ? bases_set_doubt(&layer->bases,
					    bases_find(&layer->bases, restoral->at.path), old, err)
			  : 0;
}

int restorals_write(struct restorals *restorals, struct error *err)
{
	for (enum restoral_turn turn = 0; turn < TURNS; turn++) {
		bool removes = turn == REMOVE || turn == REMOVE_OBJECTS;

		for (size_t i = 0; i < restorals->count; i++) {
			struct restoral *restoral =
				&restorals->items[removes ? restorals->count - 1 - i : i];

			if (turn_of(restoral) == turn && write_one(restoral, err) < 0)
				return -1;
		}
	}
	return 0;
}
