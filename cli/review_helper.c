#include "cli/review_helper.h"

#include "base/process.h"

void review_helper_run(const struct plan *plan, const char *errand, const char *verb,
		       const int streams[3])
{
	struct error err;
	const char *helper = helper_find("remand-review", &err);
	const char *argv[] = { helper,    errand,      verb, "--project", plan->project.path,
			       "--draft", plan->draft, NULL };
	pid_t pid = helper ? process_spawn(&(struct spawn){ argv, NULL, streams, 3 }, &err) : -1;

	if (pid < 0)
		report("%s", err.text);
	else
		process_wait(pid);
}
