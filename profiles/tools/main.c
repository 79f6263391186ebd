/*
 * remand-settings: filters the tools' files above a project, which a jail may have written.
 *
 * For each file, stdin has the index of its row in parents_tool_files and its real path, and stdout
 * gets its summary. A NUL ends each string.
 *
 * A summary's text goes into a jail unread, so whoever makes it must know no credential. A fork of
 * the launcher would know those in ~/.npmrc, hence this program. And one file may be a jail's while
 * the next is the user's, hence a child for each.
 */
#include <unistd.h>

#include "base/status.h"
#include "confine/child.h"
#include "profiles/tools/summary.h"

#define LONGEST_LIST (64 << 20)

struct listed_file {
	const struct tool *tool;
	const char *path;
};

static int summarize(const void *context, FILE *answer, struct error *err)
{
	const struct listed_file *file = context;
	struct strings summary = summary_of_file(file->tool, file->path);

	(void)err;
	LIST_FOR_EACH (string, &summary)
		answer_add(answer, *string);
	return 0;
}

static int print_summary(const struct listed_file *file)
{
	const struct file_rule files[] = { { RIGHT_READ_FILE, WORDS(file->path) }, { 0 } };
	const struct confinement confinement = { files,
						 .capabilities = CAPABILITY(CAP_DAC_READ_SEARCH),
						 CALLS_OF_READER, .is_optional = true };
	struct bytes answer = { 0 };
	struct error err = { .text = "its filter gave no proper answer" };
	struct strings summary = { 0 };

	if (confine_child(&confinement, summarize, file, &answer, &err) == 0)
		summary = answer_strings(&answer);
	/* With any other number, it would speak for the next file too. */
	if (summary.count != SUMMARY_STRINGS)
		summary = summary_of_failure(err.text);
	LIST_FOR_EACH (string, &summary)
		if (write_all(STDOUT_FILENO, *string, strlen(*string) + 1) < 0)
			return -1;
	/* The next child would inherit it. */
	if (answer.data)
		explicit_bzero(answer.data, answer.size);
	return 0;
}

static const struct tool *tool_in_row(unsigned long index)
{
	const struct tool_file *row = parents_tool_files;

	while (row->paths && index--)
		row++;
	return row->tool;
}

static int print_summaries(struct error *err)
{
	struct bytes input;

	if (confine_to_reading(WORDS("/"), CALLS_OF_FORKING_READER, err) < 0)
		return -1;
	if (read_all(STDIN_FILENO, LONGEST_LIST, &input) < 0)
		return error_set(err, errno, "read the list of files");
	pool_keep(input.data);

	struct strings list = answer_strings(&input);

	for (size_t at = 0; at + 1 < list.count; at += 2) {
		struct listed_file file = { tool_in_row(strtoul(list.items[at], NULL, 10)),
					    list.items[at + 1] };

		if (!file.tool)
			return error_set(err, 0, "remand-settings is started by remand");
		if (print_summary(&file) < 0)
			return error_set(err, errno, "pass on the filtered settings");
	}
	return 0;
}

int main(void)
{
	struct error err;

	/* Once confined, it lacks the calls that exit handlers may need. */
	if (print_summaries(&err) == 0)
		_exit(STATUS_DONE);
	fprintf(stderr, "%s\n", err.text);
	_exit(STATUS_ERROR);
}
