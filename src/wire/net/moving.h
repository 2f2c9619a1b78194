// A server's name may come to stand for other addresses, as a container's does when it restarts.
#pragma once

#include "wire/net/address.h"

// Whether it has a name, whose last answer is old enough to be asked for again.
bool address_is_stale(const Address *address);

// A new Address for the same name, for address_resolve. Another thread may have it.
Address *address_copy_unresolved(const Address *address);

// Takes over the addresses of that copy, unless it has none or they might lead back into
// the traffic's path. The caller knows that path, and says if they do. Returns a warning for
// g_free, the first time that they are refused; else NULL.
char *address_move(Address *address, Address *found, bool leads_here);
