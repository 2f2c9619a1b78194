// How a host is spoken to over TLS.
#pragma once

#include "core/base/arena.h"
#include "model/rules/host_config.h"
#include "wire/net/tls_options.h"

// The host's own keys, and the flags where it has none. $STATE in a file's name becomes `state`,
// which may be NULL.
TlsOptions host_tls_options(Arena *arena, const HostConfig *config, const TlsOptions *flags,
                            const char *state);
