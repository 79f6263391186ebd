#include "jail/attach.h"

#include <signal.h>

#include "base/channel.h"
#include "base/cleanup.h"
#include "base/status.h"
#include "jail/registry/registry.h"

static int send_streams(const struct session *session, struct error *err)
{
	struct channel_fds pipes = { 0 };
	InitRequest request = INIT_REQUEST__INIT;

	request.has_terminal_streams = true;
	for (int fd = 0; fd < 3; fd++) {
		const struct stream *stream = &session->streams.standard[fd];

		if (stream->kind == STREAM_TERMINAL)
			request.terminal_streams |= 1U << fd;
		else
			pipes.items[pipes.count++] = stream->fd;
	}
	return channel_send(session->control_fd, &request.base, &pipes) < 0
		       ? error_set(err, errno, "reach the jail")
		       : 0;
}

static int start(struct session *session, const struct strings *command, struct error *err)
{
	AUTO(channel_fds_close) struct channel_fds fds = { 0 };
	AUTO(message_free)
	InitReport *report = channel_receive(session->control_fd, &init_report__descriptor, &fds);
	InitRequest__Start start = INIT_REQUEST__START__INIT;
	InitRequest request = INIT_REQUEST__INIT;

	if (!report || report->kind != INIT_REPORT__KIND__READY)
		return error_set(err, report ? report->number : 0,
				 "the jail has ended, or cannot take another command");
	if (session_catch_signals(session, err) < 0 ||
	    streams_connect(&session->streams, &fds, err) < 0)
		return -1;
	request.start = &start;
	start.argv = (char **)command->items;
	start.n_argv = command->count;
	channel_send(session->control_fd, &request.base, NULL);
	return 0;
}

static enum progress serve_once(struct session *session, struct outcome *outcome, struct error *err)
{
	struct pollfd events[SESSION_POLL_COUNT];

	if (poll(events, ARRAY_LENGTH(events), session_interests(session, events)) < 0)
		return errno == EINTR ? RUNNING : error_set(err, errno, "wait for the jail");
	if (!session_serve(session, events))
		return RUNNING;

	AUTO(message_free)
	InitReport *report = channel_receive(session->control_fd, &init_report__descriptor, NULL);

	outcome->ended_with_jail = !report || report->was_ended;
	if (report)
		return session_take_report(session, report, outcome, err);

	/* The jail has ended, and the command was killed with it. */
	outcome->status = STATUS_SIGNAL_BASE + SIGKILL;
	return ENDED;
}

int attach_run(struct session *session, const char *id, const struct strings *command,
	       struct outcome *outcome, struct error *err)
{
	JailRequest request = JAIL_REQUEST__INIT;
	AUTO(message_free) JailRecord *jail = NULL;
	enum progress progress = RUNNING;

	request.has_attach = request.attach = true;
	if ((session->control_fd = registry_call(id, &request, &jail, err)) < 0)
		return -1;
	if (jail->is_under_gvisor)
		return error_set(err, 0,
				 "a jail under gVisor takes no second command; to start another "
				 "jail on the same draft: remand exec --isolation gvisor");
	if (streams_prepare(&session->streams, &(struct plan){ .clipboard = jail->clipboard },
			    STDIN_IS_RELAYED, err) < 0 ||
	    send_streams(session, err) < 0 ||
	    registry_wait(session->control_fd, jail->id, err) < 0 ||
	    start(session, command, err) < 0)
		return -1;
	while (progress == RUNNING)
		progress = serve_once(session, outcome, err);
	if (session_finish(session, true, progress == FAILED ? &(struct error){ 0 } : err) < 0)
		return -1;
	return progress == FAILED ? -1 : 0;
}
