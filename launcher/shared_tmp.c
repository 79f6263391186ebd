#include "launcher/shared_tmp.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/param.h>
#include <time.h>

#include "base/cleanup.h"
#include "base/path.h"
#include "base/process.h"
#include "base/walk.h"
#include "confine/child.h"
#include "overlay/draft.h"
#include "profiles/default_limits.h"

#define LEAST_FOR_AN_INODE 4096
#define MOST_NAMED 5
/* For each this many ms that a walk has taken, the commands of one second go without. */
#define MS_FOR_A_SECONDS_REST 50

struct trimming {
	const char *path;
	uint64_t limit;
};

struct sized_name {
	const char *name;
	uint64_t size;
};

struct sized_names {
	POOL_LIST_OF(struct sized_name);
};

static const struct mount *find_mount(const struct plan *plan)
{
	LIST_FOR_EACH (mount, &plan->mounts)
		if (mount->is_shared)
			return mount;
	return NULL;
}

int shared_tmp_acquire(struct acquired *acquired, const char *directory, struct error *err)
{
	const struct mount *mount = find_mount(acquired->plan);

	if (!mount)
		return 0;

	const char *key = acquired->plan->loopback;
	const char *path = pool_printf("%s/" SHARED_TMP_DIRECTORY "/%016" PRIx64, directory,
				       stable_hash(key, strlen(key)));

	/* A jail may have closed it even to its owner. */
	if (chmod(path, 01777) < 0) {
		AUTO_FD int fd = make_directories(AT_FDCWD, path, err);

		if (fd < 0)
			return -1;
		if (chmod(path, 01777) < 0)
			return error_set(err, errno, "set the mode of %s", path);
	}
	acquired_for(acquired, mount)->source = path_resolve(path).path;
	return 0;
}

/* Returns the sum. */
static uint64_t measure_top_entries(int fd, struct sized_names *entries)
{
	uint64_t total = 0;

	WALK (entry, fd, "") {
		if (entry->depth == 1)
			POOL_ADD(entries, (struct sized_name){ pool_printf("%s", entry->name) });
		if (entries->count && walk_stat(entry) == 0) {
			uint64_t size =
				MAX(entry->status.st_blocks * S_BLKSIZE, LEAST_FOR_AN_INODE);

			entries->items[entries->count - 1].size += size;
			total += size;
		}
		walk_enter(entry);
	}
	return total;
}

static int largest_first(const void *left, const void *right)
{
	const struct sized_name *a = left, *b = right;

	return (a->size < b->size) - (a->size > b->size);
}

static int remove_largest(const void *context, FILE *answer, struct error *err)
{
	const struct trimming *trimming = context;
	AUTO_FD int fd = open_directory(AT_FDCWD, trimming->path);
	struct sized_names entries = { 0 };
	uint64_t total = measure_top_entries(fd, &entries);

	LIST_SORT(&entries, largest_first);
	for (size_t i = 0; total > trimming->limit; total -= entries.items[i++].size) {
		if (remove_tree(fd, entries.items[i].name, err) < 0)
			return -1;
		if (i <= MOST_NAMED)
			fprintf(answer, "%s%s", i ? ", " : "",
				i < MOST_NAMED ? entries.items[i].name : "and more");
	}
	return 0;
}

static void trim(const struct trimming *trimming)
{
	const struct file_rule files[] = { { MAY_WRITE, WORDS(trimming->path) }, { 0 } };
	struct bytes answer;
	struct error err;

	if (confine_child(&(struct confinement){ files, .calls = CALLS_OF_HOME }, remove_largest,
			  trimming, &answer, &err) < 0)
		report("the shared /tmp could not be held to limits.tmp: %s", err.text);
	else if (answer.size)
		report("the shared /tmp held more than %" PRIu64 " MiB, so this was removed from "
		       "it: %s; for more room, raise limits.tmp in a profile",
		       trimming->limit >> 20, answer.data);
}

void shared_tmp_trim(const struct acquired *acquired)
{
	const struct mount *mount = find_mount(acquired->plan);
	const char *path = mount ? acquired_for(acquired, mount)->source : NULL;
	/* Its mtime says until when the walks rest. No jail can reach it. */
	const char *parent = path ? pool_keep(path_parent(path)) : NULL;
	int64_t began = monotonic_ms();
	struct timespec now;
	struct stat status;

	if (!path || count_names(AT_FDCWD, path) <= 0)
		return;
	clock_gettime(CLOCK_REALTIME, &now);
	if (stat(parent, &status) == 0 && status.st_mtime > now.tv_sec)
		return;
	trim(&(struct trimming){ path, limit_on_tmp(acquired->plan->limits) });
	now.tv_sec += (monotonic_ms() - began) / MS_FOR_A_SECONDS_REST;
	utimensat(AT_FDCWD, parent, (struct timespec[]){ now, now }, 0);
}
