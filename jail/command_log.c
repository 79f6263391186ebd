#include "jail/command_log.h"

#include <poll.h>

#include "base/cleanup.h"
#include "host/record_log.h"

const char *command_log_path(const struct places *places, const struct project *project)
{
	return pool_printf("%s/command-log", project->path ? project->state : places->state.path);
}

void command_log_prepare(struct command_log *log, const struct plan *plan,
			 const struct secret_values *secrets)
{
	if (!plan->command_log)
		return;
	log->plan = plan;
	log->path = command_log_path(&plan->places, &plan->project);
	/* A copy, since it may be a variable's value, which the child lacks. */
	log->events.draft = pool_printf("%s", plan->draft);
	log->events.secrets = secret_hashes_of(secrets);
	log->parser = (struct parser){ "remand-commands", command_event_for, &log->events };
}

void command_log_begin(const struct command_log *log, int listener_fd, int control_fd,
		       struct notices *notices)
{
	struct pollfd events[] = { { listener_fd, POLLIN }, { control_fd, POLLIN } };
	struct seccomp_notif call;

	if (!log->plan)
		return;
	if (listener_fd < 0) {
		if (!origin_is_stock(log->plan->command_log))
			notices_add(notices,
				    "this jail's commands are not logged: that needs a seccomp "
				    "listener, and something around remand has the only one");
		return;
	}
	if (TEMP_FAILURE_RETRY(poll(events, ARRAY_LENGTH(events), -1)) > 0 &&
	    events[0].revents & POLLIN && trap_receive(listener_fd, &call) == 0)
		trap_continue(listener_fd, &call);
}

static int append(struct command_log *log, const StartedProgram *start, struct error *err)
{
	ProtobufCBinaryData event;

	if (parser_ask(&log->parser, &start->base, &event, err) < 0)
		return -1;

	AUTO(bytes_free) struct bytes packed = { (char *)event.data, event.len };

	return packed.size && record_log_append(log->path, &packed) < 0
		       ? error_set(err, errno, "write %s", log->path)
		       : 0;
}

void command_log_take(struct command_log *log, int listener_fd, const struct seccomp_notif *call,
		      struct notices *notices)
{
	AUTO(start_free) StartedProgram start = STARTED_PROGRAM__INIT;
	size_t limit = LONGEST_ARGUMENTS + log->events.secrets.longest + 1;
	bool was_read = start_read(listener_fd, call, limit, &start);
	struct error err;

	trap_continue(listener_fd, call);
	if (was_read && append(log, &start, &err) < 0 && !log->has_failed) {
		log->has_failed = true;
		notices_add(notices,
			    pool_printf("%s; remand log --commands will lack programs", err.text));
	}
}
