#include "jail/stdio/notices.h"

#include "base/cleanup.h"
#include "base/quote.h"
#include "jail/stdio/pty_modes.h"

#define LONGEST_ALERT 200

void notices_post(struct notices *notices, struct notice notice)
{
	LIST_FOR_EACH (earlier, &notices->all)
		if (streq(earlier->text, notice.text))
			return;
	POOL_ADD(&notices->all, notice);
}

void notices_add(struct notices *notices, const char *text)
{
	notices_post(notices, (struct notice){ text });
}

void notices_withdraw(struct notices *notices, const char *granted)
{
	LIST_FOR_EACH (notice, &notices->all)
		notice->is_shown |= notice->cured_by && streq(notice->cured_by, granted);
}

static void print(struct notice *notice, const struct terminal *terminal)
{
	AUTO_FREE char *safe = quote_for_terminal(notice->text);

	/* A raw terminal does not return to the margin by itself. */
	fprintf(stderr, "remand: %s%s\n", safe,
		terminal->is_raw && terminal->is_stream[2] ? "\r" : "");
	notice->is_shown = true;
}

static void raise_alert(const char *text, const struct terminal *terminal)
{
	AUTO_FREE char *cut = must_have(strndup(text, LONGEST_ALERT));
	AUTO_FREE char *safe = quote_for_terminal(cut);

	terminal_filter_alert(terminal->filter, safe);
}

/* A command at which someone has typed is no batch, whichever verb has started it. */
static bool needs_failure(const struct notices *notices, const struct notice *notice,
			  const struct terminal *terminal)
{
	return notice->may_be_probe && notices->is_batch && !terminal->got_keys;
}

void notices_show_all(struct notices *notices, const struct terminal *terminal)
{
	LIST_FOR_EACH (notice, &notices->all)
		if (!notice->is_shown &&
		    !(notices->has_succeeded && needs_failure(notices, notice, terminal)))
			print(notice, terminal);
}

/* A program that reads single keys draws the screen itself, and a line of ours would spoil it. */
static bool screen_is_taken(const struct terminal *terminal)
{
	return terminal->is_stream[2] && pty_reads_keys(terminal->master);
}

void notices_show(struct notices *notices, struct terminal *terminal)
{
	const char *alert = NULL;

	/* A write of the jail's output may have ended within a sequence. */
	if (terminal->is_stream[2] && terminal->output && relay_backlog(terminal->output))
		return;
	while (notices->looked_at < notices->all.count) {
		struct notice *notice = &notices->all.items[notices->looked_at++];

		if (notice->is_shown || needs_failure(notices, notice, terminal))
			continue;
		if (!notice->is_private && !screen_is_taken(terminal))
			print(notice, terminal);
		else if (terminal->is_stream[2] && !notice->is_minor)
			alert = notice->text;
	}
	if (alert)
		raise_alert(alert, terminal);
}
