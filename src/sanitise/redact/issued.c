#include "sanitise/redact/issued.h"

#include "core/base/words.h"
#include "core/message/placeholder.h"
#include "decode/values/long_runs.h"
#include "decode/values/randomness.h"
#include "model/flow/meaning.h"

#define CREDENTIAL_WORDS "session sess auth authorization key ticket"
#define DIGEST_WORDS "hash sha md digest checksum revision commit"

enum {
    SHORTEST = 16
};

typedef enum {
    UNSEEN,
    FROM_CLIENT,
    FROM_SERVER,
    FROM_SERVER_AS_ID
} FirstSeen;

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

// Headers that are meant to carry back what a server said.
static bool carries_back(Span header) {
    return span_starts_with_nocase(header, SPAN("If-")) ||
           span_starts_with_nocase(header, SPAN("Content-")) ||
           span_starts_with_nocase(header, SPAN("Sec-")) ||
           name_has_word(header, "referer origin host accept range etag trace traceparent "
                                 "tracestate traceid spanid correlation baggage idempotency cursor "
                                 "destination url uri path version build agent");
}

static bool is_hex(Span text) {
    return span_skip(text, 0, "0123456789abcdefABCDEF-") == text.len;
}

static bool names_id_or_digest(Span name) {
    return name_is_id(name) || name_ends_with_word(name, DIGEST_WORDS);
}

bool header_may_carry_credential(Span header) {
    return !carries_back(header) &&
           (name_has_word(header, CREDENTIAL_WORDS) || !names_id_or_digest(header));
}

static bool is_credential(FirstSeen first, Span header, Span text) {
    return first != FROM_CLIENT && header_may_carry_credential(header) && !span_is_digits(text) &&
           (first == FROM_SERVER || name_has_word(header, CREDENTIAL_WORDS));
}

static bool is_candidate(Span text) {
    return text.len >= SHORTEST && looks_random(text) && !placeholder_find(text).ptr &&
           span_find(text, SPAN("://")) == SPAN_NOT_FOUND;
}

// How the value was first seen, which may be now; UNSEEN if it is no candidate.
static FirstSeen observe(Issued *issued, Span text, Role role, Span name) {
    if (!is_candidate(text))
        return UNSEEN;
    gpointer key = GSIZE_TO_POINTER(span_hash(text));
    FirstSeen first = GPOINTER_TO_UINT(g_hash_table_lookup(issued->first_side, key));
    if (first != UNSEEN)
        return first;
    first = role == ROLE_REQUEST                       ? FROM_CLIENT
            : is_hex(text) && names_id_or_digest(name) ? FROM_SERVER_AS_ID
                                                       : FROM_SERVER;
    g_hash_table_insert(issued->first_side, key, GUINT_TO_POINTER(first));
    return first;
}

// After a scheme, well known or not, and without quotes.
static Span last_word_of(const Value *value) {
    if (value->text.len < SHORTEST || value->kind == VALUE_TOO_DEEP)
        return SPAN_ABSENT;
    // Each cookie is a value of its own, and its name must stay.
    if (value->kind == VALUE_HEADER && names_cookies(value->name))
        return SPAN_ABSENT;
    const char *space = memrchr(value->text.ptr, ' ', value->text.len);
    Span text = span_from(value->text, space ? (size_t)(space - value->text.ptr) + 1 : 0);
    bool is_quoted = text.len >= 2 && text.ptr[0] == '"' && text.ptr[text.len - 1] == '"';
    return is_quoted ? span_slice(text, 1, text.len - 1) : text;
}

Span possible_sent_credential(const Value *value) {
    Span text = last_word_of(value);
    bool is_possible = is_candidate(text) && is_credential(FROM_SERVER, value->field->name, text);
    return is_possible ? text : SPAN_ABSENT;
}

Span issued_observe(Issued *issued, const Value *value) {
    const Field *field = value->field;
    Span text = last_word_of(value);
    FirstSeen first = observe(issued, text, field->role, value->name);
    bool sent_back = first != UNSEEN && field->role == ROLE_REQUEST && field->part == PART_HEADER;
    return sent_back && is_credential(first, field->name, text) ? text : SPAN_ABSENT;
}

void issued_observe_words(Issued *issued, const Field *field) {
    Span text = field->role == ROLE_RESPONSE ? *field->bytes : SPAN("");
    for (size_t start = 0; start < text.len;) {
        // Most words are far too short, which a look ahead shows.
        size_t ahead = start + SHORTEST;
        while (ahead > start &&
               (is_run_byte(span_at(text, ahead - 1)) || span_at(text, ahead - 1) == '='))
            ahead--;
        if (ahead > start) {
            start = ahead;
            continue;
        }
        size_t end = start;
        while (is_run_byte(span_at(text, end)))
            end++;
        observe(issued, span_slice(text, start, span_skip(text, end, "=")), field->role, SPAN(""));
        start = end + 1;
    }
}
