/* Follows a path that is to be hidden through its links, which a jail may have written. */
#pragma once

#include "profiles/plan/plan.h"

/* For a real path that decides what later jails may do. One outside the project is passed over. */
void plan_make_sensitive(struct plan *plan, const char *path, const Origin *origin);

/* Keeps a jail from changing the links by which `hidden` was reached. */
void plan_guard_links(struct plan *plan, const struct resolved *hidden, const Origin *origin);

/* In these two, `pin` is the copy that a pinned draft lies over; or NULL. */

/* Where `path` leads by the links of that copy; NULL unless that is in the project. */
const char *resolve_in_pin(const struct plan *plan, const char *pin, const char *path);
/* Adds it to `hidden`, under each name that it has. */
void plan_hide_path(struct plan *plan, const char *pin, const char *path, const Origin *origin);
