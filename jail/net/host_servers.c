#include "jail/net/host_servers.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/process.h"

/* A client that waits for the jail's own server to start has mostly got it by then. */
#define CHECK_AFTER_MS 500
/* More than a socket holds by default, and still an end to a flood. */
#define MOST_READS 1024

/* The kernel finds the socket that a connection would reach, and answers before send returns. */
static bool listens_at(int diag_fd, int family, uint16_t port)
{
	struct {
		struct nlmsghdr header;
		struct inet_diag_req_v2 body;
	} request = {
		{ sizeof(request), SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST },
		{ family, IPPROTO_TCP, .idiag_states = 1 << TCP_LISTEN,
		  .id = { htons(port),
			  .idiag_cookie = { INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE } } },
	};
	struct nlmsghdr reply;

	if (family == AF_INET)
		request.body.id.idiag_src[0] = htonl(INADDR_LOOPBACK);
	else
		memcpy(request.body.id.idiag_src, &in6addr_loopback, sizeof(in6addr_loopback));
	return send(diag_fd, &request, sizeof(request), 0) > 0 &&
	       recv(diag_fd, &reply, sizeof(reply), MSG_DONTWAIT) == sizeof(reply) &&
	       reply.nlmsg_type == SOCK_DIAG_BY_FAMILY;
}

/* A client of localhost tries both families, so a server on either will do. */
static bool host_serves(uint16_t port)
{
	AUTO_FD int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);

	return listens_at(fd, AF_INET, port) || listens_at(fd, AF_INET6, port);
}

static bool is_among(const uint16_t *ports, size_t count, uint16_t port)
{
	for (size_t i = 0; i < count; i++)
		if (ports[i] == port)
			return true;
	return false;
}

static void note_refusal(struct host_servers *servers, uint16_t port)
{
	if (!servers->missed_count)
		servers->check_at = monotonic_ms() + CHECK_AFTER_MS;
	if (servers->missed_count < ARRAY_LENGTH(servers->missed) &&
	    !is_among(servers->missed, servers->missed_count, port))
		servers->missed[servers->missed_count++] = port;
}

void host_servers_read(struct host_servers *servers, struct tap *tap)
{
	struct segment segment;

	for (int reads = 0; reads < MOST_READS && tap_read(tap, &segment); reads++) {
		if (!servers->served)
			servers->served = pool_alloc((UINT16_MAX + 1) / NBBY);
		if (segment.accepts)
			setbit(servers->served, segment.port);
		else if (segment.refuses && isclr(servers->served, segment.port))
			note_refusal(servers, segment.port);
	}
}

int host_servers_timeout(const struct host_servers *servers)
{
	if (!servers->missed_count)
		return -1;

	int64_t remaining = servers->check_at - monotonic_ms();

	return (int)MAX(remaining, 0);
}

uint16_t host_servers_next(struct host_servers *servers)
{
	while (servers->missed_count) {
		uint16_t port = servers->missed[--servers->missed_count];

		if (isclr(servers->served, port) && host_serves(port) &&
		    servers->found_count < ARRAY_LENGTH(servers->found) &&
		    !is_among(servers->found, servers->found_count, port))
			return servers->found[servers->found_count++] = port;
	}
	return 0;
}
