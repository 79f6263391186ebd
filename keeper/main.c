/* remand-keeper DRAFT PROJECT: serves the launchers of one draft until they have all been gone a
 * while. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "base/channel.h"
#include "base/cleanup.h"
#include "base/process.h"
#include "base/record.h"
#include "base/status.h"
#include "keeper/client.h"
#include "keeper/workspace.h"

#define IDLE_MS 3000

struct client {
	int socket_fd;
	int init_fd;     /* a pidfd, for as long as its jail may hold the mount */
	bool is_running; /* its jail may be writing */
};

struct keeper {
	struct workspace workspace;
	LIST_OF(struct client) clients;
	int64_t idle_since;
	bool is_retiring; /* it takes no more jails, and exits once the mount is free */
};

static bool any_runs(const struct keeper *keeper)
{
	LIST_FOR_EACH (client, &keeper->clients)
		if (client->is_running)
			return true;
	return false;
}

/* A client that gets no answer tries again, and starts the next keeper. */
static void retire(struct keeper *keeper)
{
	if (keeper->is_retiring)
		return;
	keeper->is_retiring = true;
	/* Shut, and not unlinked: if the draft was removed, the name may be another's now. */
	close(KEEPER_LISTENER_FD);
	LIST_FOR_EACH (client, &keeper->clients)
		fd_close(&client->socket_fd);
}

static int end_jail(struct keeper *keeper, struct client *client, struct error *err)
{
	client->is_running = false;
	keeper->idle_since = monotonic_ms();
	return workspace_catch_up(&keeper->workspace, err);
}

static void serve_join(struct keeper *keeper, struct client *client, const KeeperRequest *request)
{
	struct workspace *workspace = &keeper->workspace;
	bool is_first = !any_runs(keeper);
	const char *misfit = workspace_misfit(workspace, request, is_first);
	KeeperReply reply = KEEPER_REPLY__INIT;
	struct error err;

	if (misfit && is_first && workspace->mount_fd >= 0) {
		retire(keeper);
		return;
	}

	AUTO_FD int mount_fd =
		misfit ? error_set(&err, 0,
				   "the jails that run on this draft %s; wait for them to "
				   "end, or use another --draft",
				   misfit)
		       : workspace_admit(workspace, request, is_first, &reply, &err);
	struct channel_fds fds = {
		{ workspace->user_fd, workspace->network_fd, mount_fd, KEEPER_LOCK_FD }, 4
	};

	/* A live apply has left copies that would hide the host's later saves. */
	if (is_first && workspace->needs_tidying) {
		retire(keeper);
		return;
	}
	client->is_running = mount_fd >= 0;
	reply.error = mount_fd < 0 ? err.text : NULL;
	channel_send(client->socket_fd, &reply.base, mount_fd < 0 ? NULL : &fds);
	if (mount_fd < 0 && is_first)
		retire(keeper);
}

static void serve_leave(struct keeper *keeper, struct client *client)
{
	KeeperReply reply = KEEPER_REPLY__INIT;
	struct error err;

	reply.error = end_jail(keeper, client, &err) < 0 ? err.text : NULL;
	reply.has_held = true;
	reply.held = keeper->workspace.held;
	reply.program = keeper->workspace.program;
	channel_send(client->socket_fd, &reply.base, NULL);
}

/* The client surveys too, and will report what fails. But only we know which folders moved. */
static void serve_survey(struct keeper *keeper, const struct client *client)
{
	KeeperReply reply = KEEPER_REPLY__INIT;

	reply.has_jails_run = reply.jails_run = any_runs(keeper);
	if (reply.jails_run)
		workspace_catch_up(&keeper->workspace, &(struct error){ 0 });
	channel_send(client->socket_fd, &reply.base, NULL);
}

/* A jail whose launcher was killed is dying, and whoever comes next should not find it running. */
static void hang_up(struct keeper *keeper, struct client *client)
{
	struct pollfd death = { client->init_fd, POLLIN };

	fd_close(&client->socket_fd);
	if (client->is_running && (client->init_fd < 0 || poll(&death, 1, IDLE_MS) == 1))
		end_jail(keeper, client, &(struct error){ 0 });
}

static void serve(struct keeper *keeper, struct client *client)
{
	AUTO(channel_fds_close) struct channel_fds fds = { 0 };
	AUTO(message_free)
	KeeperRequest *request =
		channel_receive(client->socket_fd, &keeper_request__descriptor, &fds);

	if (!request)
		hang_up(keeper, client);
	else if (request->kind == KEEPER_REQUEST__KIND__JOIN)
		serve_join(keeper, client, request);
	else if (request->kind == KEEPER_REQUEST__KIND__STARTED && fds.count == 1)
		fd_replace(&client->init_fd, fds.items[--fds.count]);
	else if (request->kind == KEEPER_REQUEST__KIND__LEAVE)
		serve_leave(keeper, client);
	else if (request->kind == KEEPER_REQUEST__KIND__RETIRE && !any_runs(keeper))
		retire(keeper);
	else
		serve_survey(keeper, client);
}

static void forget_finished(struct keeper *keeper)
{
	size_t kept = 0;

	LIST_FOR_EACH (client, &keeper->clients)
		if (client->socket_fd >= 0 || client->init_fd >= 0)
			keeper->clients.items[kept++] = *client;
	keeper->clients.count = kept;
}

/* Does what is due, and returns how many ms it is until more will be. */
static int keep_time(struct keeper *keeper)
{
	struct workspace *workspace = &keeper->workspace;
	int64_t now = monotonic_ms(), next = now + IDLE_MS;

	if (any_runs(keeper) && workspace->inotify_fd < 0)
		workspace_schedule_survey(workspace);
	/* A failure here comes up again, and is reported, when a jail leaves. */
	if (workspace->survey_at && workspace->survey_at <= now)
		workspace_catch_up(workspace, &(struct error){ 0 });
	if (!any_runs(keeper)) {
		next = keeper->idle_since + IDLE_MS;
		if (next <= now || workspace->needs_tidying)
			retire(keeper);
	}
	if (any_runs(keeper) && workspace->round_at && workspace->round_at <= now)
		workspace_watch_host(workspace);
	if (any_runs(keeper) && workspace->round_at)
		next = MIN(next, workspace->round_at);
	if (workspace->survey_at)
		next = MIN(next, workspace->survey_at);
	return keeper->is_retiring ? IDLE_MS : MAX(next - monotonic_ms(), 0);
}

static void serve_once(struct keeper *keeper, int timeout)
{
	enum {
		LISTENER,
		UPPER,
		CLIENTS
	};
	size_t count = keeper->clients.count;
	AUTO_FREE struct pollfd *events = xzalloc((CLIENTS + 2 * count) * sizeof(*events));
	struct workspace *workspace = &keeper->workspace;

	events[LISTENER] = (struct pollfd){ keeper->is_retiring ? -1 : KEEPER_LISTENER_FD, POLLIN };
	events[UPPER] =
		(struct pollfd){ workspace->survey_at ? -1 : workspace->inotify_fd, POLLIN };
	for (size_t i = 0; i < count; i++) {
		events[CLIENTS + 2 * i] =
			(struct pollfd){ keeper->clients.items[i].socket_fd, POLLIN };
		events[CLIENTS + 2 * i + 1] =
			(struct pollfd){ keeper->clients.items[i].init_fd, POLLIN };
	}
	if (poll(events, CLIENTS + 2 * count, timeout) <= 0)
		return;
	if (events[UPPER].revents)
		workspace_schedule_survey(workspace);
	for (size_t i = 0; i < count; i++) {
		struct client *client = &keeper->clients.items[i];

		if (events[CLIENTS + 2 * i].revents && client->socket_fd >= 0)
			serve(keeper, client);
		if (events[CLIENTS + 2 * i + 1].revents)
			fd_close(&client->init_fd);
		if (client->is_running && client->socket_fd < 0 && client->init_fd < 0)
			end_jail(keeper, client, &(struct error){ 0 });
	}
	if (events[LISTENER].revents && !keeper->is_retiring)
		LIST_ADD(&keeper->clients,
			 (struct client){ accept4(KEEPER_LISTENER_FD, NULL, NULL, SOCK_CLOEXEC),
					  -1 });
}

int main(int argc, char **argv)
{
	static struct keeper keeper;

	if (argc != 3 || fcntl(KEEPER_LOCK_FD, F_GETFD) < 0 || chdir("/") < 0) {
		report("remand-keeper is started by remand, and is of no use by itself");
		return STATUS_ERROR;
	}
	/* Two for each jail, and two for each level of a walk. */
	descriptors_raise_limit();
	signal(SIGXFSZ, SIG_IGN);
	workspace_init(&keeper.workspace, argv[1], argv[2]);
	keeper.idle_since = monotonic_ms();
	for (;;) {
		int timeout = keep_time(&keeper);

		forget_finished(&keeper);
		if (keeper.is_retiring && !keeper.clients.count)
			break;
		serve_once(&keeper, timeout);
	}

	/* The lock goes after the mount, but before the exit, which is slow to close watches. */
	workspace_close(&keeper.workspace);
	close(KEEPER_LOCK_FD);
	return 0;
}
