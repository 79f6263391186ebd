/* Reads the sources of apt and apk beneath a `root`, and follows no link there. */
#pragma once

#include "base/memory.h"

/* HOST or HOST:PORT of each repository. */
struct strings mirrors_named_in(const char *root);
/* Those of them that are a distribution's own, or are `also_known`. */
struct strings known_mirrors_in(const char *root, const struct strings *also_known);
