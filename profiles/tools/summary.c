#include "profiles/tools/summary.h"

#include <fcntl.h>

#include "base/cleanup.h"
#include "profiles/tools/filter.h"

#define LARGEST_FILE (32 << 10)
#define MOST_NAMED 8

struct strings summary_of_failure(const char *why)
{
	struct strings summary = { 0 };

	while (summary.count < SUMMARY_STRINGS)
		POOL_ADD(&summary, "");
	summary.items[SUMMARY_FAILURE] = pool_printf("%s", why);
	return summary;
}

/* By number, since even a key can be a secret, and an agent may be the one who reads this. */
static const char *name_lines(const struct statements *statements)
{
	struct strings numbers = { 0 };

	LIST_FOR_EACH (statement, statements)
		if (numbers.count <= MOST_NAMED)
			POOL_ADD(&numbers, numbers.count < MOST_NAMED
						   ? pool_printf("%d", statement->line)
						   : "and more");
	return numbers.count ? pool_printf("line%s %s", numbers.count > 1 ? "s" : "",
					   strings_join(&numbers, ", "))
			     : "";
}

struct strings summary_of_file(const struct tool *tool, const char *path)
{
	AUTO_FD int fd = open_regular(AT_FDCWD, path);
	AUTO(bytes_free) struct bytes content = { 0 };
	struct filtered filtered = { "", .is_unreadable = true };
	struct strings mirrors = { 0 };

	if (fd >= 0 && read_all(fd, LARGEST_FILE, &content) == 0)
		filtered = tool_filter(tool, &content);
	LIST_FOR_EACH (mirror, &filtered.mirrors)
		POOL_ADD(&mirrors, mirror->text);

	struct strings summary = summary_of_failure(
		filtered.is_unreadable ? "remand cannot tell its settings from credentials" : "");

	summary.items[SUMMARY_TEXT] = filtered.text;
	summary.items[SUMMARY_LEFT_OUT] = name_lines(&filtered.left_out);
	summary.items[SUMMARY_MIRRORS] = name_lines(&filtered.mirrors);
	summary.items[SUMMARY_IRRELEVANT] = name_lines(&filtered.irrelevant);
	summary.items[SUMMARY_MIRRORS_TEXT] = strings_join(&mirrors, "\n");
	return summary;
}
