#include "review/sync/job.h"

#include <unistd.h>

#include "base/channel.h"
#include "base/status.h"
#include "keeper/mounts.pb-c.h"
#include "review/history/history.h"
#include "review/history/pack.h"
#include "review/list/list.h"
#include "review/sync/answers.h"
#include "review/sync/baseline.h"
#include "review/sync/catch_up.h"
#include "review/sync/pin_job.h"

static int run(char *const arguments[4], struct review *review, struct error *err)
{
	bool is_mounted = streq(arguments[1], "mounted");

	if (review_find(review, arguments[2], arguments[3], err) < 0)
		return -1;
	if (!review->exists)
		return 0;

	if (streq(arguments[0], "pin"))
		return pin_job_run(review, err);
	if (streq(arguments[0], "answers"))
		return answers_job_run(review, err);
	if (streq(arguments[0], "point"))
		return review_open(review, err) ?: history_settle_owed(review, STDOUT_FILENO, err);
	if (streq(arguments[0], "pack"))
		return review_open(review, err) ?: history_pack(review, err);

	if (streq(arguments[0], "baseline"))
		return review_open(review, err) < 0 ? -1
						    : baseline_make(review, STDOUT_FILENO, err);
	/* Taking the lock is all that a recovery needs. */
	if (review_open(review, err) < 0 ||
	    review_lock(review, is_mounted ? SERVES_BUSY_KEEPER : SERVES_IDLE_KEEPER, err) < 0)
		return -1;
	return streq(arguments[0], "catch-up") ? review_catch_up(review, err) : 0;
}

void job_main(char *const arguments[4])
{
	static struct review review;
	JobReport report = JOB_REPORT__INIT;
	struct error err;

	report.error = run(arguments, &review, &err) < 0 ? err.text : NULL;
	review_unlock(&review);
	report.notices = (char **)review_notices(&review)->items;
	report.n_notices = review.notices.count;

	/* With no handlers, which would need calls that the keeper's filter forbids. */
	_exit(channel_send(STDOUT_FILENO, &report.base, NULL) < 0 ? STATUS_ERROR : STATUS_DONE);
}
