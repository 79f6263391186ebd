#include "jail/net/taps.h"

#include <linux/filter.h>
#include <netinet/ip.h>
#include <netinet/tcp.h>

#include "base/memory.h"
#include "netpolicy/endpoint.h"

#define ACCEPTED (TH_SYN | TH_ACK)
#define REFUSED (TH_RST | TH_ACK)

/* Only to spare us the other packets. A jail that sends none does not pay for compiling it. */
static void add_filter(struct tap *tap, size_t tcp_at)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_B | BPF_ABS, tcp_at + offsetof(struct tcphdr, th_flags)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, ACCEPTED, 1, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, REFUSED, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, tcp_at + sizeof(struct tcphdr)),
		BPF_STMT(BPF_RET | BPF_K, 0),
	};

	setsockopt(tap->fd, SOL_SOCKET, SO_ATTACH_FILTER,
		   &(struct sock_fprog){ ARRAY_LENGTH(code), code }, sizeof(struct sock_fprog));
	tap->has_filter = true;
}

bool tap_read(struct tap *tap, struct segment *segment)
{
	struct {
		struct iphdr ip; /* which the kernel leaves out for IPv6 */
		struct tcphdr tcp;
	} packet;
	union socket_address from;
	struct endpoint sender;

	if (!tap->family)
		getsockopt(tap->fd, SOL_SOCKET, SO_DOMAIN, &tap->family,
			   &(socklen_t){ sizeof(int) });

	size_t tcp_at = tap->family == AF_INET ? sizeof(packet.ip) : 0;
	size_t size = tcp_at + sizeof(packet.tcp);

	if (recvfrom(tap->fd, (char *)&packet + sizeof(packet) - size, size, MSG_DONTWAIT,
		     &from.any, &(socklen_t){ sizeof(from) }) != (ssize_t)size)
		return false;
	if (!tap->has_filter)
		add_filter(tap, tcp_at);

	bool is_local = (!tcp_at || packet.ip.ihl == tcp_at / sizeof(uint32_t)) &&
			endpoint_from_socket(&from, sizeof(from), &sender) &&
			addresses_contain(&localhost, &sender.address);

	segment->port = ntohs(packet.tcp.th_sport);
	segment->accepts = is_local && packet.tcp.th_flags == ACCEPTED;
	/* A reset that ends a connection has a sequence number. */
	segment->refuses = is_local && packet.tcp.th_flags == REFUSED && !packet.tcp.th_seq;
	return true;
}
