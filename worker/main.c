/*
 * remand-worker serves the jails of one draft, and does all of the keeper's work that reads what
 * they wrote. It can write only the draft and read only the project, and it starts no program.
 * remand-keeper starts it, and both end some time after the last jail; see linger.h.
 */
#include <fcntl.h>
#include <limits.h>
#include <linux/capability.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>

#include "base/cleanup.h"
#include "base/status.h"
#include "confine/confine.h"
#include "keeper/worker_start.h"
#include "overlay/watch/inotify_share.h"
#include "worker/clients.h"

/*
 * A jail can take every permission from its own files, and their bases must still be recorded. The
 * one capability is in a namespace that maps only the user, so it gives nothing that chmod would
 * not.
 */
static int confine(const struct mounted_draft *draft, struct error *err)
{
	const struct file_rule files[] = {
		{ MAY_WRITE | RIGHT_MAKE_CHAR, .if_present = WORDS(draft->path) },
		{ MAY_READ, WORDS(draft->project, draft->git_directory ?: draft->project) },
		{ MAY_READ, .if_present = WORDS("/proc/sys/kernel/random/boot_id") },
		{ 0 },
	};

	return confine_self(&(struct confinement){ files,
						   .capabilities = CAPABILITY(CAP_DAC_OVERRIDE),
						   .calls = CALLS_OF_WORKER },
			    err);
}

/* The places in the array for poll. Each layer and each client has two. */
enum {
	KEEPER,
	LISTENER,
	HOST_MOUNTS,
	JOB,
	SIDE_JOBS,
	LAYERS = SIDE_JOBS + SIDE_JOB_COUNT,
	CLIENTS = LAYERS + 2 * MOST_LAYERS,
};

static void fill_events(const struct worker *worker, struct pollfd *events)
{
	const struct mounted_draft *draft = &worker->draft;
	struct pollfd *next = events + CLIENTS;

	for (size_t i = 0; i < CLIENTS; i++)
		events[i] = (struct pollfd){ -1, POLLIN };
	events[KEEPER].fd = WORKER_KEEPER_FD;
	LIST_FOR_EACH (client, &worker->clients) {
		*next++ = (struct pollfd){ client->socket_fd, POLLIN };
		*next++ = (struct pollfd){ client->init_fd, POLLIN };
	}
	if (worker->is_retiring)
		return;
	events[LISTENER].fd = SERVICE_LISTENER_FD;
	/* Its apply would wake us for each file. */
	if (worker_waits_for_review(worker))
		return;
	if (worker->linger.has_begun)
		events[HOST_MOUNTS] = (struct pollfd){ draft->submounts.fd, POLLPRI };
	events[JOB].fd = draft->job ? draft->job_fd : -1;

	for (size_t i = 0; i < SIDE_JOB_COUNT; i++)
		if (draft->side_jobs[i].is_running)
			events[SIDE_JOBS + i].fd = draft->side_jobs[i].report_fd;
	/* Events that a timer will read anyway need not wake us. */
	next = events + LAYERS;
	LIST_FOR_EACH (layer, &draft->layers) {
		next++->fd = layer->scan.due_at || !draft->is_mounted ? -1 : layer->inotify_fd;
		next++->fd =
			layer->listen.due_at || (layer->watch.events && !layer->watch.lists_saves)
				? -1
				: layer->watch.inotify_fd;
	}
}

static volatile sig_atomic_t was_stopped;

static void note_stop(int signal_number)
{
	was_stopped = signal_number;
}

/* What ends a sleep has only just happened, unless we were stopped meanwhile. */
static int sleep_until(struct worker *worker, struct pollfd *events, size_t count, int64_t until)
{
	was_stopped = 0;

	int ready = poll(events, count, 0);

	if (ready != 0)
		return ready;
	ready = poll(events, count, MIN(MAX(until - monotonic_ms(), 0), INT_MAX));

	int64_t woke_at = monotonic_ms();

	LIST_FOR_EACH (layer, &worker->draft.layers)
		layer->watch.attentive_at = was_stopped ? 0 : woke_at;
	return ready;
}

/* Returns false if `until` has come first. */
static bool wait_for_events(struct worker *worker, int64_t until)
{
	size_t count = CLIENTS + 2 * worker->clients.count;
	AUTO_FREE struct pollfd *events = xzalloc(count * sizeof(*events));
	const struct pollfd *next = events + LAYERS;

	fill_events(worker, events);

	int ready = sleep_until(worker, events, count, until);

	if (ready <= 0)
		return ready < 0;

	/* The keeper never speaks unasked, so it was killed. Our exit ends the jails. */
	if (events[KEEPER].revents)
		_exit(STATUS_ERROR);
	worker->draft.submounts.may_have_come |= events[HOST_MOUNTS].revents;
	if (events[JOB].revents)
		mounted_draft_end_job(&worker->draft);
	for (enum side_job job = 0; job < SIDE_JOB_COUNT; job++)
		if (events[SIDE_JOBS + job].revents)
			side_job_end(worker->draft.side_jobs, job);
	LIST_FOR_EACH (layer, &worker->draft.layers) {
		if (next++->revents)
			mounted_layer_schedule_scan(layer);
		if (next++->revents)
			host_events_hear(layer);
	}
	next = events + CLIENTS;
	LIST_FOR_EACH (client, &worker->clients) {
		if (next++->revents)
			worker_receive(client);
		if (next++->revents)
			fd_close(&client->init_fd);
	}
	if (events[LISTENER].revents)
		LIST_ADD(&worker->clients,
			 (struct worker_client){
				 accept4(SERVICE_LISTENER_FD, NULL, NULL, SOCK_CLOEXEC), -1 });
	return true;
}

/* When a keeper with no jail is to end. */
static int64_t end_of_idling(struct worker *worker)
{
	int64_t end = worker->idle_since + SERVICE_IDLE_MS;

	if (mounted_draft_needs_remount(&worker->draft))
		return 0;
	if (end > monotonic_ms())
		return end;
	return worker->linger.has_begun || linger_begin(&worker->linger, &worker->draft)
		       ? worker->idle_since + LINGER_MS
		       : 0;
}

static void check_lingering(struct worker *worker)
{
	if (worker->linger.has_begun && !linger_may_go_on(&worker->linger, &worker->draft))
		worker_retire(worker);
}

/* Requests come before background work. Returns when there will be more to do, or `latest`. */
static int64_t take_turn(struct worker *worker, int64_t latest)
{
	struct mounted_draft *draft = &worker->draft;
	bool any_waits = worker_answer(worker), jails_run = worker_has_jails(worker);
	bool is_idle = !jails_run && !any_waits && !worker->is_retiring;
	int64_t next = is_idle ? end_of_idling(worker) : latest;

	if (is_idle && next <= monotonic_ms())
		worker_retire(worker);
	if (worker->is_retiring)
		return latest;
	if (any_waits && !draft->job)
		next = monotonic_ms() + LOCK_RETRY_MS;
	next = mounted_draft_work(draft, jails_run, SERVICE_LISTENER_FD, next);
	return point_taker_work(&worker->point_taker, draft, jails_run, next);
}

/*
 * One piece of work can come upon events that another has to deal with. So each turn that something
 * has called for is followed by one more, and only after that does the worker sleep for good.
 */
static void serve(struct worker *worker)
{
	for (bool was_called = true;;) {
		int64_t latest = was_called ? monotonic_ms() + SERVICE_IDLE_MS : INT64_MAX;
		int64_t next = take_turn(worker, latest);

		check_lingering(worker);
		worker_sweep(worker);
		if (worker->is_retiring && !worker->clients.count)
			return;
		was_called = wait_for_events(worker, next) || next != latest;
		check_lingering(worker);
	}
}

int main(int argc, char **argv)
{
	static struct worker worker;
	struct error err;

	if (argc != WORKER_ARGUMENT_COUNT || fcntl(WORKER_KEEPER_FD, F_GETFD) < 0) {
		report("remand-worker is started by remand, and is of no use by itself");
		return STATUS_ERROR;
	}
	/* SIGIO tells of a jail that waits for a lease of ours. Children only empty the trash. */
	signal(SIGIO, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	signal(SIGCHLD, SIG_IGN);
	signal(SIGCONT, note_stop);
	worker.draft = (struct mounted_draft){
		argv[ARGUMENT_DRAFT],
		argv[ARGUMENT_PROJECT],
		*argv[ARGUMENT_GIT_DIRECTORY] ? argv[ARGUMENT_GIT_DIRECTORY] : NULL,
		{ WORKER_HOST_MOUNTS_FD },
	};
	worker.point_taker.points = NO_POINTS;
	worker.idle_since = monotonic_ms();
	worker.linger.program = argv[0];
	worker.linger.is_allowed =
		*argv[ARGUMENT_MAY_LINGER] && stat(argv[0], &worker.linger.program_status) == 0;
	inotify_share_open(argv[ARGUMENT_STATE],
			   (struct inotify_limits){ strtol(argv[ARGUMENT_INSTANCE_LIMIT], NULL, 10),
						    strtol(argv[ARGUMENT_WATCH_LIMIT], NULL, 10) });
	if (confine(&worker.draft, &err) < 0)
		_exit(refuse_first_client(&err));
	serve(&worker);

	/* The keeper unmounts, and the next may start, without waiting for our watches to close. */
	mounted_draft_close(&worker.draft);
	close(SERVICE_LOCK_FD);
	close(WORKER_KEEPER_FD);
	_exit(STATUS_DONE);
}
