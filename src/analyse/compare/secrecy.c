#include "analyse/compare/secrecy.h"

#include "analyse/compare/pairing.h"
#include "analyse/compare/words.h"
#include "core/message/placeholder.h"
#include "decode/values/field.h"

enum {
    UNMISTAKABLE = 16, // a known secret of this length is one wherever it stands
    SHORTEST_HIDDEN_WORD = 4,
    SHORTEST_HIDDEN_IN_MESSAGE = 6, // a cookie of "false" must not spoil a whole body
    LONGEST_CONTAINER = 400         // bytes shown, to the end of the value that passes it
};

void secrecy_clear(Secrecy *secrecy) {
    g_clear_pointer(&secrecy->made, transaction_free);
    g_clear_pointer(&secrecy->secrets, g_hash_table_unref);
}

Transaction *secrecy_sanitise(Redactor *redactor, const Transaction *transaction) {
    Transaction *copy = transaction_borrow(transaction);
    redactor_apply(redactor, copy);
    return copy;
}

// A part of the answer, and the last step of a place in it.
static Span key_of(GString *buffer, Span where, Span at) {
    size_t start = at.len;
    while (start > 0 && at.ptr[start - 1] != '/')
        start--;
    span_append(g_string_truncate(buffer, 0), where);
    span_append(g_string_append_c(buffer, ' '), span_from(at, start));
    return span_of_buffer(g_string_ascii_down(buffer));
}

static void sanitise_once(Secrecy *secrecy) {
    if (!secrecy->sanitised)
        secrecy->sanitised = secrecy->made =
            secrecy_sanitise(secrecy->redactor, secrecy->transaction);
}

bool secrecy_is_in_answer(Secrecy *secrecy) {
    sanitise_once(secrecy);
    for (size_t i = 0; i < secrecy->sanitised->redaction_count; i++) {
        if (span_starts_with(secrecy->sanitised->redactions[i].where, SPAN("response.")))
            return true;
    }
    return false;
}

static void note_redactions(Secrecy *secrecy, GString *buffer) {
    sanitise_once(secrecy);
    secrecy->secrets = span_table_new(g_free, NULL);
    for (size_t i = 0; i < secrecy->sanitised->redaction_count; i++) {
        const Redaction *redaction = &secrecy->sanitised->redactions[i];
        g_hash_table_add(secrecy->secrets,
                         span_dup(key_of(buffer, redaction->where, redaction->at)));
        g_hash_table_add(secrecy->secrets, span_dup(key_of(buffer, redaction->where, SPAN(""))));
    }
}

static bool is_redacted_at(Secrecy *secrecy, const Place *place) {
    g_autoptr(GString) buffer = g_string_new(NULL);
    g_autoptr(GString) at = g_string_new(NULL);
    if (!secrecy->secrets)
        note_redactions(secrecy, buffer);
    bool unnamed = place->kind == PLACE_KEY || (place->kind == PLACE_WORD && !place->in_head);
    if (!unnamed)
        place_append_at(at, place, false);
    Span key = key_of(buffer, place_where(place), span_of_buffer(at));
    if (g_hash_table_contains(secrecy->secrets, &key))
        return true;
    key = key_of(buffer, place_where(place), place_name(place));
    return place_name(place).len && g_hash_table_contains(secrecy->secrets, &key);
}

bool secrecy_holds(Secrecy *secrecy, const Place *place, Span value) {
    if (is_placeholder(value) || span_starts_with(value, SPAN(SECRET_NUMBER_PREFIX)))
        return true;
    return value.len && redactor_knows(secrecy->redactor, value) &&
           (value.len >= UNMISTAKABLE || is_redacted_at(secrecy, place));
}

static void append_scalar(Redactor *redactor, GString *out, const JsonNode *node) {
    bool hidden = node->kind >= JSON_KIND_NUMBER &&
                  (span_starts_with(node->text, SPAN(SECRET_NUMBER_PREFIX)) ||
                   redactor_knows(redactor, node->text));
    span_append(out, hidden ? SPAN(HIDDEN) : node->raw);
}

static void append_node(Redactor *redactor, GString *out, const JsonNode *node) {
    if (!tree_is_container(node)) {
        append_scalar(redactor, out, node);
        return;
    }
    bool is_array = node->kind == JSON_KIND_ARRAY;
    g_string_append_c(out, is_array ? '[' : '{');
    for (const JsonNode *child = node->first; child; child = child->next) {
        g_string_append(out, child == node->first ? "" : ",");
        if (out->len > LONGEST_CONTAINER) {
            g_string_append(out, "...");
            break;
        }
        if (child->key.ptr) {
            span_append(g_string_append_c(out, '"'),
                        child->raw_key.ptr ? child->raw_key : child->key);
            g_string_append(out, "\":");
        }
        append_node(redactor, out, child);
    }
    g_string_append_c(out, is_array ? ']' : '}');
}

// Its value is a secret whatever it is.
static void append_cookie(GString *out, const JsonNode *cookie) {
    span_append(out, cookie->key);
    g_string_append(out, cookie->raw.len ? "=" HIDDEN : "=");
    for (const JsonNode *attribute = cookie->first; attribute; attribute = attribute->next) {
        span_append(g_string_append(out, "; "), attribute->key);
        span_append(g_string_append(out, attribute->text.len ? "=" : ""), attribute->text);
    }
}

Span secrecy_show(Secrecy *secrecy, Arena *arena, const Place *place, const JsonNode *node) {
    if (!node)
        return SPAN_ABSENT;
    GString *out = g_string_new(NULL);
    if (place->kind == PLACE_DETAIL && place->parent->kind == PLACE_NAME)
        append_cookie(out, node);
    else if (tree_is_container(node))
        append_node(secrecy->redactor, out, node);
    else if (place->parent && secrecy_holds(secrecy, place, node->text))
        g_string_append(out, HIDDEN);
    else
        span_append(out, node->raw);
    return arena_adopt(arena, out);
}

// The longest secret at the start of `text` that is its first word, or ends where a word does.
static Span secret_at_start(Redactor *redactor, Span text, Span word, size_t shortest) {
    for (size_t len = MIN(text.len, UNMISTAKABLE - 1); len > word.len && len >= shortest; len--) {
        Span phrase = span_slice(text, 0, len);
        if (!g_ascii_isalnum(span_at(text, len)) && redactor_knows(redactor, phrase))
            return phrase;
    }
    return word.len >= shortest && redactor_knows(redactor, word) ? word : SPAN_ABSENT;
}

// Out of its context, a short secret no longer stands by its name, and is too short for an echo.
static void hide_words(Redactor *redactor, GString *out, Span text, size_t shortest) {
    for (Span rest = text; rest.len;) {
        const char *start = rest.ptr;
        Span word = words_take(&rest);
        span_append(out, (Span){start, (size_t)(word.ptr - start)});
        Span onwards = {word.ptr, word.len + rest.len};
        Span secret = secret_at_start(redactor, onwards, word, shortest);
        // A very short value that stands alone has been judged by its place.
        bool hidden = secret.len &&
                      (secret.len < text.len || secret.len >= SHORTEST_HIDDEN_IN_MESSAGE) &&
                      !is_placeholder(secret);
        span_append(out, hidden ? SPAN("__REDACTED_0__") : word);
        rest = hidden ? span_from(onwards, secret.len) : rest;
    }
}

typedef struct {
    Redactor *redactor;
    Arena *arena;
} Hider;

static void hide_in_field(const Field *field, void *context) {
    const Hider *hider = context;
    g_autoptr(GString) out = g_string_sized_new(field->bytes->len);
    hide_words(hider->redactor, out, *field->bytes, SHORTEST_HIDDEN_IN_MESSAGE);
    if (!span_equal(*field->bytes, span_of_buffer(out)))
        *field->bytes = arena_copy(hider->arena, span_of_buffer(out));
}

void secrecy_hide_short_echoes(Redactor *redactor, Transaction *copy) {
    if (copy->response)
        fields_of_message(copy->response, ROLE_RESPONSE, hide_in_field,
                          &(Hider){redactor, &copy->arena});
}

void secrecy_scrub(Redactor *redactor, GString *out, Span text) {
    g_autoptr(GString) scrubbed = g_string_sized_new(text.len);
    if (text.len)
        redactor_scrub(redactor, scrubbed, text);
    hide_words(redactor, out, span_of_buffer(scrubbed), SHORTEST_HIDDEN_WORD);
}

bool secrecy_is_within(Redactor *redactor, Span text) {
    g_autoptr(GString) scrubbed = g_string_sized_new(text.len);
    secrecy_scrub(redactor, scrubbed, text);
    return placeholder_find(span_of_buffer(scrubbed)).ptr != NULL;
}
