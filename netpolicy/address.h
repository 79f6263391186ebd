/* IP addresses as text and in ranges, and what kind of place each is. */
#pragma once

#include "netpolicy/endpoint.h"

#define LOOKUP_PORT 53

/*
 * The fake addresses of public names. Programs that guard against requests to a private network
 * refuse every reserved range, so these are of a military block with no public servers, and of
 * one that is not yet given out.
 */
#define PUBLIC_FAKES_IPV4 "29.82.128.0"
#define PUBLIC_FAKES_IPV6 "3e72:656d:616e:6400::"

struct address_range {
	struct address first;
	int bits; /* of ADDRESS_BITS */
};

enum address_class {
	ADDRESS_PUBLIC,
	ADDRESS_PRIVATE,
	ADDRESS_OWN,     /* this machine's */
	ADDRESS_SPECIAL, /* link-local, a cloud's metadata service, multicast, reserved */
};

struct address_text {
	char text[INET6_ADDRSTRLEN];
};

bool address_parse(const char *text, struct address *address);
struct address_text address_text(const struct address *address);
struct address address_from_ipv4(uint32_t number);

/* By the number alone, so of this machine's addresses it knows only the loopback's. */
enum address_class address_class_by_number(const struct address *address);
/* Asks the kernel for this machine's other addresses too. */
enum address_class address_class(const struct address *address);

/* Takes "ADDRESS" or "ADDRESS/BITS". */
bool range_parse(const char *text, struct address_range *range);
bool range_holds(const struct address_range *range, const struct address *address);

/* Returns the size. An IPv6 socket takes either family's address. */
socklen_t endpoint_for_socket(const struct endpoint *endpoint, int family,
			      union socket_address *result);
/* connect(2), by the socket's own family. */
int endpoint_connect(int fd, const struct endpoint *endpoint);
