#include "decode/http2/fields.h"

#include "core/base/byte_vector.h"
#include "core/message/anomaly.h"
#include "decode/http2/state.h"

static ByteVector forbidden_bytes(ByteVector bytes) {
    return (ByteVector)((bytes == '\0') | (bytes == '\r') | (bytes == '\n'));
}

static ByteVector unusual_in_name(ByteVector bytes) {
    return ~((ByteVector)((ByteVector)(bytes - 'a') <= 'z' - 'a') | byte_vector_digits(bytes) |
             (ByteVector)(bytes == '-'));
}

static bool is_lower_case_token(Span name) {
    Span word = span_from(name, span_at(name, 0) == ':');
    return (word.len && !bytes_hold(word.ptr, word.len, unusual_in_name)) ||
           nghttp2_check_header_name((const uint8_t *)name.ptr, name.len);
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

static void check_and_trim(Transaction *transaction, BlockFields fields, HttpSide sender) {
    bool may_hold_forbidden = bytes_hold(fields.text.ptr, fields.text.len, forbidden_bytes);
    bool are_regular = true;
    for (size_t i = 0; i < fields.list.count; i++) {
        Header *field = &fields.list.items[i];
        if (may_hold_forbidden) {
            encode_binary_metadata(&transaction->arena, field);
            are_regular &= !bytes_hold(field->value.ptr, field->value.len, forbidden_bytes);
        }
        are_regular &= is_lower_case_token(field->name);
        field->value = span_trim(field->value);
    }
    if (!are_regular)
        transaction_note(
            transaction, ANOMALY_BAD_HEADER,
            "the %s has a field whose name is no lower-case token, or whose value holds "
            "a NUL, a CR or an LF",
            http2_message_name(sender));
}

// Removes the first field of that name, and gives its value; else absent.
ALWAYS_INLINE Span take_field(Headers *fields, Span name) {
    for (size_t i = 0; i < fields->count; i++) {
        Header field = fields->items[i];
        if (!span_equal(field.name, name))
            continue;
        memmove(&fields->items[i], &fields->items[i + 1], (--fields->count - i) * sizeof field);
        return field.value;
    }
    return SPAN_ABSENT;
}

// Keeps the field's value if it is the first of that name.
ALWAYS_INLINE bool is_first_named(Header field, Span name, Span *value) {
    if (value->ptr || !span_equal(field.name, name))
        return false;
    *value = field.value;
    return true;
}

static void read_request(Transaction *transaction, Message *request) {
    Headers *fields = &request->headers;
    Span method = SPAN_ABSENT;
    Span target = SPAN_ABSENT;
    Span authority = SPAN_ABSENT;
    Span scheme = SPAN_ABSENT;
    size_t kept = 0;
    for (size_t i = 0; i < fields->count; i++) {
        Header field = fields->items[i];
        if (!is_first_named(field, SPAN(":method"), &method) &&
            !is_first_named(field, SPAN(":path"), &target) &&
            !is_first_named(field, SPAN(":authority"), &authority) &&
            !is_first_named(field, SPAN(":scheme"), &scheme))
            fields->items[kept++] = field;
    }
    fields->count = kept;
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

void fields_read_head(Transaction *transaction, Message *message, BlockFields fields,
                      HttpSide sender) {
    message->version = HTTP2_VERSION;
    message->headers = fields.list;
    check_and_trim(transaction, fields, sender);
    if (sender == HTTP_CLIENT)
        read_request(transaction, message);
    else
        read_response(transaction, message);
}

Headers fields_read_trailers(Transaction *transaction, BlockFields fields, HttpSide sender) {
    check_and_trim(transaction, fields, sender);
    return fields.list;
}
