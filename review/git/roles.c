#include "review/git/roles.h"

#include <fnmatch.h>

#include "base/path.h"

/* The first row that matches. A pattern stands for all that is beneath it too, and * crosses
 * slashes. */
static const struct row {
	enum role role;
	const char *patterns[20];
} rows[] = {
	{ ROLE_SCRAP, { "*.lock", "*hooks/*.sample" } },
	{ ROLE_OBEYED,
	  { "hooks/*", "config", "config.worktree", "commondir", "info/attributes", "info/exclude",
	    "info/grafts", "objects/info/*alternates", "modules/*/config",
	    "modules/*/config.worktree", "modules/*/hooks/*", "modules/*/info/attributes" } },
	{ ROLE_COMPARED,
	  { "HEAD", "refs", "packed-refs", "reftable", "index", "sharedindex.*",
	    "logs/refs/stash" } },
	{ ROLE_OBJECT, { "objects" } },
	{ ROLE_LARGE_FILE, { "lfs/objects" } },
	{ ROLE_MERGE, { "MERGE_HEAD", "MERGE_MODE", "MERGE_MSG" } },
	{ ROLE_UNFINISHED,
	  { "rebase-merge", "rebase-apply", "sequencer", "CHERRY_PICK_HEAD", "REVERT_HEAD",
	    "BISECT_START" } },
	{ ROLE_SCRAP,
	  { "logs", "lfs", "*_EDITMSG", "ORIG_HEAD", "FETCH_HEAD", "REBASE_HEAD", "AUTO_MERGE",
	    "SQUASH_MSG", "MERGE_RR", "rr-cache", "gc.*", "info/refs", "index.stash.*",
	    "next-index-*", "packed-refs.new", "description" } },
};

enum role role_of(const struct change *change)
{
	const char *name = path_below(change->path, ".git");

	ARRAY_FOR_EACH (row, rows)
		for (const char *const *pattern = row->patterns; *pattern; pattern++)
			if (fnmatch(*pattern, name, FNM_LEADING_DIR) == 0)
				return row->role;

	/* A file or a link in the place of a folder, as of hooks, would lead git elsewhere. */
	if (change->draft.kind == KIND_LINK ||
	    (version_has_content(&change->draft) && (!*name || change->host.kind == KIND_FOLDER)))
		return ROLE_OBEYED;
	return strings_contain(&WORDS("", "hooks", "info", "branches"), name) ? ROLE_SCRAP
									      : ROLE_LEFT_OUT;
}
