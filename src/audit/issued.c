#include "audit/issued.h"

#include "redact/placeholder.h"
#include "redact/randomness.h"

enum {
    SHORTEST = 16,
    FIRST_FROM_CLIENT = 1,
    FIRST_FROM_SERVER
};

struct Issued {
    GHashTable *first_side; // by the value's hash, which spares keeping a copy of every id
};

Issued *issued_new(void) {
    Issued *issued = g_new(Issued, 1);
    issued->first_side = g_hash_table_new(NULL, NULL);
    return issued;
}

void issued_free(Issued *issued) {
    g_hash_table_unref(issued->first_side);
    g_free(issued);
}

static bool mentions_any(Span name, const char *const *words) {
    for (; *words; words++) {
        if (span_find_nocase(name, span_of_string(*words)) != SPAN_NOT_FOUND)
            return true;
    }
    return false;
}

// Headers that are meant to carry back what a server said.
static bool is_ordinary(Span header, Span text) {
    static const char *const always[] = {
        "Referer",     "Origin",      "Host",        "Content-", "Accept", "Range", "Sec-",
        "trace",       "correlation", "Request-Id",  "Event-Id", "X-B3-",  "ETag",  "baggage",
        "Idempotency", "Cursor",      "Destination", "-URL",     "-URI",   "-Path", NULL};
    static const char *const for_hex[] = {"uuid",     "guid",   "hash",     "sha",
                                          "md5",      "digest", "checksum", "version",
                                          "revision", "commit", "build",    NULL};
    if (span_starts_with_nocase(header, SPAN("If-")) || mentions_any(header, always))
        return true;
    bool hex = span_skip(text, 0, "0123456789abcdefABCDEF-") == text.len;
    bool id =
        span_ends_with_nocase(header, SPAN("Id")) || span_ends_with_nocase(header, SPAN("Ids"));
    if (mentions_any(header, (const char *const[]){"sess", "auth", NULL}))
        return false;
    return id || (hex && mentions_any(header, for_hex));
}

Span issued_observe(Issued *issued, const Value *value) {
    Span text = text_after_scheme(value->text);
    if (text.len >= 2 && text.ptr[0] == '"' && text.ptr[text.len - 1] == '"')
        text = span_slice(text, 1, text.len - 1);
    if (text.len < SHORTEST || value->kind == VALUE_TOO_DEEP || !looks_random(text) ||
        placeholder_find(text).ptr || span_find(text, SPAN("://")) != SPAN_NOT_FOUND)
        return SPAN_ABSENT;
    const Field *field = value->field;
    bool from_client = field->role == ROLE_REQUEST;
    gpointer key = GSIZE_TO_POINTER(span_hash(text));
    int first = GPOINTER_TO_INT(g_hash_table_lookup(issued->first_side, key));
    if (!first)
        g_hash_table_insert(issued->first_side, key,
                            GINT_TO_POINTER(from_client ? FIRST_FROM_CLIENT : FIRST_FROM_SERVER));
    bool sent_back = first == FIRST_FROM_SERVER && from_client && field->part == PART_HEADER;
    return sent_back && !is_ordinary(field->name, text) ? text : SPAN_ABSENT;
}
