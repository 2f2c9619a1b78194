// How each side of an HTTP/2 connection begins: RFC 9113, section 3.4.
#pragma once

#include "core/message/anomaly.h"
#include "core/message/transaction.h"

#define HTTP2_PREFACE SPAN("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")

enum {
    HTTP2_FRAME_HEADER = 9
};

// Whether a server's first bytes may be, as far as they go, the header of its first SETTINGS frame.
static inline bool http2_settings_may_begin(Span bytes) {
    Span kind = span_slice(bytes, MIN(bytes.len, 3), MIN(bytes.len, HTTP2_FRAME_HEADER));
    return !span_at(bytes, 0) && span_starts_with(SPAN("\4\0\0\0\0\0"), kind);
}

static inline bool http2_settings_begin(Span bytes) {
    return bytes.len >= HTTP2_FRAME_HEADER && http2_settings_may_begin(bytes);
}

// Whether its request went to a server that speaks only the other version of HTTP.
static inline bool transaction_met_other_version(const Transaction *transaction) {
    const Message *response = transaction->response;
    return response ? response->status == NO_STATUS && http2_settings_begin(response->body)
                    : transaction_has_anomaly(transaction, SPAN(ANOMALY_HTTP2));
}
