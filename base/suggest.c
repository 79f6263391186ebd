#include "base/suggest.h"

#include <ctype.h>
#include <stdint.h>
#include <sys/param.h>

#define LONGEST_WORD 40

/* Insertions, deletions, replacements and swaps of neighbours, whatever the case. */
static size_t edit_distance(const char *a, const char *b)
{
	size_t rows = strnlen(a, LONGEST_WORD), columns = strnlen(b, LONGEST_WORD);
	size_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1] = { 0 };

	for (size_t i = 0; i <= rows; i++) {
		for (size_t j = 0; j <= columns; j++) {
			if (!i || !j) {
				cost[i][j] = i + j;
				continue;
			}

			bool differ = tolower((unsigned char)a[i - 1]) !=
				      tolower((unsigned char)b[j - 1]);

			cost[i][j] = MIN(cost[i - 1][j - 1] + differ,
					 MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
		}
	}
	return cost[rows][columns];
}

const char *nearest_word(const char *word, const struct strings *candidates)
{
	const char *nearest = NULL;
	size_t least = SIZE_MAX;

	LIST_FOR_EACH (candidate, candidates) {
		/* "mem" is nearer to "memory" than to "time", though it takes as many edits. */
		bool abbreviates = starts_with(*candidate, word) || starts_with(word, *candidate);
		size_t distance = abbreviates ? 1 : 2 * edit_distance(word, *candidate);

		if (distance < least) {
			least = distance;
			nearest = *candidate;
		}
	}
	return nearest;
}
