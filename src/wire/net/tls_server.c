#include "wire/net/tls_server.h"

#include "core/base/error.h"
#include "wire/net/alpn.h"
#include "wire/net/authority.h"
#include "wire/net/socket_address.h"
#include "wire/net/tls_name.h"
#include "wire/net/tls_session.h"

enum {
    CERTIFICATES_MAX = 1024,
    SESSIONS_MAX = 1024,
    LEGACY_KEY_BITS = 2048,
    LIST_LENGTH_SIZE = 2,
    // The list's length, the kind of its first name, and that name's length.
    SNI_NAME_OFFSET = 5
};

struct TlsServer {
    TlsOptions options;
    SSL_CTX *context;
    // With the local CA:
    Authority *authority;
    STACK_OF(X509) * chain;
    EVP_PKEY *key;
    GStrv hosts;
    GHashTable *certificates; // by the name asked for, or else the address
};

// What follows the first `skipped` bytes of it; absent if the hello has none.
static Span extension(SSL *ssl, unsigned type, size_t skipped) {
    const unsigned char *bytes = NULL;
    size_t size = 0;
    return SSL_client_hello_get0_ext(ssl, type, &bytes, &size) && size > skipped
               ? (Span){(const char *)bytes + skipped, size - skipped}
               : SPAN_ABSENT;
}

static int on_hello(SSL *ssl, int *alert, void *unused G_GNUC_UNUSED) {
    Tls *tls = tls_of(ssl);
    if (tls->refusal) {
        *alert = tls->refusal;
        return SSL_CLIENT_HELLO_ERROR;
    }
    if (tls->chosen)
        return SSL_CLIENT_HELLO_SUCCESS;
    if (tls->offered)
        return SSL_CLIENT_HELLO_RETRY;
    Span name = extension(ssl, TLSEXT_TYPE_server_name, SNI_NAME_OFFSET);
    Span protocols =
        extension(ssl, TLSEXT_TYPE_application_layer_protocol_negotiation, LIST_LENGTH_SIZE);
    // Some clients send an address, though SNI forbids it.
    tls->name = is_dns_name(name) || is_ip_address(name) ? g_strndup(name.ptr, name.len) : NULL;
    tls->offered = g_string_new(NULL);
    for (Span protocol; alpn_take(&protocols, &protocol);)
        alpn_append(tls->offered, protocol);
    tls->resumes =
        extension(ssl, TLSEXT_TYPE_psk, 0).ptr || extension(ssl, TLSEXT_TYPE_session_ticket, 0).ptr;
    return SSL_CLIENT_HELLO_RETRY;
}

static int select_protocol(SSL *ssl, const unsigned char **name, unsigned char *size,
                           const unsigned char *offered G_GNUC_UNUSED,
                           unsigned offered_size G_GNUC_UNUSED, void *unused G_GNUC_UNUSED) {
    const GString *chosen = tls_of(ssl)->chosen;
    *name = (const unsigned char *)chosen->str;
    *size = (unsigned char)chosen->len;
    return chosen->len ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_NOACK;
}

static bool use_authority(TlsServer *server, const char *dir, GError **error) {
    if (!(server->authority = authority_open(dir, error)))
        return false;
    // Chromium can be told to trust a key, but only one that it is shown.
    server->chain = sk_X509_new_null();
    sk_X509_push(server->chain, server->authority->certificate);
    server->key = server->options.legacy ? EVP_RSA_gen(LEGACY_KEY_BITS) : EVP_EC_gen("P-256");
    return server->key || fail_with(error, "OpenSSL cannot make a key to listen with");
}

TlsServer *tls_server_new(const TlsServerOptions *options, const char *const *hosts,
                          GError **error) {
    TlsServer *server = g_new(TlsServer, 1);
    *server = (TlsServer){.options.legacy = options->legacy,
                          .hosts = g_strdupv((char **)hosts),
                          .certificates = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                                                (GDestroyNotify)X509_free)};
    SSL_CTX *context = server->context = tls_context_new(TLS_server_method(), &server->options);
    SSL_CTX_set_app_data(context, server);
    SSL_CTX_set_client_hello_cb(context, on_hello, NULL);
    SSL_CTX_set_alpn_select_cb(context, select_protocol, NULL);
    SSL_CTX_sess_set_cache_size(context, SESSIONS_MAX);
    SSL_CTX_set_dh_auto(context, 1);
    if (options->cert ? tls_context_present(context, options->cert, options->key, error)
                      : use_authority(server, options->dir, error))
        return server;
    tls_server_free(server);
    return NULL;
}

void tls_server_free(TlsServer *server) {
    g_hash_table_unref(server->certificates);
    g_strfreev(server->hosts);
    EVP_PKEY_free(server->key);
    sk_X509_free(server->chain);
    g_clear_pointer(&server->authority, authority_free);
    SSL_CTX_free(server->context);
    g_free(server);
}

const char *tls_server_ca_path(const TlsServer *server) {
    return server->authority ? server->authority->path : NULL;
}

char *tls_server_ca_key_hash(const TlsServer *server) {
    return authority_key_hash(server->authority);
}

Tls *tls_server_open(TlsServer *server, int fd) {
    Tls *tls = tls_new(server->context, fd, &server->options);
    SSL_set_accept_state(tls->ssl);
    return tls;
}

TlsHello tls_server_hello(const Tls *tls) {
    return (TlsHello){span_of_string(tls->name), span_of_buffer(tls->offered),
                      .resumes = tls->resumes};
}

// For g_free.
static char *local_host(int fd) {
    SocketAddress local = socket_address_of(fd);
    char text[SOCKET_ADDRESS_TEXT_SIZE];
    socket_address_format(&local, text);
    Span host = authority_host(span_of_string(text));
    return g_strndup(host.ptr, host.len);
}

static X509 *certificate_for(TlsServer *server, const Tls *tls) {
    g_autofree char *asked = tls->name ? g_strdup(tls->name) : local_host(tls->fd);
    X509 *certificate = g_hash_table_lookup(server->certificates, asked);
    if (certificate)
        return certificate;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    if (!is_dns_name(span_of_string(asked)))
        g_strv_builder_addv(builder, (const char **)server->hosts);
    g_strv_builder_add(builder, asked);
    g_auto(GStrv) hosts = g_strv_builder_end(builder);
    certificate = authority_sign(server->authority, server->key, (const char *const *)hosts);
    if (g_hash_table_size(server->certificates) >= CERTIFICATES_MAX)
        g_hash_table_remove_all(server->certificates);
    g_hash_table_insert(server->certificates, g_steal_pointer(&asked), certificate);
    return certificate;
}

void tls_server_answer(Tls *tls, Span protocol) {
    TlsServer *server = SSL_CTX_get_app_data(SSL_get_SSL_CTX(tls->ssl));
    tls->chosen = g_string_new_len(protocol.ptr, (gssize)protocol.len);
    if (server->authority)
        SSL_use_cert_and_key(tls->ssl, certificate_for(server, tls), server->key, server->chain, 1);
}

void tls_server_refuse(Tls *tls, int alert) {
    tls->refusal = alert ?: SSL_AD_HANDSHAKE_FAILURE;
}
