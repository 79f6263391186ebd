/* The verbs apply and discard. Each returns the exit status, or -1 after an error. */
#pragma once

#include "review/scope.h"

struct apply_options {
	bool sensitive, ignored, overwrite, dry_run;
	const char *expect;
};

int review_apply(struct review *review, const struct scope *scope,
		 const struct apply_options *options, struct error *err);

/* Needs no list of the changes unless `only_ignored`, so it works on any draft. */
int review_discard(struct review *review, const struct scope *scope, bool only_ignored,
		   struct error *err);
