/* Finds the paths that a pattern such as "keys/id_?" or "*.pem" stands for. Follows no link. */
#pragma once

#include "base/memory.h"

#define PATTERN_CHARACTERS "*?["

/*
 * Adds the matches beneath `folder` to `matches`, in the pool. A component "**" is any number of
 * folders. A folder that cannot be searched counts as a match, since it may hold one.
 */
void pattern_expand(const char *folder, const struct strings *components, struct strings *matches);
