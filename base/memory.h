/* Allocation that cannot fail, growing lists, and a pool for what lives as long as the process. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include "base/error.h"

#define ARRAY_LENGTH(array) (sizeof(array) / sizeof((array)[0]))
/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is a name to declare */
#define ARRAY_FOR_EACH(item, array)                                                                \
	for (__typeof__(&(array)[0]) item = (array); item < (array) + ARRAY_LENGTH(array); item++)

/* A list starts zeroed. Its items move when it grows. These macros name a list more than once. */
#define LIST_OF(type)                                                                              \
	struct {                                                                                   \
		type *items;                                                                       \
		size_t count;                                                                      \
	}
#define LIST_FOR_EACH(item, list)                                                                  \
	for (__typeof__(&*(list)->items) item = (list)->items;                                     \
	     item && item < (list)->items + (list)->count; item++)
/* NOLINTEND(bugprone-macro-parentheses) */

#define LIST_ADD_WITH(grow, list, ...)                                                             \
	do {                                                                                       \
		(list)->items = grow((list)->items, (list)->count, sizeof(*(list)->items));        \
		(list)->items[(list)->count] = (__VA_ARGS__);                                      \
		(list)->count++;                                                                   \
	} while (0)
/* For a list whose owner frees `items`. */
#define LIST_ADD(list, ...) LIST_ADD_WITH(heap_grow, list, __VA_ARGS__)
/* For a list in the pool. */
#define POOL_ADD(list, ...) LIST_ADD_WITH(pool_grow, list, __VA_ARGS__)

struct strings {
	const char **items;
	size_t count;
};

/* A view of a repeated string field of a protobuf message as a list. */
#define STRINGS_IN(message, field)                                                                 \
	((struct strings){ (const char **)(message)->field, (message)->n_##field })

/* A view of an array of strings as a list. */
#define STRINGS_OF(array) ((struct strings){ (const char **)(array), ARRAY_LENGTH(array) })

/* The same for strings written in place. */
#define WORDS(...) STRINGS_OF(((const char *[]){ __VA_ARGS__ }))

static inline bool streq(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

static inline bool starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Ends the process if `allocation` is NULL. Every record on disk is safe against a sudden end. */
__attribute__((returns_nonnull)) void *must_have(void *allocation);
__attribute__((returns_nonnull)) void *xzalloc(size_t size);
__attribute__((returns_nonnull)) char *xstrdup(const char *text);
__attribute__((returns_nonnull)) PRINTF_LIKE(1) char *xprintf(const char *format, ...);
__attribute__((returns_nonnull, format(printf, 1, 0))) char *xvprintf(const char *format,
								      va_list arguments);
__attribute__((returns_nonnull)) void *heap_grow(void *items, size_t count, size_t item_size);
/* Gets the next `size` bytes of the heap in one call, and not by a fault for each page. */
void heap_warm(size_t size);

/*
 * Profiles and plans are made once and read until exit, so nothing in the pool is ever freed. A
 * process that serves requests must not fill it for each of them.
 */
__attribute__((returns_nonnull)) void *pool_alloc(size_t size);
__attribute__((returns_nonnull)) void *pool_keep(void *allocation);
__attribute__((returns_nonnull)) PRINTF_LIKE(1) char *pool_printf(const char *format, ...);
__attribute__((returns_nonnull)) void *pool_grow(void *items, size_t count, size_t item_size);

bool strings_contain(const struct strings *list, const char *text);
bool strings_equal(const struct strings *a, const struct strings *b);
/* Sorts by bytes. */
void strings_sort(struct strings *list);
/* strings_contain, for a list that is sorted. */
bool strings_search(const struct strings *list, const char *text);
/* The pieces of `text` between any of `separators`, without the empty ones; in the pool. */
struct strings strings_split(const char *text, const char *separators);
/* In the pool. */
char *strings_join(const struct strings *list, const char *separator);
/* For a list made with LIST_ADD that owns its strings. */
void strings_free(struct strings *list);
