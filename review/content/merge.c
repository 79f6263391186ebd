#include "review/content/merge.h"

#include "base/cleanup.h"
#include "review/content/neighbours.h"
#include "review/content/text.h"

static void result_free(git_merge_file_result *result)
{
	git_merge_file_result_free(result);
}

static int merge_by_git(const struct bytes *const texts[3], git_merge_file_options options,
			git_merge_file_result *result)
{
	git_merge_file_input inputs[3];

	for (int i = 0; i < 3; i++)
		inputs[i] = (git_merge_file_input){ GIT_MERGE_FILE_INPUT_VERSION, texts[i]->data,
						    texts[i]->size };
	options.version = GIT_MERGE_FILE_OPTIONS_VERSION;
	libgit2_start();
	return git_merge_file(result, &inputs[0], &inputs[1], &inputs[2], &options);
}

bool texts_merge_with_markers(const struct bytes *base, const struct bytes *one,
			      const char *one_label, const struct bytes *other,
			      const char *other_label, struct bytes *merged)
{
	const git_merge_file_options options = { .our_label = one_label,
						 .their_label = other_label };
	AUTO(result_free) git_merge_file_result result = { 0 };

	if (merge_by_git((const struct bytes *[]){ base, one, other }, options, &result) < 0)
		return false;
	if (!result.automergeable && merge_neighbours(base, one, other, MERGE_TO_KEEP, merged))
		return true;
	*merged = (struct bytes){ xzalloc(result.len + 1), result.len };
	if (result.len)
		memcpy(merged->data, result.ptr, result.len);
	return result.automergeable;
}

bool texts_merge(const struct bytes *base, const struct bytes *one, const struct bytes *other,
		 struct bytes *merged)
{
	bool is_clean = texts_merge_with_markers(base, one, NULL, other, NULL, merged);

	if (!is_clean)
		bytes_free(merged);
	return is_clean;
}

static bool has_line_with(const struct bytes *text, const char *newline_and_start)
{
	return starts_with(text->data, newline_and_start + 1) ||
	       memmem(text->data, text->size, newline_and_start, strlen(newline_and_start));
}

bool text_has_markers(const struct bytes *text)
{
	return has_line_with(text, "\n<<<<<<< ") || has_line_with(text, "\n>>>>>>> ");
}

/* A text that holds an edit stays the same when that is merged into it. */
enum presence edit_in_text(const struct bytes *before, const struct bytes *after,
			   const struct bytes *text)
{
	const struct bytes *const texts[] = { before, text, after };
	AUTO(result_free) git_merge_file_result favoured = { 0 };
	AUTO(result_free) git_merge_file_result plain = { 0 };
	AUTO(bytes_free) struct bytes merged = { 0 };
	AUTO(bytes_free) struct bytes reversed = { 0 };

	if (merge_by_git(texts, (git_merge_file_options){ .favor = GIT_MERGE_FILE_FAVOR_OURS },
			 &favoured) < 0 ||
	    merge_by_git(texts, (git_merge_file_options){ 0 }, &plain) < 0)
		return EDIT_UNCLEAR;
	if (!bytes_are(text, favoured.ptr, favoured.len))
		return EDIT_MISSING;
	if (plain.automergeable)
		return EDIT_PRESENT;
	if (merge_neighbours(before, text, after, MERGE_TO_COMPARE, &merged))
		return bytes_are(text, merged.data, merged.size) ? EDIT_PRESENT : EDIT_MISSING;
	/* Next to the text's own edits, it is there if it could be taken out again. */
	return merge_neighbours(after, text, before, MERGE_TO_COMPARE, &reversed) &&
			       !bytes_are(text, reversed.data, reversed.size)
		       ? EDIT_PRESENT
		       : EDIT_UNCLEAR;
}
