#include "worker/clients.h"

#include <fcntl.h>
#include <poll.h>

#include "base/channel.h"
#include "base/cleanup.h"
#include "keeper/service.h"
#include "worker/join.h"

bool worker_has_jails(const struct worker *worker)
{
	LIST_FOR_EACH (client, &worker->clients)
		if (client->is_running)
			return true;
	return false;
}

bool worker_waits_for_review(const struct worker *worker)
{
	LIST_FOR_EACH (client, &worker->clients)
		if (client->has_unmounted_draft)
			return true;
	return false;
}

static void forget_request(struct worker_client *client)
{
	message_free(&client->request);
	client->request = NULL;
}

void worker_retire(struct worker *worker)
{
	if (worker->is_retiring)
		return;
	worker->is_retiring = true;
	/* Shut, and not unlinked: if the draft was removed, the name may be another's now. */
	close(SERVICE_LISTENER_FD);
	LIST_FOR_EACH (client, &worker->clients)
		fd_close(&client->socket_fd);
}

static void stop_news(struct worker_client *client)
{
	if (client->watches_files)
		close(client->news_fd);
	client->watches_files = false;
}

static void start_news(struct worker_client *client, struct channel_fds *fds)
{
	stop_news(client);
	client->watches_files = fds->count;
	if (!client->watches_files)
		return;
	client->news_fd = fd_take(fds->items);
	/* Its first watches may be older than this request. */
	news_send(&(struct news){ 0 }, client->news_fd);
}

void worker_receive(struct worker_client *client)
{
	AUTO(channel_fds_close) struct channel_fds fds = { 0 };
	struct pollfd death = { client->init_fd, POLLIN };

	forget_request(client);
	client->request = channel_receive(client->socket_fd, &keeper_request__descriptor, &fds);
	if (!client->request) {
		/* Its jail is dying, and whoever comes next should not find that running. */
		fd_close(&client->socket_fd);
		if (client->is_running && client->init_fd >= 0 &&
		    poll(&death, 1, SERVICE_IDLE_MS) == 1)
			fd_close(&client->init_fd);
	} else if (client->request->kind == KEEPER_REQUEST__KIND__STARTED) {
		fd_replace(&client->init_fd, fds.count ? fd_take(fds.items) : -1);
		forget_request(client);
	} else if (client->request->kind == KEEPER_REQUEST__KIND__WATCH) {
		start_news(client, &fds);
		forget_request(client);
	}
}

/* If it sets `*is_locked`, take_point has to follow. */
static int end_jail(struct worker *worker, struct worker_client *client, bool *is_locked,
		    struct error *err)
{
	struct mounted_draft *draft = &worker->draft;
	int result = mounted_draft_scan(draft, err);

	*is_locked = false;
	if (result == 0 && client->joined &&
	    point_taker_wants(&worker->point_taker, draft, client->joined)) {
		result = mounted_draft_try_lock(draft, err);
		*is_locked = result == 0;
	}
	if (result != MUST_WAIT) {
		client->is_running = false;
		worker->idle_since = monotonic_ms();
	}
	return result;
}

static void take_point(struct worker *worker, const struct worker_client *client,
		       const KeeperRequest *leave)
{
	point_taker_end_command(&worker->point_taker, &worker->draft, leave, client->joined);
	draft_unlock(&worker->draft.draft);
}

/* A killed jail may have left a directory half moved, which the scan takes back. */
static int end_killed_jail(struct worker *worker, struct worker_client *client)
{
	bool is_locked;
	int result = end_jail(worker, client, &is_locked, &(struct error){ 0 });

	if (is_locked)
		take_point(worker, client, NULL);
	return result;
}

/* With the mounts goes our lock, so that no second keeper mounts the draft while a jail has it. */
static int admit(struct mounted_draft *draft, struct worker_client *client, const struct join *join,
		 struct channel_fds *fds, struct error *err)
{
	int result = join_prepare(draft, join, err);

	if (result != 0)
		return result;
	fds->items[fds->count++] = fcntl(SERVICE_LOCK_FD, F_DUPFD_CLOEXEC, 0);
	LIST_FOR_EACH (layer, &draft->layers) {
		int fd = jail_mount_open(&client->mounts[layer->number], layer,
					 join->request->access, err);

		if (fd < 0)
			return -1;
		fds->items[fds->count++] = fd;
	}
	return 0;
}

static int answer_join(struct worker *worker, struct worker_client *client)
{
	struct mounted_draft *draft = &worker->draft;
	KeeperReply reply = KEEPER_REPLY__INIT;
	struct join join = { client->request, !worker_has_jails(worker), &client->jobs_run,
			     &reply };
	bool was_mounted = draft->is_mounted;

	worker->linger.context = worker->linger.context ?: join.request->context;
	if (worker->linger.has_begun && worker->linger.context != join.request->context) {
		worker_retire(worker);
		return 0;
	}
	worker->linger.has_begun = false;

	const char *mismatch = join_mismatch(draft, &join);
	AUTO(channel_fds_close) struct channel_fds fds = { 0 };
	struct error err;
	int result = mismatch ? error_set(&err, 0,
					  "the jails that run on this draft %s; wait for them to "
					  "end, or use another --draft",
					  mismatch)
			      : admit(draft, client, &join, &fds, &err);

	if (result == MUST_WAIT)
		return MUST_WAIT;

	/* The next keeper will be started by this jail, and so will suit it. */
	if (join.is_first &&
	    (was_mounted ? mismatch || mounted_draft_needs_remount(draft)
			 : mismatch && streq(join.request->version, REMAND_VERSION))) {
		worker_retire(worker);
		return 0;
	}
	client->is_running = client->was_given_overlay = result == 0;
	if (result == 0 && join.request->access == KEEPER_REQUEST__ACCESS__WRITABLE) {
		if (join.is_first)
			point_taker_begin_command(&worker->point_taker, draft);
		client->joined = draft_clock(&draft->draft);
	}
	reply.error = result < 0 ? err.text : NULL;
	reply.notices = (char **)draft->notices.items;
	reply.n_notices = draft->notices.count;
	channel_send(client->socket_fd, &reply.base, result < 0 ? NULL : &fds);
	strings_free(&draft->notices);
	if (result < 0 && join.is_first)
		worker_retire(worker);
	return 0;
}

static int answer_leave(struct worker *worker, struct worker_client *client)
{
	struct mounted_draft *draft = &worker->draft;
	KeeperReply reply = KEEPER_REPLY__INIT;
	struct error err;
	bool is_locked;
	int result = end_jail(worker, client, &is_locked, &err);

	if (result == MUST_WAIT)
		return MUST_WAIT;

	AUTO_FREE char *place =
		draft->draft.pinned_at ? NULL : submounts_find(&draft->submounts, draft->project);
	AUTO_FREE char *notice =
		place ? xprintf("the jail did not see the file system that was mounted at %s while "
				"it ran; unmount that, start a draft with --pin, or use "
				"--workspace direct",
				place)
		      : NULL;

	reply.error = result < 0 ? err.text : NULL;
	reply.notices = &notice;
	reply.n_notices = notice != NULL;
	reply.has_made_changes = reply.has_holds_changes = reply.has_jails_run = true;
	reply.jails_run = worker_has_jails(worker);
	LIST_FOR_EACH (layer, &draft->layers) {
		reply.made_changes |= layer->made_changes;
		reply.holds_changes |= layer->holds_changes;
	}
	channel_send(client->socket_fd, &reply.base, NULL);
	if (is_locked)
		take_point(worker, client, client->request);
	return 0;
}

/* The client scans too, and will report what fails. But only we know which directories moved. */
static int answer_scan(struct worker *worker, struct worker_client *client)
{
	KeeperReply reply = KEEPER_REPLY__INIT;
	struct channel_fds overlays = { 0 };

	reply.has_jails_run = reply.jails_run = worker_has_jails(worker);
	if (reply.jails_run &&
	    mounted_draft_scan(&worker->draft, &(struct error){ 0 }) == MUST_WAIT)
		return MUST_WAIT;
	LIST_FOR_EACH (layer, &worker->draft.layers)
		if (reply.jails_run)
			overlays.items[overlays.count++] = layer->layer->merged_fd;
	worker->draft.has_lent_overlay |= reply.jails_run;
	client->was_given_overlay |= reply.jails_run;
	channel_send(client->socket_fd, &reply.base, &overlays);
	return 0;
}

static bool any_may_hold_overlay(const struct worker *worker)
{
	LIST_FOR_EACH (client, &worker->clients)
		if (client->was_given_overlay && (client->socket_fd >= 0 || client->init_fd >= 0))
			return true;
	return false;
}

/* With the answer goes our lock, so that no keeper mounts the draft even if this one ends. */
static int answer_unmount(struct worker *worker, struct worker_client *client)
{
	struct mounted_draft *draft = &worker->draft;
	KeeperReply reply = KEEPER_REPLY__INIT;

	if (any_may_hold_overlay(worker))
		return MUST_WAIT;

	/* That job holds the draft's lock, and leaves its point to the review once we have gone. */
	int result = draft->is_mounted && !draft->side_jobs[SIDE_JOB_POINT].is_running
			     ? mounted_draft_unmount(draft, &(struct error){ 0 })
			     : -1;

	if (result == MUST_WAIT)
		return MUST_WAIT;
	if (result < 0) {
		worker_retire(worker);
		return 0;
	}
	client->has_unmounted_draft = true;
	side_job_abandon(draft->side_jobs, SIDE_JOB_BASELINE);
	point_taker_forget_changes(&worker->point_taker);
	worker->linger.has_begun = false;
	channel_send(client->socket_fd, &reply.base,
		     &(struct channel_fds){ { SERVICE_LOCK_FD }, 1 });
	return 0;
}

static void mount_again(struct worker *worker, struct worker_client *review)
{
	review->has_unmounted_draft = false;
	worker->idle_since = monotonic_ms();
	if (!worker->is_retiring && !join_mount_again(&worker->draft))
		worker_retire(worker);
}

static int answer(struct worker *worker, struct worker_client *client, bool another_waits)
{
	switch (client->request->kind) {
	case KEEPER_REQUEST__KIND__JOIN:
		return worker_waits_for_review(worker) ||
				       point_taker_delays_start(&worker->point_taker,
								&worker->draft)
			       ? MUST_WAIT
			       : answer_join(worker, client);
	case KEEPER_REQUEST__KIND__LEAVE:
		return answer_leave(worker, client);
	case KEEPER_REQUEST__KIND__RETIRE:
	case KEEPER_REQUEST__KIND__UNMOUNT:
		if (worker_has_jails(worker))
			return answer_scan(worker, client);
		if (another_waits)
			return MUST_WAIT;
		if (client->request->kind == KEEPER_REQUEST__KIND__UNMOUNT)
			return answer_unmount(worker, client);
		worker_retire(worker);
		return 0;
	default:
		return answer_scan(worker, client);
	}
}

bool worker_answer(struct worker *worker)
{
	bool any_waits = false;

	LIST_FOR_EACH (client, &worker->clients)
		if (client->has_unmounted_draft && client->socket_fd < 0)
			mount_again(worker, client);
	LIST_FOR_EACH (client, &worker->clients)
		if (client->is_running && client->socket_fd < 0 && client->init_fd < 0 &&
		    end_killed_jail(worker, client) == MUST_WAIT)
			return true;
	LIST_FOR_EACH (client, &worker->clients) {
		if (client->request && client->socket_fd >= 0 &&
		    answer(worker, client, any_waits) == MUST_WAIT)
			any_waits = true;
		else
			forget_request(client);
	}
	return any_waits;
}

static void send_news(struct worker *worker)
{
	LIST_FOR_EACH (layer, &worker->draft.layers) {
		LIST_FOR_EACH (client, &worker->clients)
			layer->news.has_any |= jail_mount_refresh(&client->mounts[layer->number]);
		if (!layer->news.has_any && (layer->watch.events || !layer->news.paths.count))
			continue;
		LIST_FOR_EACH (client, &worker->clients)
			if (client->watches_files)
				news_send(&layer->news, client->news_fd);
		news_clear(&layer->news);
	}
}

void worker_sweep(struct worker *worker)
{
	size_t kept = 0;

	LIST_FOR_EACH (client, &worker->clients) {
		if (client->socket_fd >= 0 || client->init_fd >= 0 || client->is_running) {
			worker->clients.items[kept++] = *client;
			continue;
		}
		ARRAY_FOR_EACH (mount, client->mounts)
			jail_mount_close(mount);
		forget_request(client);
		stop_news(client);
	}
	worker->clients.count = kept;
	send_news(worker);
}
