#include "jail/jail.h"

#include <signal.h>
#include <sys/syscall.h>

#include "base/channel.h"
#include "base/cleanup.h"
#include "base/process.h"
#include "base/status.h"
#include "host/wait.h"
#include "jail/guest.h"
#include "jail/home_points.h"
#include "jail/missed_sockets.h"
#include "jail/net/connects.h"
#include "jail/net/rule_changes.h"
#include "jail/protocol/init.pb-c.h"
#include "jail/system_start.h"
#include "jail/unreachable.h"
#include "profiles/default_limits.h"

/* If init is gone, its last report or its status says why, so a failure to send is passed over. */
static void send_command(const struct jail *jail, const struct acquired *acquired)
{
	const struct plan *plan = acquired->plan;
	InitRequest__Start start = INIT_REQUEST__START__INIT;
	InitRequest to_init = INIT_REQUEST__INIT;

	variables_replace(&acquired->environment,
			  pool_printf(JAIL_ID_VARIABLE "=%s", jail->registration.id));
	to_init.start = &start;
	start.argv = (char **)acquired->command.items;
	start.n_argv = acquired->command.count;
	start.environment = (char **)acquired->environment.items;
	start.n_environment = acquired->environment.count;
	start.has_denials = jail->filters.denials.size > 0;
	start.denials.data = (uint8_t *)jail->filters.denials.data;
	start.denials.len = jail->filters.denials.size;
	start.trace = jail->trace;
	start.has_time_limit_ms = plan->limits->time != NULL;
	start.time_limit_ms = plan->limits->time ? (int64_t)(plan->limits->time->value * 1000) : 0;
	start.system = system_start_message(plan);
	start.guest =
		plan->runsc ? guest_describe(plan, &jail->filters, jail->callers_umask) : NULL;
	channel_send(jail->session.control_fd, &to_init.base, NULL);
}

/* A full disk need not stop a jail, unless `remand deny` could then not find it. */
static bool must_be_registered(const struct plan *plan)
{
	return *plan->network.grants;
}

int jail_prepare(struct jail *jail, const struct plan *plan, struct error *err)
{
	/* Outside, since from Linux 6.14 the jail's pid namespace has a pid_max of its own. */
	jail->resources.most_pids = limit_on_pids(plan->limits) + (jail->trace != NULL);
	if (registry_reserve(plan->places.state.path, &jail->registration, err) < 0 &&
	    must_be_registered(plan))
		return -1;
	/* gVisor would read a file from its start, wherever the caller has left off. */
	return streams_prepare(&jail->session.streams, plan,
			       plan->runsc ? STDIN_IS_RELAYED : STDIN_MAY_BE_FILE, err);
}

int jail_start(struct jail *jail, const struct acquired *acquired,
	       const struct shared_namespaces *shared, const struct cgroup *cgroup,
	       struct error *err)
{
	const struct plan *plan = acquired->plan;
	struct jail_setup *setup = &jail->setup;

	if (session_catch_signals(&jail->session, err) < 0)
		return -1;
	*setup = (struct jail_setup){ acquired, *shared, &jail->session.streams };
	setup->first = (struct first_process){ .filters = &jail->filters,
					       .cgroup = cgroup,
					       .streams = setup->streams,
					       .most_pids = jail->resources.most_pids,
					       .umask = jail->callers_umask };
	if (jail_enter(setup, &jail->early_init, err) < 0) {
		if (setup->init.pid > 0 && kill(setup->init.pid, SIGKILL) == 0)
			process_wait(setup->init.pid);
		if (setup->setup_process > 0)
			process_wait(setup->setup_process);
		return -1;
	}
	jail->init = setup->init.pid;
	jail->session.control_fd = setup->init.control_fd;
	jail->listener_fd = -1;
	jail->new_root_template =
		shared->root_template.root_fd < 0 ? setup->shared.root_template : NO_ROOT_TEMPLATE;
	resources_begin(&jail->resources, plan, jail->init, &jail->network.notices);
	jail->counters_fd = unreachable_open(jail->init);
	jail->unreachable = unreachable_count(jail->counters_fd);
	jail->init_fd = pidfd_for(jail->init);
	jail->network.init_fd = jail->init_fd;
	return jail->init_fd < 0 ? error_set(err, errno, "open a pidfd for the jail") : 0;
}

int jail_register(struct jail *jail, const struct acquired *acquired, struct error *err)
{
	const struct plan *plan = acquired->plan;
	JailRecord record = JAIL_RECORD__INIT;

	record.project = (char *)plan->project.path;
	record.draft = (char *)plan->draft;
	record.workspace = (char *)choice_name(&workspace__mode__descriptor, plan->workspace);
	record.command = (char **)acquired->command.items;
	record.n_command = acquired->command.count;
	record.has_clipboard = record.clipboard = plan->clipboard;
	record.loopback = (char *)plan->loopback;
	record.has_is_under_gvisor = record.is_under_gvisor = plan->runsc != NULL;
	jail->network.traffic.jail = jail->registration.id;
	jail->network.traffic.plan = plan;
	jail->live_reads.acquired = acquired;
	jail->command_log.events.jail = jail->registration.id;

	if (registry_join(plan->places.state.path, &record, &jail->registration, err) < 0 &&
	    must_be_registered(plan))
		return -1;
	return publications_open(&jail->network.publications, acquired, jail->registration.id,
				 &jail->network.notices, err);
}

void jail_unregister(struct jail *jail)
{
	publications_close(&jail->network.publications);
	callback_finish(&jail->browser.callback);
	parser_end(&jail->command_log.parser);
	home_points_release();
	registry_leave(&jail->registration);
	network_finish(&jail->network);
	notices_show_all(&jail->network.notices, &jail->session.streams.terminal);
}

/* With no report, init was killed from outside, and the kernel has ended the rest. */
static enum progress take_death_of_init(struct jail *jail, struct outcome *outcome,
					struct error *err)
{
	outcome->status = process_wait(jail->init);
	if (outcome->status > STATUS_SIGNAL_BASE)
		return ENDED;
	return error_set(err, 0, "the jail's init ended with status %d", outcome->status);
}

static void take_listener(struct jail *jail, const struct plan *plan, int listener_fd)
{
	traps_wake_directly(listener_fd);
	jail->listener_fd = jail->network.traps_fd = listener_fd;
	jail->renames = (struct renames){ listener_fd,
					  jail->session.control_fd,
					  jail->init,
					  plan->workspace == WORKSPACE__MODE__ephemeral ||
						  jail->renames.has_more_layers,
					  jail->renames.records,
					  plan->limits->pids != NULL };
	jail->watch_calls = (struct watch_calls){ listener_fd, jail->session.control_fd, jail->init,
						  jail->watch_calls.source };
}

static void refuse_nesting(const struct jail *jail, const struct seccomp_notif *call,
			   struct outcome *outcome)
{
	trap_answer(jail->listener_fd, call, EPERM);
	outcome->tried_nesting = true;
}

static void take_connect(struct jail *jail, const struct seccomp_notif *call)
{
	if (jail->trace)
		missed_sockets_take(&jail->missed_sockets, call);
	connects_take(&jail->network, call);
}

static void take_trap(struct jail *jail, short events, struct outcome *outcome)
{
	struct seccomp_notif call;

	/* With no process left behind the filter, a listener is hung up for ever. */
	if (!(events & POLLIN))
		jail->listener_fd = -1;
	else if (trap_receive(jail->listener_fd, &call) < 0)
		return;
	else if (call.data.nr == SYS_connect)
		take_connect(jail, &call);
	else if (is_start(&call))
		command_log_take(&jail->command_log, jail->listener_fd, &call,
				 &jail->network.notices);
	else if (is_rename(&call))
		renames_take(&jail->renames, &call);
	else if (is_watch_call(&call))
		watch_calls_take(&jail->watch_calls, &call);
	else
		refuse_nesting(jail, &call, outcome);
}

static void take_request(struct jail *jail)
{
	AUTO_FD int peer_fd = -1;
	AUTO(message_free)
	JailRequest *request = registry_take_request(&jail->registration, &peer_fd);

	if (request && request->change) {
		if (request->change->kind == JAIL_REQUEST__CHANGE__KIND__READ)
			live_reads_change(&jail->live_reads, jail->init_fd, request->change,
					  peer_fd);
		else
			network_change_rules(&jail->network, request->change, peer_fd);
		terminal_filter_tell(jail->session.streams.terminal.filter,
				     TERMINAL_REQUEST__KIND__END_ALERT);
	}
	if (!request || (!request->attach && !request->stop))
		return;

	InitRequest to_init = INIT_REQUEST__INIT;

	to_init.has_attach = to_init.attach = request->attach;
	to_init.has_stop = to_init.stop = request->stop;
	channel_send(jail->session.control_fd, &to_init.base,
		     &(struct channel_fds){ { peer_fd }, request->attach });

	/* Whoever asked waits for this to close, which it does when we exit. */
	if (request->stop) {
		jail->was_stopped = true;
		wait_set_deadline(monotonic_ms());
		fd_take(&peer_fd);
	}
}

/* Of two timeouts for poll, where -1 is none. */
static int sooner(int a, int b)
{
	return (unsigned)a < (unsigned)b ? a : b;
}

static enum progress take_report(struct jail *jail, struct outcome *outcome, struct error *err)
{
	AUTO(channel_fds_close) struct channel_fds fds = { 0 };
	AUTO(message_free)
	InitReport *report =
		channel_receive(jail->session.control_fd, &init_report__descriptor, &fds);

	if (!report)
		return take_death_of_init(jail, outcome, err);
	if (report->filled_tmp)
		resources_tell_of_full_tmp(&jail->resources);
	if (report->kind == INIT_REPORT__KIND__COPIED_UP)
		renames_take_result(&jail->renames, report->number);
	else if (report->kind == INIT_REPORT__KIND__WATCHED)
		watch_calls_take_result(&jail->watch_calls, report, fds.count ? *fds.items : -1);
	else
		return session_take_report(&jail->session, report, outcome, err);
	return RUNNING;
}

static enum progress serve_once(struct jail *jail, int lifeline_fd, struct outcome *outcome,
				struct error *err)
{
	enum {
		LIFELINE,
		TRAPS,
		REQUESTS,
		ERRAND,
		BROWSER,
		NETWORK = BROWSER + BROWSER_POLL_COUNT,
		SESSION = NETWORK + NETWORK_POLL_COUNT
	};
	struct pollfd events[SESSION + SESSION_POLL_COUNT] = {
		[LIFELINE] = { lifeline_fd, POLLIN },
		[TRAPS] = { jail->listener_fd, POLLIN },
		[REQUESTS] = { jail->registration.socket_fd, POLLIN },
		[ERRAND] = { jail->errand ? jail->errand->fd : -1, POLLIN },
	};
	int timeout = sooner(session_interests(&jail->session, events + SESSION),
			     network_interests(&jail->network, events + NETWORK));

	timeout = sooner(timeout,
			 browser_interests(&jail->browser, &jail->network, events + BROWSER));
	timeout = sooner(timeout, resources_timeout(&jail->resources));
	if (poll(events, ARRAY_LENGTH(events), timeout) < 0)
		return errno == EINTR ? RUNNING : error_set(err, errno, "wait for the jail");
	if (events[LIFELINE].revents)
		return error_set(err, 0,
				 "the draft's keeper has died, so the jail was ended; what it "
				 "wrote is still in the draft");

	bool has_report = session_serve(&jail->session, events + SESSION);

	network_serve(&jail->network, events + NETWORK);
	browser_serve(&jail->browser, &jail->network, events + BROWSER);
	if (events[REQUESTS].revents)
		take_request(jail);
	if (jail->errand && events[ERRAND].revents)
		jail->errand->serve(jail->errand->context);
	if (events[TRAPS].revents)
		take_trap(jail, events[TRAPS].revents, outcome);
	/* Killed at once: given time to end by itself, it would go on taking pids or space. */
	if (!resources_check(&jail->resources))
		pidfd_kill(jail->init_fd);
	notices_show(&jail->network.notices, &jail->session.streams.terminal);
	return has_report ? take_report(jail, outcome, err) : RUNNING;
}

static enum progress take_first_report(struct jail *jail, const struct plan *plan,
				       struct outcome *outcome, struct error *err)
{
	struct channel_fds *from_setup = &jail->setup.for_launcher;
	AUTO(channel_fds_close) struct channel_fds fds = { 0 };
	AUTO(message_free)
	InitReport *report =
		channel_receive(jail->session.control_fd, &init_report__descriptor, &fds);

	if (!report)
		return take_death_of_init(jail, outcome, err);
	if (report->kind != INIT_REPORT__KIND__READY)
		return session_take_report(&jail->session, report, outcome, err);
	if (fds.count < !!report->brings_descriptor)
		return error_set(err, EMFILE, "receive the jail's descriptors");
	if (report->brings_descriptor)
		take_listener(jail, plan, fds.items[--fds.count]);
	if (!plan->network.host)
		network_begin(&jail->network, from_setup, jail->setup.tap_count);
	return streams_connect(&jail->session.streams, from_setup, err) < 0 ? FAILED : RUNNING;
}

static int finish(struct jail *jail, bool has_streams, struct error *err)
{
	if (jail->progress != FAILED)
		return session_finish(&jail->session, has_streams, err);
	pidfd_kill(jail->init_fd);
	process_wait(jail->init);
	session_finish(&jail->session, has_streams, &(struct error){ 0 });
	return -1;
}

int jail_run_command(struct jail *jail, const struct acquired *acquired, struct outcome *outcome,
		     struct error *err)
{
	/* Signals wait meanwhile: until the command runs, there is no one to pass them to. */
	jail->progress = take_first_report(jail, acquired->plan, outcome, err);
	if (jail->progress == RUNNING)
		command_log_begin(&jail->command_log, jail->listener_fd, jail->session.control_fd,
				  &jail->network.notices);
	if (jail->progress == RUNNING)
		send_command(jail, acquired);
	process_wait(jail->setup.setup_process);
	early_init_reap(&jail->early_init);
	return jail->progress == FAILED ? finish(jail, false, err) : 0;
}

int jail_supervise(struct jail *jail, int lifeline_fd, struct outcome *outcome, struct error *err)
{
	bool has_streams = jail->progress == RUNNING;

	while (jail->progress == RUNNING)
		jail->progress = serve_once(jail, lifeline_fd, outcome, err);
	outcome->met_unreachable = outcome->status && !jail->network.traps_connects &&
				   unreachable_count(jail->counters_fd) != jail->unreachable;
	jail->network.notices.has_succeeded = jail->progress == ENDED && !outcome->status;
	return finish(jail, has_streams, err);
}
