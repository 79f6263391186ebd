#include "overlay/scan/scan.h"

#include <poll.h>
#include <sys/inotify.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "base/path.h"
#include "host/tool_files.h"
#include "overlay/scan/base_rule.h"
#include "overlay/scan/git_paths.h"
#include "overlay/scan/reftables.h"
#include "overlay/scan/vanished.h"
#include "overlay/upper.h"
#include "overlay/watch/inotify_share.h"
#include "overlay/write.h"

#define WATCHED (IN_CREATE | IN_DELETE | IN_MOVE | IN_MODIFY | IN_ATTRIB | IN_CLOSE_WRITE)

/* More than that are a build's, and can wait until the jails have ended. */
#define MOST_UNSEEN 1000

struct scanner {
	struct layer *layer;
	struct scan *scan;
	int *inotify_fd;
	size_t visited;
};

/* A watch that cannot be had closes the descriptor, since its silence would then prove nothing. */
static void watch(const struct scanner *scanner, int directory_fd)
{
	int *fd = scanner->inotify_fd;

	if (fd && *fd >= 0 && directory_fd >= 0 &&
	    inotify_share_watch(*fd, directory_fd, WATCHED) < 0)
		inotify_share_close(fd);
}

/* A whiteout over a directory may stand for deletions beneath it, whatever its own base. */
static bool is_hidden_by_deletion(const struct entry *entry)
{
	return entry->draft.version.kind == KIND_ABSENT &&
	       (!entry->in_upper || entry->lower.version.kind != KIND_DIRECTORY);
}

bool layer_must_yield(const struct layer *layer)
{
	return layer->yield_fd && poll(&(struct pollfd){ *layer->yield_fd, POLLIN }, 1, 0) > 0;
}

static int enter(struct entry *entry, void *context, struct error *err)
{
	struct scanner *scanner = context;
	struct scan *scan = scanner->scan;

	if (layer_must_yield(scanner->layer))
		return error_set(err, EINTR, "scan the draft");
	watch(scanner, entry->upper_fd);
	if (base_rule_enter(scanner->layer, entry, err) < 0)
		return -1;
	entry->base->seen_in = scanner->layer->scans;
	scanner->visited++;
	if (entry->is_opaque)
		LIST_ADD(&scan->opaque, xstrdup(entry->path));
	/* With a doubt, a jail was shown it and has removed it. */
	entry->is_unseen = is_hidden_by_deletion(entry) &&
			   entry->base->version.kind == KIND_ABSENT && !entry->base->doubt &&
			   !paths_hold(&VIEW_OF(scanner->layer->masked), entry->path) &&
			   (entry->parent->is_unseen || entry->parent->upper_fd >= 0);
	scan->hides_new_names |=
		entry->is_opaque ||
		(entry->is_unseen && !layer_is_git_data(scanner->layer, entry->path));
	if (entry->is_unseen && entry->lower.version.kind && scan->unseen.count < MOST_UNSEEN)
		LIST_ADD(&scan->unseen, xstrdup(entry->path));
	if (entry->is_too_deep && !scan->too_deep)
		scan->too_deep = xstrdup(entry->path);

	/* A directory is judged after its contents, but listed before them. */
	entry->slot = scan->changes.count;
	LIST_ADD(&scan->changes, (struct change){ 0 });
	return 0;
}

/* What equals the host's is a change in a pinned draft all the same, since the host may move on. */
static bool is_changed(const struct layer *layer, const struct entry *entry,
		       const struct side *base)
{
	enum kind draft = entry->draft.version.kind, host = entry->host.version.kind;
	enum kind lower = entry->lower.version.kind;

	if (draft == KIND_DIRECTORY && host != KIND_DIRECTORY && entry->has_changed_child)
		return true;
	/* Both sides made the directory, and the host's mode will do. */
	if (draft == KIND_DIRECTORY && host == KIND_DIRECTORY && base->version.kind == KIND_ABSENT)
		return lower != KIND_DIRECTORY && !entry->has_changed_child;
	/* git touches the packs that it reuses, which copies them up whole. */
	if (draft == KIND_FILE && lower == KIND_FILE && layer_is_git_object(layer, entry->path))
		return false;
	/* Jails were shown a later version than the base, so to write the base is an edit too. */
	if (entry->base->doubt)
		return !sides_equal(&entry->draft, &entry->lower);
	if (draft == KIND_FILE && entry->base->fresh_mtime)
		return (entry->draft.version.mtime != entry->base->fresh_mtime ||
			entry->draft.version.mode != base->version.mode) &&
		       !sides_equal(&entry->draft, &entry->lower);
	/* It stays for the sake of what the jail could not see. */
	if (draft == KIND_ABSENT && entry->has_staying_child &&
	    !version_has_content(&entry->lower.version))
		return false;
	return !sides_equal(&entry->draft, base) && !sides_equal(&entry->draft, &entry->lower);
}

static bool is_conflict(const struct layer *layer, const struct entry *entry,
			const struct side *base)
{
	enum kind draft = entry->draft.version.kind, host = entry->host.version.kind;

	if (layer_is_pinned(layer) && !version_has_content(&entry->draft.version) &&
	    sides_equal(&entry->draft, &entry->host))
		return false;
	/* A directory's files carry the conflicts; making or removing it for them loses nothing. */
	if (entry->has_changed_child && draft == KIND_DIRECTORY && host == KIND_ABSENT)
		return false;
	if (entry->has_changed_child && draft == KIND_ABSENT && base->version.kind == KIND_UNKNOWN)
		return false;
	return entry->base->doubt == MISSED_VERSION || !sides_equal(base, &entry->host);
}

/*
 * When the host removed a file, 0.2.0 removed the draft's unchanged copy and kept its base. If the
 * host has made the file again, that looks like a jail's deletion. Such a return gives the file, or
 * a directory above it, a new ctime, and gives the parent of that an mtime as late. A restore of
 * the whole project from a backup changes only the ctimes.
 */
static bool may_have_come_back(const struct entry *entry)
{
	for (const struct entry *each = entry; each->parent; each = each->parent) {
		const struct version *host = &each->host.version;

		if (host->ctime != each->base->version.ctime &&
		    (each == entry || host->ctime != host->mtime) &&
		    host->ctime < each->parent->host.version.mtime + SECOND)
			return true;
	}
	return false;
}

static bool is_unproven_deletion(const struct layer *layer, const struct entry *entry)
{
	if (entry->draft.version.kind != KIND_ABSENT || entry->has_changed_child ||
	    entry->base->was_seen)
		return false;
	return entry->base->version.kind == KIND_UNKNOWN ||
	       (!layer_is_git_data(layer, entry->path) && may_have_come_back(entry));
}

static struct change describe(const struct layer *layer, const struct entry *entry,
			      const struct side *base)
{
	const struct version *draft = &entry->draft.version, *host = &entry->host.version;
	bool is_new = base->version.kind == KIND_ABSENT ||
		      (host->kind == KIND_ABSENT && ((base->fd < 0 && !layer_is_pinned(layer)) ||
						     draft->kind == KIND_DIRECTORY));
	struct change change = {
		.path = xstrdup(entry->path),
		.kind = draft->kind == KIND_ABSENT ? CHANGE_DELETED
			: is_new                   ? CHANGE_ADDED
						   : CHANGE_MODIFIED,
		.draft = *draft,
		.host = *host,
		.would_take_unseen = (draft->kind != KIND_DIRECTORY && entry->has_staying_child) ||
				     is_unproven_deletion(layer, entry),
	};

	change.is_conflict = change.would_take_unseen || is_conflict(layer, entry, base);
	change.is_implied =
		entry->has_changed_child && !change.is_conflict && change.kind != CHANGE_MODIFIED;
	return change;
}

static bool is_replacement(const struct entry *entry)
{
	return streq(path_name(entry->path), REPLACEMENT) && !entry->host.version.kind &&
	       entry->draft.version.kind && entry->draft.version.kind != KIND_DIRECTORY;
}

static int leave(struct entry *entry, void *context, struct error *err)
{
	struct scanner *scanner = context;
	struct scan *scan = scanner->scan;
	struct side base = bases_side(&scanner->layer->bases, entry->base, &entry->lower);
	bool is_special = entry->draft.version.kind == KIND_SPECIAL || is_replacement(entry);
	bool changed = !is_special && (is_changed(scanner->layer, entry, &base) ||
				       is_ref_that_jail_packed(scanner->layer, entry) ||
				       is_table_of_changed_list(scanner->layer, entry));

	if (changed) {
		scan->changes.items[entry->slot] = describe(scanner->layer, entry, &base);
	} else if (is_special) {
		LIST_ADD(&scan->special, xstrdup(entry->path));
	} else if (entry->in_upper && !entry->has_changed_child && !entry->is_too_deep) {
		LIST_ADD(&scan->unchanged, xstrdup(entry->path));
		scan->unchanged_files += entry->draft.version.kind != KIND_DIRECTORY;
		/* Its removal was applied, and the host has kept it for a new file. */
		if (!entry->draft.version.kind && entry->has_staying_child && !entry->is_unseen)
			LIST_ADD(&scan->unseen, xstrdup(entry->path));
	}
	scan->covers_files |= !layer_is_git_data(scanner->layer, entry->path);
	entry->parent->has_changed_child |= changed || entry->has_changed_child;
	entry->parent->has_staying_child |= !changed && entry->host.version.kind != KIND_ABSENT;
	return base_rule_leave(scanner->layer, entry, err);
}

/* A walk can miss what a running jail is moving, so each absence is checked by itself.
 * What has vanished is for the keeper to find. */
static bool is_uncovered(const struct base *base, void *context)
{
	const struct layer *layer = context;

	if (base->seen_in == layer->scans || is_table_of_base_list(layer, base))
		return false;
	return layer->is_being_pruned || (!upper_covers(layer->upper_fd, base->path) &&
					  (layer->watch || !has_vanished(layer, base)));
}

static void drop_empty_slots(struct scan *scan)
{
	size_t kept = 0;

	LIST_FOR_EACH (change, &scan->changes)
		if (change->path)
			scan->changes.items[kept++] = *change;
	scan->changes.count = kept;
}

/* A database and its log make sense only together, so the unchanged one must stay as well. */
static void keep_databases_whole(struct scan *scan)
{
	size_t kept = 0;

	LIST_FOR_EACH (path, &scan->unchanged) {
		AUTO_FREE char *database = database_of(*path);
		bool is_needed = false;

		ARRAY_FOR_EACH (ending, database_endings) {
			AUTO_FREE char *member = xprintf("%s%s", database, *ending);
			const struct change *change = scan_find(scan, member);

			is_needed |= change && change->draft.kind == KIND_FILE;
		}
		if (is_needed)
			free((char *)*path);
		else
			scan->unchanged.items[kept++] = *path;
	}
	scan->unchanged_files -= MIN(scan->unchanged_files, scan->unchanged.count - kept);
	scan->unchanged.count = kept;
}

static int compare_with_change(const void *path, const void *change)
{
	return path_compare(path, ((const struct change *)change)->path);
}

const struct change *scan_find(const struct scan *scan, const char *path)
{
	if (!scan->changes.count)
		return NULL;
	return bsearch(path, scan->changes.items, scan->changes.count, sizeof(struct change),
		       compare_with_change);
}

/* Returns 1 if it has changed the upper directory, and so has to be made again. */
static int scan_all(struct layer *layer, int *inotify_fd, struct scan *scan, struct error *err)
{
	struct scanner scanner = { layer, scan, inotify_fd };

	scan_free(scan);
	layer->scans++;
	saves_refresh(&layer->saves, layer->fd, layer->since);
	watch(&scanner, layer->upper_fd);
	if (layer_walk(layer, &(struct visitor){ enter, leave, &scanner }, err) < 0)
		return -1;
	drop_empty_slots(scan);
	keep_databases_whole(scan);
	if (scanner.visited == layer->bases.count)
		return 0;

	int restored = vanished_restore(layer, err);

	if (restored)
		return restored;
	return bases_sweep(&layer->bases, is_uncovered, layer, layer->is_being_pruned, err);
}

/* Held work must be had on a full disk too. The next scan comes to the same bases, or to none. */
int layer_scan(struct layer *layer, int *inotify_fd, struct scan *scan, struct error *err)
{
	layer->bases.can_defer = true;

	int result = scan_all(layer, inotify_fd, scan, err);

	if (result > 0)
		result = MIN(scan_all(layer, inotify_fd, scan, err), 0);
	layer->bases.can_defer = false;
	return result;
}

void scan_free(struct scan *scan)
{
	LIST_FOR_EACH (change, &scan->changes)
		free(change->path);
	LIST_FREE(&scan->changes);
	strings_free(&scan->unchanged);
	strings_free(&scan->opaque);
	strings_free(&scan->special);
	strings_free(&scan->unseen);
	free(scan->too_deep);
	*scan = (struct scan){ 0 };
}

struct side change_draft_side(const struct layer *layer, const struct change *change)
{
	return (struct side){ change->draft, layer->upper_fd, change->path };
}

struct side change_host_side(const struct layer *layer, const struct change *change)
{
	return (struct side){ change->host, layer->host_fd, change->path };
}

struct side change_base_side(const struct layer *layer, const struct change *change)
{
	struct side lower = layer_is_pinned(layer) ? side_at(layer->lower_fd, change->path)
						   : change_host_side(layer, change);

	return bases_side(&layer->bases, bases_find(&layer->bases, change->path), &lower);
}

struct side change_old_side(const struct layer *layer, const struct change *change)
{
	struct side base = change_base_side(layer, change);

	if (change->kind == CHANGE_ADDED)
		return (struct side){ { KIND_ABSENT }, -1 };
	return base.fd >= 0 ? base : change_host_side(layer, change);
}

bool change_is_git_data(const struct change *change)
{
	return path_has_component(change->path, ".git");
}
