/*
 * Decides a newly covered path's base, once. The host's file is the base only if the host cannot
 * have changed it since the draft's jails could first see it; taking it at first sight loses edits.
 */
#pragma once

#include "overlay/walk.h"

/* Such a file is named by its content, so two of one name are the same, and need no base. */
bool is_git_object(const char *path);

/* On entering a path in a walk: sets `entry->base`. */
int base_rule_enter(struct layer *layer, struct entry *entry, struct error *err);
/* On leaving it, when all beneath has its base. */
int base_rule_leave(struct layer *layer, struct entry *entry, struct error *err);
