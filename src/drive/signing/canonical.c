#include "drive/signing/canonical.h"

#include "core/base/words.h"
#include "decode/values/escape.h"
#include "model/endpoint/endpoint.h"

typedef struct {
    Span name;
    Span value;
} CanonicalParameter;

bool service_is_s3(Span service) {
    return word_is_among(service, "s3 s3-object-lambda s3-outposts s3express");
}

static Span encoded(Arena *arena, Span text, const char *also_kept) {
    g_autofree char *escaped =
        g_uri_escape_bytes((const guint8 *)(text.ptr ?: ""), text.len, also_kept);
    return arena_copy(arena, span_of_string(escaped));
}

// Without ".", ".." and empty segments.
static Span normalised(Arena *arena, Span path) {
    GString *out = g_string_new(NULL);
    for (Span rest = path, segment; span_split(&rest, '/', &segment);) {
        if (span_equal(segment, SPAN(".."))) {
            const char *slash = memrchr(out->str, '/', out->len);
            g_string_truncate(out, slash ? (size_t)(slash - out->str) : 0);
        } else if (segment.len && !span_equal(segment, SPAN("."))) {
            span_append(g_string_append_c(out, '/'), segment);
        }
    }
    if (!out->len || span_ends_with(path, SPAN("/")))
        g_string_append_c(out, '/');
    return arena_adopt(arena, out);
}

static int compare_parameters(const void *a, const void *b) {
    const CanonicalParameter *left = a, *right = b;
    return span_compare(left->name, right->name) ?: span_compare(left->value, right->value);
}

static void append_query(GString *out, Arena *arena, Span query) {
    g_autoptr(GArray) parameters = g_array_new(FALSE, FALSE, sizeof(CanonicalParameter));
    for (Span pair; span_split(&query, '&', &pair);) {
        size_t sign = span_until(pair, 0, "=");
        Span name = unescape(arena, ESCAPING_FORM, span_slice(pair, 0, sign));
        Span value = unescape(arena, ESCAPING_FORM, span_from(pair, MIN(sign + 1, pair.len)));
        CanonicalParameter parameter = {encoded(arena, name, NULL), encoded(arena, value, NULL)};
        if (pair.len && !span_equal(name, SPAN("X-Amz-Signature")))
            g_array_append_val(parameters, parameter);
    }
    g_array_sort(parameters, compare_parameters);
    for (guint i = 0; i < parameters->len; i++) {
        CanonicalParameter parameter = g_array_index(parameters, CanonicalParameter, i);
        span_append(g_string_append(out, i ? "&" : ""), parameter.name);
        span_append(g_string_append_c(out, '='), parameter.value);
    }
}

static void append_single_spaced(GString *out, Span value) {
    for (size_t at = 0; at < value.len;) {
        size_t end = span_until(value, at, " \t\r\n");
        span_append(g_string_append(out, at ? " " : ""), span_slice(value, at, end));
        at = span_skip(value, end, " \t\r\n");
    }
}

static bool append_header(GString *out, const Headers *headers, Span name) {
    bool found = false;
    span_append(out, name);
    for (size_t i = 0; i < headers->count; i++) {
        if (!span_equal_nocase(headers->items[i].name, name))
            continue;
        append_single_spaced(g_string_append_c(out, found ? ',' : ':'), headers->items[i].value);
        found = true;
    }
    g_string_append_c(out, '\n');
    return found;
}

bool canonical_request_append(GString *out, const Message *request, Span service,
                              Span signed_headers, Span payload_hash) {
    g_auto(Arena) arena = {0};
    Span path = endpoint_path(request);
    path = service_is_s3(service) ? unescape(&arena, ESCAPING_PERCENT, path)
                                  : normalised(&arena, path);
    span_append(out, request->method);
    span_append(g_string_append_c(out, '\n'), encoded(&arena, path, "/"));
    append_query(g_string_append_c(out, '\n'), &arena, request->query);
    g_string_append_c(out, '\n');
    for (Span rest = signed_headers, name; span_split(&rest, ';', &name);) {
        if (!append_header(out, &request->headers, name))
            return false;
    }
    span_append(g_string_append_c(out, '\n'), signed_headers);
    span_append(g_string_append_c(out, '\n'), payload_hash);
    return true;
}
