/* Notes how the host's files stood when a session began; see overlay/saves.h. */
#pragma once

#include "review/review.h"

/*
 * For a side job: it wants the review open, and takes no lock. It makes none if the worker hangs up
 * on `worker_fd` with no save on record.
 */
int baseline_make(struct review *review, int worker_fd, struct error *err);
