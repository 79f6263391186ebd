/*
 * Tells a build's outputs from its sources. Builds go by mtimes, and between a draft and the host
 * those can disagree with the contents. The cure is to make a source newer, and never an output.
 */
#pragma once

#include "overlay/txn/transaction.h"
#include "review/review.h"

/* Whether the host's git tracks it. The first call takes time in proportion to the project. */
bool host_tracks(const struct review *review, const char *path);

/* Whether it is untracked, and its content or its directory says so; see generated.h. */
bool item_proves_built(const struct review *review, const struct item *item);
/* That, or ignored. git also ignores notes, settings and data. */
bool item_is_output(const struct review *review, const struct item *item);
/* The same for each item that is not to stay as it is, by its index; in the pool. */
const bool *outputs_among_chosen(const struct review *review);
/* Those of the host's files `paths` that are outputs; sorted, and in the pool. */
int outputs_on_host(const struct review *review, const struct strings *paths,
		    struct strings *outputs, struct error *err);

/*
 * Call before an apply, with the project's part of it. An output may have been made from a source
 * that stays held, or that the jail has since put back. The host's version of each such source gets
 * a new mtime, so that the host's next build does not keep that output.
 */
int sources_touch_on_host(struct review *review, const struct part *part, struct error *err);
