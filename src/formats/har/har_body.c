// The body of a HAR entry's message: as text, base64 or form parameters, or known to be left out.
#include "formats/har/har_entry.h"

#include "decode/values/coding.h"
#include "formats/har/har_bytes.h"

enum {
    DECODED_MAX = 64 * 1024 * 1024,
    // Firefox keeps this many characters of a response, unless told otherwise.
    BROWSER_LIMIT = 1024 * 1024,
    // No content at all takes up to this many bytes, once it is compressed and chunked.
    EMPTY_ON_WIRE_MAX = 40
};

// JSON readers keep whole numbers exact up to here.
static const double LARGEST_SIZE = 0x1p53;

static bool is_base64(const JsonNode *holder) {
    return span_equal_nocase(har_text(holder, "encoding"), SPAN("base64")) ||
           span_equal_nocase(har_text(holder, "_encoding"), SPAN("base64"));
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

// ofcap's export says so where the headers would suggest that the text is not the content.
static bool is_marked_as_is(const JsonNode *holder) {
    return json_member(holder, SPAN("_asIs")) != NULL;
}

static bool has_control(Span bytes) {
    for (size_t i = 0; i < bytes.len; i++) {
        if (((unsigned char)bytes.ptr[i] & 0x7f) < ' ' && !g_ascii_isspace(bytes.ptr[i]))
            return true;
    }
    return false;
}

// With no charset to go by, writers show a body one code point to a byte. That is undone where the
// result decompresses, or has the declared length and is plainly not Latin-1 text.
static Span bytes_of_text(Arena *arena, const Headers *headers, Span text) {
    Span narrow = har_bytes_of_latin1(arena, text);
    if (!narrow.ptr)
        return har_bytes_of_utf8(arena, text);
    if (narrow.len == text.len)
        return text;
    Span content = decompressed(arena, headers, narrow);
    if (content.ptr != narrow.ptr)
        return content;
    bool fits = har_declared_length(headers) == (int64_t)narrow.len;
    return fits && (has_control(narrow) || span_is_utf8(narrow)) ? narrow : text;
}

static void read_text(Arena *arena, const JsonNode *holder, const Headers *headers,
                      HarMessage *message) {
    Span text = har_text(holder, "text");
    bool as_is = is_marked_as_is(holder);
    if (is_base64(holder)) {
        Span bytes = har_bytes_of_base64(arena, text);
        message->damaged |= !bytes.ptr;
        message->body = as_is ? bytes : decompressed(arena, headers, bytes);
    } else {
        message->body = as_is ? text : bytes_of_text(arena, headers, text);
    }
}

// Whether a Content-Length shows that there was more content than `body`. Of compressed content it
// can only show that there was some.
static bool declares_more(const Headers *headers, Span body) {
    if (message_is_compressed(&(Message){.headers = *headers}))
        return !body.len && har_declared_length(headers) > EMPTY_ON_WIRE_MAX;
    return har_declared_length(headers) > (int64_t)body.len;
}

static bool request_had_body(const HarEntry *entry, const Headers *headers) {
    int64_t length = har_declared_length(headers);
    double size = har_number(entry->request, "bodySize");
    bool chunked = headers_find(headers, SPAN("Transfer-Encoding")).len;
    return length > 0 || (chunked && size != 0) || (size > 0 && length < 0);
}

static void read_request_body(HarEntry *entry, Headers *headers, HarMessage *message) {
    const JsonNode *post = json_member(entry->request, SPAN("postData"));
    bool as_is = is_marked_as_is(post);
    if (har_text(post, "text").len)
        read_text(&entry->arena, post, headers, message);
    else if (har_items(post, "params"))
        har_body_of_params(&entry->arena, post, headers, message);
    else
        message->body = request_had_body(entry, headers) && !as_is ? SPAN_ABSENT : SPAN("");
    // Browsers keep a form's fields, and drop its files.
    if (message->body.len && !as_is && har_is_multipart(post, headers) &&
        declares_more(headers, message->body))
        message->doubt = "the request body is shorter than its Content-Length: the imported file "
                         "may have left out an upload";
}

static bool response_has_no_body(const HarEntry *entry) {
    return entry->status < 100 || status_rules_out_body(entry->status, entry->method) ||
           (span_equal(entry->method, SPAN("CONNECT")) && entry->status < 300);
}

// Of a response without text. A size of 0 is also what browsers write when they kept nothing.
static bool response_had_body(const HarEntry *entry, const JsonNode *content,
                              const Headers *headers) {
    double size = har_number(content, "size");
    if (size > 0 || declares_more(headers, SPAN_ABSENT))
        return true;
    if (har_text(content, "text").ptr || har_declared_length(headers) == 0)
        return false;
    // Firefox counts the head in bodySize.
    double sent = har_number(entry->response, "bodySize");
    double head = MAX(har_number(entry->response, "headersSize"), 0);
    return size == 0 ? sent > head + EMPTY_ON_WIRE_MAX : sent != 0;
}

static bool is_first_part(const JsonNode *content, const Headers *headers, Span body) {
    double size = har_number(content, "size");
    return body.len && size > (double)body.len &&
           (har_text(content, "text").len >= BROWSER_LIMIT || declares_more(headers, body));
}

static void read_response_body(HarEntry *entry, const Headers *headers, HarMessage *message) {
    // What a browser shows with a 304 came from its cache, and not from the server.
    if (response_has_no_body(entry)) {
        message->body = SPAN("");
        return;
    }
    const JsonNode *content = json_member(entry->response, SPAN("content"));
    if (har_text(content, "text").len)
        read_text(&entry->arena, content, headers, message);
    else if (is_marked_as_is(content) || !response_had_body(entry, content, headers))
        message->body = SPAN("");
    if (is_first_part(content, headers, message->body))
        message->doubt = "the imported file holds only the first part of the response body";
}

// Of the content, as for a body that is there. Firefox counts a response's head in its bodySize.
static uint64_t size_left_out(const HarEntry *entry, CaptureDirection sender,
                              const Headers *headers) {
    bool is_request = sender == CAPTURE_FROM_CLIENT;
    double size =
        is_request ? -1 : har_number(json_member(entry->response, SPAN("content")), "size");
    bool is_plain = !message_is_compressed(&(Message){.headers = *headers});
    if (size <= 0 && is_plain)
        size = (double)har_declared_length(headers);
    if (size <= 0 && is_plain && is_request)
        size = har_number(entry->request, "bodySize");
    return (uint64_t)CLAMP(size, 0, LARGEST_SIZE);
}

void har_entry_body(HarEntry *entry, CaptureDirection sender, Headers *headers,
                    HarMessage *message) {
    if (sender == CAPTURE_FROM_CLIENT)
        read_request_body(entry, headers, message);
    else
        read_response_body(entry, headers, message);
    if (!message->body.ptr)
        message->left_out = size_left_out(entry, sender, headers);
}
