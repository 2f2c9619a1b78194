#include "wire/net/tls_client.h"

#include "core/base/error.h"
#include "wire/net/tls_files.h"
#include "wire/net/tls_name.h"
#include "wire/net/tls_session.h"

#include <openssl/x509v3.h>

enum {
    SESSIONS_MAX = 256,
    NAMES_SHOWN = 3
};

struct TlsClient {
    TlsOptions options;
    SSL_CTX *context;
    GHashTable *sessions; // the latest for each name
};

static bool is_for(X509 *certificate, const char *host) {
    return host && (X509_check_ip_asc(certificate, host, 0) == 1 ||
                    X509_check_host(certificate, host, 0, 0, NULL) == 1);
}

// For g_free.
static char *names_in(X509 *certificate) {
    GString *out = g_string_new(NULL);
    GENERAL_NAMES *names = X509_get_ext_d2i(certificate, NID_subject_alt_name, NULL, NULL);
    for (int i = 0; i < MIN(sk_GENERAL_NAME_num(names), NAMES_SHOWN); i++) {
        g_autoptr(BIO) bio = BIO_new(BIO_s_mem());
        char text[256] = "";
        GENERAL_NAME_print(bio, sk_GENERAL_NAME_value(names, i));
        BIO_gets(bio, text, sizeof text);
        const char *colon = strchr(text, ':'); // as in DNS:a.test
        g_string_append_printf(out, "%s%s", i ? ", " : "", colon ? colon + 1 : text);
    }
    GENERAL_NAMES_free(names);
    char common[256] = "no name";
    X509_NAME_get_text_by_NID(X509_get_subject_name(certificate), NID_commonName, common,
                              sizeof common);
    return g_string_free(out->len ? out : g_string_append(out, common), FALSE);
}

static int verify(X509_STORE_CTX *store, void *unused G_GNUC_UNUSED) {
    Tls *tls = tls_of(X509_STORE_CTX_get_ex_data(store, SSL_get_ex_data_X509_STORE_CTX_idx()));
    X509 *certificate = X509_STORE_CTX_get0_cert(store);
    const char *given = tls->options->server_name;
    if (tls->options->insecure)
        return 1;
    if (X509_verify_cert(store) != 1)
        return 0;
    if (given ? is_for(certificate, given)
              : tls->takes_any_name || is_for(certificate, tls->name) ||
                    is_for(certificate, tls->host))
        return 1;
    g_free(tls->certified_names);
    tls->certified_names = names_in(certificate);
    X509_STORE_CTX_set_error(store, X509_V_ERR_HOSTNAME_MISMATCH);
    return 0;
}

static int on_certificate_request(SSL *ssl, void *unused G_GNUC_UNUSED) {
    tls_of(ssl)->was_asked_for_certificate = true;
    return 1;
}

static int keep_session(SSL *ssl, SSL_SESSION *session) {
    TlsClient *client = SSL_CTX_get_app_data(SSL_get_SSL_CTX(ssl));
    if (tls_of(ssl)->takes_any_name)
        return 0;
    if (g_hash_table_size(client->sessions) >= SESSIONS_MAX)
        g_hash_table_remove_all(client->sessions);
    g_hash_table_insert(client->sessions, g_strdup(tls_of(ssl)->name ?: ""), session);
    return 1;
}

static bool load_trust(SSL_CTX *context, const TlsOptions *options, GError **error) {
    if (!options->ca) {
        if (!options->insecure)
            SSL_CTX_set_default_verify_paths(context);
        return true;
    }
    g_autoptr(GPtrArray) trusted = certificates_read(options->ca, error);
    for (guint i = 0; trusted && i < trusted->len; i++)
        X509_STORE_add_cert(SSL_CTX_get_cert_store(context), trusted->pdata[i]);
    // So the file may hold the server's own certificate, whoever signed it.
    X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context), X509_V_FLAG_PARTIAL_CHAIN);
    return trusted != NULL;
}

TlsClient *tls_client_new(const TlsOptions *options, GError **error) {
    const char *name = options->server_name;
    if (name && !is_dns_name(span_of_string(name)) && !is_ip_address(span_of_string(name))) {
        (void)fail_with(error, "bad server name '%s': write one such as api.example.com", name);
        return NULL;
    }
    g_autoptr(SSL_CTX) context = tls_context_new(TLS_client_method(), options);
    if (!load_trust(context, options, error) ||
        (options->client_cert &&
         !tls_context_present(context, options->client_cert, options->client_key, error)))
        return NULL;
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    SSL_CTX_set_cert_verify_callback(context, verify, NULL);
    SSL_CTX_set_cert_cb(context, on_certificate_request, NULL);
    SSL_CTX_set_post_handshake_auth(context, options->client_cert != NULL);
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_CLIENT | SSL_SESS_CACHE_NO_INTERNAL);
    SSL_CTX_sess_set_new_cb(context, keep_session);
    TlsClient *client = g_new(TlsClient, 1);
    *client = (TlsClient){
        *options, g_steal_pointer(&context),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)SSL_SESSION_free)};
    SSL_CTX_set_app_data(client->context, client);
    return client;
}

void tls_client_free(TlsClient *client) {
    g_hash_table_unref(client->sessions);
    SSL_CTX_free(client->context);
    g_free(client);
}

// A client that asks for localhost means ofcap, and a server elsewhere would not know that name.
static Span name_to_ask(const TlsOptions *options, Span host, Span asked) {
    if (options->server_name)
        return span_of_string(options->server_name);
    return is_remote_name(asked) || (is_dns_name(asked) && !is_remote_name(host)) ? asked : host;
}

Tls *tls_client_open(TlsClient *client, int fd, const char *host, const TlsHello *hello) {
    Tls *tls = tls_new(client->context, fd, &client->options);
    Span name = name_to_ask(&client->options, span_of_string(host), hello->name);
    tls->host = host;
    tls->takes_any_name = hello->takes_any_name;
    SSL_set_connect_state(tls->ssl);
    if (is_dns_name(name)) {
        tls->name = g_strndup(name.ptr, name.len - span_ends_with(name, SPAN(".")));
        SSL_set_tlsext_host_name(tls->ssl, tls->name);
    }
    if (hello->protocols.len)
        SSL_set_alpn_protos(tls->ssl, (const unsigned char *)hello->protocols.ptr,
                            (unsigned)hello->protocols.len);
    SSL_SESSION *earlier =
        hello->resumes ? g_hash_table_lookup(client->sessions, tls->name ?: "") : NULL;
    // A copy, since OpenSSL spends a session that it resumes, and other clients may be waiting.
    SSL_SESSION *copy = earlier ? SSL_SESSION_dup(earlier) : NULL;
    if (copy)
        SSL_set_session(tls->ssl, copy);
    SSL_SESSION_free(copy);
    return tls;
}
