/* Opens a draft for a review, having first found out what the review has to read. */
#include <fcntl.h>

#include "base/path.h"
#include "base/walk.h"
#include "host/git_directory.h"
#include "overlay/upper.h"
#include "review/confine/confine.h"
#include "review/git/files_read.h"
#include "review/git/host_settings.h"
#include "review/list/list.h"
#include "review/sensitive/included_files.h"
#include "review/sensitive/top_names.h"
#include "review/sensitive/tracked.h"

int review_confine_writes(struct review *review, struct error *err)
{
	struct strings writable = WORDS(review->draft.path, review->project.path);

	if (!review->exists || review->is_confined)
		return 0;
	review->is_confined = true;

	const char *answers = tracked_make_directory(&review->project);

	/* One that no longer belongs to the project is named when the draft is listed. */
	git_directory_find(&review->places, review->project.path, &review->git_directory, err);
	if (review->git_directory)
		POOL_ADD(&writable, review->git_directory);
	if (answers)
		POOL_ADD(&writable, answers);
	if (review->also_writes)
		POOL_ADD(&writable, review->also_writes);
	if (review->tool_trees)
		POOL_ADD(&writable, review->tool_trees);
	return confine_writes(&writable, true, err);
}

static void add_if_in_use(const char *project, int upper_fd, const char *path,
			  struct strings *found)
{
	struct stat status;

	if (!streq(path_name(path), ".git") && !streq(path_name(path), "node_modules") &&
	    upper_covers(upper_fd, path) &&
	    lstat(pool_printf("%s/%s", project, path), &status) == 0 && S_ISDIR(status.st_mode))
		POOL_ADD(found, pool_printf("%s", path));
}

/* The project's directories that the draft has changed or removed. No name comes from the draft. */
static struct strings directories_in_use(const struct review *review)
{
	const char *project = review->project.path;
	AUTO_FD int upper_fd =
		open_directory(AT_FDCWD, layer_upper_path(review->draft.path, PROJECT_LAYER));
	struct strings found = { 0 };

	POOL_ADD(&found, "");
	if (upper_fd < 0)
		return found;

	/* One look, as draft_is_blank takes, spares one for each of the project's directories. */
	AUTO(strings_free) struct heap_strings in_draft = { 0 };
	bool is_listed = list_directory(upper_fd, &in_draft) == 0;
	struct top_names top = top_names_of(project);

	LIST_FOR_EACH (name, &top.directories)
		if (!is_listed || strings_search(&VIEW_OF(in_draft), *name))
			add_if_in_use(project, upper_fd, *name, &found);
	for (size_t i = 1; i < found.count; i++) {
		const char *directory = found.items[i];
		AUTO_FREE char *on_host = path_join(project, directory);

		WALK (entry, AT_FDCWD, on_host) {
			if (!entry->parent)
				walk_enter(entry);
			if (!entry->parent || (entry->type != DT_DIR && entry->type != DT_UNKNOWN))
				continue;

			AUTO_FREE char *path = path_join(directory, entry->name);

			add_if_in_use(project, upper_fd, path, &found);
		}
	}
	return found;
}

void review_look_ahead(const struct review *review)
{
	host_settings_ask_ahead(review->project.path);
	top_names_of(review->project.path);
	host_settings_recall(review->project.path, &(struct git_entries){ 0 });
}

static struct reads find_reads(const struct review *review)
{
	const char *project = review->project.path;

	host_settings_ask_ahead(project);

	struct strings directories = directories_in_use(review);
	struct reads reads = { .paths = VIEW_OF(review->also_reads) };

	/* Its lock makes the project's drafts take turns. */
	POOL_ADD(&reads.listed, review->project.state);
	if (!draft_is_blank(review->draft.path))
		included_files_outside(&review->project, &directories, &reads.paths);
	git_files_read(project, &reads.paths, &reads.listed);
	LIST_FOR_EACH (directory, &directories)
		if (**directory &&
		    access(pool_printf("%s/%s/.git", project, *directory), F_OK) == 0)
			git_files_read(pool_keep(path_join(project, *directory)), &reads.paths,
				       &reads.listed);
	return reads;
}

int review_open(struct review *review, struct error *err)
{
	if (!review->exists)
		return 0;
	if (review_confine_writes(review, err) < 0)
		return -1;

	struct reads reads = find_reads(review);

	if (confine_reads(&reads, err) < 0)
		return -1;
	return draft_open(&review->draft, review->draft.path, review->project.path,
			  review->git_directory, err);
}
