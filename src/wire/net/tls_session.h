// The inside of a session. Private to net/.
#pragma once

#include "core/base/span.h"
#include "wire/net/tls_options.h"

#include <openssl/ssl.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(SSL_CTX, SSL_CTX_free)

enum {
    TLS_SENDS_REMEMBERED = 8
};

typedef struct Tls {
    SSL *ssl; // whose application data is this
    int fd;
    const TlsOptions *options;
    char *name;       // by SNI, or NULL
    const char *host; // of the server's address; NULL in a listener
    bool takes_any_name;
    bool is_established;
    Span arrived;    // ciphertext for OpenSSL to take, during tls_receive
    GString *unsent; // ciphertext; NULL while there is none

    bool owes_fin;
    bool has_cut; // this side sent FIN without close_notify
    bool was_cut; // and the peer answered with an alert
    bool was_notified;
    struct {
        uint32_t plain, encrypted;
    } sends[TLS_SENDS_REMEMBERED];
    size_t send_count;

    // In a listener:
    GString *offered; // the client's ALPN list, once its hello has come
    GString *chosen;  // the protocol, once that is answered
    int refusal;      // the alert, if it is refused
    bool resumes;

    // What explains a failure:
    bool has_failed;
    int reason;        // OpenSSL's, or 0 if the peer just left
    int socket_error;  // an errno value
    bool has_heard;    // any byte
    bool has_received; // any plain byte
    bool was_asked_for_certificate;
    char *certified_names; // of a certificate that is for another host
} Tls;

// With what both sides have in common.
SSL_CTX *tls_context_new(const SSL_METHOD *method, const TlsOptions *options);

// `options` outlives the session.
Tls *tls_new(SSL_CTX *context, int fd, const TlsOptions *options);

static inline Tls *tls_of(const SSL *ssl) {
    return SSL_get_app_data(ssl);
}
