#include "decode/http2/fields.h"

#include "core/base/byte_vector.h"
#include "core/message/anomaly.h"
#include "decode/http2/state.h"

static ByteVector forbidden_bytes(ByteVector bytes) {
    return (ByteVector)((bytes == '\0') | (bytes == '\r') | (bytes == '\n'));
}

static bool is_regular(Header field) {
    return nghttp2_check_header_name((const uint8_t *)field.name.ptr, field.name.len) &&
           !bytes_hold(field.value.ptr, field.value.len, forbidden_bytes);
}

// Two peers that both have gRPC's C library agree to send binary metadata as a NUL and its bytes.
// Any other peer needs the base64 that this stands for.
static void encode_binary_metadata(Arena *arena, Header *field) {
    if (!field->value.len || field->value.ptr[0] || !span_ends_with(field->name, SPAN("-bin")))
        return;
    g_autofree char *base64 =
        g_base64_encode((const guchar *)field->value.ptr + 1, field->value.len - 1);
    field->value = arena_copy(arena, (Span){base64, strcspn(base64, "=")});
}

static void check_and_trim(Transaction *transaction, Headers *fields, HttpSide sender) {
    bool are_regular = true;
    for (size_t i = 0; i < fields->count; i++) {
        encode_binary_metadata(&transaction->arena, &fields->items[i]);
        are_regular &= is_regular(fields->items[i]);
        fields->items[i].value = span_trim(fields->items[i].value);
    }
    if (!are_regular)
        transaction_note(
            transaction, ANOMALY_BAD_HEADER,
            "the %s has a field whose name is no lower-case token, or whose value holds "
            "a NUL, a CR or an LF",
            http2_message_name(sender));
}

// Removes the first field of that name, and gives its value; else absent.
static Span take_field(Headers *fields, Span name) {
    for (size_t i = 0; i < fields->count; i++) {
        Header field = fields->items[i];
        if (!span_equal(field.name, name))
            continue;
        memmove(&fields->items[i], &fields->items[i + 1], (--fields->count - i) * sizeof field);
        return field.value;
    }
    return SPAN_ABSENT;
}

static void read_request(Transaction *transaction, Message *request) {
    Headers *fields = &request->headers;
    Span method = take_field(fields, SPAN(":method"));
    Span target = take_field(fields, SPAN(":path"));
    Span authority = take_field(fields, SPAN(":authority"));
    take_field(fields, SPAN(":scheme"));
    if (authority.ptr) {
        memmove(&fields->items[1], &fields->items[0], fields->count++ * sizeof(Header));
        fields->items[0] = (Header){SPAN("host"), authority};
    }
    if (!target.ptr && span_equal(method, SPAN("CONNECT")))
        target = authority;
    if (!method.len || !target.len)
        transaction_note(transaction, ANOMALY_BAD_START_LINE, "the request lacks :%s",
                         method.len ? "path" : "method");
    request->method = method.ptr ? method : SPAN("");
    request->query = target.ptr ? target : SPAN("");
    span_split(&request->query, '?', &request->path);
}

static void read_response(Transaction *transaction, Message *response) {
    Span text = headers_find(&response->headers, SPAN(":status"));
    uint64_t status = 0;
    if (text.len != 3 || !span_to_uint64(text, &status)) {
        transaction_note(transaction, ANOMALY_BAD_START_LINE,
                         "the response has no :status of three digits");
        return;
    }
    take_field(&response->headers, SPAN(":status"));
    response->status = (int)status;
    response->reason = SPAN("");
}

void fields_read_head(Transaction *transaction, Message *message, HttpSide sender) {
    message->version = HTTP2_VERSION;
    check_and_trim(transaction, &message->headers, sender);
    if (sender == HTTP_CLIENT)
        read_request(transaction, message);
    else
        read_response(transaction, message);
}

void fields_read_trailers(Transaction *transaction, Headers *trailers, HttpSide sender) {
    check_and_trim(transaction, trailers, sender);
}
