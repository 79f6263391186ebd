/* Which items an apply takes. */
#pragma once

#include "review/apply.h"

/* What was within the scope, and is left held. */
struct left_held {
	size_t sensitive, ignored;
	size_t blocked_folders; /* ignored ones, asked for, that hold a conflict or something
				   sensitive */
};

/* Sets `is_chosen` on each item. */
struct left_held choose_items(struct review *review, const struct scope *scope,
			      const struct apply_options *options);

/* Adds the folders that chosen items need, and takes out the removal of those that stay in use. */
void choose_folders(struct review *review);
