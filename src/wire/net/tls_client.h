// TLS towards a server. Its certificate must be for the name that it is asked for, or for the host
// of its address.
#pragma once

#include "wire/net/tls.h"
#include "wire/net/tls_options.h"

typedef struct TlsClient TlsClient;

// Reads the files that the options name. Their text outlives the client.
TlsClient *tls_client_new(const TlsOptions *options, GError **error);
void tls_client_free(TlsClient *client);

// ALPN lists, in which each name follows a byte with its length.
#define ALPN_HTTP1 "\x08http/1.1"
#define ALPN_HTTP2 "\x02h2"

// What a client asks for. It owns nothing.
typedef struct {
    Span name;           // for SNI. May be absent, and gives way to the options' server name.
    Span protocols;      // for ALPN. May be absent.
    bool resumes;        // an earlier session for the same name, if there is one
    bool takes_any_name; // from a certificate that is otherwise trusted, if no server name is set
} TlsHello;

// `host` is that of the server's address. It and the client outlive the session.
Tls *tls_client_open(TlsClient *client, int fd, const char *host, const TlsHello *hello);
