/* An IP address and a port, in one form for both families, as a socket's address gives them. */
#pragma once

#include <arpa/inet.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ADDRESS_BITS 128
#define IPV4_BITS 32
#define MOST_ADDRESSES 16
#define IPV4_OFFSET 12

/* IPv4 is mapped into IPv6, so an address has one spelling whichever socket it came from. */
struct address {
	uint8_t bytes[ADDRESS_BITS / 8];
};

struct addresses {
	struct address items[MOST_ADDRESSES];
	size_t count;
};

struct endpoint {
	struct address address;
	uint16_t port;
};

union socket_address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

/* 127.0.0.1, then ::1. */
extern const struct addresses localhost;

/* From the four bytes of an IPv4 address. */
struct address address_map_ipv4(const void *bytes);
bool address_is_ipv4(const struct address *address);
bool address_equal(const struct address *a, const struct address *b);
bool addresses_contain(const struct addresses *list, const struct address *address);
/* The IPv4 address that a NAT64 router would reach for it; else the address itself. */
struct address address_unwrapped(const struct address *address);
/* Whether it leads to the loopback: 127.0.0.0/8, 0.0.0.0/8, ::1 and :: do. */
bool address_is_loopback(const struct address *address);

/* False unless the `size` bytes are a whole IPv4 or IPv6 socket address. */
bool endpoint_from_socket(const union socket_address *from, size_t size, struct endpoint *endpoint);
