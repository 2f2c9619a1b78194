#include "drive/player/translate.h"

#include "core/base/words.h"
#include "decode/http1/connection.h"

// HTTP/2 can carry bytes that would end a line, or a word of one, in HTTP/1.
static Span without(Arena *arena, Span text, const char *unsafe, const char *stand_in) {
    if (span_until(text, 0, unsafe) == text.len)
        return text;
    GString *safe = g_string_new(NULL);
    for (size_t i = 0; i < text.len; i++) {
        if (byte_in(text.ptr[i], unsafe))
            g_string_append_printf(safe, stand_in, text.ptr[i]);
        else
            g_string_append_c(safe, text.ptr[i]);
    }
    return arena_adopt(arena, safe);
}

static Span as_word(Arena *arena, Span text) {
    return without(arena, text, " \r\n", "%%%02X");
}

static Header as_line(Arena *arena, Header field) {
    return (Header){as_word(arena, field.name), without(arena, field.value, "\r\n", " ")};
}

static Header *find_header(const Headers *headers, Span name) {
    for (size_t i = 0; i < headers->count; i++) {
        if (span_equal_nocase(headers->items[i].name, name))
            return &headers->items[i];
    }
    return NULL;
}

static void add_http1_header(Transaction *scratch, Message *request, Header field) {
    Header *earlier = word_is_among(field.name, "Host Cookie")
                          ? find_header(&request->headers, field.name)
                          : NULL;
    if (earlier && word_is_among(field.name, "Cookie")) {
        GString *joined = g_string_new_len(earlier->value.ptr, (gssize)earlier->value.len);
        span_append(g_string_append(joined, "; "), field.value);
        earlier->value = arena_adopt(&scratch->arena, joined);
    } else if (!earlier && span_at(field.name, 0) != ':' &&
               !word_is_among(field.name, "Transfer-Encoding") &&
               !(request->framing == FRAMING_CHUNKED &&
                 word_is_among(field.name, "Content-Length"))) {
        transaction_add_header(scratch, &request->headers, field);
    }
}

// Many small servers cannot read chunks, so those are only for what a length cannot say.
static Framing http1_framing(const Message *request, Span content) {
    bool has_length = find_header(&request->headers, SPAN("Content-Length"));
    if (request->trailers.count || (!request->complete && !has_length))
        return FRAMING_CHUNKED;
    return has_length || content.len || word_is_among(request->method, "POST PUT PATCH")
               ? FRAMING_LENGTH
               : FRAMING_NONE;
}

Message *translate_to_http1(Transaction *scratch, const Message *request, Span content, Span host) {
    Arena *arena = &scratch->arena;
    Message *plain = transaction_new_message(scratch);
    *plain = (Message){.method = as_word(arena, request->method),
                       .path = as_word(arena, request->path),
                       .query = as_word(arena, request->query),
                       .version = SPAN("HTTP/1.1"),
                       .framing = http1_framing(request, content),
                       .complete = request->complete};
    if (host.len && !find_header(&request->headers, SPAN("Host")))
        add_http1_header(scratch, plain, as_line(arena, (Header){SPAN("host"), host}));
    for (size_t i = 0; i < request->headers.count; i++)
        add_http1_header(scratch, plain, as_line(arena, request->headers.items[i]));
    if (plain->framing == FRAMING_CHUNKED)
        transaction_add_header(scratch, &plain->headers,
                               (Header){SPAN("transfer-encoding"), SPAN("chunked")});
    for (size_t i = 0; i < request->trailers.count; i++)
        transaction_add_header(scratch, &plain->trailers,
                               as_line(arena, request->trailers.items[i]));
    return plain;
}

static size_t count_named(const Headers *headers, Span name) {
    size_t count = 0;
    for (size_t i = 0; i < headers->count; i++)
        count += span_equal_nocase(headers->items[i].name, name);
    return count;
}

static void add_pseudo_headers(Transaction *read, Headers *fields, const Transaction *recorded,
                               Span scheme, Span host) {
    const Message *request = read->request;
    GString *buffer = g_string_new(NULL);
    message_append_target(buffer, request);
    Span target = arena_adopt(&read->arena, buffer);
    Span protocol = headers_find(&recorded->request->headers, SPAN(":protocol"));
    Span authority = headers_find(&request->headers, SPAN("Host"));
    bool is_tunnel = span_equal(request->method, SPAN("CONNECT")) && !protocol.ptr;
    // A request to a proxy has a whole URL.
    size_t slashes = span_skip_alnum(target, 0, "+-.");
    if (is_tunnel) {
        authority = target;
    } else if (span_starts_with(span_from(target, slashes), SPAN("://"))) {
        size_t end = span_until(target, slashes + 3, "/?");
        scheme = span_slice(target, 0, slashes);
        authority = span_slice(target, slashes + 3, end);
        target = arena_printf(&read->arena, "%s%s", span_at(target, end) == '/' ? "" : "/",
                              target.ptr + end);
    }
    Header pseudo[] = {{SPAN(":method"), request->method},
                       {SPAN(":authority"), authority.len ? authority : host},
                       {SPAN(":scheme"), is_tunnel ? SPAN_ABSENT : scheme},
                       {SPAN(":path"), is_tunnel ? SPAN_ABSENT : target},
                       {SPAN(":protocol"), protocol}};
    for (size_t i = 0; i < G_N_ELEMENTS(pseudo); i++) {
        if (pseudo[i].value.ptr)
            transaction_add_header(read, fields, pseudo[i]);
    }
}

static bool is_only_for_http1(const Message *request, Header header, const Transaction *recorded) {
    if (word_is_among(header.name, "TE"))
        return !headers_list_has(&request->headers, header.name, SPAN("trailers"));
    if (word_is_among(header.name, "Content-Length"))
        return request->framing == FRAMING_CHUNKED ||
               (transaction_is_http2(recorded, recorded->request) &&
                !find_header(&recorded->request->headers, header.name));
    return span_at(header.name, 0) == ':' ||
           word_is_among(header.name, "Host " CONNECTION_HEADERS) ||
           headers_list_has(&request->headers, SPAN("Connection"), header.name);
}

Transaction *translate_to_http2(Span bytes, const Transaction *recorded, Span scheme, Span host) {
    g_autoptr(HttpConnection) http = http_connection_new(true);
    http_connection_data(http, HTTP_CLIENT, bytes, (HttpEvent){1, 0});
    http_connection_end(http);
    g_autoptr(Transaction) read = http_connection_take(http, HTTP_SETTLED);
    Message *request = read ? read->request : NULL;
    if (!request)
        return NULL;
    // A server that mishandles a split Cookie header fails browsers, so it is split again.
    bool splits_cookies = transaction_is_http2(recorded, recorded->request) &&
                          count_named(&recorded->request->headers, SPAN("Cookie")) > 1;
    Headers fields = {0};
    add_pseudo_headers(read, &fields, recorded, scheme, host);
    for (size_t i = 0; i < request->headers.count; i++) {
        Header header = request->headers.items[i];
        if (is_only_for_http1(request, header, recorded))
            continue;
        if (word_is_among(header.name, "TE"))
            header.value = SPAN("trailers");
        if (!splits_cookies || !word_is_among(header.name, "Cookie")) {
            transaction_add_header(read, &fields, header);
            continue;
        }
        for (Span crumb; span_split(&header.value, ';', &crumb);)
            transaction_add_header(read, &fields, (Header){header.name, span_trim(crumb)});
    }
    request->headers = fields;
    return g_steal_pointer(&read);
}

void translate_websocket(Transaction *recorded) {
    Message *request = recorded->request;
    Header *protocol =
        recorded->stream && request ? find_header(&request->headers, SPAN(":protocol")) : NULL;
    if (!protocol || !word_is_among(protocol->value, "websocket"))
        return;
    bool was_accepted = transaction_is_websocket(recorded);
    Header connection = {SPAN("connection"), SPAN("Upgrade")};
    Header upgrade = {SPAN("upgrade"), protocol->value};
    *protocol = upgrade;
    request->method = SPAN("GET");
    request->complete = true;
    transaction_add_header(recorded, &request->headers, connection);
    // Any key will do. This one, and the answer to it, are the example in RFC 6455.
    transaction_add_header(recorded, &request->headers,
                           (Header){SPAN("sec-websocket-key"), SPAN("dGhlIHNhbXBsZSBub25jZQ==")});
    if (!was_accepted)
        return;
    Headers *answered = &recorded->response->headers;
    recorded->response->status = 101;
    transaction_add_header(recorded, answered, upgrade);
    transaction_add_header(recorded, answered, connection);
    transaction_add_header(
        recorded, answered,
        (Header){SPAN("sec-websocket-accept"), SPAN("s3pPLMBiTxaQ9kYGzzhZRbK+xOo=")});
}
