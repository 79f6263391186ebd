/* Two sides of one file, in memory, and what libgit2 makes of their difference. */
#pragma once

#include <git2.h>

#include "base/files.h"
#include "overlay/version.h"

/* A larger file is never read into memory, and a patch only names it. */
#define TEXT_LIMIT (32 << 20)

struct comparison {
	struct bytes old, new;
	git_patch *patch; /* NULL if either side is too large */
	bool is_binary;
	size_t added, deleted; /* lines */
};

/* Empty for a side that has no content. Reports through errno. */
int text_load(const struct side *side, struct bytes *text);

/* `path` is for messages. With `encodes_binary`, the patch can carry a binary file. */
int comparison_make(struct comparison *comparison, const char *path, const struct side *old,
		    const struct side *new, bool encodes_binary, struct error *err);
void comparison_free(struct comparison *comparison);

void libgit2_start(void);
