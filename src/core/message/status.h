// How an answer turned out, as one number: its HTTP status, or for a gRPC call its grpc-status.
#pragma once

#include "core/message/message.h"

enum {
    GRPC_STATUS_OK = 1000, // plus its code, for any other; no HTTP status has four digits
    GRPC_STATUS_UNIMPLEMENTED = GRPC_STATUS_OK + 12,
    GRPC_STATUS_LAST = GRPC_STATUS_OK + 99
};

// Whether its Content-Type is application/grpc, in any variant; and whether that is gRPC-Web.
bool message_is_grpc(const Message *message);
bool message_is_grpc_web(const Message *message);

// Whether it is a gRPC answer whose one block of headers is its trailers too.
bool message_is_trailers_only(const Message *response);

// A call that ended without a grpc-status has its HTTP status.
int message_status(const Message *response);

static inline bool status_is_grpc(int status) {
    return status >= GRPC_STATUS_OK;
}

// Whether HTTP gives no body to an answer of this status, or to any for this method.
static inline bool status_rules_out_body(int status, Span method) {
    return status / 100 == 1 || status == 204 || status == 304 || span_equal(method, SPAN("HEAD"));
}

// The HTTP status that means the same, as 404 does for NOT_FOUND.
int status_as_http(int status);

// An error, or the 0 that a run has where no answer came.
static inline bool status_is_error_or_none(int status) {
    return !status || status_as_http(status) >= 400;
}

// Such as "404" or "NOT_FOUND".
typedef struct {
    char text[sizeof "FAILED_PRECONDITION"];
} StatusName;
StatusName status_name(int status);

// The gRPC status of that name, in any letter case; else NO_STATUS.
int status_named(Span name);
