#include "jail/stdio/terminal_filter.h"

#include "base/cleanup.h"

static ProtobufCBinaryData answer_in_child(void *context, const void *message)
{
	const TerminalRequest *request = message;
	struct alert *alert = context;
	struct escapes *escapes = alert->escapes;
	char *text = (char *)request->text.data;
	size_t size = request->text.len;

	escapes->passed.count = 0;
	if (request->kind == TERMINAL_REQUEST__KIND__OUTPUT)
		escapes_filter(escapes, text,
			       request->drops_cr ? drop_carriage_returns(text, size) : size);
	else if (request->kind == TERMINAL_REQUEST__KIND__RAISE_ALERT)
		alert_raise(alert, pool_printf("%.*s", (int)size, text));
	else if (request->kind == TERMINAL_REQUEST__KIND__END_ALERT)
		alert_end(alert);
	else if (request->kind == TERMINAL_REQUEST__KIND__NOTE_KEY)
		alert_note_key(alert);
	else
		alert_finish(alert);
	alert_prepare(alert);
	return (ProtobufCBinaryData){ escapes->passed.count, (uint8_t *)escapes->passed.items };
}

/* What the terminal is to get, which the caller frees. */
static struct bytes ask(struct terminal_filter *filter, TerminalRequest__Kind kind,
			const char *text, size_t size)
{
	TerminalRequest request = TERMINAL_REQUEST__INIT;
	ProtobufCBinaryData answer = { 0 };

	request.kind = kind;
	request.text = (ProtobufCBinaryData){ size, (uint8_t *)text };
	request.drops_cr = filter->drops_cr;
	if (!filter->has_failed &&
	    parser_ask(&filter->parser, &request.base, &answer, &filter->failure) < 0) {
		filter->has_failed = true;
		relay_end(filter->relay);
	}
	return (struct bytes){ (char *)answer.data, answer.len };
}

static void pass_on(struct terminal_filter *filter, TerminalRequest__Kind kind, const char *text,
		    size_t size)
{
	if (filter->relay->to < 0)
		return;

	AUTO(bytes_free) struct bytes answer = ask(filter, kind, text, size);

	if (answer.size)
		relay_insert(filter->relay, answer.data, answer.size);
}

static void take_output(void *filter, const char *bytes, size_t size)
{
	pass_on(filter, TERMINAL_REQUEST__KIND__OUTPUT, bytes, size);
}

struct terminal_filter *terminal_filter_new(struct relay *relay, bool may_write_clipboard)
{
	struct terminal_filter *filter = pool_alloc(sizeof(*filter));

	filter->relay = relay;
	/* Here, since they read the environment, which the child lacks. */
	filter->alert = alert_new(escapes_new(may_write_clipboard));
	filter->parser = (struct parser){ "remand-terminal", answer_in_child, &filter->alert };
	relay->filter = take_output;
	relay->context = filter;
	return filter;
}

void terminal_filter_alert(struct terminal_filter *filter, const char *text)
{
	if (!filter)
		return;
	filter->has_alerted = true;
	pass_on(filter, TERMINAL_REQUEST__KIND__RAISE_ALERT, text, strlen(text));
}

void terminal_filter_tell(struct terminal_filter *filter, TerminalRequest__Kind kind)
{
	if (filter && filter->has_alerted)
		pass_on(filter, kind, NULL, 0);
}

/* Past the relay, which ends as soon as the jail has closed its pty. */
void terminal_filter_give_title_back(struct terminal_filter *filter, int terminal_fd)
{
	if (!filter || !filter->has_alerted)
		return;

	AUTO(bytes_free)
	struct bytes answer = ask(filter, TERMINAL_REQUEST__KIND__FINISH_ALERT, NULL, 0);

	filter->has_alerted = false;
	write_all(terminal_fd, answer.data, answer.size);
}

int terminal_filter_finish(struct terminal_filter *filter, struct error *err)
{
	if (!filter)
		return 0;
	parser_end(&filter->parser);
	return filter->has_failed ? error_set(err, 0, "the command lost its terminal: %s",
					      filter->failure.text)
				  : 0;
}
