#include "keeper/client.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>

#include "base/channel.h"
#include "base/cleanup.h"
#include "host/wait.h"
#include "keeper/service.h"
#include "overlay/draft.h"

#define PROGRAM "remand-keeper"
#define THE_DRAFT "the draft's keeper"
/* Each of these follows a keeper that was on its way out. */
#define ATTEMPT_LIMIT 100
#define COMMAND_LIMIT 2000

static KeeperRequest request_for(KeeperRequest__Kind kind)
{
	KeeperRequest request = KEEPER_REQUEST__INIT;

	request.version = REMAND_VERSION;
	request.kind = kind;
	return request;
}

/* NULL if the keeper went away without an answer. */
static KeeperReply *hear(int socket_fd, const char *directory, struct channel_fds *fds)
{
	if (wait_for_input(socket_fd, (struct wait){ THE_DRAFT, directory }, &(struct error){ 0 }) <
	    0)
		return NULL;
	return channel_receive(socket_fd, &keeper_reply__descriptor, fds);
}

static KeeperReply *ask(int socket_fd, const char *directory, const KeeperRequest *request,
			struct channel_fds *fds)
{
	return channel_send(socket_fd, &request->base, NULL) < 0 ? NULL
								 : hear(socket_fd, directory, fds);
}

struct keeper_call keeper_call_new(const char *draft, const char *project)
{
	return (struct keeper_call){ draft, project, request_for(KEEPER_REQUEST__KIND__JOIN), -1 };
}

/* What a catch-up needs to find the draft and the user's git. Each ends with a NUL. */
static struct bytes variables_for_jobs(void)
{
	const struct strings starts =
		WORDS("HOME=", "PATH=", "XDG_CONFIG_HOME=", "XDG_STATE_HOME=", "GIT_CONFIG_");
	struct bytes variables;
	FILE *out = must_have(open_memstream(&variables.data, &variables.size));

	for (char **entry = environ; *entry; entry++)
		LIST_FOR_EACH (start, &starts)
			if (starts_with(*entry, *start))
				fwrite(*entry, strlen(*entry) + 1, 1, out);
	fclose(out);
	return variables;
}

int keeper_begin_joining(struct keeper_call *call, struct error *err)
{
	AUTO(bytes_free) struct bytes variables = variables_for_jobs();
	const struct strings arguments =
		WORDS(call->project, call->request.git_directory ?: "", call->request.state);

	call->request.has_context = true;
	call->request.context = service_context() + stable_hash(variables.data, variables.size);
	fd_replace(&call->socket_fd, service_connect(&(struct service){ PROGRAM, call->directory,
									arguments, variables },
						     err));
	if (call->socket_fd < 0)
		return -1;

	/* If it has just gone, there will be no answer, and keeper_join tries again. */
	channel_send(call->socket_fd, &call->request.base, NULL);
	return 0;
}

/* Hangs up at the deadline of host/wait.h. */
static int wait_for_answer(struct keeper_call *call, struct error *err)
{
	if (wait_for_input(call->socket_fd, (struct wait){ THE_DRAFT, call->directory }, err) == 0)
		return 0;
	fd_close(&call->socket_fd);
	return -1;
}

int keeper_join(struct keeper_call *call, size_t least_fds, struct error *err)
{
	for (int attempt = 0; attempt < ATTEMPT_LIMIT; attempt++) {
		if (wait_for_answer(call, err) < 0)
			return -1;
		call->reply =
			channel_receive(call->socket_fd, &keeper_reply__descriptor, &call->fds);
		if (call->reply && call->reply->error)
			return error_set(err, 0, "%s", call->reply->error);
		if (call->reply)
			return call->fds.count < least_fds
				       ? error_set(err, EMFILE, "hear from " THE_DRAFT)
				       : 0;
		channel_fds_close(&call->fds);
		if (keeper_begin_joining(call, err) < 0)
			return -1;
	}
	return error_set(err, 0, PROGRAM " ends as soon as it starts; try remand doctor");
}

int keeper_announce(const struct keeper_call *call, int init_pidfd, struct error *err)
{
	KeeperRequest request = request_for(KEEPER_REQUEST__KIND__STARTED);

	if (channel_send(call->socket_fd, &request.base,
			 &(struct channel_fds){ { init_pidfd }, 1 }) < 0)
		return error_set(err, errno, "reach " THE_DRAFT);
	return 0;
}

void keeper_ask_for_news(const struct keeper_call *call, int socket_fd)
{
	KeeperRequest request = request_for(KEEPER_REQUEST__KIND__WATCH);

	channel_send(call->socket_fd, &request.base, &(struct channel_fds){ { socket_fd }, 1 });
}

/* A history needs only enough of a command for a person to know it. */
static struct strings shortened(const struct strings *command)
{
	struct strings words = { 0 };
	size_t room = COMMAND_LIMIT;

	LIST_FOR_EACH (word, command) {
		if (strlen(*word) >= room) {
			POOL_ADD(&words, pool_printf("%.*s...", (int)room, *word));
			break;
		}
		POOL_ADD(&words, *word);
		room -= strlen(*word) + 1;
	}
	return words;
}

void keeper_begin_leaving(const struct keeper_call *call, const struct strings *command,
			  int exit_status)
{
	KeeperRequest request = request_for(KEEPER_REQUEST__KIND__LEAVE);
	struct strings words = shortened(command);

	request.command = (char **)words.items;
	request.n_command = words.count;
	request.has_exit_status = true;
	request.exit_status = exit_status;
	channel_send(call->socket_fd, &request.base, NULL);
}

int keeper_leave(struct keeper_call *call, struct error *err)
{
	message_free(&call->reply);
	if (wait_for_answer(call, err) < 0)
		return -1;
	call->reply = channel_receive(call->socket_fd, &keeper_reply__descriptor, NULL);
	channel_fds_close(&call->fds);
	fd_close(&call->socket_fd);
	if (!call->reply)
		return error_set(err, errno, "reach " THE_DRAFT);
	return call->reply->error ? error_set(err, 0, "%s", call->reply->error) : 0;
}

bool keeper_visit(const char *draft, struct keeper_visit *visit)
{
	KeeperRequest request = request_for(KEEPER_REQUEST__KIND__SCAN);

	*visit = (struct keeper_visit){ service_dial_at(draft) };
	if (visit->socket_fd < 0)
		return false;

	AUTO(message_free)
	KeeperReply *reply = ask(visit->socket_fd, draft, &request, &visit->overlays);

	return reply && reply->jails_run;
}

/* One that retires hangs up first, and then waits for the lock. */
bool keeper_is_staying(const struct keeper_visit *visit)
{
	return poll(&(struct pollfd){ visit->socket_fd, POLLIN }, 1, 0) == 0;
}

void keeper_end_visit(struct keeper_visit *visit)
{
	fd_close(&visit->socket_fd);
	channel_fds_close(&visit->overlays);
}

bool keeper_scan(const char *draft)
{
	AUTO(keeper_end_visit) struct keeper_visit visit;

	return keeper_visit(draft, &visit);
}

int keeper_retire(const char *directory, int *lock_fd, struct error *err)
{
	KeeperRequest request = request_for(KEEPER_REQUEST__KIND__RETIRE);

	for (;;) {
		AUTO_FD int socket_fd = -1;

		if (service_contact(directory, lock_fd, &socket_fd, err) < 0)
			return -1;
		if (*lock_fd >= 0)
			return 0;

		AUTO(message_free) KeeperReply *busy = ask(socket_fd, directory, &request, NULL);

		if (busy)
			return 0;
	}
}

void keeper_ask_to_unmount(const char *directory, int *socket_fd)
{
	KeeperRequest request = request_for(KEEPER_REQUEST__KIND__UNMOUNT);

	if (*socket_fd >= 0 && channel_send(*socket_fd, &request.base, NULL) == 0)
		return;
	fd_replace(socket_fd, service_dial_at(directory));
	if (*socket_fd >= 0 && channel_send(*socket_fd, &request.base, NULL) < 0)
		fd_close(socket_fd);
}

int keeper_await_unmount(const char *directory, int *socket_fd, int *lock_fd, struct error *err)
{
	AUTO(channel_fds_close) struct channel_fds fds = { 0 };
	AUTO(message_free) KeeperReply *reply = hear(*socket_fd, directory, &fds);

	if (reply && !reply->jails_run && fds.count) {
		*lock_fd = fd_take(fds.items);
		return 0;
	}
	*lock_fd = -1;
	fd_close(socket_fd);
	return reply && reply->jails_run ? 0 : keeper_retire(directory, lock_fd, err);
}
