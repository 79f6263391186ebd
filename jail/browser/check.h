/* All that the launcher itself reads of an address that a jail wants opened. */
#pragma once

#include "jail/browser/address.h"

/* Has a confined child judge it, and fails with the reason. The port is as in address.h. */
int address_check(const struct browser_plan *plan, struct bytes address, uint16_t *callback_port,
		  struct error *err);
/* Without the query, which can be long, and has a login's state. In the pool. */
const char *address_shown(const char *address);
