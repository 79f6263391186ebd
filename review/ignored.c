#include "review/ignored.h"

#include <stdio.h>

#include "base/cleanup.h"
#include "base/git.h"
#include "base/path.h"

/* git's answers, sorted. A folder ends in a slash. */
struct answers {
	struct bytes text;
	struct strings paths;
};

static void answers_free(struct answers *answers)
{
	bytes_free(&answers->text);
	free(answers->paths.items);
}

static int ask(const struct review *review, const struct strings *arguments,
	       const struct bytes *input, struct answers *answers, struct error *err)
{
	int status = git_ask(review->project.path, arguments, input, &answers->text, err);
	const char *path;

	if (status < 0)
		return -1;
	/* Reviewing files never needs the repository to open. */
	if (status == GIT_FATAL && !strstr(err->text, "not a git repository"))
		report("no change counts as ignored, since git says: %s", err->text);
	for (size_t at = 0; status == 0 && (path = git_next_field(&answers->text, &at));)
		LIST_ADD(&answers->paths, path + (starts_with(path, "./") ? 2 : 0));
	strings_sort(&answers->paths);
	return 0;
}

static bool is_folder(const struct change *change)
{
	return (change->draft.kind ?: change->host.kind) == KIND_FOLDER;
}

/* The length of what is asked about for an item: git refuses a path that goes through a link. */
static size_t length_to_ask(const struct review *review, const char *path, bool *as_folder)
{
	for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
		AUTO_FREE char *folder = must_have(strndup(path, slash - path));
		const struct item *above = review_item(review, folder);

		if (above && above->change->host.kind == KIND_LINK) {
			*as_folder = false;
			return slash - path;
		}
	}
	return strlen(path);
}

/* The caller frees it. */
static char *question_for(const struct review *review, const struct item *item, bool any_link)
{
	const struct change *change = item->change;
	bool as_folder = is_folder(change) && change->host.kind != KIND_LINK;
	size_t length =
		any_link ? length_to_ask(review, change->path, &as_folder) : strlen(change->path);

	return xprintf("%.*s%s", (int)length, change->path, as_folder ? "/" : "");
}

/* Each item, and each folder on the way to one. The ./ keeps a name from being read as a pattern.
 */
static struct bytes list_questions(const struct strings *questions)
{
	struct bytes input;
	FILE *out = must_have(open_memstream(&input.data, &input.size));
	const char *previous = "";

	LIST_FOR_EACH (question, questions) {
		for (const char *slash = strchr(*question, '/'); slash && slash[1];
		     slash = strchr(slash + 1, '/'))
			if (strncmp(*question, previous, slash + 1 - *question) != 0)
				fprintf(out, "./%.*s%c", (int)(slash + 1 - *question), *question,
					0);
		fprintf(out, "./%s%c", *question, 0);
		previous = *question;
	}
	fclose(out);
	return input;
}

static const char *outermost_ignored_folder(const struct answers *ignored, const char *question,
					    const char *previous_fold)
{
	if (previous_fold && path_is_within(question, previous_fold))
		return previous_fold;
	for (const char *slash = strchr(question, '/'); slash; slash = strchr(slash + 1, '/')) {
		AUTO_FREE char *folder = must_have(strndup(question, slash + 1 - question));

		if (strings_search(&ignored->paths, folder))
			return pool_printf("%.*s", (int)(slash - question), question);
	}
	return NULL;
}

int ignored_mark(struct review *review, struct error *err)
{
	/* With the index, check-ignore takes time for each path in proportion to the project. */
	const char *check_ignore[] = { "check-ignore", "--no-index", "-z", "--stdin" };
	const char *list_forced[] = { "ls-files", "-z", "--cached", "--ignored",
				      "--exclude-standard" };
	AUTO(strings_free) struct strings questions = { 0 };
	AUTO(answers_free) struct answers ignored = { 0 };
	AUTO(answers_free) struct answers tracked = { 0 };
	const char *fold = NULL;
	bool any_link = false;

	if (!review->items.count || !git_is_installed())
		return 0;
	LIST_FOR_EACH (item, &review->items) {
		any_link |= item->change->host.kind == KIND_LINK;
		LIST_ADD(&questions, question_for(review, item, any_link));
	}

	AUTO(bytes_free) struct bytes input = list_questions(&questions);

	if (ask(review, &STRINGS_OF(check_ignore), &input, &ignored, err) < 0 ||
	    (ignored.paths.count && ask(review, &STRINGS_OF(list_forced), NULL, &tracked, err) < 0))
		return -1;
	for (size_t i = 0; i < questions.count; i++) {
		struct item *item = &review->items.items[i];

		item->is_ignored = strings_search(&ignored.paths, questions.items[i]) &&
				   !strings_search(&tracked.paths, item->change->path) &&
				   !path_is_within(item->change->path, ".git");
		if (item->is_ignored)
			item->fold = fold =
				outermost_ignored_folder(&ignored, questions.items[i], fold);
	}
	return 0;
}
