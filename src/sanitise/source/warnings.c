#include "sanitise/source/warnings.h"

#include "core/base/terminal.h"
#include "core/message/anomaly.h"
#include "decode/http2/opening.h"
#include "decode/values/coding.h"
#include "sanitise/source/upstream_mention.h"

#include <inttypes.h>

enum {
    MOST_INFLATED = 8 * 1024 * 1024,
    LARGEST_INFLATED = 1024 * 1024,
    LEAST_INFLATION_COST = 8 * 1024
};

static void count(CaptureWarning *warning, uint64_t connection, Span detail) {
    if (warning->count++)
        return;
    warning->first_connection = connection;
    warning->detail = g_strndup(detail.ptr ? detail.ptr : "", detail.len);
}

void warnings_see_event(CaptureWarnings *warnings, const CaptureEvent *event) {
    if (event->type == CAPTURE_GAP && event->missing)
        count(&warnings->gaps, event->connection, SPAN(""));
    else if (event->type == CAPTURE_CONNECT_FAILED)
        count(&warnings->failed_connects, event->connection, event->data);
    else if (event->type == CAPTURE_TLS_FAILED)
        count(event->offset ? &warnings->tls_breakdowns : &warnings->tls_failures[event->direction],
              event->connection, event->data);
}

// A server that names itself does so early and often, so decompressing a
// second time is worth only a small budget.
static bool response_mentions_upstream(CaptureWarnings *warnings, const Transaction *transaction) {
    const Message *response = transaction->response;
    if (warnings->inflated >= MOST_INFLATED || !response || !transaction->exact ||
        !message_is_compressed(response))
        return mentions_upstream(transaction);
    g_autoptr(Transaction) decoded = transaction_borrow(transaction);
    decoded->request = NULL;
    transaction_decompress(decoded, LARGEST_INFLATED);
    Span body = decoded->response->body;
    warnings->inflated += body.ptr ? MAX(body.len, LEAST_INFLATION_COST) : LARGEST_INFLATED;
    return mentions_upstream(decoded);
}

void warnings_see_transaction(CaptureWarnings *warnings, const Transaction *transaction) {
    if (transaction_has_anomaly(transaction, SPAN(ANOMALY_TLS)))
        count(&warnings->tls, transaction->conn, SPAN(""));
    if (!transaction->keep_alive && (transaction_met_other_version(transaction) ||
                                     transaction_has_anomaly(transaction, SPAN(ANOMALY_HTTP2))))
        count(&warnings->http2, transaction->conn, SPAN(""));
    if (transaction_has_anomaly(transaction, SPAN(ANOMALY_NOT_HTTP)))
        count(&warnings->not_http, transaction->conn, SPAN(""));
    if (!warnings->upstream_mentions.count && response_mentions_upstream(warnings, transaction))
        count(&warnings->upstream_mentions, transaction->conn, transaction->upstream);
}

static void report_protocol(const CaptureWarning *warning, const char *path, const char *what) {
    if (warning->count)
        terminal_warn("%s: %" PRIu64 " connection%s (first: %" PRIu64 ") carried %s", path,
                      warning->count, plural(warning->count), warning->first_connection, what);
}

static void report_tls_failures(const CaptureWarning *failed, const char *path, const char *side) {
    if (failed->count)
        terminal_warn("%s: the TLS handshake with the %s failed on %" PRIu64
                      " connection%s (first: %" PRIu64 "): %s",
                      path, side, failed->count, plural(failed->count), failed->first_connection,
                      failed->detail);
}

bool warnings_report(const CaptureWarnings *warnings, const char *path) {
    const CaptureWarning *gaps = &warnings->gaps;
    const CaptureWarning *failed = &warnings->failed_connects;
    if (gaps->count)
        terminal_warn("%s has %" PRIu64 " gap%s where bytes were lost (first on connection %" PRIu64
                      "); the transactions there have a `gap` anomaly",
                      path, gaps->count, plural(gaps->count), gaps->first_connection);
    if (failed->count)
        terminal_warn("%s: %" PRIu64 " connection%s (first: %" PRIu64
                      ") failed to connect to the upstream: %s",
                      path, failed->count, plural(failed->count), failed->first_connection,
                      failed->detail);
    report_tls_failures(&warnings->tls_failures[CAPTURE_FROM_CLIENT], path, "client");
    report_tls_failures(&warnings->tls_failures[CAPTURE_FROM_SERVER], path, "upstream");
    report_protocol(&warnings->tls_breakdowns, path, "TLS that broke down after its handshake");
    report_protocol(
        &warnings->tls, path,
        "TLS, which is still encrypted; record it with https:// in --listen and --upstream");
    report_protocol(&warnings->http2, path,
                    "HTTP/2 from only one side, or with a broken opening; do client and server "
                    "speak the same version? A TLS listener before a plain server that has only "
                    "HTTP/2 needs --alpn h2");
    report_protocol(&warnings->not_http, path, "bytes that are not HTTP, which are only counted");
    if (warnings->upstream_mentions.count)
        terminal_warn("%s: a response on connection %" PRIu64
                      " advertises the upstream's own address, %s; a client that follows it goes "
                      "round the recorder",
                      path, warnings->upstream_mentions.first_connection,
                      warnings->upstream_mentions.detail);
    return gaps->count > 0;
}

void warnings_clear(CaptureWarnings *warnings) {
    g_free(warnings->gaps.detail);
    g_free(warnings->failed_connects.detail);
    g_free(warnings->tls_failures[CAPTURE_FROM_CLIENT].detail);
    g_free(warnings->tls_failures[CAPTURE_FROM_SERVER].detail);
    g_free(warnings->tls_breakdowns.detail);
    g_free(warnings->tls.detail);
    g_free(warnings->http2.detail);
    g_free(warnings->not_http.detail);
    g_free(warnings->upstream_mentions.detail);
    *warnings = (CaptureWarnings){0};
}
