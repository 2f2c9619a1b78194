#include "wire/tee/tls_notices.h"

#include "core/base/terminal.h"
#include "wire/net/tls_failure.h"

enum {
    TOLD_MAX = 64
};

// For g_free.
static char *quoted(const char *word) {
    GString *out = g_string_new(NULL);
    terminal_append_argument(out, span_of_string(word));
    return g_string_free(out, FALSE);
}

void tls_announce_trust(const TlsServer *server) {
    if (!server || !tls_server_ca_path(server))
        return;
    g_autofree char *ca = quoted(tls_server_ca_path(server));
    g_autofree char *hash = tls_server_ca_key_hash(server);
    terminal_say("Certificates come from a local CA. Trust it for one process, never in the "
                 "system's store:");
    terminal_say("  curl      curl --cacert %s URL", ca);
    terminal_say("  Node      NODE_EXTRA_CA_CERTS=%s node ...", ca);
    terminal_say("  Python    SSL_CERT_FILE=%s REQUESTS_CA_BUNDLE=%s python3 ...", ca, ca);
    terminal_say("  Java      store=$(mktemp -d)/ca.p12 && keytool -importcert -noprompt -file %s "
                 "-keystore $store -storepass changeit && java -Djavax.net.ssl.trustStore=$store "
                 "-Djavax.net.ssl.trustStorePassword=changeit ...",
                 ca);
    terminal_say("  Chromium  chromium --user-data-dir=$(mktemp -d) "
                 "--ignore-certificate-errors-spki-list=%s URL",
                 hash);
}

// For g_free.
static char *describe(const Route *route, TlsTrouble trouble) {
    bool is_client = trouble.side == CAPTURE_FROM_CLIENT;
    const char *peer = is_client ? "a client of" : "the upstream";
    const char *address = is_client ? route->bound : route->upstream->text;
    switch (trouble.kind) {
    case TLS_TROUBLE_HANDSHAKE:
        return g_strdup_printf("the TLS handshake with %s %s failed: %s", peer, address,
                               trouble.failure);
    case TLS_TROUBLE_SESSION:
        return g_strdup_printf("TLS with %s %s broke down: %s", peer, address, trouble.failure);
    case TLS_TROUBLE_SLOW:
        return g_strdup_printf("still waiting for the upstream %s: " TLS_NO_ANSWER, address);
    default:
        return g_strdup_printf("%s %s speaks TLS, which is passed on unread; to record it, begin "
                               "%s with https://",
                               peer, address, is_client ? "--listen" : "--upstream");
    }
}

void tls_tell_trouble(Notices *notices, GHashTable *told, const Route *route, TlsTrouble trouble) {
    if (g_hash_table_size(told) >= TOLD_MAX)
        return;
    char *text = describe(route, trouble);
    if (g_hash_table_add(told, text))
        notices_warn(notices, "%s", text);
}
