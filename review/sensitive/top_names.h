/* The names at the top of the project, which a review goes through three times. */
#pragma once

#include "base/memory.h"

struct top_names {
	struct strings sensitive;   /* or on the way to a sensitive name */
	struct strings directories; /* and those whose type the file system does not tell */
};

/* Sorted, and in the pool. They are read again only if the directory may have changed. */
struct top_names top_names_of(const char *project);
