#include "jail/stdio/alert.h"

#include "base/process.h"

#define RING_EVERY_MS 10000
#define READING_MS 30000

#define PUSH_TITLE "\033[22;2t"
/* A terminal that has no stack of titles is left with none, rather than with ours. */
#define POP_TITLE "\033]2;\a\033[23;2t"

struct alert alert_new(struct escapes *escapes)
{
	/* Several terminals know both forms, and would notify twice. */
	const char *start = streq(getenv("TERM_PROGRAM") ?: "", "vscode") ? "\033]99;;remand: "
									  : "\033]9;remand: ";

	return (struct alert){ escapes, streq(getenv("TERM") ?: "dumb", "dumb") ? NULL : start };
}

void alert_raise(struct alert *alert, const char *text)
{
	alert->wanted = alert->notification ? text : NULL;
}

void alert_end(struct alert *alert)
{
	alert->wanted = NULL;
}

void alert_note_key(struct alert *alert)
{
	if (alert->shown && alert->shown == alert->wanted &&
	    monotonic_ms() - alert->shown_at > READING_MS)
		alert_end(alert);
}

static void put(struct alert *alert, const char *text)
{
	for (; *text; text++)
		LIST_ADD(&alert->escapes->passed, *text);
}

static void put_string(struct alert *alert, const char *start, const char *text)
{
	put(alert, start);
	put(alert, text);
	put(alert, "\a");
}

static void show(struct alert *alert)
{
	if (!alert->shown)
		put(alert, PUSH_TITLE);
	/* With no prefix, since tmux's status line has room for only the first few words. */
	put_string(alert, "\033]2;", alert->wanted);
	alert->shown_at = monotonic_ms();
	if (alert->shown_at < alert->quiet_until)
		return;
	alert->quiet_until = alert->shown_at + RING_EVERY_MS;
	put_string(alert, alert->notification, alert->wanted);
	put(alert, "\a");
}

static void give_title_back(struct alert *alert)
{
	struct escape_bytes *title = &alert->escapes->title;

	put(alert, POP_TITLE);
	if (!title->count)
		return;
	LIST_FOR_EACH (byte, title)
		LIST_ADD(&alert->escapes->passed, *byte);
	put(alert, "\a");
	title->count = 0;
}

static void update(struct alert *alert)
{
	if (alert->wanted == alert->shown)
		return;
	if (alert->wanted)
		show(alert);
	else
		give_title_back(alert);
	alert->shown = alert->wanted;
	alert->escapes->withholds_titles = alert->shown;
}

/* The filter passes on only whole sequences, but a character may be half way. */
void alert_prepare(struct alert *alert)
{
	if (!alert->escapes->continuations)
		update(alert);
}

void alert_finish(struct alert *alert)
{
	alert_end(alert);
	update(alert);
}
