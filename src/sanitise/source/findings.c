#include "sanitise/source/findings.h"

#include "core/base/terminal.h"
#include "core/message/anomaly.h"
#include "decode/values/coding.h"
#include "sanitise/source/advert.h"

#include <inttypes.h>

enum {
    MOST_INFLATED = 8 * 1024 * 1024,
    LARGEST_INFLATED = 1024 * 1024,
    LEAST_INFLATION_COST = 8 * 1024
};

static void count(CaptureWarning *finding, uint64_t connection, Span detail) {
    if (finding->count++)
        return;
    finding->first_connection = connection;
    finding->detail = g_strndup(detail.ptr ? detail.ptr : "", detail.len);
}

void findings_see_event(CaptureWarnings *findings, const CaptureEvent *event) {
    if (event->type == CAPTURE_GAP && event->missing)
        count(&findings->gaps, event->connection, SPAN(""));
    else if (event->type == CAPTURE_CONNECT_FAILED)
        count(&findings->failed_connects, event->connection, event->data);
}

// A server that advertises itself does so early and often, so decompressing a second time is worth
// only a small budget.
static bool advertises(CaptureWarnings *findings, const Transaction *transaction) {
    const Message *response = transaction->response;
    if (findings->inflated >= MOST_INFLATED || !response || !transaction->exact ||
        !message_is_compressed(response))
        return advertises_upstream(transaction);
    g_autoptr(Transaction) decoded = transaction_borrow(transaction);
    decoded->request = NULL;
    transaction_decompress(decoded, LARGEST_INFLATED);
    Span body = decoded->response->body;
    findings->inflated += body.ptr ? MAX(body.len, LEAST_INFLATION_COST) : LARGEST_INFLATED;
    return advertises_upstream(decoded);
}

void findings_see_transaction(CaptureWarnings *findings, const Transaction *transaction) {
    if (transaction_has_anomaly(transaction, SPAN(ANOMALY_TLS)))
        count(&findings->tls, transaction->conn, SPAN(""));
    if (transaction_has_anomaly(transaction, SPAN(ANOMALY_HTTP2)))
        count(&findings->http2, transaction->conn, SPAN(""));
    if (transaction_has_anomaly(transaction, SPAN(ANOMALY_NOT_HTTP)))
        count(&findings->not_http, transaction->conn, SPAN(""));
    if (!findings->adverts.count && advertises(findings, transaction))
        count(&findings->adverts, transaction->conn, transaction->upstream);
}

static void report_protocol(const CaptureWarning *finding, const char *path, const char *what) {
    if (finding->count)
        terminal_warn("%s: %" PRIu64 " connection%s (first: %" PRIu64 ") carried %s", path,
                      finding->count, plural(finding->count), finding->first_connection, what);
}

bool findings_report(const CaptureWarnings *findings, const char *path) {
    const CaptureWarning *gaps = &findings->gaps;
    const CaptureWarning *failed = &findings->failed_connects;
    if (gaps->count)
        terminal_warn("%s has %" PRIu64 " gap%s where bytes were lost (first on connection %" PRIu64
                      "); the transactions there have a `gap` anomaly",
                      path, gaps->count, plural(gaps->count), gaps->first_connection);
    if (failed->count)
        terminal_warn("%s: %" PRIu64 " connection%s (first: %" PRIu64
                      ") failed to connect to the upstream: %s",
                      path, failed->count, plural(failed->count), failed->first_connection,
                      failed->detail);
    report_protocol(&findings->tls, path,
                    "TLS, which ofcap does not decrypt; record behind whatever ends the TLS");
    report_protocol(&findings->http2, path,
                    "HTTP/2, which ofcap does not decode; have the client use HTTP/1.1");
    report_protocol(&findings->not_http, path, "bytes that are not HTTP, which are only counted");
    if (findings->adverts.count)
        terminal_warn("%s: a response on connection %" PRIu64
                      " advertises the upstream's own address, %s; a client that follows it goes "
                      "round the recorder",
                      path, findings->adverts.first_connection, findings->adverts.detail);
    return gaps->count > 0;
}

void findings_clear(CaptureWarnings *findings) {
    g_free(findings->gaps.detail);
    g_free(findings->failed_connects.detail);
    g_free(findings->tls.detail);
    g_free(findings->http2.detail);
    g_free(findings->not_http.detail);
    g_free(findings->adverts.detail);
    *findings = (CaptureWarnings){0};
}
