// Waits until a host is up.
#pragma once

#include "drive/hosts/supervisor.h"
#include "model/rules/host_config.h"
#include "wire/net/address.h"

// Of Address, resolved: where a server that was told only its port may listen.
GPtrArray *loopback_addresses(uint16_t port);

// Whether something takes connections at one of them.
bool any_is_listening(const GPtrArray *addresses);

// Returns the one of `addresses` at which the host is ready, taken out of the array. Gives up after
// `seconds`, or as soon as `server`, which may be NULL, has ended.
Address *await_readiness(const HostConfig *config, GPtrArray *addresses, Supervisor *server,
                         int seconds, GError **error);
