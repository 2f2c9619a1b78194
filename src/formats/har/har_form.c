// A request body that the HAR entry gives only as a list of parameters.
#include "formats/har/har_entry.h"

#include "decode/values/coding.h"
#include "decode/values/escape.h"

// One way in which a list of parameters may have been sent.
typedef struct {
    Escaping escaping;
    bool has_bare_names; // `a`, not `a=`, where the value is empty
} FormSpelling;

static Span join_params(Arena *arena, const JsonNode *params, FormSpelling spelling) {
    GString *body = g_string_new(NULL);
    for (const JsonNode *param = params; param; param = param->next) {
        Span value = har_text(param, "value");
        if (param != params)
            g_string_append_c(body, '&');
        escape_append(body, spelling.escaping, 0, har_text(param, "name"));
        if (value.len || !spelling.has_bare_names)
            escape_append(g_string_append_c(body, '='), spelling.escaping, 0, value);
    }
    return arena_adopt(arena, body);
}

static Span content_type(const JsonNode *post, const Headers *headers) {
    Span type = headers_find(headers, SPAN("Content-Type"));
    return type.len ? type : har_text(post, "mimeType");
}

// Writers split any body at & and =, such as the JSON that `curl -d` sends under a form's type.
static bool is_document(Arena *arena, Span type, Span text) {
    size_t fault;
    if (type.len && !span_starts_with_nocase(type, SPAN("application/x-www-form-urlencoded")))
        return true;
    return span_starts_with(text, SPAN("<")) ||
           (text.len && byte_in(text.ptr[0], "{[") && json_parse(arena, text, &fault));
}

// Writers differ on whether parameters are decoded. Content-Length tells, if it is there.
static void build_form(Arena *arena, const JsonNode *post, const Headers *headers,
                       HarMessage *message) {
    static const FormSpelling spellings[] = {{ESCAPING_FORM, false},    {ESCAPING_NONE, false},
                                             {ESCAPING_PERCENT, false}, {ESCAPING_FORM, true},
                                             {ESCAPING_NONE, true},     {ESCAPING_PERCENT, true}};
    const JsonNode *params = har_items(post, "params");
    Span plain = join_params(arena, params, (FormSpelling){ESCAPING_NONE, true});
    Span likeliest = is_document(arena, content_type(post, headers), plain)
                         ? plain
                         : join_params(arena, params, spellings[0]);
    int64_t length =
        message_is_compressed(&(Message){.headers = *headers}) ? -1 : har_declared_length(headers);
    message->body = likeliest;
    for (size_t i = 0; length >= 0 && (int64_t)message->body.len != length; i++) {
        if (i == G_N_ELEMENTS(spellings)) {
            message->body = likeliest;
            message->doubt = "the request body was built from the imported file's params, and does "
                             "not have its Content-Length";
            return;
        }
        message->body = join_params(arena, params, spellings[i]);
    }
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

static Span boundary_in(Span type) {
    size_t start = span_find_nocase(type, SPAN("boundary="));
    if (start == SPAN_NOT_FOUND)
        return SPAN_ABSENT;
    start = span_skip(type, start + strlen("boundary="), "\"");
    return span_slice(type, start, span_until(type, start, "\";"));
}

// The body cannot be read, or sent again, unless the header names its boundary.
static void name_boundary(Arena *arena, Headers *headers, Span boundary) {
    for (size_t i = 0; i < headers->count; i++) {
        Header *header = &headers->items[i];
        if (!span_equal_nocase(header->name, SPAN("Content-Type")) ||
            boundary_in(header->value).len)
            continue;
        GString *value = g_string_new(NULL);
        span_append(value, header->value);
        append_part_field(value, "; boundary=", boundary, "");
        header->value = arena_adopt(arena, value);
    }
}

void har_body_of_params(Arena *arena, const JsonNode *post, Headers *headers, HarMessage *message) {
    const JsonNode *params = har_items(post, "params");
    if (!har_is_multipart(post, headers)) {
        build_form(arena, post, headers, message);
        return;
    }
    Span named = boundary_in(headers_find(headers, SPAN("Content-Type")));
    named = named.len ? named : boundary_in(har_text(post, "mimeType"));
    Span boundary = named.len ? named : SPAN("ofcap-part");
    message->body = build_multipart(arena, params, boundary);
    if (!message->body.ptr)
        return;
    name_boundary(arena, headers, boundary);
    if (!named.len)
        message->doubt = "the imported file names no multipart boundary, so one was made up";
}

bool har_is_multipart(const JsonNode *post, const Headers *headers) {
    return span_starts_with_nocase(content_type(post, headers), SPAN("multipart/"));
}
