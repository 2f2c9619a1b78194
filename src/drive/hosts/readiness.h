// Waits until a host is up.
#pragma once

#include "drive/hosts/supervisor.h"
#include "model/rules/host_config.h"
#include "wire/net/address.h"

// Of Address, resolved: where a server that was told only its port may listen.
GPtrArray *loopback_addresses(uint16_t port, bool is_tls);

// Whether something takes connections at one of them.
bool any_is_listening(const GPtrArray *addresses);

// Returns the one of `addresses` at which the host is ready, taken out of the array. Gives up after
// `seconds`, or as soon as `server`, which may be NULL, has ended, or TLS has failed for good.
Address *await_readiness(const HostConfig *config, const TlsOptions *tls, GPtrArray *addresses,
                         Supervisor *server, int seconds, GError **error);
