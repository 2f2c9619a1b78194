// What the user says about TLS, by flags or in a [host]. It owns nothing, and any of it may be
// NULL.
#pragma once

#include <glib.h>

typedef struct {
    // Towards a server:
    const char *ca;
    const char *server_name;
    const char *client_cert;
    const char *client_key;
    gboolean insecure;
    // Towards either side:
    gboolean legacy;
    // The [host] that these are for, so that advice names its keys in place of the flags.
    const char *host;
} TlsOptions;
