// The kinds of anomaly. docs/corpus-format.md explains each. No detail from framing quotes the
// traffic: bytes outside a message cannot be sanitised.
#pragma once

#define ANOMALY_BAD_CHUNK "bad-chunk"
#define ANOMALY_BAD_FRAMING "bad-framing"
#define ANOMALY_BAD_HEADER "bad-header"
#define ANOMALY_BAD_START_LINE "bad-start-line"
#define ANOMALY_BODY_WITHHELD "body-withheld"
#define ANOMALY_CUT "cut"
#define ANOMALY_GAP "gap"
#define ANOMALY_HTTP2 "http2"
#define ANOMALY_IMPORTED "imported"
#define ANOMALY_JSON_TOO_DEEP "json-too-deep"
#define ANOMALY_LIMIT "limit"
#define ANOMALY_LOOSE_SYNTAX "loose-syntax"
#define ANOMALY_MISSING_BODY "missing-body"
#define ANOMALY_NO_REQUEST "no-request"
#define ANOMALY_NO_RESPONSE "no-response"
#define ANOMALY_NO_STATUS_LINE "no-status-line"
#define ANOMALY_NOT_HTTP "not-http"
#define ANOMALY_STRAY_BYTES "stray-bytes"
#define ANOMALY_TLS "tls"
#define ANOMALY_TUNNEL "tunnel"
