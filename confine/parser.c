#include "confine/parser.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include "base/cleanup.h"
#include "base/process.h"
#include "base/status.h"
#include "confine/child.h"
#include "confine/parser.pb-c.h"

/* A parser never waits for anything, so one that takes this long has been made to hang. */
#define HUNG_SECONDS 20
#define LOOK_EVERY_MS 100

static int serve(const struct parser *parser, const ProtobufCMessageDescriptor *type, int fd)
{
	const struct confinement confinement = { .calls = CALLS_OF_PARSER };
	ParserAnswer answer = PARSER_ANSWER__INIT;

	/* Out of the caller's job, whose signals could stop it while the caller waits for it. */
	if (setsid() < 0 || prctl(PR_SET_NAME, parser->name) < 0 ||
	    child_begin(&confinement, fd, &(struct error){ 0 }) < 0)
		return STATUS_REMAND_FAILED;
	for (void *request; (request = channel_receive(fd, type, NULL)); message_free(&request)) {
		answer.data = parser->parse(parser->context, request);
		channel_send(fd, &answer.base, NULL);
	}
	return STATUS_DONE;
}

static int start(struct parser *parser, const ProtobufCMessageDescriptor *type, struct error *err)
{
	const struct timeval limit = { HUNG_SECONDS };
	int ends[2];

	parser->pid = -1;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return error_set(err, errno, "make a socket for %s", parser->name);

	AUTO_FD int ours = ends[0];
	AUTO_FD int theirs = ends[1];

	setsockopt(ours, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit));
	setsockopt(ours, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit));
	parser->pid = fork();
	if (parser->pid == 0)
		_exit(serve(parser, type, theirs));
	if (parser->pid < 0)
		return error_set(err, errno, "start %s", parser->name);
	parser->fd = fd_take(&ours);
	return 0;
}

/* If it was stopped along with the caller, the shell's `fg` has resumed only the caller. */
static bool await_answer(const struct parser *parser)
{
	for (int waited_ms = 0; waited_ms < HUNG_SECONDS * 1000; waited_ms += LOOK_EVERY_MS) {
		if (poll(&(struct pollfd){ parser->fd, POLLIN }, 1, LOOK_EVERY_MS) > 0)
			return true;
		kill(parser->pid, SIGCONT);
	}
	return false;
}

int parser_ask(struct parser *parser, const ProtobufCMessage *request, ProtobufCBinaryData *answer,
	       struct error *err)
{
	AUTO(message_free) ParserAnswer *received = NULL;

	if (!parser->pid && start(parser, request->descriptor, err) < 0)
		return -1;
	if (parser->pid < 0 || channel_send(parser->fd, request, NULL) < 0 ||
	    !await_answer(parser) ||
	    !(received = channel_receive(parser->fd, &parser_answer__descriptor, NULL))) {
		parser_end(parser);
		return error_set(err, 0, "%s has died, or does not answer", parser->name);
	}
	*answer = received->data;
	received->data.data = NULL;
	return 0;
}

void parser_end(struct parser *parser)
{
	if (parser->pid > 0) {
		close(parser->fd);
		kill(parser->pid, SIGKILL);
		process_wait(parser->pid);
	}
	parser->pid = -1;
}
