/* The seccomp filters of a plan. */
#pragma once

#include "base/files.h"
#include "profiles/plan.h"

extern const struct bytes stock_allowlist, stock_guard;

struct filters {
	struct bytes allowlist;
	struct bytes denials; /* may be empty; init puts it on the command alone */
};

int filters_prepare(const struct plan *plan, struct filters *filters, struct error *err);

/* Puts the guard and the allowlist on the calling process. */
int filters_install(const struct filters *filters, struct error *err);
