// One HTTP message. It owns nothing: its spans live as long as the transaction that holds it.
// Text from the head is raw bytes here; only the corpus file maps them to Latin-1.
#pragma once

#include "core/base/span.h"

typedef struct {
    Span name;
    Span value; // trimmed
} Header;

// In received order, with case and duplicates kept.
typedef struct {
    Header *items;
    size_t count;
} Headers;

typedef enum {
    FRAMING_NONE,
    FRAMING_LENGTH,
    FRAMING_CHUNKED,
    FRAMING_CLOSE
} Framing;

enum {
    NO_STATUS = -1
};

typedef struct {
    Span method; // requests only, as are path and query
    Span path;
    Span query;   // absent without a `?`
    int status;   // NO_STATUS in a request, and in a reply that has no status line
    Span reason;  // absent with NO_STATUS
    Span version; // absent if none was sent
    Span call;    // the path of the request that it answers or is a part of, once that is known
    Headers headers;
    Headers trailers;
    Framing framing;
    // The content: dechunked by http1/, then decompressed by values/. Empty if there is none, and
    // absent if it is withheld.
    Span body;
    uint64_t body_len; // after dechunking, before decompression and redaction
    Span encoded_body; // what `body` was decompressed from; absent otherwise, and once redacted
    bool complete;
    uint64_t first_event;
    uint64_t last_event;
    // The exact bytes; in HTTP/2, only those of the content. Absent in whatever is sanitised.
    Span wire;
} Message;

#define HTTP2_VERSION SPAN("HTTP/2")

// Those that speak of one connection, and are never passed on: RFC 9113, section 8.2.2.
#define CONNECTION_HEADERS                                                                         \
    "Connection Keep-Alive Proxy-Connection Transfer-Encoding Upgrade HTTP2-Settings"

// The value of the first header with this name in any letter case, or absent.
Span headers_find(const Headers *headers, Span name);

// Whether a comma-separated header with this name lists `token`, in any letter case.
bool headers_list_has(const Headers *headers, Span name, Span token);

// Appends a header as HTTP/1 writes it, with its line end.
static inline void header_append_line(GString *out, Span name, Span value) {
    span_append(out, name);
    span_append(out, SPAN(": "));
    span_append(out, value);
    span_append(out, SPAN("\r\n"));
}

// Appends the path and, if there is one, `?` and the query.
void message_append_target(GString *out, const Message *request);

// The path of the request that it is or belongs to; absent if there is none.
static inline Span message_call(const Message *message) {
    return message->call.ptr ? message->call : message->path;
}

// Content-Type without its parameters, or absent.
Span message_media_type(const Message *message);

static inline bool message_is_html(const Message *message) {
    return span_equal_nocase(message_media_type(message), SPAN("text/html"));
}

// As the corpus spells them, by value, and then NULL.
extern const char *const FRAMING_NAMES[];
