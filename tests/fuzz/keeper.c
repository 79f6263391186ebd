/* Requests to the worker and to the keeper, which mounts a real draft for them. */
#include "tests/fuzz/keeping.h"

#include "keeper/requests.h"
#include "keeper/service.h"
#include "overlay/mount.h"
#include "worker/ask_keeper.h"

/* It is not started with these here. */
#define SERVICE_LISTENER_FD (-1)
#define SERVICE_LOCK_FD STDERR_FILENO
#include "worker/clients.c" /* NOLINT(bugprone-suspicious-include) */

static struct keeper keeper = { "k/draft", { "k/app", "" } };

/* The linker turns the worker's calls here, where the keeper answers in the same process. */
int __wrap_ask_keeper(MountRequest__Kind kind, uint32_t layer, uint32_t ephemeral,
		      struct error *err);
int __wrap_ask_keeper(MountRequest__Kind kind, uint32_t layer, uint32_t ephemeral,
		      struct error *err)
{
	MountRequest request = { PROTOBUF_C_MESSAGE_INIT(&mount_request__descriptor), kind, layer,
				 ephemeral };
	AUTO(pair_close) struct pair pair = pair_open(SOCK_STREAM);
	struct channel_fds fds = { 0 };

	EXPECT(channel_send(pair.ours, &request.base, NULL) == 0 &&
	       keeper_answer(&keeper, pair.theirs) == 0);

	AUTO(message_free)
	MountReply *reply = channel_receive(pair.ours, &mount_reply__descriptor, &fds);

	EXPECT(reply && !(reply->error && fds.count));
	if (reply->error)
		return error_set(err, reply->code, "%s", reply->error);
	return fds.count ? fds.items[0] : 0;
}

static void make_project(void)
{
	EXPECT(remove_tree(AT_FDCWD, "k", ANY_ERROR) == 0);
	put_text("k/app/d/f", "");
	put_text("k/git/HEAD", "");
}

FUZZ_TARGET(keeper_request)
{
	struct pair sockets[] = { pair_open(SOCK_STREAM), pair_open(SOCK_STREAM) };
	struct worker worker = { { "k/draft", "k/app", .submounts.fd = -1 },
				 .point_taker.points = NO_POINTS };

	make_project();
	ARRAY_FOR_EACH (pair, sockets)
		LIST_ADD(&worker.clients, (struct worker_client){ fd_take(&pair->theirs), -1 });
	while (input->size && !worker.is_retiring) {
		size_t who = next_byte(input) % ARRAY_LENGTH(sockets);
		struct worker_client *client = &worker.clients.items[who];

		if (client->socket_fd < 0)
			continue;
		send_request(sockets[who].ours, next_field(input));
		worker_receive(client);

		bool is_join =
			client->request && client->request->kind == KEEPER_REQUEST__KIND__JOIN;

		/* The first client's arguments say whether the draft has a second layer. */
		if (client->request && !worker.draft.layers.count) {
			worker.draft.git_directory =
				client->request->git_directory ? "k/git" : NULL;
			keeper.host_paths[OUTSIDE_GIT_LAYER] = worker.draft.git_directory ?: "";
		}
		/* These two wait for the other client, or for this one, to hang up. */
		bool must_wait =
			worker_waits_for_review(&worker) ||
			(client->request && client->request->kind == KEEPER_REQUEST__KIND__UNMOUNT);

		if (worker_answer(&worker)) {
			EXPECT(must_wait);
			break;
		}
		/* A review gets the overlay alone. */
		take_reply(sockets[who].ours, is_join ? KEEPER_FIRST_MOUNT_FD + 1 : 1);
	}
	worker_retire(&worker);
	LIST_FOR_EACH (client, &worker.clients)
		fd_close(&client->init_fd);
	worker_answer(&worker);
	worker_sweep(&worker);
	LIST_FREE(&worker.clients);
	points_close(&worker.point_taker.points);
	mounted_draft_close(&worker.draft);
	keeper_unmount_all(&keeper);
	ARRAY_FOR_EACH (pair, sockets)
		pair_close(pair);
	EXPECT(access("k/app/d/f", F_OK) == 0);
}

/* As from a worker that was subverted: three bytes for each request. */
FUZZ_TARGET(mount_request)
{
	const char *const directories[] = { "k/draft/layers/project", "k/draft/ephemeral/1" };

	make_project();
	keeper.host_paths[OUTSIDE_GIT_LAYER] = "";
	ARRAY_FOR_EACH (directory, directories) {
		AUTO_FD int fd = make_directories(AT_FDCWD, *directory, ANY_ERROR);

		EXPECT(overlay_prepare(fd, fd, ANY_ERROR) == 0 || errno == EOPNOTSUPP);
	}
	while (input->size) {
		uint32_t kind = next_byte(input), layer = next_byte(input);
		int fd = __wrap_ask_keeper(kind, layer, next_byte(input), ANY_ERROR);

		if (fd > 0)
			close(fd);

		/* The layer's own overlay and the one above it, each at most once. */
		EXPECT(keeper.overlays.count <= 2 &&
		       (keeper.overlays.count < 2 ||
			keeper.overlays.items[0].ephemeral != keeper.overlays.items[1].ephemeral));
	}
	keeper_unmount_all(&keeper);
	EXPECT(access("k/app/d/f", F_OK) == 0);
}
