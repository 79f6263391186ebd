/* remand-review: the verbs that read what a jail wrote. */
#include <signal.h>
#include <sodium.h>

#include "base/output.h"
#include "base/status.h"
#include "cli/options.h"
#include "review/apply.h"
#include "review/diff.h"
#include "review/pager.h"
#include "review/status.h"

static int show(const struct invocation *invocation, struct review *review,
		const struct scope *scope, struct error *err)
{
	if (review_list(review, err) < 0)
		return -1;

	/* A reader may be slow, and jails cannot start or end while the lock is held. */
	if (review->exists)
		draft_unlock(&review->draft);
	if (invocation->verb->id == VERB_DIFF) {
		int differs = diff_print(review, scope, invocation->stat, err);

		return differs < 0 ? -1 : differs && invocation->exit_code;
	}
	if (invocation->json)
		return status_print_json(review, err);
	status_print(review);
	return STATUS_DONE;
}

static int dispatch(const struct invocation *invocation, struct review *review, struct error *err)
{
	const struct request *request = &invocation->request;
	const struct apply_options options = { invocation->sensitive, invocation->ignored,
					       invocation->overwrite, invocation->dry_run,
					       invocation->expect };
	enum verb_id verb = invocation->verb->id;
	bool changes = verb == VERB_DISCARD || (verb == VERB_APPLY && !invocation->dry_run);
	struct scope scope;

	if (!(verb & VERBS_THAT_REVIEW))
		return error_set(err, 0, "this helper is started by remand");
	if (review_find(review, request->project, request->draft, err) < 0 ||
	    review_open(review, changes ? CHANGES_DRAFT : ONLY_READS, err) < 0 ||
	    scope_read(review, &request->command, &scope, err) < 0)
		return -1;
	if (verb == VERB_APPLY)
		return review_apply(review, &scope, &options, err);
	if (verb == VERB_DISCARD)
		return review_discard(review, &scope, invocation->ignored, err);
	return show(invocation, review, &scope, err);
}

int main(int argc, char **argv)
{
	static struct review review;
	struct invocation invocation;
	struct error err;

	/* So that a size limit is an error that rolls back, and not the end of the process. */
	signal(SIGXFSZ, SIG_IGN);
	if (sodium_init() < 0)
		return output_finish(error_set(&err, 0, "start libsodium"), &err);
	if (invocation_parse(argc, argv, &invocation, &err) < 0)
		return output_finish(-1, &err);

	pid_t pager = invocation.verb->id == VERB_DIFF ? pager_start() : -1;
	int status = dispatch(&invocation, &review, &err);

	pager_finish(pager);
	return output_finish(status, &err);
}
