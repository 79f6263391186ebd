/* The git object store of a draft's history. It has only packs, and those have only blobs. */
#pragma once

#include "overlay/points/log.h"
#include "review/content/libgit2.h"

#define OBJECTS_DIRECTORY HISTORY_DIRECTORY "/objects"
#define PACKS_DIRECTORY OBJECTS_DIRECTORY "/pack"

/* NULL if it cannot be opened. The caller frees it. */
git_odb *store_open(const char *draft);

/* The content of a version, wherever that is. `store` may be NULL. False if it is not intact. */
bool store_read(git_odb *store, const struct points *points, const Kept *kept,
		struct bytes *content);
