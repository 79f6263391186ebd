/* Finds what a misspelt word was meant to be. */
#pragma once

#include "base/memory.h"

/* The candidate that is the fewest edits from `word`; NULL if there are none. */
const char *nearest_word(const char *word, const struct strings *candidates);
