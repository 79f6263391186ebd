/* Requests to remand-ns, which mounts real caches for them. */
#include <sys/socket.h>

#include "keeper/service.h"
#include "tests/fuzz/fuzz.h"

/* It is not started with these here. */
#define SERVICE_LISTENER_FD (-1)
#define SERVICE_LOCK_FD STDERR_FILENO
#define main namespaces_main
int main(int argc, char **argv);
#include "namespaces/main.c" /* NOLINT(bugprone-suspicious-include) */

/* The empty version is ours, and the caches are in the scratch directory. */
static void send_request(int fd, struct bytes packed)
{
	AUTO(message_free)
	NamespacesRequest *request =
		namespaces_request__unpack(NULL, packed.size, (void *)packed.data);

	if (!request) {
		send_frame(fd, packed, -1, 0);
		return;
	}

	NamespacesRequest sent = *request;
	struct channel_fds carried = { { STDERR_FILENO, STDERR_FILENO },
				       sent.root_template_key ? 2 : !!sent.authority_purpose };

	sent.version = *sent.version ? sent.version : REMAND_VERSION;
	for (size_t i = 0; i < sent.n_caches; i++)
		if (*sent.caches[i] == '/')
			*sent.caches[i] = '_';
	EXPECT(channel_send(fd, &sent.base, &carried) == 0);
}

/* If there is one. A jail that is let in gets all its descriptors, and no other gets any. */
static void take_reply(int fd)
{
	AUTO(channel_fds_close) struct channel_fds fds = { 0 };
	AUTO(message_free)
	NamespacesReply *reply = channel_receive(fd, &namespaces_reply__descriptor, &fds);

	EXPECT(!fds.count || (reply && !reply->error && fds.count >= NAMESPACES_FIRST_CACHE_FD));
}

FUZZ_TARGET(namespaces_request)
{
	AUTO(pair_close) struct pair sockets = pair_open(SOCK_STREAM);
	/* With a user namespace, it does not confine the fuzzer. */
	struct server server = { .user_fd = STDERR_FILENO,
				 .caches.directory = "commons",
				 .keeper_fd = -1,
				 .root_template = root_template_new() };

	server.root_template.host_view = 1;
	EXPECT(remove_tree(AT_FDCWD, "commons", ANY_ERROR) == 0);
	put_text("cache/f", "");
	LIST_ADD(&server.peers, (struct peer){ fd_take(&sockets.theirs) });
	while (input->size && !server.must_exit && server.peers.items->socket_fd >= 0) {
		send_request(sockets.ours, next_field(input));
		serve(&server, server.peers.items);
		take_reply(sockets.ours);
	}
	LIST_FOR_EACH (loopback, &server.loopbacks) {
		close(loopback->fd);
		free(loopback->name);
	}
	fd_close(&server.keeper_fd);
	caches_close(&server.caches);
	drop_authority(&server.authority);
	message_free(&server.last_jail.terms);
	free(server.last_jail.loopback);
	root_template_expire(&server.root_template);
	fd_close(&server.root_template.mounts_fd);
	fd_close(&server.peers.items->socket_fd);
	LIST_FREE(&server.caches.mounted);
	LIST_FREE(&server.loopbacks);
	LIST_FREE(&server.peers);
}
