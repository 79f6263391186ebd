#include "launcher/learn/learn.h"

#include "base/path.h"
#include "base/quote.h"
#include "confine/child.h"
#include "launcher/learn/advice.h"
#include "profiles/load/schema.h"
#include "seccomp/compile.h"

static bool shows_all_of(const struct plan *plan, const char *directory)
{
	LIST_FOR_EACH (mount, &plan->mounts)
		if (path_is_within(mount->path, directory) &&
		    (mount->kind == MOUNT_HOME || mount->kind == MOUNT_TMPFS))
			return false;
	return plan_shows(plan, directory);
}

InitRequest__Trace *learn_prepare(const struct plan *plan, struct error *err)
{
	InitRequest__Trace *trace = schema_new(&init_request__trace__descriptor);
	struct strings shown = { 0 };
	struct bytes filter;

	if (filter_compile_trace(&filter, err) < 0)
		return NULL;
	LIST_FOR_EACH (mount, &plan->mounts)
		if (!paths_hold(&shown, mount->path) && shows_all_of(plan, mount->path))
			POOL_ADD(&shown, mount->path);
	trace->filter = (ProtobufCBinaryData){ filter.size, (uint8_t *)filter.data };
	trace->shown = (char **)shown.items;
	trace->n_shown = shown.count;
	trace->may_use_threads = !plan->limits->pids;
	return trace;
}

static int advise(const void *context, FILE *answer, struct error *err)
{
	const struct inquiry *inquiry = context;
	struct lacks lacks = lacks_of(inquiry);
	struct strings lines = advice_for(inquiry->plan, &lacks);

	(void)err;
	LIST_FOR_EACH (line, &lines)
		answer_add(answer, *line);
	return 0;
}

void learn_print(const struct plan *plan, const struct bytes *misses, const struct strings *more)
{
	const struct file_rule names_only[] = { { RIGHT_READ_DIR, WORDS("/") }, { 0 } };
	struct inquiry inquiry = { plan, answer_strings(misses), credential_places(plan) };
	struct bytes answer;
	struct error err;

	if (!misses->data) {
		report("--learn has no paths to list, as the jail was killed");
		return;
	}
	LIST_FOR_EACH (miss, more)
		POOL_ADD(&inquiry.misses, *miss);
	/* This loads the locale, which the child could not. */
	free(quote_for_terminal("\u00e9"));
	if (confine_child(&(struct confinement){ names_only, .calls = CALLS_OF_READER }, advise,
			  &inquiry, &answer, &err) < 0) {
		report("look for what the jail lacked: %s", err.text);
		return;
	}

	struct strings lines = answer_strings(&answer);

	/* What is to be copied has no prefix. */
	LIST_FOR_EACH (line, &lines)
		if (**line == ' ')
			fprintf(stderr, "%s\n", (char *)pool_keep(quote_for_terminal(*line)));
		else
			report("%s", *line);
}
