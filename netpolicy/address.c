#include "netpolicy/address.h"

#include <ifaddrs.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"

/* The first row that holds an address gives its class. What none holds is special. */
static const struct class_row {
	const char *range;
	enum address_class class;
} classes[] = {
	{ "169.254.0.0/16", ADDRESS_SPECIAL },
	/* The metadata services that are not link-local: Alibaba's, Azure's, Oracle's, AWS's. */
	{ "100.100.100.200", ADDRESS_SPECIAL },
	{ "168.63.129.16", ADDRESS_SPECIAL },
	{ "192.0.0.0/24", ADDRESS_SPECIAL },
	{ "fd00:ec2::/32", ADDRESS_SPECIAL },
	{ "224.0.0.0/3", ADDRESS_SPECIAL },
	/* Teredo and 6to4, which are tunnels to any IPv4 address. */
	{ "2001::/32", ADDRESS_SPECIAL },
	{ "2002::/16", ADDRESS_SPECIAL },
	/* One that stands for no name, as when a program has kept it from another jail. */
	{ PUBLIC_FAKES_IPV4 "/17", ADDRESS_SPECIAL },
	{ PUBLIC_FAKES_IPV6 "/112", ADDRESS_SPECIAL },
	{ "10.0.0.0/8", ADDRESS_PRIVATE },
	{ "100.64.0.0/10", ADDRESS_PRIVATE },
	{ "172.16.0.0/12", ADDRESS_PRIVATE },
	{ "192.168.0.0/16", ADDRESS_PRIVATE },
	{ "198.18.0.0/15", ADDRESS_PRIVATE },
	{ "fc00::/7", ADDRESS_PRIVATE },
	{ "fec0::/10", ADDRESS_PRIVATE },
	{ "0.0.0.0/0", ADDRESS_PUBLIC },
	{ "2000::/3", ADDRESS_PUBLIC },
};

struct address address_from_ipv4(uint32_t number)
{
	return address_map_ipv4(&(uint32_t){ htonl(number) });
}

bool address_parse(const char *text, struct address *address)
{
	struct in_addr ipv4;

	if (inet_pton(AF_INET, text, &ipv4) != 1)
		return inet_pton(AF_INET6, text, address->bytes) == 1;
	*address = address_map_ipv4(&ipv4);
	return true;
}

struct address_text address_text(const struct address *address)
{
	struct address_text result;
	bool is_ipv4 = address_is_ipv4(address);

	inet_ntop(is_ipv4 ? AF_INET : AF_INET6, address->bytes + (is_ipv4 ? IPV4_OFFSET : 0),
		  result.text, sizeof(result.text));
	return result;
}

static struct address first_bits(struct address address, int bits)
{
	for (int bit = bits; bit < ADDRESS_BITS; bit++)
		address.bytes[bit / 8] &= ~(0x80 >> bit % 8);
	return address;
}

bool range_parse(const char *text, struct address_range *range)
{
	const char *slash = strchrnul(text, '/');
	struct address_text address;

	if (snprintf(address.text, sizeof(address.text), "%.*s", (int)(slash - text), text) >=
		    (int)sizeof(address.text) ||
	    !address_parse(address.text, &range->first))
		return false;
	range->bits = ADDRESS_BITS;
	if (!*slash)
		return true;

	size_t digits = strspn(slash + 1, "0123456789");

	if (!digits || digits > 3 || slash[1 + digits])
		return false;
	range->bits = (int)strtol(slash + 1, NULL, 10) +
		      (strchr(address.text, ':') ? 0 : ADDRESS_BITS - IPV4_BITS);
	range->first = first_bits(range->first, range->bits);
	return range->bits <= ADDRESS_BITS;
}

bool range_holds(const struct address_range *range, const struct address *address)
{
	struct address first = first_bits(*address, range->bits);

	return address_is_ipv4(&range->first) == address_is_ipv4(address) &&
	       address_equal(&first, &range->first);
}

enum address_class address_class_by_number(const struct address *address)
{
	struct address plain = address_unwrapped(address);
	struct address_range range;

	if (address_is_loopback(address))
		return ADDRESS_OWN;
	ARRAY_FOR_EACH (row, classes)
		if (range_parse(row->range, &range) && range_holds(&range, &plain))
			return row->class;
	return ADDRESS_SPECIAL;
}

enum address_class address_class(const struct address *address)
{
	enum address_class class = address_class_by_number(address);
	struct address plain = address_unwrapped(address);
	struct ifaddrs *interfaces;
	struct endpoint own;

	if (getifaddrs(&interfaces) < 0)
		return ADDRESS_OWN;
	for (const struct ifaddrs *one = interfaces; one; one = one->ifa_next)
		if (one->ifa_addr &&
		    endpoint_from_socket((void *)one->ifa_addr, sizeof(union socket_address),
					 &own) &&
		    address_equal(&own.address, &plain))
			class = ADDRESS_OWN;
	freeifaddrs(interfaces);
	return class;
}

socklen_t endpoint_for_socket(const struct endpoint *endpoint, int family,
			      union socket_address *result)
{
	if (family == AF_INET) {
		result->v4 = (struct sockaddr_in){ AF_INET, htons(endpoint->port) };
		memcpy(&result->v4.sin_addr, endpoint->address.bytes + IPV4_OFFSET, IPV4_BITS / 8);
		return sizeof(result->v4);
	}
	result->v6 = (struct sockaddr_in6){ AF_INET6, htons(endpoint->port) };
	memcpy(&result->v6.sin6_addr, &endpoint->address, sizeof(endpoint->address));
	return sizeof(result->v6);
}

int endpoint_connect(int fd, const struct endpoint *endpoint)
{
	union socket_address address;
	int family;

	if (getsockopt(fd, SOL_SOCKET, SO_DOMAIN, &family, &(socklen_t){ sizeof(family) }) < 0)
		return -1;
	if (family == AF_INET6 && address_is_ipv4(&endpoint->address))
		setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){ 0 }, sizeof(int));
	return connect(fd, &address.any, endpoint_for_socket(endpoint, family, &address));
}
