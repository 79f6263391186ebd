#include "worker/mounted_layer.h"

#include <sys/inotify.h>

#include "base/cleanup.h"
#include "base/path.h"
#include "host/git_directory.h"
#include "overlay/mask.h"
#include "overlay/mount.h"
#include "overlay/scan/copy_up_recovery.h"
#include "overlay/scan/git_paths.h"
#include "overlay/scan/prune.h"
#include "overlay/scan/reftables.h"
#include "overlay/sync/upper_copies.h"
#include "overlay/watch/inotify_share.h"
#include "worker/ask_keeper.h"
#include "worker/host_saves.h"

#define SCAN_DELAY_MS 50
#define UNWATCHED_DELAY_MS 1000

static char *path_of_index(const struct draft *draft, const struct layer *layer)
{
	const char *own =
		layer->is_git_directory
			? path_below(git_directory_named_by(draft->project), layer->host_path)
			: ".git";

	return own ? path_join(own, "index") : NULL;
}

void mounted_layer_init(struct mounted_layer *mounted, struct draft *draft, uint32_t number)
{
	struct layer *layer = &draft->layers.items[number];

	/* Each git status makes and removes that lock, and prompts run it all the time. */
	*mounted = (struct mounted_layer){ draft,
					   layer,
					   number,
					   .inotify_fd = inotify_share_init(),
					   .first_index = { path_of_index(draft, layer), -1 },
					   .watch = watch_new(".git", "index.lock") };
}

void mounted_layer_free(struct mounted_layer *mounted)
{
	if (mounted->layer->watch)
		host_saves_drop(mounted);
	strings_free(&mounted->saved);
	news_clear(&mounted->news);
	strings_free(&mounted->unchanged);
	strings_free(&mounted->unseen);
	scan_free(&mounted->held);
	free(mounted->outdated);
	free(mounted->first_index.path);
	fd_close(&mounted->first_index.fd);
}

void mounted_layer_schedule_scan(struct mounted_layer *mounted)
{
	timer_set(&mounted->scan, mounted->inotify_fd < 0 ? UNWATCHED_DELAY_MS : SCAN_DELAY_MS);
}

int mounted_layer_refresh(struct mounted_layer *mounted, struct error *err)
{
	mounted->generation++;
	mounted->news.has_any = true;
	return ask_keeper(MOUNT_REQUEST__KIND__REFRESH, mounted->number, 0, err);
}

/* Whether a jail may have written since the last call. */
static bool drain_events(const struct mounted_layer *mounted)
{
	_Alignas(struct inotify_event) char events[4096];
	bool any = mounted->inotify_fd < 0;

	while (inotify_share_read(mounted->inotify_fd, events, sizeof(events)) > 0)
		any = true;
	return any;
}

static void keep_changes(struct mounted_layer *mounted, struct scan *scan)
{
	scan_free(&mounted->held);
	mounted->held.changes = scan->changes;
	scan->changes = (struct scan){ 0 }.changes;
}

int mounted_layer_prune(struct mounted_layer *mounted, struct error *err)
{
	AUTO(scan_free) struct scan scan = { 0 };

	if (layer_prune(mounted->layer, &mounted->inotify_fd, &scan, err) < 0)
		return -1;
	mounted->covers_files = scan.covers_files;
	keep_changes(mounted, &scan);
	return 0;
}

int mounted_layer_mount(struct mounted_layer *mounted, struct error *err)
{
	struct layer *layer = mounted->layer;
	bool is_masked = layer->masked.count;

	if ((is_masked && mask_build(layer, err) < 0) ||
	    overlay_prepare(layer->fd, layer->lower_fd, err) < 0 ||
	    ask_keeper(is_masked ? MOUNT_REQUEST__KIND__MOUNT_MASKED : MOUNT_REQUEST__KIND__MOUNT,
		       mounted->number, 0, err) < 0)
		return -1;
	mounted->scanned_bases = layer->bases.end;
	layer->watch = &mounted->watch;
	drain_events(mounted);
	return layer_open_merged(layer, err);
}

int mounted_layer_unmount(struct mounted_layer *mounted, struct error *err)
{
	mounted->keeps_saves = false;
	host_saves_drop(mounted);
	/* An apply moves those directories to the undo store, where their watches would stay. */
	inotify_share_unwatch_all(mounted->inotify_fd);
	fd_close(&mounted->layer->merged_fd);
	return ask_keeper(MOUNT_REQUEST__KIND__UNMOUNT, mounted->number, 0, err);
}

static void note_if_outdated(struct mounted_layer *mounted, const struct side *host)
{
	if (!mounted->outdated && upper_copy_is_outdated(mounted->layer, host))
		mounted->outdated = xstrdup(host->path);
}

/* A directory that is no change cannot follow the host while it is mounted. */
static void note_if_directory_differs(struct mounted_layer *mounted, const char *path)
{
	struct version own = side_at(mounted->layer->upper_fd, path).version;

	if (own.kind != KIND_DIRECTORY)
		return;

	struct version host = side_at(mounted->layer->lower_fd, path).version;

	mounted->needs_pruning |= host.kind != KIND_DIRECTORY || host.mode != own.mode;
}

int mounted_layer_update_copies(struct mounted_layer *mounted, struct error *err)
{
	struct layer *layer = mounted->layer;

	free(mounted->outdated);
	mounted->outdated = NULL;
	note_if_directory_differs(mounted, "");
	LIST_FOR_EACH (path, &mounted->unchanged) {
		if (layer_is_git_data(layer, *path))
			continue;

		struct side host = side_at(layer->lower_fd, *path);

		if (upper_copy_update(layer, &host, err) < 0)
			return -1;
		note_if_outdated(mounted, &host);
		note_if_directory_differs(mounted, *path);
	}
	LIST_FOR_EACH (path, &mounted->unseen) {
		struct side host = side_at(layer->lower_fd, *path);

		if (!layer_is_git_data(layer, *path))
			note_if_outdated(mounted, &host);
	}
	return 0;
}

static bool is_new_work(const struct layer *layer, const struct change *change)
{
	/* A mere git status writes the index. */
	if (layer_is_git_data(layer, change->path) && streq(path_name(change->path), "index"))
		return false;
	/* One whiteout stands for a whole deleted directory. */
	return change->draft.ctime >= layer->since &&
	       (!change->is_implied || change->kind == CHANGE_DELETED);
}

static void move_strings(struct heap_strings *from, struct heap_strings *to)
{
	strings_free(to);
	*to = *from;
	*from = (struct heap_strings){ 0 };
}

static void keep_findings(struct mounted_layer *mounted, struct scan *scan)
{
	mounted->holds_changes = scan->changes.count;
	mounted->made_changes = mounted->may_have_conflicts = false;
	LIST_FOR_EACH (change, &scan->changes) {
		mounted->made_changes |= is_new_work(mounted->layer, change);
		mounted->may_have_conflicts |=
			change->is_conflict && !layer_is_git_data(mounted->layer, change->path);
	}
	mounted->needs_pruning = scan->unchanged_files || scan->opaque.count;
	mounted->covers_files = scan->covers_files;
	mounted->hides_new_names = scan->hides_new_names;
	move_strings(&scan->unchanged, &mounted->unchanged);
	move_strings(&scan->unseen, &mounted->unseen);
	keep_changes(mounted, scan);
}

int mounted_layer_scan(struct mounted_layer *mounted, struct error *err)
{
	AUTO(scan_free) struct scan scan = { 0 };
	struct layer *layer = mounted->layer;

	copy_ups_take_back(layer);

	bool was_written = drain_events(mounted);

	mounted->quiet.has_events |= was_written && mounted->inotify_fd >= 0;
	/* An apply writes no upper file, but moves bases. */
	if (!was_written && layer->bases.end == mounted->scanned_bases && !mounted->scan.due_at)
		return 0;

	/* A directory that it made must be looked up anew, or deleting in it leaves no whiteout. */
	if (layer->bases.end != mounted->scanned_bases)
		mounted_layer_refresh(mounted, err);

	int64_t start = monotonic_ms();

	/* If this fails, a scan stays due, so that no session begins with a base missing. */
	mounted->scan.due_at = start + UNWATCHED_DELAY_MS;
	mounted->generation++;
	host_saves_take(mounted);
	if (layer_scan(layer, &mounted->inotify_fd, &scan, err) < 0 ||
	    reftables_keep(layer, layer->merged_fd, &scan, err) < 0)
		return -1;

	/* After a compaction that found no room, another would only fill the disk again. */
	if (!layer->bases.is_behind && bases_are_bloated(&layer->bases) &&
	    bases_compact(&layer->bases, layer->fd, err) < 0)
		return -1;
	timer_rest(&mounted->scan, SHARE_OF_TIME * (monotonic_ms() - start));
	mounted->scanned_bases = layer->bases.end;
	quiet_note_scan(&mounted->quiet, layer, &scan);
	keep_findings(mounted, &scan);
	first_index_keep(&mounted->first_index, layer);

	/* What a jail wrote may be the end of the git command that the last catch-up ran into. */
	if (layer == mounted->draft->git_layer && draft_waits_for_git(mounted->draft))
		mounted->unchecked_events |= HOST_CHANGED_METADATA;
	if (mounted->may_have_conflicts && draft_merge_waits(mounted->draft))
		mounted->unchecked_events |= HOST_CHANGED_FILES;
	LIST_FOR_EACH (path, &mounted->unseen)
		if (!layer_is_git_data(layer, *path) && upper_copy_add(layer, *path, err) < 0)
			return -1;
	return mounted_layer_update_copies(mounted, err);
}

/* Any other failure comes up again, and is reported, when a jail leaves. */
void mounted_layer_scan_until(struct mounted_layer *mounted, int yield_fd)
{
	struct error err;

	mounted->layer->yield_fd = &yield_fd;
	if (mounted_layer_scan(mounted, &err) < 0 && err.code == EINTR)
		mounted->scan.due_at = monotonic_ms() + SCAN_DELAY_MS;
	mounted->layer->yield_fd = NULL;
}
