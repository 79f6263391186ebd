#include "netpolicy/endpoint.h"

#include <string.h>

const struct addresses localhost = {
	{ { { [10] = 0xff, 0xff, 127, 0, 0, 1 } }, { { [15] = 1 } } },
	2,
};

struct address address_map_ipv4(const void *bytes)
{
	struct address address = { { [10] = 0xff, 0xff } };

	memcpy(address.bytes + IPV4_OFFSET, bytes, IPV4_BITS / 8);
	return address;
}

bool address_is_ipv4(const struct address *address)
{
	return memcmp(address, localhost.items, IPV4_OFFSET) == 0;
}

bool address_equal(const struct address *a, const struct address *b)
{
	return memcmp(a, b, sizeof(*a)) == 0;
}

bool addresses_contain(const struct addresses *list, const struct address *address)
{
	for (size_t i = 0; i < list->count; i++)
		if (address_equal(&list->items[i], address))
			return true;
	return false;
}

struct address address_unwrapped(const struct address *address)
{
	static const struct address nat64 = { { 0, 0x64, 0xff, 0x9b } };

	return memcmp(address, &nat64, IPV4_OFFSET) == 0
		       ? address_map_ipv4(address->bytes + IPV4_OFFSET)
		       : *address;
}

bool address_is_loopback(const struct address *address)
{
	struct address plain = address_unwrapped(address);
	uint8_t network = plain.bytes[IPV4_OFFSET];

	if (address_is_ipv4(&plain))
		return network == IN_LOOPBACKNET || network == 0;
	return address_equal(&plain, &localhost.items[1]) ||
	       address_equal(&plain, &(struct address){ 0 });
}

bool endpoint_from_socket(const union socket_address *from, size_t size, struct endpoint *endpoint)
{
	if (size >= sizeof(from->v4) && from->any.sa_family == AF_INET) {
		*endpoint = (struct endpoint){ address_map_ipv4(&from->v4.sin_addr),
					       ntohs(from->v4.sin_port) };
		return true;
	}
	/* The kernel takes one that ends before its scope, too. */
	if (size < offsetof(struct sockaddr_in6, sin6_scope_id) || from->any.sa_family != AF_INET6)
		return false;
	memcpy(&endpoint->address, &from->v6.sin6_addr, sizeof(endpoint->address));
	endpoint->port = ntohs(from->v6.sin6_port);
	return true;
}
