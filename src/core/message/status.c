#include "core/message/status.h"

// By code, with the HTTP statuses of google/rpc/code.proto.
static const struct {
    const char *name;
    int http;
} CODES[] = {{"OK", 200},
             {"CANCELLED", 499},
             {"UNKNOWN", 500},
             {"INVALID_ARGUMENT", 400},
             {"DEADLINE_EXCEEDED", 504},
             {"NOT_FOUND", 404},
             {"ALREADY_EXISTS", 409},
             {"PERMISSION_DENIED", 403},
             {"RESOURCE_EXHAUSTED", 429},
             {"FAILED_PRECONDITION", 400},
             {"ABORTED", 409},
             {"OUT_OF_RANGE", 400},
             {"UNIMPLEMENTED", 501},
             {"INTERNAL", 500},
             {"UNAVAILABLE", 503},
             {"DATA_LOSS", 500},
             {"UNAUTHENTICATED", 401}};

enum {
    CODE_UNKNOWN = 2
};

static bool has_type(const Message *message, Span type) {
    Span own = headers_find(&message->headers, SPAN("Content-Type"));
    return span_starts_with_nocase(own, type) &&
           (own.len == type.len || byte_in(own.ptr[type.len], "+; "));
}

bool message_is_grpc_web(const Message *message) {
    return has_type(message, SPAN("application/grpc-web")) ||
           has_type(message, SPAN("application/grpc-web-text"));
}

bool message_is_grpc(const Message *message) {
    Span type = headers_find(&message->headers, SPAN("Content-Type"));
    return span_starts_with_nocase(type, SPAN("application/grpc")) &&
           (has_type(message, SPAN("application/grpc")) || message_is_grpc_web(message));
}

bool message_is_trailers_only(const Message *response) {
    return !response->trailers.count && headers_find(&response->headers, SPAN("grpc-status")).ptr &&
           message_is_grpc(response);
}

// A client takes a code that it cannot read for UNKNOWN.
int message_status(const Message *response) {
    if (response->body.len && !response->trailers.count)
        return response->status;
    Span written = headers_find(response->trailers.count ? &response->trailers : &response->headers,
                                SPAN("grpc-status"));
    if (!written.ptr || !message_is_grpc(response))
        return response->status;
    uint64_t code = 0;
    bool is_code = span_to_uint64(written, &code) && code <= GRPC_STATUS_LAST - GRPC_STATUS_OK;
    return GRPC_STATUS_OK + (is_code ? (int)code : CODE_UNKNOWN);
}

static bool has_name(int status) {
    return status_is_grpc(status) && status - GRPC_STATUS_OK < (int)G_N_ELEMENTS(CODES);
}

int status_as_http(int status) {
    return !status_is_grpc(status)
               ? status
               : CODES[has_name(status) ? status - GRPC_STATUS_OK : CODE_UNKNOWN].http;
}

StatusName status_name(int status) {
    StatusName name;
    if (has_name(status))
        g_strlcpy(name.text, CODES[status - GRPC_STATUS_OK].name, sizeof name.text);
    else if (status_is_grpc(status))
        g_snprintf(name.text, sizeof name.text, "CODE_%d", status - GRPC_STATUS_OK);
    else
        g_snprintf(name.text, sizeof name.text, status < 0 ? "%d" : "%03d", status);
    return name;
}

int status_named(Span name) {
    for (size_t code = 0; code < G_N_ELEMENTS(CODES); code++) {
        if (span_equal_nocase(name, span_of_string(CODES[code].name)))
            return GRPC_STATUS_OK + (int)code;
    }
    return NO_STATUS;
}
