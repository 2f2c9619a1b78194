// The body of a HAR entry's message: as text, base64 or form parameters, or known to be left out.
#include "convert/har_entry.h"

#include "values/coding.h"

enum {
    DECODED_MAX = 64 * 1024 * 1024,
    // Firefox keeps this many characters of a response, unless told otherwise.
    BROWSER_LIMIT = 1024 * 1024
};

static bool is_base64(const JsonNode *holder) {
    return span_equal_nocase(har_text(holder, "encoding"), SPAN("base64")) ||
           span_equal_nocase(har_text(holder, "_encoding"), SPAN("base64"));
}

// Absent if it is not base64, which GLib would read past in silence.
static Span decode_base64(Arena *arena, Span text) {
    GString *digits = g_string_sized_new(text.len + 2);
    size_t end = span_until(text, 0, "=");
    bool sound = span_skip(text, end, "= \r\n") == text.len;
    for (size_t at = 0; at < end; at++) {
        if (g_ascii_isalnum(text.ptr[at]) || byte_in(text.ptr[at], "+/"))
            g_string_append_c(digits, text.ptr[at]);
        else
            sound &= g_ascii_isspace(text.ptr[at]);
    }
    sound &= digits->len % 4 != 1;
    while (digits->len % 4)
        g_string_append_c(digits, '=');
    gsize len = 0;
    if (digits->len)
        g_base64_decode_inplace(digits->str, &len);
    Span bytes = arena_adopt(arena, g_string_truncate(digits, len));
    return sound ? bytes : SPAN_ABSENT;
}

// HAR asks for decoded content, but some writers keep it compressed, where no secret is found.
static Span decompressed(Arena *arena, const Headers *headers, Span body) {
    g_autoptr(Transaction) trial = transaction_new();
    trial->exact = true;
    trial->response = transaction_new_message(trial);
    trial->response->headers = *headers;
    trial->response->body = body;
    transaction_decompress(trial, DECODED_MAX);
    bool decoded = trial->response->body.ptr && trial->response->encoded_body.ptr;
    return decoded ? arena_copy(arena, trial->response->body) : body;
}

// ofcap's export says so where the headers would suggest that the text is compressed or left out.
static bool is_marked_as_is(const JsonNode *holder) {
    return json_member(holder, SPAN("_asIs")) != NULL;
}

static void read_text(Arena *arena, const JsonNode *holder, const Headers *headers,
                      HarMessage *message) {
    message->body = har_text(holder, "text");
    if (!message->body.len || !is_base64(holder))
        return;
    message->body = decode_base64(arena, message->body);
    message->damaged |= !message->body.ptr;
    if (!is_marked_as_is(holder))
        message->body = decompressed(arena, headers, message->body);
}

static Span build_form(Arena *arena, const JsonNode *params) {
    GString *body = g_string_new(NULL);
    for (const JsonNode *param = params; param; param = param->next) {
        if (param != params)
            g_string_append_c(body, '&');
        escape_append(body, ESCAPING_FORM, 0, har_text(param, "name"));
        g_string_append_c(body, '=');
        escape_append(body, ESCAPING_FORM, 0, har_text(param, "value"));
    }
    return arena_adopt(arena, body);
}

// Appends `label` and `text`, with the escapes that browsers use in a part's head.
static void append_part_field(GString *body, const char *label, Span text, const char *closer) {
    g_string_append(body, label);
    for (size_t i = 0; i < text.len; i++) {
        if (byte_in(text.ptr[i], "\r\n") || text.ptr[i] == closer[0])
            g_string_append_printf(body, "%%%02X", (unsigned char)text.ptr[i]);
        else
            g_string_append_c(body, text.ptr[i]);
    }
    g_string_append(body, closer);
}

// Absent if a file's content was left out.
static Span build_multipart(Arena *arena, const JsonNode *params, Span boundary) {
    GString *body = g_string_new(NULL);
    bool whole = true;
    for (const JsonNode *param = params; param; param = param->next) {
        Span file = har_text(param, "fileName");
        Span type = har_text(param, "contentType");
        whole &= !file.len || har_text(param, "value").len;
        append_part_field(body, "--", boundary, "\r\n");
        append_part_field(body, "Content-Disposition: form-data; name=\"", har_text(param, "name"),
                          "\"");
        if (file.len)
            append_part_field(body, "; filename=\"", file, "\"");
        if (type.len)
            append_part_field(body, "\r\nContent-Type: ", type, "");
        g_string_append(body, "\r\n\r\n");
        span_append(body, har_text(param, "value"));
        g_string_append(body, "\r\n");
    }
    append_part_field(body, "--", boundary, "");
    Span bytes = arena_adopt(arena, g_string_append(body, "--\r\n"));
    return whole ? bytes : SPAN_ABSENT;
}

static Span boundary_in(Span content_type) {
    size_t start = span_find_nocase(content_type, SPAN("boundary="));
    if (start == SPAN_NOT_FOUND)
        return SPAN_ABSENT;
    start = span_skip(content_type, start + strlen("boundary="), "\"");
    return span_slice(content_type, start, span_until(content_type, start, "\";"));
}

static void build_from_params(Arena *arena, const JsonNode *post, const Headers *headers,
                              HarMessage *message) {
    const JsonNode *params = har_items(post, "params");
    Span type = headers_find(headers, SPAN("Content-Type"));
    Span stated_type = har_text(post, "mimeType");
    if (!span_starts_with_nocase(type.len ? type : stated_type, SPAN("multipart/"))) {
        message->body = build_form(arena, params);
        return;
    }
    Span boundary = boundary_in(type).len ? boundary_in(type) : boundary_in(stated_type);
    message->body = build_multipart(arena, params, boundary.len ? boundary : SPAN("ofcap-part"));
    if (message->body.ptr && !boundary.len)
        message->doubt = "the imported file names no multipart boundary, so one was made up";
}

// -1 without a Content-Length.
static int64_t declared_length(const Headers *headers) {
    uint64_t length;
    bool known = span_to_uint64(headers_find(headers, SPAN("Content-Length")), &length);
    return known ? (int64_t)MIN(length, INT64_MAX) : -1;
}

// Whether a Content-Length shows that there was content. Even nothing compresses to some bytes.
static bool declares_content(const Headers *headers) {
    return declared_length(headers) > 0 && !message_is_compressed(&(Message){.headers = *headers});
}

static void read_request_body(HarEntry *entry, const Headers *headers, HarMessage *message) {
    const JsonNode *post = json_member(entry->request, SPAN("postData"));
    read_text(&entry->arena, post, headers, message);
    if (message->body.len || (!message->body.ptr && har_text(post, "text").len))
        return;
    if (har_items(post, "params")) {
        build_from_params(&entry->arena, post, headers, message);
        return;
    }
    double size = har_number(entry->request, "bodySize");
    bool chunked = headers_find(headers, SPAN("Transfer-Encoding")).len;
    bool left_out = declared_length(headers) > 0 || (chunked && size != 0) ||
                    (size > 0 && declared_length(headers) < 0);
    message->body = left_out && !is_marked_as_is(post) ? SPAN_ABSENT : SPAN("");
}

static bool response_has_no_body(const HarEntry *entry) {
    return entry->status < 200 || entry->status == 204 || entry->status == 304 ||
           span_equal(entry->method, SPAN("HEAD")) ||
           (span_equal(entry->method, SPAN("CONNECT")) && entry->status < 300);
}

static void read_response_body(HarEntry *entry, const Headers *headers, HarMessage *message) {
    // What a browser shows with a 304 came from its cache, and not from the server.
    if (response_has_no_body(entry)) {
        message->body = SPAN("");
        return;
    }
    const JsonNode *content = json_member(entry->response, SPAN("content"));
    double size = har_number(content, "size");
    read_text(&entry->arena, content, headers, message);
    bool reaches_limit = message->body.ptr && har_text(content, "text").len >= BROWSER_LIMIT;
    if (reaches_limit && size > (double)message->body.len)
        message->doubt = "the imported file holds only the first part of the response body";
    if (message->body.len || (!message->body.ptr && har_text(content, "text").len))
        return;
    bool said_empty = message->body.ptr || size == 0 || declared_length(headers) == 0 ||
                      har_number(entry->response, "bodySize") == 0;
    bool left_out = size > 0 || !said_empty || declares_content(headers);
    message->body = left_out && !is_marked_as_is(content) ? SPAN_ABSENT : SPAN("");
}

void har_entry_body(HarEntry *entry, CaptureDirection sender, const Headers *headers,
                    HarMessage *message) {
    (sender == CAPTURE_FROM_CLIENT ? read_request_body : read_response_body)(entry, headers,
                                                                             message);
}
