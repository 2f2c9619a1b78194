// The head of a HAR entry's message, as HTTP/1 would write it.
#include "formats/har/har_entry.h"

#include "core/message/status.h"
#include "formats/har/har_bytes.h"

#include <inttypes.h>

// The bytes of a head's text. Browsers, like the corpus, show each byte as the code point of that
// number; text that cannot have come about so is UTF-8.
static Span head_bytes(Arena *arena, Span text) {
    Span bytes = har_bytes_of_latin1(arena, text);
    return bytes.ptr ? bytes : har_bytes_of_utf8(arena, text);
}

static bool is_one_line(Span text) {
    return span_until(text, 0, "\n") == text.len;
}

static void add_header(Arena *arena, Headers *headers, Span name, Span value) {
    headers->items = arena_grow(arena, headers->items, headers->count, sizeof(Header));
    headers->items[headers->count++] = (Header){name, span_trim(value)};
}

// Browsers join repeated headers, Set-Cookie above all, with newlines.
static void add_header_lines(Arena *arena, Headers *headers, Span name, Span value) {
    Span rest = span_trim(value);
    for (Span line; span_split(&rest, '\n', &line);)
        add_header(arena, headers, name, line);
}

static bool has_host(const JsonNode *message) {
    for (const JsonNode *item = har_items(message, "headers"); item; item = item->next) {
        if (span_equal_nocase(har_text(item, "name"), SPAN("Host")))
            return true;
    }
    return false;
}

// Pseudo-headers repeat the start line, but for :authority, which is HTTP/1's Host.
static Headers read_headers(Arena *arena, const JsonNode *message, bool *damaged) {
    Headers headers = {0};
    bool needs_host = !has_host(message);
    for (const JsonNode *item = har_items(message, "headers"); item; item = item->next) {
        Span name = head_bytes(arena, har_text(item, "name"));
        Span value = head_bytes(arena, har_text(item, "value"));
        name = span_from(name, span_skip(name, 0, " \t\r"));
        if (needs_host && span_equal(name, SPAN(":authority")))
            name = SPAN("host");
        if (span_at(name, 0) == ':' || (!name.len && !value.len && item->first))
            continue;
        if (name.len && span_until(name, 0, ":\n") == name.len)
            add_header_lines(arena, &headers, name, value);
        else
            *damaged = true;
    }
    // A rebuilt message has no trailers, but a gRPC call's status may stand among its headers too.
    bool is_grpc = message_is_grpc(&(Message){.headers = headers});
    for (const JsonNode *item = is_grpc ? har_items(message, "_trailers") : NULL; item;
         item = item->next) {
        Span name = head_bytes(arena, har_text(item, "name"));
        if (name.len && span_until(name, 0, ": \t\r\n") == name.len)
            add_header_lines(arena, &headers, name, head_bytes(arena, har_text(item, "value")));
    }
    return headers;
}

// Insomnia lists the cookies of its jar, and not the header that carried them.
static void add_listed_cookies(Arena *arena, Headers *headers, const JsonNode *request) {
    const JsonNode *cookies = har_items(request, "cookies");
    if (!cookies || headers_find(headers, SPAN("Cookie")).ptr)
        return;
    GString *value = g_string_new(NULL);
    for (const JsonNode *cookie = cookies; cookie; cookie = cookie->next) {
        span_append(g_string_append(value, cookie == cookies ? "" : "; "),
                    har_text(cookie, "name"));
        span_append(g_string_append_c(value, '='), har_text(cookie, "value"));
    }
    add_header_lines(arena, headers, SPAN("Cookie"), head_bytes(arena, arena_adopt(arena, value)));
}

// Writers give "HTTP/1.1", "http/2.0", "h2", "unknown", or nothing.
static void append_version(GString *head, const JsonNode *message) {
    Span text = span_trim(har_text(message, "httpVersion"));
    size_t start = span_starts_with_nocase(text, SPAN("HTTP/")) ? strlen("HTTP/")
                   : span_starts_with_nocase(text, SPAN("h"))   ? strlen("h")
                                                                : text.len;
    Span number = span_slice(text, start, span_skip(text, start, G_CSET_DIGITS "."));
    g_string_append(head, "HTTP/");
    span_append(head, number.len ? number : SPAN("1.1"));
}

static void append_request_line(GString *head, HarEntry *entry) {
    span_append(head, entry->method);
    g_string_append_c(head, ' ');
    if (span_trim(entry->target).len && is_one_line(entry->target)) {
        span_append(head, head_bytes(&entry->arena, entry->target));
    } else if (span_equal(entry->method, SPAN("CONNECT")) && entry->url.target.len <= 1) {
        url_append_address(head, &entry->url);
    } else {
        if (span_at(entry->url.target, 0) != '/')
            g_string_append_c(head, '/');
        url_append_target(head, entry->url.target);
    }
    g_string_append_c(head, ' ');
    append_version(head, entry->request);
}

static void append_status_line(GString *head, HarEntry *entry) {
    append_version(head, entry->response);
    g_string_append_printf(head, " %d ", entry->status);
    Span reason = head_bytes(&entry->arena, har_text(entry->response, "statusText"));
    span_append(head, span_slice(reason, 0, span_until(reason, 0, "\r\n")));
}

HarMessage har_entry_message(HarEntry *entry, CaptureDirection sender) {
    bool is_request = sender == CAPTURE_FROM_CLIENT;
    HarMessage message = {0};
    Headers headers = read_headers(&entry->arena, is_request ? entry->request : entry->response,
                                   &message.damaged);
    if (is_request)
        add_listed_cookies(&entry->arena, &headers, entry->request);
    // Only this header says that frames follow.
    if (entry->frames && !headers_list_has(&headers, SPAN("Upgrade"), SPAN("websocket")))
        add_header(&entry->arena, &headers, SPAN("Upgrade"), SPAN("websocket"));
    har_entry_body(entry, sender, &headers, &message);

    GString *head = g_string_new(NULL);
    (is_request ? append_request_line : append_status_line)(head, entry);
    for (size_t i = 0; i < headers.count; i++) {
        g_string_append(head, "\r\n");
        span_append(head, headers.items[i].name);
        g_string_append(head, ": ");
        span_append(head, headers.items[i].value);
    }
    g_string_append(head, "\r\n\r\n");
    if (message.body.ptr)
        g_string_append_printf(head, "%zu\r\n", message.body.len);
    else
        g_string_append_printf(head, "-%" PRIu64 "\r\n", message.left_out);
    message.head = arena_adopt(&entry->arena, head);
    return message;
}
