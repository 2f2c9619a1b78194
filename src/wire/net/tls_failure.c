#include "wire/net/tls_failure.h"

#include "wire/net/tls_session.h"

#include <openssl/err.h>

#define TRUST_ADVICE "have it trust the issuer, or give --cert with one that it does trust"

bool tls_peer_was_silent(const Tls *tls) {
    return !tls->has_heard;
}

int tls_peer_alert(const Tls *tls) {
    return tls->reason > SSL_AD_REASON_OFFSET && tls->reason <= SSL_AD_REASON_OFFSET + UINT8_MAX
               ? tls->reason - SSL_AD_REASON_OFFSET
               : 0;
}

bool tls_peer_lacks_certificate(const Tls *tls) {
    return !tls->is_established && tls_peer_alert(tls) == SSL_AD_INTERNAL_ERROR;
}

static bool has_left(const Tls *tls) {
    return !tls->reason || tls->reason == SSL_R_UNEXPECTED_EOF_WHILE_READING;
}

static const char *reason_text(const Tls *tls) {
    return tls_peer_alert(tls)
               ? SSL_alert_desc_string_long(tls_peer_alert(tls))
               : ERR_reason_error_string(ERR_PACK(ERR_LIB_SSL, 0, tls->reason)) ?: "no reason given";
}

// Appends "--server-name NAME", or "'server_name = NAME' in [host old]". Without `value` it is a
// switch.
static void append_setting(GString *out, const Tls *tls, const char *flag, const char *value) {
    g_autofree char *key = g_strdelimit(g_strdup(flag), "-", '_');
    if (tls->options->host)
        g_string_append_printf(out, "'%s = %s' in [host %s]", key, value ?: "yes",
                               tls->options->host);
    else
        g_string_append_printf(out, "--%s%s%s", flag, value ? " " : "", value ?: "");
}

static bool is_not_tls(const Tls *tls) {
    return !tls->is_established &&
           (tls->reason == SSL_R_HTTP_REQUEST || tls->reason == SSL_R_HTTPS_PROXY_REQUEST ||
            tls->reason == SSL_R_WRONG_VERSION_NUMBER || tls->reason == SSL_R_UNKNOWN_PROTOCOL ||
            tls->reason == SSL_R_PACKET_LENGTH_TOO_LONG);
}

static bool may_be_old(const Tls *tls) {
    static const int reasons[] = {SSL_R_UNSUPPORTED_PROTOCOL,
                                  SSL_R_VERSION_TOO_LOW,
                                  SSL_R_NO_SHARED_CIPHER,
                                  SSL_R_NO_SHARED_SIGNATURE_ALGORITHMS,
                                  SSL_R_NO_SUITABLE_SIGNATURE_ALGORITHM,
                                  SSL_R_DH_KEY_TOO_SMALL,
                                  SSL_R_WRONG_SIGNATURE_TYPE,
                                  SSL_R_UNSAFE_LEGACY_RENEGOTIATION_DISABLED,
                                  SSL_R_TLSV1_ALERT_PROTOCOL_VERSION,
                                  SSL_R_TLSV1_ALERT_INSUFFICIENT_SECURITY,
                                  SSL_R_SSLV3_ALERT_HANDSHAKE_FAILURE};
    for (size_t i = 0; i < G_N_ELEMENTS(reasons); i++) {
        if (tls->reason == reasons[i])
            return true;
    }
    return false;
}

static void explain_otherwise(GString *out, const Tls *tls) {
    if (may_be_old(tls) && !tls->is_established) {
        g_string_append_printf(out, "it has no TLS version or cipher in common with ofcap (%s)",
                               reason_text(tls));
        if (!tls->options->legacy)
            append_setting(g_string_append(out, "; if it is old, allow TLS 1.0 with "), tls,
                           "legacy-tls", NULL);
    } else {
        g_string_append_printf(out,
                               tls_peer_alert(tls) ? "it sent the alert '%s'"
                                                   : "what it sent is not sound TLS (%s)",
                               reason_text(tls));
    }
}

static bool refuses_certificate(const Tls *tls) {
    int alert = tls_peer_alert(tls);
    return (alert >= SSL_AD_BAD_CERTIFICATE && alert <= SSL_AD_CERTIFICATE_UNKNOWN) ||
           alert == SSL_AD_UNKNOWN_CA || alert == SSL_AD_DECRYPT_ERROR;
}

static void explain_client(GString *out, const Tls *tls) {
    // An OpenSSL client sends its alert in clear where TLS 1.3 expects it encrypted.
    bool hung_up = !tls->is_established &&
                   (has_left(tls) || tls->reason == SSL_R_DECRYPTION_FAILED_OR_BAD_RECORD_MAC);
    if (tls->reason == SSL_R_HTTPS_PROXY_REQUEST)
        g_string_append(out, "it takes ofcap for a proxy; have it connect as to the server itself");
    else if (is_not_tls(tls))
        g_string_append_printf(out, "it %s; give it an https:// URL, or listen without https://",
                               tls->reason == SSL_R_HTTP_REQUEST ? "speaks plain HTTP"
                                                                 : "does not speak TLS");
    else if (refuses_certificate(tls))
        g_string_append_printf(out, "it does not trust the certificate (%s); " TRUST_ADVICE,
                               reason_text(tls));
    else if (hung_up && SSL_get_current_cipher(tls->ssl) == NULL &&
             SSL_get_pending_cipher(tls->ssl) == NULL)
        g_string_append(out, "it hung up before it had finished its hello");
    else if (hung_up)
        g_string_append(out, "it hung up on seeing the certificate, which it probably does not "
                             "trust; " TRUST_ADVICE);
    else
        explain_otherwise(out, tls);
}

static void explain_certificate(GString *out, const Tls *tls) {
    long result = SSL_get_verify_result(tls->ssl);
    const char *text = X509_verify_cert_error_string(result);
    if (tls->certified_names) {
        g_string_append_printf(out, "its certificate is for %s, and not for %s; name it with ",
                               tls->certified_names,
                               tls->options->server_name ?: tls->name ?: tls->host);
        append_setting(out, tls, "server-name", "NAME");
    } else if (result == X509_V_ERR_CERT_HAS_EXPIRED || result == X509_V_ERR_CERT_NOT_YET_VALID) {
        g_string_append_printf(out, "its certificate is out of date (%s); renew it", text);
    } else if (result == X509_V_ERR_EE_KEY_TOO_SMALL || result == X509_V_ERR_CA_KEY_TOO_SMALL ||
               result == X509_V_ERR_CA_MD_TOO_WEAK) {
        g_string_append_printf(out, "its certificate is weak (%s); allow that with ", text);
        append_setting(out, tls, "legacy-tls", NULL);
    } else {
        g_string_append_printf(out, "its certificate is not trusted (%s); trust its issuer with ",
                               text);
        append_setting(out, tls, "ca", "FILE");
    }
    append_setting(g_string_append(out, ", or verify nothing with "), tls, "insecure", NULL);
}

static void explain_server(GString *out, const Tls *tls) {
    int alert = tls_peer_alert(tls);
    bool wanted_certificate =
        tls->was_asked_for_certificate && !tls->has_received && (alert || has_left(tls));
    if (tls->reason == SSL_R_CERTIFICATE_VERIFY_FAILED) {
        explain_certificate(out, tls);
    } else if (is_not_tls(tls)) {
        g_string_append(out, "it does not speak TLS; ");
        g_string_append(out, tls->options->host ? "take 'tls' or https:// out of its [host]"
                                                : "leave https:// out of its address");
    } else if (wanted_certificate && tls->options->client_cert) {
        g_string_append_printf(out, "it refused the client certificate %s (%s)",
                               tls->options->client_cert, alert ? reason_text(tls) : "it hung up");
    } else if (wanted_certificate) {
        g_string_append(out, "it asks for a client certificate; give one with ");
        append_setting(out, tls, "client-cert", "FILE");
    } else if (alert == SSL_AD_UNRECOGNIZED_NAME) {
        g_string_append_printf(out, "it does not serve %s; give the right name with ",
                               tls->name ?: "a client that names no host");
        append_setting(out, tls, "server-name", "NAME");
    } else if (tls_peer_lacks_certificate(tls)) {
        g_string_append_printf(
            out, "it sent the alert '%s', and may have no certificate for %s; give its name with ",
            reason_text(tls), tls->name ?: "a client that names no host");
        append_setting(out, tls, "server-name", "NAME");
    } else if (alert == SSL_AD_NO_APPLICATION_PROTOCOL) {
        g_string_append(out, "it speaks none of the protocols that were offered by ALPN");
    } else if (has_left(tls)) {
        g_string_append(out, "it hung up during the handshake; is that its TLS port?");
    } else {
        explain_otherwise(out, tls);
    }
}

char *tls_failure(const Tls *tls) {
    if (!tls->has_failed)
        return NULL;
    GString *out = g_string_new(NULL);
    (SSL_is_server(tls->ssl) ? explain_client : explain_server)(out, tls);
    return g_string_free(out, FALSE);
}
