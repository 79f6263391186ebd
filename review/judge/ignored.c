#include "review/judge/ignored.h"

#include <fcntl.h>
#include <stdio.h>

#include "base/cleanup.h"
#include "base/path.h"
#include "host/git.h"
#include "review/git/confine.h"
#include "review/git/host_git.h"

#define RULES_LIMIT (1 << 20)
/* Without --no-index, each path takes time in proportion to the size of the project. */
#define CHECK_IGNORE WORDS("check-ignore", "--no-index", "-z", "--stdin")

/* git's answers, sorted. A directory ends in a slash. */
struct git_paths {
	struct bytes text;
	LIST_OF(const char *) paths;
};

static void git_paths_free(struct git_paths *answers)
{
	bytes_free(&answers->text);
	LIST_FREE(&answers->paths);
}

static void sort_answers(struct git_paths *answers)
{
	const char *path;

	for (size_t at = 0; (path = git_next_field(&answers->text, &at));)
		LIST_ADD(&answers->paths, path + (starts_with(path, "./") ? 2 : 0));
	strings_sort(&answers->paths);
}

static bool ask_host(const char *project, const struct strings *arguments,
		     const struct bytes *input, struct git_paths *answers)
{
	if (!host_git_ask(project, arguments, input, &answers->text))
		return false;
	sort_answers(answers);
	return true;
}

static int ask_confined(const char *tree, const struct bytes *input, struct git_paths *answers,
			struct error *err)
{
	struct capture capture = confined_git(tree, tree, &CHECK_IGNORE, &(struct strings){ 0 });

	capture.input = input;

	int status = process_run(&capture, &answers->text, err);

	if (status == 0)
		sort_answers(answers);
	return status == 0 || status == 1 ? 0 : -1;
}

static bool is_directory(const struct change *change)
{
	return (change->draft.kind ?: change->host.kind) == KIND_DIRECTORY;
}

/* The length of what is asked about for an item: git refuses a path that goes through a link. */
static size_t length_to_ask(const struct review *review, const char *path, bool *as_directory)
{
	ANCESTORS_FOR_EACH (directory, path) {
		const struct item *above = review_item(review, directory);

		if (above && above->change->host.kind == KIND_LINK) {
			*as_directory = false;
			return strlen(directory);
		}
	}
	return strlen(path);
}

/* The caller frees it. */
static char *question_for(const struct review *review, const struct item *item, bool any_link)
{
	const struct change *change = item->change;
	bool as_directory = is_directory(change) && change->host.kind != KIND_LINK;
	size_t length = any_link ? length_to_ask(review, change->path, &as_directory)
				 : strlen(change->path);

	return xprintf("%.*s%s", (int)length, change->path, as_directory ? "/" : "");
}

/* Each item, and each directory on the way to one. The ./ keeps a name from being read as magic. */
static struct bytes list_questions(const struct strings *questions)
{
	struct bytes input;
	FILE *out = must_have(open_memstream(&input.data, &input.size));
	const char *previous = "";

	LIST_FOR_EACH (question, questions) {
		ANCESTORS_FOR_EACH (directory, *question)
			if (*path_below(*question, directory) &&
			    strncmp(*question, previous, strlen(directory) + 1) != 0)
				fprintf(out, "./%s/%c", directory, 0);
		fprintf(out, "./%s%c", *question, 0);
		previous = *question;
	}
	fclose(out);
	return input;
}

static const struct ignored_directory *ignored_directory_new(const char *path, bool by_draft)
{
	struct ignored_directory *ignored_in = pool_alloc(sizeof(*ignored_in));

	*ignored_in = (struct ignored_directory){ pool_printf("%s", path), by_draft };
	return ignored_in;
}

static const struct ignored_directory *
outermost_ignored_directory(const struct git_paths *ignored, const char *question,
			    const struct ignored_directory *previous)
{
	if (previous && path_is_within(question, previous->path))
		return previous;
	ANCESTORS_FOR_EACH (directory, question) {
		AUTO_FREE char *as_asked = xprintf("%s/", directory);

		if (strings_search(&VIEW_OF(ignored->paths), as_asked))
			return ignored_directory_new(directory, false);
	}
	return NULL;
}

static void mark_by_host(struct review *review, const struct strings *questions,
			 const struct bytes *input)
{
	const char *project = review->project.path;
	AUTO(git_paths_free) struct git_paths ignored = { 0 };
	AUTO(git_paths_free) struct git_paths tracked = { 0 };
	const struct ignored_directory *ignored_in = NULL;

	if (!ask_host(project, &CHECK_IGNORE, input, &ignored) ||
	    (ignored.paths.count &&
	     !ask_host(project,
		       &WORDS("ls-files", "-z", "--cached", "--ignored", "--exclude-standard"),
		       NULL, &tracked)))
		return;
	for (size_t i = 0; i < questions->count; i++) {
		struct item *item = &review->items.items[i];

		item->is_ignored = strings_search(&VIEW_OF(ignored.paths), questions->items[i]) &&
				   !strings_search(&VIEW_OF(tracked.paths), item->change->path) &&
				   !path_is_within(item->change->path, ".git");
		if (item->is_ignored)
			item->ignored_in = ignored_in = outermost_ignored_directory(
				&ignored, questions->items[i], ignored_in);
	}
}

/* The draft's ignore files are asked through copies, in a tree that holds nothing else. */
static int copy_draft_rules(const struct review *review, const char *tree, bool *has_any,
			    struct error *err)
{
	LIST_FOR_EACH (item, &review->items) {
		const struct change *change = item->change;

		if (item->is_ignored || !streq(path_name(change->path), ".gitignore") ||
		    change->draft.kind != KIND_FILE || change->draft.size > RULES_LIMIT ||
		    change_is_git_data(change))
			continue;

		struct side rules = change_draft_side(review->draft.project_layer, change);
		AUTO_FREE char *directory = path_parent(change->path);
		AUTO_FD int tree_fd = make_directories(AT_FDCWD, tree, err);
		AUTO_FD int fd = tree_fd < 0 ? -1 : make_directories(tree_fd, directory, err);

		rules.version.mode = S_IRUSR;
		if (fd < 0 || side_copy(&rules, fd, ".gitignore") < 0)
			return error_set(err, errno, "read %s in the draft", change->path);
		*has_any = true;
	}
	return 0;
}

static int make_empty_repository(const char *tree, struct error *err)
{
	AUTO_FD int objects_fd =
		make_directories(AT_FDCWD, pool_printf("%s/.git/objects", tree), err);
	AUTO_FD int refs_fd = make_directories(AT_FDCWD, pool_printf("%s/.git/refs", tree), err);

	if (objects_fd < 0 || refs_fd < 0 ||
	    symlinkat("refs/heads/none", objects_fd, "../HEAD") < 0)
		return error_set(err, errno, "make a scratch repository");
	return 0;
}

/* Such as a virtual environment or a build directory, which bring an ignore file of their own. */
static int mark_by_draft(struct review *review, const struct strings *questions,
			 const struct bytes *input, struct error *err)
{
	const char *tree = pool_printf("%s/rules", review->scratch);
	AUTO(git_paths_free) struct git_paths ignored = { 0 };
	struct item *items = review->items.items;
	bool has_rules = false;

	if (copy_draft_rules(review, tree, &has_rules, err) < 0)
		return -1;
	if (!has_rules || !questions->items)
		return 0;
	if (make_empty_repository(tree, err) < 0 || ask_confined(tree, input, &ignored, err) < 0)
		return -1;
	LIST_FOR_EACH (item, &review->items) {
		const char *path = item->change->path;
		bool is_new_directory = item->change->kind == CHANGE_ADDED &&
					item->change->draft.kind == KIND_DIRECTORY;
		struct item *end = is_new_directory && !item->ignored_in ? item_skip(review, item)
									 : item,
			    *inner = item;

		while (inner < end &&
		       (!item_is_listed(inner) ||
			strings_search(&VIEW_OF(ignored.paths), questions->items[inner - items])))
			inner++;
		if (inner < end || end == item)
			continue;

		const struct ignored_directory *ignored_in = ignored_directory_new(path, true);

		for (inner = item; inner < end; inner++) {
			inner->is_ignored = true;
			inner->ignored_in = ignored_in;
		}
	}
	return 0;
}

void ignored_prepare(const struct review *review)
{
	git_stand_by(review->project.path, &CHECK_IGNORE);
}

int ignored_mark(struct review *review, void (*meanwhile)(const struct review *), struct error *err)
{
	AUTO(strings_free) struct heap_strings questions = { 0 };
	bool any_link = false;

	if (!review->items.count)
		return 0;
	LIST_FOR_EACH (item, &review->items) {
		any_link |= item->change->host.kind == KIND_LINK;
		LIST_ADD(&questions, question_for(review, item, any_link));
	}

	AUTO(bytes_free) struct bytes input = list_questions(&VIEW_OF(questions));

	git_ask_ahead(review->project.path, &CHECK_IGNORE, &input);
	if (meanwhile)
		meanwhile(review);
	mark_by_host(review, &VIEW_OF(questions), &input);
	if (!git_is_installed() || host_git_failure() ||
	    mark_by_draft(review, &VIEW_OF(questions), &input, err) == 0)
		return 0;

	/* A full disk must not stop the listing. Without those rules, more changes are shown. */
	if (err->code && !is_out_of_room(err->code))
		return -1;
	NOTICE_ADD(&review->notices, "cannot tell which changes the draft's own rules ignore: %s",
		   err->text);
	return 0;
}

static struct strings kept_in_pool(const struct git_paths *answers)
{
	if (answers->text.data)
		pool_keep(answers->text.data);
	if (answers->paths.items)
		pool_keep(answers->paths.items);
	return VIEW_OF(answers->paths);
}

int ignored_on_host(const char *project, const struct strings *paths, struct strings *ignored,
		    struct error *err)
{
	AUTO(bytes_free) struct bytes input = list_questions(paths);
	struct git_paths answers = { 0 };
	bool is_known = !paths->count || ask_host(project, &CHECK_IGNORE, &input, &answers);

	*ignored = kept_in_pool(&answers);
	return is_known ? 0 : error_set(err, 0, "ask git what it ignores: %s", host_git_failure());
}

struct strings tracked_on_host(const char *project)
{
	static struct strings tracked;
	static bool has_asked;
	struct git_paths answers = { 0 };

	if (has_asked)
		return tracked;
	has_asked = true;
	ask_host(project, &WORDS("ls-files", "-z", "--cached", "--recurse-submodules"), NULL,
		 &answers);
	return tracked = kept_in_pool(&answers);
}
