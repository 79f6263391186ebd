#include "jail/init/misses.h"

#include <fcntl.h>
#include <search.h>
#include <stdio.h>

#include "base/cleanup.h"
#include "base/path.h"
#include "base/resolve.h"
#include "jail/protocol/misses.h"

/* Each takes memory from the pool. */
#define MOST_RESOLVED 100000

static int compare(const void *a, const void *b)
{
	return strcmp(a, b);
}

static pthread_mutex_t *lock(struct misses *misses)
{
	pthread_mutex_lock(&misses->lock);
	return &misses->lock;
}

static void unlock(pthread_mutex_t **held)
{
	pthread_mutex_unlock(*held);
}

/* Returns the copy that is kept; or NULL if `text` was known. */
static const char *learn(struct misses *misses, const char *text)
{
	if (tfind(text, &misses->known, compare))
		return NULL;
	return *(const char **)must_have(tsearch(pool_printf("%s", text), &misses->known, compare));
}

static void add(struct misses *misses, char letter, const char *path)
{
	AUTO_FREE char *text = xprintf("%c%s", letter, path);
	AUTO(unlock) pthread_mutex_t *held = lock(misses);

	if (misses->entries.count == MOST_MISSES ||
	    misses->bytes + strlen(text) >= MOST_MISSED_BYTES) {
		misses->are_too_many = true;
		return;
	}

	const char *entry = learn(misses, text);

	if (entry) {
		POOL_ADD(&misses->entries, entry);
		misses->bytes += strlen(entry) + 1;
	}
}

/* 0 if it exists, and ELOOP if a link is on the way. */
static int failure_without_links(const char *path)
{
	AUTO_FD int fd = open_without_links(AT_FDCWD, path, O_PATH);

	return fd < 0 ? errno : 0;
}

/*
 * Where the jail's own links lead, as a virtual environment's python does to a toolchain. The
 * caller frees the result, which is NULL if this path has been dealt with.
 */
static char *follow_links(struct misses *misses, const char *path, bool has_links)
{
	if (!has_links)
		return path_normalize(path);

	AUTO(unlock) pthread_mutex_t *held = lock(misses);

	misses->are_too_many |= misses->resolved == MOST_RESOLVED;
	if (misses->resolved == MOST_RESOLVED || !learn(misses, path))
		return NULL;
	misses->resolved++;
	return xstrdup(path_resolve(path).path);
}

static bool fails_with(int code, const char *path, int mode)
{
	return access(path, mode) < 0 && errno == code;
}

static void try_reading(struct misses *misses, const char *path, char letter)
{
	int failure = failure_without_links(path);
	bool is_absent = failure == ELOOP ? fails_with(ENOENT, path, F_OK) : failure == ENOENT;
	AUTO_FREE char *real = is_absent ? follow_links(misses, path, failure == ELOOP) : NULL;

	if (real && !paths_hold(&misses->shown, real))
		add(misses, letter, real);
}

static void try_writing(struct misses *misses, const char *path, enum lookup_kind kind)
{
	AUTO_FREE char *normal = path_normalize(path);
	AUTO_FREE char *directory = path_parent(normal);
	bool exists = access(path, F_OK) == 0;
	const char *written = exists && kind == LOOKUP_WRITES ? path : directory;

	if (kind != LOOKUP_REMOVES && !exists && fails_with(ENOENT, directory, F_OK))
		try_reading(misses, path, MISS_NO_DIRECTORY);
	/* These would fail on the host too. */
	if (kind == (exists ? LOOKUP_MAKES : LOOKUP_REMOVES) || !fails_with(EROFS, written, W_OK))
		return;

	AUTO_FREE char *real =
		follow_links(misses, written, failure_without_links(written) == ELOOP);

	if (real)
		add(misses, MISS_READ_ONLY, real);
}

void misses_try(struct misses *misses, const char *path, enum lookup_kind kind)
{
	/* A jail has its own, and /proc/self would be init. */
	if (path_is_within(path, "/proc") ||
	    (path_is_within(path, "/dev") && !path_is_within(path, "/dev/shm")))
		return;
	/* Many runtimes ask here for their limits, and none needs an answer. */
	if (path_is_within(path, "/sys/fs") || path_is_within(path, "/sys/kernel"))
		return;
	if (kind == LOOKUP_READS || kind == LOOKUP_WRITES)
		try_reading(misses, path, MISS_ABSENT);
	if (kind != LOOKUP_READS)
		try_writing(misses, path, kind);
}

static bool is_still_missed(const char *entry)
{
	AUTO_FREE char *directory = *entry == MISS_NO_DIRECTORY ? path_parent(entry + 1) : NULL;

	return *entry == MISS_READ_ONLY || fails_with(ENOENT, directory ?: entry + 1, F_OK);
}

struct bytes misses_pack(struct misses *misses)
{
	AUTO(unlock) pthread_mutex_t *held = lock(misses);
	struct bytes packed = { pool_alloc(misses->bytes + 2) };
	char *end = packed.data;

	LIST_FOR_EACH (entry, &misses->entries)
		if (is_still_missed(*entry))
			end = stpcpy(end, *entry) + 1;
	if (misses->are_too_many)
		end = stpcpy(end, (char[]){ MISS_TOO_MANY, 0 }) + 1;
	packed.size = end - packed.data;
	return packed;
}
