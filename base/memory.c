#include "base/memory.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/status.h"

/* Each thread has its own, so that no lock is needed, which a fork could find taken. */
struct pool {
	LIST_OF(void *) kept;
	struct pool *earlier;
};

static _Thread_local struct pool *own_pool;
/* So that LeakSanitizer can still reach what a thread has left in its pool. */
static struct pool *_Atomic latest_pool;

void *must_have(void *allocation)
{
	if (!allocation) {
		fputs("remand: out of memory\n", stderr);
		_exit(STATUS_REMAND_FAILED);
	}
	return allocation;
}

void *xzalloc(size_t size)
{
	return must_have(calloc(1, size ?: 1));
}

char *xstrdup(const char *text)
{
	return must_have(strdup(text));
}

char *xvprintf(const char *format, va_list arguments)
{
	char *text;

	return must_have(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *xprintf(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = xvprintf(format, arguments);
	va_end(arguments);
	return text;
}

/* A list doubles at each power of two, so its count tells its capacity. */
static size_t capacity_to_grow_to(size_t count)
{
	return count & (count - 1) ? 0 : (2 * count ?: 1);
}

void *heap_grow(void *items, size_t count, size_t item_size)
{
	size_t capacity = capacity_to_grow_to(count);

	return must_have(capacity ? reallocarray(items, capacity, item_size) : items);
}

void *pool_keep(void *allocation)
{
	if (!own_pool) {
		own_pool = xzalloc(sizeof(*own_pool));
		own_pool->earlier = atomic_exchange(&latest_pool, own_pool);
	}
	LIST_ADD(&own_pool->kept, must_have(allocation));
	return allocation;
}

void *pool_alloc(size_t size)
{
	return pool_keep(xzalloc(size));
}

void *pool_grow(void *items, size_t count, size_t item_size, const void *block)
{
	size_t capacity = capacity_to_grow_to(count) ?: items == block ? 0 : 2 * count;

	if (!capacity)
		return items;

	void *grown = pool_alloc(capacity * item_size);

	return count ? memcpy(grown, items, count * item_size) : grown;
}

bool strings_contain(const struct strings *list, const char *text)
{
	LIST_FOR_EACH (item, list)
		if (streq(*item, text))
			return true;
	return false;
}

bool strings_equal(const struct strings *a, const struct strings *b)
{
	if (a->count != b->count)
		return false;
	for (size_t i = 0; i < a->count; i++)
		if (!streq(a->items[i], b->items[i]))
			return false;
	return true;
}

int compare_strings(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

bool strings_search(const struct strings *list, const char *text)
{
	return list->count &&
	       bsearch(&text, list->items, list->count, sizeof(text), compare_strings);
}

struct strings strings_split(const char *text, const char *separators)
{
	struct strings pieces = { 0 };
	char *rest = pool_keep(strdup(text));

	for (const char *piece; (piece = strsep(&rest, separators));)
		if (*piece)
			POOL_ADD(&pieces, piece);
	return pieces;
}

char *strings_join(const struct strings *list, const char *separator)
{
	size_t size = 1;

	LIST_FOR_EACH (item, list)
		size += strlen(separator) + strlen(*item);

	char *text = pool_alloc(size), *end = text;

	for (size_t i = 0; i < list->count; i++)
		end = stpcpy(stpcpy(end, i ? separator : ""), list->items[i]);
	return text;
}

void strings_free(struct heap_strings *list)
{
	LIST_FOR_EACH (item, list)
		free((char *)*item);
	LIST_FREE(list);
}
