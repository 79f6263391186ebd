/* The verb mcp: a Model Context Protocol server. One poll loop serves the client and all calls. */
#include <poll.h>

#include "agents/mcp/rpc.h"
#include "agents/mcp/tool_process.h"
#include "agents/mcp/tools.h"
#include "agents/mcp/versions.h"
#include "agents/verbs.h"
#include "base/cleanup.h"
#include "base/process.h"
#include "base/status.h"
#include "host/callers.h"

#define DEFAULT_TIME_LIMIT "10m"
#define MOST_RUNNING 8
#define MOST_PENDING 256
/* For a client that closes its end as soon as it has asked, as a shell pipeline does. */
#define LAST_CALLS_MS 5000

struct tool_call {
	json_t *id; /* NULL once it is cancelled */
	json_t *params;
	const struct mcp_tool *tool;
	struct tool_process *process; /* NULL while it waits for its turn */
};

static struct {
	struct exec_setup setup;
	struct rpc rpc;
	/* In order of arrival, so the running ones come first. */
	struct tool_call calls[MOST_PENDING];
	size_t call_count;
	int64_t stop_at_ms; /* 0 while the client may send more */
} server;

static size_t running_count(void)
{
	return server.call_count < MOST_RUNNING ? server.call_count : MOST_RUNNING;
}

static void drop_call(struct tool_call *call)
{
	json_decref(call->id);
	json_decref(call->params);
	free(call->process);
	memmove(call, call + 1, (server.calls + --server.call_count - call) * sizeof(*call));
}

static int start_call(struct tool_call *call, struct error *err)
{
	call->process = xzalloc(sizeof(*call->process));
	if (tool_process_fork(call->process, err) < 0)
		return -1;
	if (call->process->pid)
		return 0;
	tool_become(call->tool, call->params, &server.setup, err);
	report("%s", err->text);
	_exit(STATUS_REMAND_FAILED);
}

static void start_waiting_calls(void)
{
	struct error err;

	for (struct tool_call *call = server.calls; call < server.calls + running_count();) {
		if (call->process || start_call(call, &err) == 0) {
			call++;
		} else {
			rpc_refuse(&server.rpc, call->id, RPC_INTERNAL_ERROR, err.text);
			drop_call(call);
		}
	}
}

static void finish_call(struct tool_call *call)
{
	int status = tool_process_end(call->process);
	const struct tool_output *output = &call->process->output;

	if (call->id)
		rpc_answer(&server.rpc, call->id,
			   version_result(call->params, tool_result(call->tool, output, status)));
	drop_call(call);
}

/* The protocol wants no answer to a request that was cancelled. */
static void cancel_call(struct tool_call *call)
{
	json_decref(call->id);
	call->id = NULL;
	if (call->process)
		tool_process_stop(call->process);
	else
		drop_call(call);
}

static void cancel(const json_t *id)
{
	for (size_t i = server.call_count; i--;)
		if (json_equal(server.calls[i].id, id))
			cancel_call(&server.calls[i]);
}

static void abandon_calls(void)
{
	for (size_t i = server.call_count; i--;) {
		if (server.calls[i].id)
			rpc_refuse(&server.rpc, server.calls[i].id, RPC_INTERNAL_ERROR,
				   "the call was ended, as the server's stdin has closed");
		cancel_call(&server.calls[i]);
	}
}

static void queue_call(const struct rpc_request *request)
{
	struct error err;
	const struct mcp_tool *tool = tool_for(request->params, &err);

	if (!tool)
		rpc_refuse(&server.rpc, request->id, RPC_INVALID_PARAMS, err.text);
	else if (server.call_count == MOST_PENDING)
		rpc_refuse(&server.rpc, request->id, RPC_INTERNAL_ERROR,
			   "too many calls are waiting; send this one again later");
	else
		server.calls[server.call_count++] =
			(struct tool_call){ json_incref(request->id), json_incref(request->params),
					    tool };
}

static void handle(const struct rpc_request *request)
{
	if (!request->id) {
		if (streq(request->method, "notifications/cancelled"))
			cancel(json_object_get(request->params, "requestId"));
	} else if (streq(request->method, "initialize")) {
		version_initialize(&server.rpc, request);
	} else if (!version_accept(&server.rpc, request)) {
		return;
	} else if (streq(request->method, "server/discover")) {
		version_discover(&server.rpc, request);
	} else if (streq(request->method, "ping")) {
		rpc_answer(&server.rpc, request->id,
			   version_result(request->params, json_object()));
	} else if (streq(request->method, "tools/list")) {
		rpc_answer(&server.rpc, request->id,
			   version_cacheable_result(request->params, tools_describe()));
	} else if (streq(request->method, "tools/call")) {
		queue_call(request);
	} else {
		rpc_refuse(&server.rpc, request->id, RPC_METHOD_NOT_FOUND,
			   "there is no such method");
	}
}

static bool is_due(int64_t time_ms)
{
	return time_ms && time_ms <= monotonic_ms();
}

/* Until the next deadline; a call that is being stopped has one of its own. */
static int poll_timeout(void)
{
	int64_t now = monotonic_ms(), next = INT64_MAX;

	for (size_t i = 0; i < running_count(); i++) {
		int64_t deadline = server.calls[i].process->kill_at_ms ?: server.stop_at_ms;

		next = deadline && deadline < next ? deadline : next;
	}
	return next == INT64_MAX ? -1 : next > now ? (int)(next - now) : 0;
}

static int serve_once(struct error *err)
{
	enum {
		INPUT,
		OUTPUT,
		CALLS
	};
	struct rpc *rpc = &server.rpc;
	struct pollfd events[CALLS + MOST_RUNNING] = {
		[INPUT] = { server.stop_at_ms ? -1 : STDIN_FILENO, POLLIN },
		/* With no event asked for, poll tells when the client has gone. */
		[OUTPUT] = { rpc->output_failed ? -1 : STDOUT_FILENO, 0 },
	};
	size_t running = running_count();

	for (size_t i = 0; i < running; i++)
		events[CALLS + i] = (struct pollfd){ server.calls[i].process->output_fd, POLLIN };
	if (TEMP_FAILURE_RETRY(poll(events, CALLS + running, poll_timeout())) < 0)
		return error_set(err, errno, "wait for the client");
	rpc->output_failed |= events[OUTPUT].revents != 0;

	/* From the last, since a call that ends moves those behind it. */
	for (size_t i = running; i--;) {
		struct tool_process *process = server.calls[i].process;

		if ((events[CALLS + i].revents &&
		     !tool_output_read(&process->output, process->output_fd)) ||
		    is_due(process->kill_at_ms))
			finish_call(&server.calls[i]);
	}
	if (events[INPUT].revents)
		rpc_read(rpc);
	if (rpc->output_failed)
		server.stop_at_ms = monotonic_ms();
	else if (rpc->input_ended && !server.stop_at_ms)
		server.stop_at_ms = monotonic_ms() + LAST_CALLS_MS;
	if (is_due(server.stop_at_ms))
		abandon_calls();
	start_waiting_calls();
	return 0;
}

/* The launcher has restored those that lead to the profiles. These may name more in `hide`. */
static int restore_variables(const struct exec_setup *setup, struct error *err)
{
	const char *home = setup->places.home_as_given;
	struct strings names = { 0 };
	struct profile_stack stack;

	if (profile_stack_build(&setup->request, &setup->places,
				setup->project.path ? &setup->project : NULL, &stack, err) < 0)
		return -1;
	TEXTS_FOR_EACH (hidden, stack.profile->files->hide)
		for (const char *at = (*hidden)->text; (at = strchr(at, '$'));) {
			at += strspn(at, "${");
			POOL_ADD(&names, pool_keep(strndup(at, strcspn(at, "/}$.-*"))));
		}
	if (callers_restore(&names) || (getenv("XDG_CONFIG_HOME") && getenv("XDG_STATE_HOME")))
		return 0;
	return error_set(err, 0,
			 "cannot tell where your settings and drafts are, because the program that "
			 "started remand keeps its variables private; have it set XDG_CONFIG_HOME "
			 "(usually %s/.config) and XDG_STATE_HOME (usually %s/.local/state)",
			 home, home);
}

int mcp(const struct invocation *invocation, struct strings options, struct error *err)
{
	/* A fault in the profile should meet the user now, and not the agent at each call. */
	if (exec_setup_prepare(&server.setup, invocation, options, NULL, err) < 0 ||
	    restore_variables(&server.setup, err) < 0 ||
	    exec_setup_command(&server.setup, "", &(struct strings){ 0 }, err) < 0)
		return -1;
	server.setup.time = DEFAULT_TIME_LIMIT;
	server.rpc.handle = handle;
	while (!server.stop_at_ms || server.call_count)
		if (serve_once(err) < 0)
			return -1;
	return STATUS_DONE;
}
