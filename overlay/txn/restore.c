/* Brings the drops of the last apply or discard back into the draft. */
#include "overlay/txn/drops.h"

#include <fcntl.h>
#include <stdio.h>

#include "base/channel.h"
#include "base/cleanup.h"
#include "base/files.h"
#include "base/path.h"
#include "host/record.h"
#include "overlay/txn/live_restore.h"
#include "overlay/txn/pinned.h"
#include "overlay/txn/undo_store.h"
#include "overlay/upper.h"

/* One layer's part of an undo. */
struct restorer {
	struct site last, undo;
	struct undo_store store; /* the last journal's, with the undo's steps */
	POOL_LIST_OF(Journal__Drop *) left_drops;
};

static void restorer_close(struct restorer *restorer)
{
	site_close(&restorer->last);
	site_close(&restorer->undo);
	undo_store_close(&restorer->store);
}

/* Into an unmounted draft, by a rename. */
static int put_back(const struct layer *layer, const struct undo_store *store,
		    const Journal__Drop *drop)
{
	struct side held = { version_from_record(drop->held), -1 };
	AUTO_FD int dir_fd = layer_make_upper_parent(layer, drop->path);
	const char *name = path_name(drop->path);
	struct version present;

	/* A whiteout or a file above it deletes it already. */
	if (dir_fd < 0)
		return held.version.kind == KIND_ABSENT && is_no_directory(errno) ? 0 : -1;
	if (version_look(dir_fd, name, &present, NULL) < 0)
		return -1;
	if (held.version.kind == KIND_DIRECTORY && present.kind == KIND_DIRECTORY)
		return fchmodat(dir_fd, name, held.version.mode, 0);
	if (held.version.kind == KIND_DIRECTORY)
		return unlinkat(dir_fd, name, 0) < 0 && errno != ENOENT
			       ? -1
			       : side_copy(&held, dir_fd, name);
	if (present.kind == KIND_DIRECTORY && remove_tree(dir_fd, name, &(struct error){ 0 }) < 0)
		return -1;
	if (held.version.kind == KIND_ABSENT)
		return whiteout_make(dir_fd, name);

	AUTO_FD int held_fd = open_parent(store->held_fd, drop->path);

	/* A new mtime, so that a build in the jail notices. It is missing only if it is back. */
	if (held_fd < 0 ||
	    (!drop->keeps_mtime && utimensat(held_fd, name, NULL, AT_SYMLINK_NOFOLLOW) < 0) ||
	    renameat(held_fd, name, dir_fd, name) < 0)
		return errno == ENOENT ? 0 : -1;
	return 0;
}

/*
 * An apply while jails ran kept no copy of what it gave the host, and the undo has just taken that
 * out again. Unknown if the version is not to be had, since the draft kept it or has a later one.
 */
static struct side version_to_restore(const struct restorer *restorer, const Journal__Drop *drop)
{
	struct side side = { version_from_record(drop->held), -1 };

	if (!version_has_content(&side.version))
		return side;

	const struct numbered_step *step = undo_store_step(&restorer->store, drop->path);

	side = side_at(restorer->store.held_fd, drop->path);
	if (!side.version.kind && step && restorer->last.journal->jails_run &&
	    !drop_loses_work(drop))
		side = side_at(restorer->undo.staging_fd, pool_printf("%zu", step->number));
	return side.version.kind ? side : (struct side){ { KIND_UNKNOWN }, -1 };
}

static int restore_base(const struct restorer *restorer, const Journal__Drop *drop,
			struct error *err)
{
	struct layer *layer = restorer->last.layer;
	struct side base;

	if ((drop->base_was_host &&
			     undo_store_find_written(&restorer->store, layer, drop->path, &base)
		     ? bases_record_applied(&layer->bases, drop->path, &base,
					    drop->held->kind != KIND_DIRECTORY, err)
		     : copy_base(&restorer->store.bases, &layer->bases, drop->path, err)) < 0)
		return -1;
	return bases_set_undone(&layer->bases, drop->path, true, err);
}

static int restore_unmounted(const struct restorer *restorer, const struct live_write *write,
			     struct error *err)
{
	const Journal__Drop *drop = write->drop;
	struct layer *layer = restorer->last.layer;
	struct wanted wanted = { drop->path,
				 side_at(layer->upper_fd, drop->path),
				 write->content,
				 { { KIND_UNKNOWN }, -1 },
				 drop->keeps_mtime ? write->content.version.mtime : 0 };

	if (write->content.fd < 0 || write->content.fd == restorer->store.held_fd)
		return put_back(layer, &restorer->store, drop) < 0
			       ? error_set(err, errno, "put %s back into the draft", drop->path)
			       : 0;
	/* It is there if an interrupted undo has brought it back. */
	if (version_has_content(&wanted.expected.version))
		return 0;

	int result = layer_write(layer, &wanted, err);

	return result == WRITE_MUST_WAIT
		       ? error_set(err, 0, "put %s back into the draft", drop->path)
		       : result;
}

/* Returns 1 if it is left for a later undo. */
static int restore_live(const struct restorer *restorer, const struct live_write *write,
			struct error *err)
{
	const Journal__Drop *drop = write->drop;
	int result = live_restore(restorer->last.layer, write,
				  journal_found(restorer->undo.journal, drop->path), err);

	if (result <= WRITE_IS_DONE)
		return result;
	/* A directory stays for what has been put in it since. */
	if (drop_loses_work(drop))
		return write->content.version.kind ||
		       side_in_jail(restorer->last.layer, drop->path).version.kind !=
			       KIND_DIRECTORY;
	if (result == WRITE_MUST_WAIT && drop->fate == JOURNAL__DROP__FATE__COPIED &&
	    version_has_content(&write->content.version))
		return error_set(err, 0, "a jail is writing %s", drop->path);
	return 0;
}

/*
 * Or it would be judged as a jail's, which could make it a conflict, or have the base forget the
 * earlier versions from which a jail may yet write.
 */
static int note_as_our_write(struct layer *layer, const struct live_write *write, struct error *err)
{
	struct base *base = bases_find(&layer->bases, write->drop->path);
	AUTO(content_close) struct content content = { -1 };

	if (!base->earlier.count)
		return 0;
	if (write->content.version.kind != KIND_FILE)
		return bases_forget_earlier(&layer->bases, base, err);
	if (write->content.version.size > BASE_CONTENT_LIMIT ||
	    content_open(&write->content, &content) < 0)
		return 0;

	AUTO_FREE char *text = xzalloc(content.size + 1);

	if (content_read(&content, 0, text, content.size) < 0)
		return 0;
	return bases_set_merged_hash(
		&layer->bases, base,
		merged_hash_of(stable_hash(text, content.size), write->content.version.mode), err);
}

static int restore(struct restorer *restorer, const struct live_write *write,
		   struct left_paths *left, struct error *err)
{
	const Journal *undo = restorer->undo.journal;
	const Journal__Found *found = journal_found(undo, write->drop->path);
	bool stays = (found && !found->replaced) || write->content.version.kind == KIND_UNKNOWN;
	int result =
		stays ? 0
		      : (undo->jails_run ? restore_live : restore_unmounted)(restorer, write, err);

	if (result < 0 || (result == 0 && restore_base(restorer, write->drop, err) < 0))
		return -1;
	if (result == 0)
		return stays ? 0 : note_as_our_write(restorer->last.layer, write, err);
	POOL_ADD(&restorer->left_drops, (Journal__Drop *)write->drop);
	left_add(left, restorer->last.layer, write->drop->path, NULL);
	return 0;
}

static int restore_pin(const struct restorer *restorer, struct error *err)
{
	struct layer *layer = restorer->last.layer;
	const Journal *last = restorer->last.journal;
	const struct undo_store *store = &restorer->store;
	struct pin_entries bases = { 0 };

	for (size_t i = 0; layer_is_pinned(layer) && i < last->n_drops; i++) {
		const Journal__Drop *drop = last->drops[i];
		const struct base *kept = bases_find(&store->bases, drop->path);
		struct side base = { { KIND_UNKNOWN }, -1 };

		if (kept)
			base = bases_side(&store->bases, kept, &base);
		else if (!undo_store_find_written(store, layer, drop->path, &base))
			base.version.kind = KIND_UNKNOWN;
		if (drop->fate != JOURNAL__DROP__FATE__DISCARDED)
			POOL_ADD(&bases,
				 (struct pin_entry){ drop->path, base, base.version.mtime });
	}
	return pinned_take_back(layer, &bases, err);
}

static int restore_layer(struct restorer *restorer, struct left_paths *left, struct error *err)
{
	const Journal *last = restorer->last.journal;
	struct live_writes writes = { 0 };

	if (undo_store_open(&restorer->store, restorer->last.store_fd, restorer->undo.journal,
			    err) < 0 ||
	    restore_pin(restorer, err) < 0)
		return -1;
	for (size_t i = 0; i < last->n_drops; i++)
		POOL_ADD(&writes,
			 (struct live_write){ last->drops[i],
					      version_to_restore(restorer, last->drops[i]) });
	if (restorer->undo.journal->jails_run)
		live_writes_order(restorer->last.layer, &writes);
	LIST_FOR_EACH (write, &writes)
		if (restore(restorer, write, left, err) < 0)
			return -1;
	/* The undo store is removed next, and must not be gone while these are not on disk. */
	return syncfs(restorer->last.store_fd) < 0 ? error_set(err, errno, "sync the draft") : 0;
}

static int compare_drops(const void *a, const void *b)
{
	return path_compare((*(Journal__Drop *const *)a)->path, (*(Journal__Drop *const *)b)->path);
}

/* In the pool. */
static Journal *discard_of_the_left(struct restorer *restorer)
{
	Journal *part = pool_alloc(sizeof(*part));

	LIST_SORT(&restorer->left_drops, compare_drops);
	journal__init(part);
	part->format = restorer->last.journal->format;
	part->purpose = JOURNAL__PURPOSE__DISCARD;
	part->drops = restorer->left_drops.items;
	part->n_drops = restorer->left_drops.count;
	return part;
}

/* It keeps its time, and so its place among those of the project's other drafts. */
static int replace_last(const struct draft *draft, const Journal *journal, struct error *err)
{
	const char *done = UNDO_DIRECTORY "/" DONE_RECORD;
	struct timespec time = as_time(side_at(draft->fd, done).version.mtime);

	if (record_write(pool_printf("%s/" UNDO_DIRECTORY, draft->path), DONE_RECORD,
			 &journal->base, MUST_SURVIVE_POWER_CUT, err) < 0)
		return -1;
	utimensat(draft->fd, done, (struct timespec[]){ time, time }, 0);
	return 0;
}

int drops_restore(const struct draft *draft, const Journal *undo, struct left_paths *left,
		  struct error *err)
{
	AUTO(message_free) Journal *last = NULL;
	Journal no_steps = JOURNAL__INIT, *rest = NULL, **end = &rest;
	size_t index = 0;

	no_steps.jails_run = undo->jails_run;
	if (journal_read_last(draft, &last, err) < 0)
		return -1;
	for (const Journal *part = last; part;
	     part = part->next, undo = undo->next ?: &no_steps, index++) {
		AUTO(restorer_close)
		struct restorer restorer = { .undo = { .store_fd = -1, .staging_fd = -1 },
					     .store = { -1, { .fd = -1 } } };

		if (site_open(&restorer.last, draft, index, UNDO_DIRECTORY, part, err) < 0 ||
		    site_open(&restorer.undo, draft, index, PENDING_DIRECTORY, undo, err) < 0 ||
		    restore_layer(&restorer, left, err) < 0)
			return -1;
		*end = discard_of_the_left(&restorer);
		end = &(*end)->next;
	}
	return left->count ? replace_last(draft, rest, err) : 0;
}
