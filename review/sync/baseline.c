#include "review/sync/baseline.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>

#include "base/cleanup.h"
#include "base/path.h"
#include "host/git.h"
#include "host/git_directory.h"
#include "overlay/scan/host_walk.h"
#include "review/git/host_git.h"

/* For the copies of what git lacks. A file beyond that can only become a conflict. */
#define COPY_ROOM (32 << 20)
/* A project with no repository may be a whole disk. */
#define MOST_UNTRACKED 20000
/* As git ls-files --debug has them after an entry, down to its size. */
#define STAT_LINES                                                                                 \
	"  ctime: %u:%u\n  mtime: %u:%u\n  dev: %*u\tino: %*u\n  uid: %*u\tgid: %*u\n  size: %u"

struct tracked {
	const char *path, *id;
	const char *stat_lines;
};

struct baseline {
	const struct layer *layer;
	POOL_LIST_OF(struct tracked) tracked; /* sorted by path */
	struct strings ignored;               /* sorted; a directory ends in a slash */
	int64_t index_written_at;
	struct bases copies;
	FILE *clean;
};

static void baseline_close(struct baseline *baseline)
{
	bases_close(&baseline->copies);
	if (baseline->clean)
		fclose(baseline->clean);
}

static int compare_tracked(const void *a, const void *b)
{
	return strcmp(((const struct tracked *)a)->path, ((const struct tracked *)b)->path);
}

/* An entry is "MODE ID STAGE\tPATH", and its lines come after its NUL, so before the next entry. */
static void read_index(struct baseline *baseline, const struct bytes *listing)
{
	const char *field;

	for (size_t at = 0; (field = git_next_field(listing, &at));) {
		if (baseline->tracked.count)
			baseline->tracked.items[baseline->tracked.count - 1].stat_lines = field;
		while (*field == ' ' && strchr(field, '\n'))
			field = strchr(field, '\n') + 1;

		const char *id = strchr(field, ' '), *path = strchr(field, '\t');

		if (id && path)
			POOL_ADD(&baseline->tracked, (struct tracked){ path + 1, id + 1, "" });
	}
	/* The last entry's lines have no NUL of their own. */
	if (baseline->tracked.count) {
		struct tracked *last = &baseline->tracked.items[baseline->tracked.count - 1];

		last->stat_lines = last->path + strlen(last->path) + 1;
	}
	LIST_SORT(&baseline->tracked, compare_tracked);
}

/* Neither question makes git read a file, which could run a filter. */
static void ask_git(const struct review *review, struct baseline *baseline)
{
	const char *project = review->project.path, *path;
	const char *git = review->git_directory ? git_directory_named_by(project)
						: pool_keep(path_join(project, ".git"));
	struct bytes listing = { 0 }, ignored = { 0 };
	struct stat index;

	if (stat(pool_keep(path_join(git, "index")), &index) == 0)
		baseline->index_written_at = nanoseconds(index.st_mtim);
	if (host_git_ask(project, &WORDS("ls-files", "--stage", "--debug", "-z"), NULL, &listing))
		read_index(baseline, &listing);
	if (baseline->tracked.count)
		host_git_ask(project,
			     &WORDS("ls-files", "--others", "--ignored", "--exclude-standard",
				    "--directory", "-z"),
			     NULL, &ignored);
	for (size_t at = 0; (path = git_next_field(&ignored, &at));)
		POOL_ADD(&baseline->ignored, path);
	strings_sort(&baseline->ignored);
}

/* As git has it, a file from the tick in which the index was written may have changed unseen. */
static bool is_clean(const struct baseline *baseline, const struct tracked *entry,
		     const struct stat *file)
{
	unsigned noted[5];

	/* NOLINTNEXTLINE(cert-err34-c): a number that is out of range matches no file */
	return sscanf(entry->stat_lines, STAT_LINES, &noted[0], &noted[1], &noted[2], &noted[3],
		      &noted[4]) == ARRAY_LENGTH(noted) &&
	       noted[0] == file->st_ctim.tv_sec && noted[1] == file->st_ctim.tv_nsec &&
	       noted[2] == file->st_mtim.tv_sec && noted[3] == file->st_mtim.tv_nsec &&
	       noted[4] == file->st_size && S_ISREG(file->st_mode) &&
	       nanoseconds(file->st_ctim) < baseline->index_written_at;
}

static bool changed_lately(const struct baseline *baseline, const struct walk_entry *entry)
{
	return ctime_is_since(nanoseconds(entry->status.st_ctim), baseline->layer->since);
}

static int note(struct baseline *baseline, const char *path, enum kind kind, struct error *err)
{
	return bases_record(&baseline->copies, path, &(struct side){ { kind }, -1 }, false, err);
}

/* One that has changed may have lost a file, and with its parent, may have been moved into place.
 */
static int add_directory(struct baseline *baseline, struct walk_entry *entry, struct error *err)
{
	AUTO_FREE char *as_listed = xprintf("%s/", entry->path);

	if (strings_search(&baseline->ignored, as_listed))
		return note(baseline, entry->path, KIND_SPECIAL, err);
	if (baseline->copies.count > MOST_UNTRACKED ||
	    (entry->parent && changed_lately(baseline, entry->parent) &&
	     changed_lately(baseline, entry) &&
	     entry->status.st_ctim.tv_nsec != entry->status.st_mtim.tv_nsec) ||
	    walk_enter(entry) < 0)
		return note(baseline, entry->path, KIND_UNKNOWN, err);
	/* Once it is listed, so that this covers the time until then. */
	if (walk_stat(entry) < 0 || changed_lately(baseline, entry))
		return note(baseline, entry->path, KIND_UNKNOWN, err);
	return 0;
}

static int add_file(struct baseline *baseline, const struct walk_entry *entry, struct error *err)
{
	const struct tracked *tracked =
		baseline->tracked.count
			? bsearch(&(struct tracked){ entry->path }, baseline->tracked.items,
				  baseline->tracked.count, sizeof(*tracked), compare_tracked)
			: NULL;

	if (!changed_lately(baseline, entry) && tracked &&
	    is_clean(baseline, tracked, &entry->status)) {
		fprintf(baseline->clean, "%c%s%c%.*s %jd %o", 0, entry->path, 0,
			(int)strcspn(tracked->id, " "), tracked->id,
			(intmax_t)entry->status.st_size, entry->status.st_mode & ACCESSPERMS);
		return 0;
	}

	struct side file = side_at(entry->dir_fd, entry->name);

	if (ctime_is_since(file.version.ctime, baseline->layer->since) || !file.version.kind ||
	    file.version.size > EARLIER_CONTENT_LIMIT || baseline->copies.end > COPY_ROOM)
		return note(baseline, entry->path, KIND_UNKNOWN, err);
	return bases_record(&baseline->copies, entry->path, &file, false, err);
}

/* It serves only for files that the host has saved, and only the worker takes note of those. */
static bool is_needless(const struct layer *layer, int worker_fd)
{
	return poll(&(struct pollfd){ worker_fd }, 1, 0) > 0 && saves_are_none(layer->fd);
}

/* Returns 1 if it has left off. */
static int add_all(struct baseline *baseline, int worker_fd, struct error *err)
{
	WALK (entry, baseline->layer->host_fd, "") {
		if (streq(entry->name, ".git") || !host_shows(baseline->layer, entry))
			continue;
		if (S_ISDIR(entry->status.st_mode) && is_needless(baseline->layer, worker_fd))
			return 1;
		if ((S_ISDIR(entry->status.st_mode) ? add_directory(baseline, entry, err)
						    : add_file(baseline, entry, err)) < 0)
			return -1;
	}
	return 0;
}

int baseline_make(struct review *review, int worker_fd, struct error *err)
{
	struct layer *layer = review->draft.project_layer;

	layer->since = draft_read_since(&review->draft, PROJECT_LAYER);

	AUTO(baseline_close) struct baseline baseline = { layer, .copies.fd = -1 };
	const char *path = pool_keep(baseline_path(layer->since));
	const char *incoming = pool_printf("%s.%d", path, getpid());
	AUTO_FD int fd =
		mkdirat(layer->fd, incoming, 0700) < 0 ? -1 : open_directory(layer->fd, incoming);

	if (fd < 0)
		return error_set(err, errno, "make %s", incoming);
	if (bases_load(&baseline.copies, fd, err) < 0)
		return -1;
	baseline.clean = fdopen(open_file(fd, CLEAN_LIST, O_WRONLY | O_CREAT), "w");
	if (!baseline.clean)
		return error_set(err, errno, "write %s", incoming);
	ask_git(review, &baseline);

	int added = add_all(&baseline, worker_fd, err);

	if (added != 0)
		return added < 0 ? -1 : remove_tree(layer->fd, incoming, err);
	bases_note_length(&baseline.copies);
	if (fflush(baseline.clean) != 0 || ferror(baseline.clean) ||
	    renameat(layer->fd, incoming, layer->fd, path) < 0)
		return error_set(err, errno, "write %s", path);
	return 0;
}
