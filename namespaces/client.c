#include "namespaces/client.h"

#include <fcntl.h>

#include "base/channel.h"
#include "base/cleanup.h"
#include "base/process.h"
#include "host/namespace.h"
#include "host/wait.h"
#include "jail/walls/rootfs.h"
#include "keeper/service.h"
#include "namespaces/directory.h"
#include "overlay/draft.h"

#define PROGRAM "remand-ns"
/* Each attempt follows a process that was on its way out. */
#define MOST_ATTEMPTS 100

static NamespacesRequest request_new(NamespacesRequest__Kind kind)
{
	NamespacesRequest request = NAMESPACES_REQUEST__INIT;

	request.version = REMAND_VERSION;
	request.kind = kind;
	return request;
}

static int send_join(struct namespaces_client *client, struct error *err)
{
	client->socket_fd = service_connect(&(struct service){ PROGRAM, client->directory }, err);
	if (client->socket_fd < 0)
		return -1;

	/* If it has just ended, there will be no answer, and namespaces_join tries again. */
	channel_send(client->socket_fd, &client->join.base, NULL);
	return 0;
}

/* What `remand exec` has fetched into a cache is there for a command of the hook, and back. */
static const char *shared_name(const struct plan *plan)
{
	return plan->workspace == WORKSPACE__MODE__auto && streq(plan->draft, AUTO_DRAFT)
		       ? DEFAULT_DRAFT
		       : plan->draft;
}

int namespaces_ask(struct namespaces_client *client, const struct acquired *acquired,
		   const char *authority_purpose, struct error *err)
{
	const struct plan *plan = acquired->plan;
	NamespacesRequest *join = &client->join;
	struct strings caches = { 0 };

	*client = (struct namespaces_client){ NULL, -1, request_new(NAMESPACES_REQUEST__KIND__JOIN),
					      .shared = { -1, -1, NO_ROOT_TEMPLATE } };
	LIST_FOR_EACH (mount, &plan->mounts)
		if (mount->kind == MOUNT_CACHE)
			POOL_ADD(&caches, mount->path);
	if (caches.count > MOST_CACHES)
		return error_set(err, 0, "files.cache has more than %d directories; name fewer",
				 MOST_CACHES);
	join->loopback = plan->network.host ? NULL : (char *)plan->loopback;
	if (!join->loopback && !caches.count)
		return 0;
	join->authority_purpose = (char *)authority_purpose;
	join->caches = (char **)caches.items;
	join->n_caches = caches.count;
	join->has_user_namespace = join->has_mount_view = true;
	join->user_namespace = namespace_number("/proc/self/ns/user");
	join->mount_view = mount_view_number();
	join->has_context = true;
	join->context = service_context();
	client->directory =
		namespaces_path(plan->project.state ?: plan->places.state.path, shared_name(plan));
	if (send_join(client, err) < 0)
		return -1;
	client->root_template_key = root_template_key(acquired);
	return 0;
}

static NamespacesReply *await_reply(struct namespaces_client *client, struct channel_fds *fds,
				    struct error *err)
{
	const struct wait wait = { "the draft's remand-ns", client->directory };

	for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
		if (wait_for_input(client->socket_fd, wait, err) < 0)
			return NULL;

		NamespacesReply *reply =
			channel_receive(client->socket_fd, &namespaces_reply__descriptor, fds);

		if (reply)
			return reply;
		channel_fds_close(fds);
		fd_close(&client->socket_fd);
		if (send_join(client, err) < 0)
			return NULL;
	}
	error_fill(err, 0, PROGRAM " ends as soon as it starts; try remand doctor");
	return NULL;
}

/* remand-ns lingers for as long as that keeper does. If this fails, it does not. */
static void introduce_keeper(const struct namespaces_client *client, const struct plan *plan)
{
	if (plan->workspace == WORKSPACE__MODE__direct || plan->workspace == WORKSPACE__MODE__none)
		return;

	NamespacesRequest request = request_new(NAMESPACES_REQUEST__KIND__KEEPER);
	AUTO_FD int keeper_fd = service_dial_at(draft_path(plan->project.state, plan->draft));

	if (keeper_fd >= 0)
		channel_send(client->socket_fd, &request.base,
			     &(struct channel_fds){ { keeper_fd }, 1 });
}

/* A descriptor for which this process had no room is missing from the end of `fds`. */
int namespaces_join(struct namespaces_client *client, struct acquired *acquired, struct error *err)
{
	struct channel_fds fds = { 0 };
	size_t next_fd = NAMESPACES_FIRST_CACHE_FD, next_cache = 0;
	AUTO(message_free) NamespacesReply *reply = await_reply(client, &fds, err);

	if (!reply || reply->error)
		return reply ? error_set(err, 0, "%s", reply->error) : -1;
	if (fds.count < next_fd || reply->n_cache_failures != client->join.n_caches)
		return error_set(err, EMFILE, "hear from " PROGRAM);
	if (!reply->has_keeper)
		introduce_keeper(client, acquired->plan);
	client->shared.user_fd = fds.items[NAMESPACES_USER_FD];
	if (client->join.loopback)
		client->shared.network_fd = fds.items[NAMESPACES_NETWORK_FD];
	LIST_FOR_EACH (mount, &acquired->plan->mounts) {
		if (mount->kind != MOUNT_CACHE)
			continue;

		const char *failure = reply->cache_failures[next_cache++];

		/* A stock profile's cache is a convenience: without it, the host's is only read. */
		if (*failure && origin_is_stock(mount->origin))
			continue;
		if (*failure) {
			client->failed_cache = mount->path;
			return error_at(err, mount->origin, "%s", failure);
		}
		if (next_fd == fds.count)
			return error_set(err, EMFILE, "receive the cache %s", mount->path);
		acquired_for(acquired, mount)->fd = fds.items[next_fd++];
	}
	if (next_fd < fds.count && reply->authority_description)
		client->authority =
			(struct kept_authority){ pool_printf("%s", reply->authority_description),
						 fds.items[next_fd++] };
	if (next_fd + 2 == fds.count && reply->root_template_key && client->root_template_key &&
	    streq(reply->root_template_key, client->root_template_key))
		client->shared.root_template =
			(struct root_template_fds){ fds.items[next_fd], fds.items[next_fd + 1] };
	else
		while (next_fd < fds.count)
			close(fds.items[next_fd++]);
	return 0;
}

int namespaces_join_system(struct namespaces_client *client, const struct planned_system *system,
			   struct error *err)
{
	struct channel_fds fds = { 0 };

	*client = (struct namespaces_client){ system->layer, -1,
					      request_new(NAMESPACES_REQUEST__KIND__JOIN) };
	client->join.system_root = (char *)system->root;
	client->join.has_user_namespace = true;
	client->join.user_namespace = namespace_number("/proc/self/ns/user");
	if (send_join(client, err) < 0)
		return -1;

	AUTO(message_free) NamespacesReply *reply = await_reply(client, &fds, err);

	if (!reply || reply->error)
		return reply ? error_set(err, 0, "%s", reply->error) : -1;
	if (fds.count <= NAMESPACES_FIRST_CACHE_FD)
		return error_set(err, EMFILE, "hear from " PROGRAM);
	return fds.items[NAMESPACES_FIRST_CACHE_FD];
}

void namespaces_leave_authority(const struct namespaces_client *client,
				const struct kept_authority *authority)
{
	NamespacesRequest request = request_new(NAMESPACES_REQUEST__KIND__AUTHORITY);

	request.authority_purpose = client->join.authority_purpose;
	request.authority_description = (char *)authority->description;
	channel_send(client->socket_fd, &request.base,
		     &(struct channel_fds){ { authority->fd }, 1 });
}

void namespaces_leave_root_template(const struct namespaces_client *client,
				    const struct acquired *acquired,
				    const struct root_template_fds *fds)
{
	NamespacesRequest request = request_new(NAMESPACES_REQUEST__KIND__ROOT_TEMPLATE);

	request.root_template_key = (char *)client->root_template_key;

	/* The key is another by now if the host replaced a source while the template was built. */
	if (fds->root_fd >= 0 && request.root_template_key &&
	    streq(request.root_template_key, root_template_key(acquired) ?: ""))
		channel_send(client->socket_fd, &request.base,
			     &(struct channel_fds){ { fds->root_fd, fds->host_fd }, 2 });
}

void namespaces_leave_terms(const struct namespaces_client *client, const struct bytes *terms)
{
	NamespacesRequest request = request_new(NAMESPACES_REQUEST__KIND__INIT_TERMS);

	request.has_init_terms = true;
	request.init_terms = (ProtobufCBinaryData){ terms->size, (uint8_t *)terms->data };
	if (terms->data)
		channel_send(client->socket_fd, &request.base, NULL);
}

InitTerms *namespaces_recall_last_jail(const void *context, struct shared_namespaces *namespaces)
{
	const struct request *wish = context;
	NamespacesRequest request = request_new(NAMESPACES_REQUEST__KIND__LAST_JAIL);
	struct channel_fds fds = { 0 };
	struct places places;
	struct project project;
	struct error ignored;

	if (places_find(&places, &ignored) < 0 ||
	    project_find(&places, wish->project, &project, &ignored) < 0)
		return NULL;

	AUTO_FD int socket_fd = service_dial_at(namespaces_path(project.state, wish->draft));
	AUTO(message_free) NamespacesReply *reply = NULL;

	if (socket_fd < 0 || channel_send(socket_fd, &request.base, NULL) < 0 ||
	    !(reply = channel_receive(socket_fd, &namespaces_reply__descriptor, &fds)) ||
	    fds.count != 3)
		return NULL;
	*namespaces =
		(struct shared_namespaces){ fds.items[0], fds.items[1], { fds.items[2], -1 } };
	return init_terms__unpack(NULL, reply->init_terms.len, reply->init_terms.data);
}
