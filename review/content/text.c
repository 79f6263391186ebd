#include "review/content/text.h"

#include <stdio.h>
#include <sys/mman.h>

#include "base/cleanup.h"
#include "review/content/merge.h"

int text_load(const struct side *side, struct bytes *text)
{
	AUTO(content_close) struct content content = { -1 };

	*text = (struct bytes){ xzalloc(side->version.size + 1), side->version.size };
	if (!text->size)
		return 0;
	return content_open(side, &content) < 0 ? -1
						: content_read(&content, 0, text->data, text->size);
}

static bool looks_binary(const struct bytes *text)
{
	return memchr(text->data, '\0', text->size) != NULL;
}

int comparison_make(struct comparison *comparison, const char *path, const struct side *old,
		    const struct side *new, enum binary_form form, struct error *err)
{
	git_diff_options options = GIT_DIFF_OPTIONS_INIT;

	*comparison = (struct comparison){ .is_binary = true };
	if (old->version.size > TEXT_LIMIT || new->version.size > TEXT_LIMIT)
		return 0;
	if (text_load(old, &comparison->old) < 0 || text_load(new, &comparison->new) < 0)
		return error_set(err, errno, "read %s, which may have changed just now", path);

	/* By a NUL alone: a few control bytes must not keep a script's text from being shown. */
	comparison->is_binary = form != BINARY_AS_TEXT &&
				(looks_binary(&comparison->old) || looks_binary(&comparison->new));
	options.flags = GIT_DIFF_INDENT_HEURISTIC |
			(comparison->is_binary ? GIT_DIFF_FORCE_BINARY : GIT_DIFF_FORCE_TEXT) |
			(form == BINARY_ENCODED ? GIT_DIFF_SHOW_BINARY : 0);
	libgit2_start();
	if (git_patch_from_buffers(&comparison->patch, comparison->old.data, comparison->old.size,
				   NULL, comparison->new.data, comparison->new.size, NULL,
				   &options) < 0 ||
	    git_patch_line_stats(NULL, &comparison->added, &comparison->deleted,
				 comparison->patch) < 0)
		return error_set(err, 0, "compare %s: %s", path, git_error_last()->message);
	return 0;
}

void comparison_free(struct comparison *comparison)
{
	git_patch_free(comparison->patch);
	bytes_free(&comparison->old);
	bytes_free(&comparison->new);
	comparison->patch = NULL;
}

/* All in one file in memory, as thousands of merges would run out of descriptors. */
const struct side *text_spool(const struct bytes *text, const struct version *like)
{
	static int fd = -1;
	struct side *side = pool_alloc(sizeof(*side));

	if (fd < 0)
		fd = memfd_create("texts", MFD_CLOEXEC);
	*side = (struct side){ { KIND_FILE, like->mode, text->size, .mtime = like->mtime },
			       fd,
			       NULL,
			       lseek(fd, 0, SEEK_END) };
	return write_all(fd, text->data, text->size) < 0 ? NULL : side;
}

struct three_texts {
	struct bytes items[3];
};

static void three_texts_free(struct three_texts *texts)
{
	ARRAY_FOR_EACH (text, texts->items)
		bytes_free(text);
}

static const char *load_three(const struct side sides[3], struct three_texts *texts)
{
	for (int i = 0; i < 3; i++) {
		if (sides[i].version.size > TEXT_LIMIT)
			return "it is too large to merge";
		if (text_load(&sides[i], &texts->items[i]) < 0)
			return "it changed just now";
		if (looks_binary(&texts->items[i]))
			return "a binary file cannot be merged";
	}
	return NULL;
}

const char *text_merge(const struct side sides[3], const struct version *like,
		       const struct side **merged)
{
	AUTO(three_texts_free) struct three_texts texts = { 0 };
	AUTO(bytes_free) struct bytes result = { 0 };
	const char *failure = load_three(sides, &texts);

	if (failure)
		return failure;
	if (!texts_merge(&texts.items[0], &texts.items[1], &texts.items[2], &result))
		return "both sides changed the same lines";
	*merged = text_spool(&result, like);

	return *merged ? NULL : "the merge does not fit in memory";
}

const char *text_mark(const struct side sides[3], const struct version *like,
		      const char *const labels[2], const struct side **marked)
{
	AUTO(three_texts_free) struct three_texts texts = { 0 };
	AUTO(bytes_free) struct bytes result = { 0 };
	const char *failure = load_three(sides, &texts);

	if (failure)
		return failure;
	if (texts_merge_with_markers(&texts.items[0], &texts.items[1], labels[0], &texts.items[2],
				     labels[1], &result))
		return "no lines overlap";
	*marked = result.data ? text_spool(&result, like) : NULL;
	return *marked ? NULL : "the merge does not fit in memory";
}

/* Copies the old text's lines up to, but not including, line `until`. */
static void copy_lines(const char **from, const char *end, int *line, int until, FILE *out)
{
	for (; *line < until && *from < end; ++*line) {
		const char *newline = memchr(*from, '\n', end - *from);
		const char *next = newline ? newline + 1 : end;

		if (out)
			fwrite(*from, 1, next - *from, out);
		*from = next;
	}
}

const struct side *text_with_hunks(const struct comparison *comparison, const bool *wanted,
				   const struct version *like)
{
	AUTO(bytes_free) struct bytes text = { 0 };
	FILE *out = must_have(open_memstream(&text.data, &text.size));
	const char *from = comparison->old.data, *end = from + comparison->old.size;
	const git_diff_hunk *hunk;
	const git_diff_line *line;
	size_t lines;
	int number = 1;

	for (size_t i = 0; git_patch_get_hunk(&hunk, &lines, comparison->patch, i) == 0; i++) {
		if (!wanted[i])
			continue;
		copy_lines(&from, end, &number, hunk->old_start, out);
		copy_lines(&from, end, &number, hunk->old_start + hunk->old_lines, NULL);
		for (size_t j = 0; git_patch_get_line_in_hunk(&line, comparison->patch, i, j) == 0;
		     j++)
			if (line->origin == GIT_DIFF_LINE_CONTEXT ||
			    line->origin == GIT_DIFF_LINE_ADDITION)
				fwrite(line->content, 1, line->content_len, out);
	}
	fwrite(from, 1, end - from, out);
	fclose(out);
	return text_spool(&text, like);
}
