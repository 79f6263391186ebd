#include "jail/net/connects.h"

#include <netinet/tcp.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "jail/net/loopback.h"
#include "jail/traps/arguments.h"

static int socket_option(int fd, int option)
{
	int value = -1;

	getsockopt(fd, SOL_SOCKET, option, &value, &(socklen_t){ sizeof(value) });
	return value;
}

/* The kernel answers a second connect from the socket's state, and looks at no address. */
static bool is_unconnected_stream(int fd)
{
	struct tcp_info info = { 0 };

	getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){ sizeof(info) });
	return socket_option(fd, SO_TYPE) == SOCK_STREAM && info.tcpi_state == TCP_CLOSE;
}

static bool stays_inside(const struct network *network, const struct endpoint *wanted)
{
	const struct endpoint local = { localhost.items[0], wanted->port };

	/* Only the port goes on to the policy. */
	if (addresses_contain(&localhost, &wanted->address))
		return !policy_host_port(&network->policy, &local);
	return address_is_loopback(&wanted->address);
}

static void hand_to_gateway(struct network *network, const struct seccomp_notif *call, int fd,
			    struct endpoint *wanted)
{
	GatewayOrder__Connect connect = GATEWAY_ORDER__CONNECT__INIT;
	GatewayOrder order = GATEWAY_ORDER__INIT;

	connect.trap_id = call->id;
	connect.address = (ProtobufCBinaryData){ sizeof(wanted->address), wanted->address.bytes };
	connect.port = wanted->port;
	order.connect = &connect;
	if (network_order(network, &order, &(struct channel_fds){ { fd }, 1 }) < 0)
		trap_answer(network->traps_fd, call, ENETUNREACH);
	else
		LIST_ADD(&network->waiting_calls, call->id);
}

static void let_run(struct network *network, const struct seccomp_notif *call, int error)
{
	if (error == EPERM && !network->traffic.is_offline)
		notices_add(&network->notices,
			    "the kernel denies remand access to the jail's sockets, so the jail "
			    "has no network; kernel.yama.ptrace_scope must be 2 or less");
	trap_continue(network->traps_fd, call);
}

/* With nesting, a program may have a network of its own, which is none of our business. */
static int borrow_socket(const struct network *network, const struct seccomp_notif *call)
{
	AUTO_FD int fd = trap_borrow(network->traps_fd, call, (int)call->data.args[0]);

	if (fd >= 0)
		errno = ENOTSOCK;
	return fd >= 0 && loopback_cookie(fd) == network->cookie ? fd_take(&fd) : -1;
}

void connects_take(struct network *network, const struct seccomp_notif *call)
{
	const struct endpoint resolver = { network->plan->network.gateway_address, LOOKUP_PORT };
	union socket_address address;
	ssize_t size = trap_read(call, call->data.args[1], &address,
				 MIN((uint32_t)call->data.args[2], sizeof(address)));
	struct endpoint wanted;

	if (size < 0 || !endpoint_from_socket(&address, size, &wanted) || !wanted.port ||
	    (wanted.port != LOOKUP_PORT && stays_inside(network, &wanted))) {
		let_run(network, call, size < 0 ? errno : 0);
		return;
	}

	AUTO_FD int fd = borrow_socket(network, call);

	if (fd < 0)
		let_run(network, call, errno);
	/* Whichever name server a program has chosen, there is only one. */
	else if (wanted.port == LOOKUP_PORT && socket_option(fd, SO_PROTOCOL) == IPPROTO_UDP)
		trap_answer(network->traps_fd, call,
			    endpoint_connect(fd, &resolver) < 0 ? errno : 0);
	else if (stays_inside(network, &wanted) || !is_unconnected_stream(fd) ||
		 socket_option(fd, SO_DOMAIN) != address.any.sa_family)
		let_run(network, call, 0);
	else
		hand_to_gateway(network, call, fd, &wanted);
}
