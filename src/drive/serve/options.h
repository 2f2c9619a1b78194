// What the user asks of `serve`.
#pragma once

#include "wire/net/address.h"
#include "wire/net/tls_server.h"

// It borrows all of these.
typedef struct {
    const char *source; // for messages
    Address *listen;    // resolved
    TlsServerOptions tls;
    Address *upstream;         // resolved, and prepared for TLS; may be NULL
    const char *upstream_name; // as the user gave it
    const GArray *fallbacks;   // of int: its statuses for which the recording answers
    char *const *ignored;      // may be NULL
    double speed;              // 0 for no delays
    size_t max_decompressed;
    bool logs_all;
} ServeOptions;
