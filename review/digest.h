/* A digest of all that a review shows, by which an apply can be held to what was seen. */
#pragma once

#include "review/review.h"

#define HASH_SIZE 32

struct hash {
	unsigned char bytes[HASH_SIZE];
};

/* Of its content; all zeroes if it has none. Reports through errno. */
int hash_side(const struct side *side, struct hash *hash);

/* In hex, in the pool. `*hashes` gets the hash of each item's draft side, in the pool too. */
int review_digest(const struct review *review, const char **digest, const struct hash **hashes,
		  struct error *err);
