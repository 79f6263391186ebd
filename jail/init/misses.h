/* Tells which of a traced command's paths the jail lacks, by trying each, and keeps those. */
#pragma once

#include <pthread.h>

#include "base/files.h"
#include "seccomp/lookups.h"

/* Starts zeroed but for `shown` and `lock`. All is in the pool. Any thread may use it. */
struct misses {
	struct strings shown; /* what is missing in these is not kept */
	pthread_mutex_t lock; /* for all that follows */
	struct strings entries;
	size_t bytes;
	void *known;     /* a search tree of `entries` and of the paths that have been resolved */
	size_t resolved; /* how many of those */
	bool are_too_many;
};

void misses_try(struct misses *misses, const char *path, enum lookup_kind kind);
/* As jail/protocol/misses.h has them, less what the jail has made for itself since. */
struct bytes misses_pack(struct misses *misses);
