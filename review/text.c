#include "review/text.h"

#include "base/cleanup.h"

void libgit2_start(void)
{
	static bool started;

	if (!started)
		git_libgit2_init();
	started = true;
}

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
		    const struct side *new, bool encodes_binary, struct error *err)
{
	git_diff_options options = GIT_DIFF_OPTIONS_INIT;

	*comparison = (struct comparison){ .is_binary = true };
	if (old->version.size > TEXT_LIMIT || new->version.size > TEXT_LIMIT)
		return 0;
	if (text_load(old, &comparison->old) < 0 || text_load(new, &comparison->new) < 0)
		return error_set(err, errno, "read %s, which may have changed just now", path);

	/* By a NUL alone: a few control bytes must not keep a script's text from being shown. */
	comparison->is_binary = looks_binary(&comparison->old) || looks_binary(&comparison->new);
	options.flags = GIT_DIFF_INDENT_HEURISTIC |
			(comparison->is_binary ? GIT_DIFF_FORCE_BINARY : GIT_DIFF_FORCE_TEXT) |
			(encodes_binary ? GIT_DIFF_SHOW_BINARY : 0);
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
