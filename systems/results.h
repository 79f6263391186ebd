/* What a step leaves beside its tree. Whoever made the image may have chosen all of it. */
#pragma once

#include "base/memory.h"
#include "systems/measure.h"

/* In memory that the caller shares with the step. */
struct step_outcome {
	struct tree_size size;
	struct error err;
};

/* For a step that has failed and ended: gives its error, and -1. */
int step_outcome_fail(const struct step_outcome *outcome, struct error *err);

/* Adds those of a file that has a NUL after each. */
int variables_read(const char *path, struct strings *environment, struct error *err);
/* With the usual PATH, if there is none. */
struct strings variables_with_path(struct strings environment);
