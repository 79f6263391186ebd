/* Two sides of one file, in memory, and what libgit2 makes of their difference. */
#pragma once

#include "base/files.h"
#include "overlay/version.h"
#include "review/content/libgit2.h"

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

/* What the patch has of a file with a NUL. */
enum binary_form {
	BINARY_NAMED,
	BINARY_ENCODED,
	BINARY_AS_TEXT,
};

/* `path` is for messages. */
int comparison_make(struct comparison *comparison, const char *path, const struct side *old,
		    const struct side *new, enum binary_form form, struct error *err);
void comparison_free(struct comparison *comparison);

/*
 * Merges the host's and the draft's changes to the base, given in that order with the base first.
 * Returns NULL, with the result as a side that is otherwise `like`; or why they cannot be merged.
 */
const char *text_merge(const struct side sides[3], const struct version *like,
		       const struct side **merged);

/* The same, but lines that both changed stand between git's markers. It fails if there are none. */
const char *text_mark(const struct side sides[3], const struct version *like,
		      const char *const labels[2], const struct side **marked);

/* A side in memory with that content, which is otherwise `like`; NULL on failure. */
const struct side *text_spool(const struct bytes *text, const struct version *like);

/* The old text with the hunks that `wanted` marks, as such a side; NULL on failure. */
const struct side *text_with_hunks(const struct comparison *comparison, const bool *wanted,
				   const struct version *like);
