/*
 * remand-ns DIRECTORY holds what the jails of one project and draft name share: the user
 * namespace, the loopbacks, the mounts of the caches, and a root template. It reads only the
 * requests of launchers. With no jail it lingers until the draft's keeper ends.
 */
#include <fcntl.h>
#include <linux/capability.h>
#include <poll.h>
#include <sched.h>
#include <sys/socket.h>

#include "base/channel.h"
#include "base/cleanup.h"
#include "base/process.h"
#include "base/status.h"
#include "confine/confine.h"
#include "host/namespace.h"
#include "keeper/service.h"
#include "namespaces/caches.h"
#include "namespaces/client.h"
#include "namespaces/root_template.h"
#include "namespaces/system_layer.h"
#include "overlay/mount.h"

/* With none left, the next client could not even be told so, and would wait. */
#define RESERVED_DESCRIPTORS 8

struct peer {
	int socket_fd;
	const char *loopback; /* its name, once the client has joined */
	unsigned generation;  /* of the host's mounts, when it joined */
};

struct loopback {
	char *name;
	int fd;
};

/* The last CA for secrets. Its key is in the socket, which this process never reads. */
struct authority {
	char *purpose, *description; /* NULL if none is kept */
	int fd;
};

/* What the next launcher guesses by. */
struct last_jail {
	NamespacesRequest *terms; /* or NULL */
	char *loopback;
};

struct server {
	int user_fd;              /* -1 until the first client joins */
	uint64_t outer_namespace; /* the user namespace that it was made in */
	LIST_OF(struct loopback) loopbacks;
	struct caches caches;
	struct authority authority;
	struct last_jail last_jail;
	int layer_fd; /* the mount over a system, or -1 */
	struct root_template root_template;
	LIST_OF(struct peer) peers;
	int keeper_fd;    /* hangs up when the keeper ends; or -1 */
	uint64_t context; /* of the launcher that started it; see service_context */
	bool lingers;
	bool must_exit; /* a client that gets no answer starts the next process */
};

/* Until another is needed, one that has no jail is kept for the next command. */
static void drop_unused_loopbacks(struct server *server)
{
	size_t kept = 0;

	LIST_FOR_EACH (loopback, &server->loopbacks) {
		bool is_used = !*loopback->name;

		LIST_FOR_EACH (peer, &server->peers)
			is_used |= peer->loopback == loopback->name;
		if (is_used) {
			server->loopbacks.items[kept++] = *loopback;
		} else {
			close(loopback->fd);
			free(loopback->name);
		}
	}
	server->loopbacks.count = kept;
}

/* Making one moves this process into it. */
static const struct loopback *find_loopback(struct server *server, const char *name,
					    struct error *err)
{
	AUTO_FD int fd = -1;

	LIST_FOR_EACH (loopback, &server->loopbacks)
		if (streq(loopback->name, name))
			return loopback;
	drop_unused_loopbacks(server);
	if (unshare(CLONE_NEWNET) < 0 ||
	    (fd = open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC)) < 0) {
		error_fill(err, errno, "make a network namespace");
		namespaces_explain(err);
		return NULL;
	}
	if (loopback_raise(err) < 0)
		return NULL;
	LIST_ADD(&server->loopbacks, (struct loopback){ xstrdup(name), fd_take(&fd) });
	return &server->loopbacks.items[server->loopbacks.count - 1];
}

/* Leaves the host's user, mount and network namespaces for good, and confines this process. */
static int leave_host(struct server *server, const NamespacesRequest *join, struct error *err)
{
	const struct confinement confinement = {
		.mounts = true,
		/* An overlay works on its layers with the capabilities of whoever mounted it. */
		.capabilities = CAPABILITY(CAP_SYS_ADMIN) | CAPABILITY(CAP_NET_ADMIN) |
				CAPABILITY(CAP_DAC_OVERRIDE) | CAPABILITY(CAP_DAC_READ_SEARCH) |
				CAPABILITY(CAP_FOWNER) | CAPABILITY(CAP_FSETID) |
				CAPABILITY(CAP_CHOWN) | CAPABILITY(CAP_SETFCAP),
		.calls = CALLS_OF_NAMESPACES,
		/* Without Landlock or seccomp no jail starts, and the launcher says why. */
		.is_optional = true,
	};

	server->outer_namespace = join->user_namespace;
	server->context = join->context;
	if (namespaces_create(CLONE_NEWNS, err) < 0)
		return -1;
	if ((server->user_fd = open("/proc/self/ns/user", O_RDONLY | O_CLOEXEC)) < 0)
		return error_set(err, errno, "open the jails' user namespace");
	if (!find_loopback(server, join->loopback ?: "", err))
		return -1;
	return confine_self(&confinement, err);
}

static bool jails_run(const struct server *server)
{
	LIST_FOR_EACH (peer, &server->peers)
		if (peer->loopback && peer->socket_fd >= 0)
			return true;
	return false;
}

static void drop_authority(struct authority *authority)
{
	if (authority->purpose)
		close(authority->fd);
	free(authority->purpose);
	free(authority->description);
	*authority = (struct authority){ 0 };
}

static void keep_authority(struct authority *authority, const NamespacesRequest *request,
			   struct channel_fds *fds)
{
	if (!request->authority_purpose || !request->authority_description || fds->count != 1)
		return;
	drop_authority(authority);
	*authority =
		(struct authority){ xstrdup(request->authority_purpose),
				    xstrdup(request->authority_description), fd_take(fds->items) };
}

static int serve_join(struct server *server, struct peer *peer, const NamespacesRequest *join,
		      struct error *err)
{
	AUTO(strings_free) struct heap_strings failures = { 0 };
	NamespacesReply reply = NAMESPACES_REPLY__INIT;

	if (peer->socket_fd + RESERVED_DESCRIPTORS >= getdtablesize())
		return error_set(err, EMFILE, "take one more jail of this draft name");
	if (server->user_fd < 0 && leave_host(server, join, err) < 0) {
		server->must_exit = true;
		return -1;
	}

	const struct loopback *loopback = find_loopback(server, join->loopback ?: "", err);

	if (!loopback)
		return -1;

	struct channel_fds fds = { { SERVICE_LOCK_FD, server->user_fd, loopback->fd },
				   NAMESPACES_FIRST_CACHE_FD };

	if (join->system_root && (fds.items[fds.count++] = system_layer_clone(
					  &server->layer_fd, server->caches.directory,
					  join->system_root, true, err)) < 0)
		return -1;
	for (size_t i = 0; i < join->n_caches && i < MOST_CACHES; i++) {
		int fd = caches_clone(&server->caches, join->caches[i], jails_run(server), err);

		if (fd >= 0)
			fds.items[fds.count++] = fd;
		LIST_ADD(&failures, xstrdup(fd < 0 ? err->text : ""));
	}

	size_t end_of_caches = fds.count;

	server->lingers = false;
	reply.has_has_keeper = reply.has_keeper = server->keeper_fd >= 0;
	peer->loopback = loopback->name;
	peer->generation = root_template_check(&server->root_template, join->mount_view);
	reply.cache_failures = (char **)failures.items;
	reply.n_cache_failures = failures.count;
	if (join->authority_purpose && server->authority.purpose &&
	    streq(join->authority_purpose, server->authority.purpose)) {
		reply.authority_description = server->authority.description;
		fds.items[fds.count++] = server->authority.fd;
	}
	reply.root_template_key = peer->generation ? server->root_template.key : NULL;
	if (reply.root_template_key) {
		fds.items[fds.count++] = server->root_template.fds.root_fd;
		fds.items[fds.count++] = server->root_template.fds.host_fd;
	}
	channel_send(peer->socket_fd, &reply.base, &fds);
	for (size_t i = NAMESPACES_FIRST_CACHE_FD; i < end_of_caches; i++)
		close(fds.items[i]);
	return 0;
}

static void keep_terms(struct last_jail *last, const struct peer *peer, NamespacesRequest **request)
{
	message_free(&last->terms);
	free(last->loopback);
	*last = (struct last_jail){ *request, xstrdup(peer->loopback ?: "") };
	*request = NULL;
}

static void tell_of_last_jail(const struct server *server, const struct peer *peer)
{
	const struct last_jail *last = &server->last_jail;
	NamespacesReply reply = NAMESPACES_REPLY__INIT;
	struct channel_fds fds = { 0 };

	LIST_FOR_EACH (loopback, &server->loopbacks)
		if (last->terms && server->root_template.key &&
		    streq(loopback->name, last->loopback)) {
			reply.has_init_terms = true;
			reply.init_terms = last->terms->init_terms;
			fds = (struct channel_fds){ { server->user_fd, loopback->fd,
						      server->root_template.fds.root_fd },
						    3 };
		}
	channel_send(peer->socket_fd, &reply.base, &fds);
}

static void refuse(const struct peer *peer, const char *reason)
{
	NamespacesReply reply = NAMESPACES_REPLY__INIT;

	reply.error = (char *)reason;
	channel_send(peer->socket_fd, &reply.base, NULL);
}

static bool suits(const struct server *server, const NamespacesRequest *join)
{
	if (server->lingers &&
	    (join->context != server->context || !service_is_in_place(server->caches.directory)))
		return false;
	return streq(join->version, REMAND_VERSION) &&
	       (server->user_fd < 0 || join->user_namespace == server->outer_namespace);
}

static void serve(struct server *server, struct peer *peer)
{
	AUTO(channel_fds_close) struct channel_fds fds = { 0 };
	AUTO(message_free)
	NamespacesRequest *request =
		channel_receive(peer->socket_fd, &namespaces_request__descriptor, &fds);
	struct error err;

	if (!request) {
		fd_close(&peer->socket_fd);
	} else if (request->kind == NAMESPACES_REQUEST__KIND__AUTHORITY) {
		keep_authority(&server->authority, request, &fds);
	} else if (request->kind == NAMESPACES_REQUEST__KIND__ROOT_TEMPLATE) {
		if (request->root_template_key && fds.count == 2)
			root_template_keep(&server->root_template, peer->generation,
					   request->root_template_key, fds.items);
	} else if (request->kind == NAMESPACES_REQUEST__KIND__INIT_TERMS) {
		keep_terms(&server->last_jail, peer, &request);
	} else if (request->kind == NAMESPACES_REQUEST__KIND__LAST_JAIL) {
		tell_of_last_jail(server, peer);
	} else if (request->kind == NAMESPACES_REQUEST__KIND__KEEPER) {
		if (fds.count == 1)
			fd_replace(&server->keeper_fd, fd_take(fds.items));
	} else if (request->kind == NAMESPACES_REQUEST__KIND__JOIN && suits(server, request)) {
		if (serve_join(server, peer, request, &err) < 0)
			refuse(peer, err.text);
	} else if (jails_run(server)) {
		refuse(peer, "jails of this draft name are running in another container or "
			     "version of remand; wait for them to end, or use another --draft");
	} else {
		server->must_exit = true;
	}
}

/* Only an unmounted cache can take the host's newer index, and leaves the host's disk free. */
static void linger(struct server *server)
{
	caches_close(&server->caches);
	server->lingers = true;
}

static void serve_once(struct server *server)
{
	size_t count = server->peers.count, kept = 0;
	AUTO_FREE struct pollfd *events = xzalloc((count + 3) * sizeof(*events));
	int fd;

	for (size_t i = 0; i < count; i++)
		events[i] = (struct pollfd){ server->peers.items[i].socket_fd, POLLIN };
	events[count] = (struct pollfd){ SERVICE_LISTENER_FD, POLLIN };
	events[count + 1] = root_template_interest(&server->root_template);
	events[count + 2] = (struct pollfd){ server->keeper_fd, POLLIN };
	if (poll(events, count + 3, count || server->lingers ? -1 : SERVICE_IDLE_MS) == 0)
		linger(server);
	if (events[count + 2].revents)
		fd_close(&server->keeper_fd);
	server->must_exit = server->lingers && server->keeper_fd < 0;
	if (events[count + 1].revents)
		root_template_expire(&server->root_template);
	for (size_t i = 0; i < count && !server->must_exit; i++)
		if (events[i].revents)
			serve(server, &server->peers.items[i]);
	if (events[count].revents &&
	    (fd = accept4(SERVICE_LISTENER_FD, NULL, NULL, SOCK_CLOEXEC)) >= 0)
		LIST_ADD(&server->peers, (struct peer){ fd });
	LIST_FOR_EACH (peer, &server->peers)
		if (peer->socket_fd >= 0)
			server->peers.items[kept++] = *peer;
	server->peers.count = kept;
}

int main(int argc, char **argv)
{
	static struct server server = { .user_fd = -1, .layer_fd = -1, .keeper_fd = -1 };

	if (argc != 2 || fcntl(SERVICE_LOCK_FD, F_GETFD) < 0 || chdir("/") < 0) {
		report("remand-ns is started by remand, and is of no use by itself");
		return STATUS_ERROR;
	}
	descriptors_raise_limit();
	server.caches.directory = argv[1];
	server.root_template = root_template_new();
	while (!server.must_exit)
		serve_once(&server);

	/* The lock goes only after the mounts. */
	close(SERVICE_LISTENER_FD);
	caches_close(&server.caches);
	overlay_unmount(&server.layer_fd);

	/* A sanitizer's check at exit would wait for ever on a call that the filter forbids. */
	_exit(0);
}
