// TLS towards a client. The handshake pauses at the client's hello, so that the server behind can
// be asked the same first.
#pragma once

#include "wire/net/tls_client.h"

typedef struct TlsServer TlsServer;

typedef struct {
    const char *cert; // NULL to have the local CA sign one for each name
    const char *key;  // NULL if it is in `cert`
    const char *dir;  // --dir, under which that CA is
    bool legacy;
} TlsServerOptions;

// `hosts`, which ends with NULL and is copied, is what a client that names none may have asked for.
TlsServer *tls_server_new(const TlsServerOptions *options, const char *const *hosts,
                          GError **error);
void tls_server_free(TlsServer *server);

// The local CA's certificate, and authority_key_hash for g_free. The path is NULL if it is not
// used.
const char *tls_server_ca_path(const TlsServer *server);
char *tls_server_ca_key_hash(const TlsServer *server);

// The server outlives the session.
Tls *tls_server_open(TlsServer *server, int fd);

// Once the handshake has paused: what the client asks for, which the session owns.
TlsHello tls_server_hello(const Tls *tls);

// After either of these, tls_handshake goes on. `protocol` is one that the client offered, or
// empty.
void tls_server_answer(Tls *tls, Span protocol);
// With that alert; 0 is handshake_failure.
void tls_server_refuse(Tls *tls, int alert);
