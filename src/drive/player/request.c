#include "drive/player/request.h"

#include "decode/values/coding.h"
#include "drive/player/translate.h"

size_t request_head_length(Span wire) {
    for (size_t at = span_skip(wire, 0, "\r\n"); (at = span_until(wire, at, "\n")) < wire.len;) {
        at++;
        size_t blank = span_at(wire, at) == '\r';
        if (span_at(wire, at + blank) == '\n')
            return at + blank + 1;
    }
    return wire.len;
}

static bool is_named(const Header *header, Span name) {
    return span_equal_nocase(header->name, name);
}

// What follows the head.
typedef struct {
    Span content;                               // compressed if the headers say so
    char length[sizeof "18446744073709551615"]; // empty if Content-Length stays as it is
} Payload;

Span request_content(Arena *arena, const Message *recorded, const Message *edited) {
    if (!edited->body.ptr && span_equal(recorded->version, HTTP2_VERSION))
        return recorded->wire;
    if (edited->body.ptr == recorded->body.ptr && recorded->encoded_body.ptr)
        return recorded->encoded_body;
    Span content = edited->body.len && message_is_compressed(edited)
                       ? message_compress(arena, edited, edited->body)
                       : SPAN_ABSENT;
    return content.ptr ? content : edited->body;
}

static Payload payload_of(const Message *edited, Span content) {
    Payload payload = {.content = content};
    uint64_t stated = 0;
    bool is_true =
        span_to_uint64(headers_find(&edited->headers, SPAN("Content-Length")), &stated) &&
        stated == payload.content.len;
    if (!is_true && edited->complete && edited->framing != FRAMING_CHUNKED &&
        (edited->framing == FRAMING_LENGTH || payload.content.len))
        g_snprintf(payload.length, sizeof payload.length, "%zu", payload.content.len);
    return payload;
}

static Span value_to_send(const Header *header, const Payload *payload) {
    return payload->length[0] && is_named(header, SPAN("Content-Length"))
               ? span_of_string(payload->length)
               : header->value;
}

void request_set_length(Arena *arena, Message *edited, Span content) {
    Payload payload = payload_of(edited, content);
    for (size_t i = 0; i < edited->headers.count; i++)
        edited->headers.items[i].value =
            arena_copy(arena, value_to_send(&edited->headers.items[i], &payload));
}

static void append_payload(GString *out, const Message *request, Span content) {
    if (request->framing != FRAMING_CHUNKED) {
        span_append(out, content);
        return;
    }
    if (content.len) {
        g_string_append_printf(out, "%zx\r\n", content.len);
        span_append(out, content);
        g_string_append(out, "\r\n");
    }
    if (!request->complete)
        return;
    g_string_append(out, "0\r\n");
    for (size_t i = 0; i < request->trailers.count; i++)
        header_append_line(out, request->trailers.items[i].name, request->trailers.items[i].value);
    g_string_append(out, "\r\n");
}

static Span without_usual_port(const Transaction *transaction) {
    Span host = transaction->upstream;
    Span port = span_equal(transaction->scheme, SPAN("https")) ? SPAN(":443") : SPAN(":80");
    return span_ends_with(host, port) ? span_slice(host, 0, host.len - port.len) : host;
}

// An imported request may have been HTTP/2, with no Host and no length.
static void append_rebuilt_head(GString *out, const Transaction *transaction,
                                const Message *request, const Payload *payload) {
    bool exact = transaction->exact;
    const Headers *headers = &request->headers;
    span_append(out, request->method);
    message_append_target(g_string_append_c(out, ' '), request);
    bool is_foreign = !exact && !span_equal(request->version, SPAN("HTTP/1.0"));
    if (is_foreign || request->version.ptr)
        span_append(g_string_append_c(out, ' '), is_foreign ? SPAN("HTTP/1.1") : request->version);
    g_string_append(out, "\r\n");
    if (!exact && transaction->upstream.len && !headers_find(headers, SPAN("Host")).ptr)
        header_append_line(out, SPAN("Host"), without_usual_port(transaction));
    for (size_t i = 0; i < headers->count; i++)
        header_append_line(out, headers->items[i].name, value_to_send(&headers->items[i], payload));
    if (payload->length[0] && !headers_find(headers, SPAN("Content-Length")).ptr)
        header_append_line(out, SPAN("Content-Length"), span_of_string(payload->length));
    g_string_append(out, "\r\n");
}

// Copies `*rest` through the first `old` in it, with `new` in its place.
static bool copy_through(GString *out, Span *rest, Span old, Span new) {
    size_t at = old.len ? span_find(*rest, old) : 0;
    if (at == SPAN_NOT_FOUND)
        return false;
    span_append(out, span_slice(*rest, 0, at));
    span_append(out, new);
    *rest = span_from(*rest, at + old.len);
    return true;
}

// The recorded head with only its changed values replaced. False if one of those is not there as
// it reads, having been folded over several lines, or if a header was added or dropped.
static bool append_spliced_head(GString *out, Span head, const Message *recorded,
                                const Message *edited, const Payload *payload) {
    bool found = recorded->headers.count == edited->headers.count &&
                 copy_through(out, &head, recorded->method, edited->method) &&
                 copy_through(out, &head, recorded->path, edited->path) &&
                 copy_through(out, &head, recorded->query, edited->query);
    for (size_t i = 0; found && i < recorded->headers.count; i++) {
        const Header *old = &recorded->headers.items[i];
        Span value = value_to_send(&edited->headers.items[i], payload);
        // A header begins a line, so the rest of the one before is passed over.
        found = copy_through(out, &head, SPAN("\n"), SPAN("\n")) &&
                copy_through(out, &head, old->name, edited->headers.items[i].name) &&
                (span_equal(old->value, value) || copy_through(out, &head, old->value, value));
    }
    span_append(out, head);
    return found;
}

static bool has_same_tail(const Message *recorded, const Message *edited) {
    for (size_t i = 0; i < recorded->trailers.count; i++) {
        if (recorded->trailers.items[i].value.ptr != edited->trailers.items[i].value.ptr)
            return false;
    }
    return recorded->body.ptr == edited->body.ptr;
}

Span request_bytes(Arena *arena, const Transaction *transaction, const Message *edited,
                   Span content) {
    const Message *recorded = transaction->request;
    Span wire = transaction->exact ? recorded->wire : SPAN_ABSENT;
    g_autoptr(Transaction) scratch = NULL;
    if (transaction_is_http2(transaction, recorded)) {
        scratch = transaction_new();
        edited = translate_to_http1(scratch, edited, content, without_usual_port(transaction));
        wire = SPAN_ABSENT;
    }
    if (wire.ptr && edited == recorded)
        return wire;
    bool keeps_tail = wire.ptr && has_same_tail(recorded, edited);
    Payload payload = keeps_tail ? (Payload){0} : payload_of(edited, content);
    size_t head = request_head_length(wire);
    GString *out = g_string_sized_new(wire.len + 256);
    if (!wire.ptr ||
        !append_spliced_head(out, span_slice(wire, 0, head), recorded, edited, &payload))
        append_rebuilt_head(g_string_truncate(out, 0), transaction, edited, &payload);
    if (keeps_tail)
        span_append(out, span_from(wire, head));
    else
        append_payload(out, edited, payload.content);
    return arena_adopt(arena, out);
}

Span request_unchanged(Arena *arena, const Transaction *transaction) {
    const Message *request = transaction->request;
    return request_bytes(arena, transaction, request, request->wire);
}
