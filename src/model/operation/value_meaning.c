#include "model/operation/value_meaning.h"

#include "core/base/words.h"
#include "model/endpoint/endpoint.h"
#include "model/endpoint/ids.h"

#define USER_WORDS "user profile account"

enum {
    DEEPEST_PLACE = 32,
    LONGEST_PLACE = 1024,
    LONGEST_MEANINGFUL_PATH = 256
};

bool value_is_out_of_reach(const Value *value) {
    size_t length = 0;
    for (unsigned depth = 0; value && depth <= DEEPEST_PLACE; value = value->parent, depth++)
        length += value->name.len;
    return value || length > LONGEST_PLACE;
}

bool value_key_is_id(const Value *value) {
    return value->parent && value->parent->kind == VALUE_OBJECT &&
           (segment_looks_like_id(value->name) || text_looks_generated(value->name));
}

// Only the end is read, so that a path of many segments is not read again for each.
static void add_path_end(Meaning *meaning, Span path) {
    meaning_add_path(meaning, span_from(path, path.len - MIN(path.len, LONGEST_MEANINGFUL_PATH)));
}

Meaning segment_meaning(Span before) {
    Meaning meaning = {0};
    meaning_add(&meaning, SPAN("id"));
    add_path_end(&meaning, before);
    return meaning;
}

// These say that a value stands for something, and leave it to their parent to say what.
static bool is_bare_name(Span name) {
    return word_is_among(name, "name key code ref slug handle login");
}

bool value_is_user_name(const Value *value) {
    return value && word_is_among(value->name, "username user_name");
}

bool meaning_is_of_users(const Meaning *meaning) {
    Meaning users = {0};
    meaning_add(&users, SPAN(USER_WORDS));
    return meaning_likeness(meaning, &users) > 0;
}

Meaning value_meaning(const Value *value, Span endpoint_path) {
    if (value && value->kind == VALUE_SEGMENT) {
        const char *start = value->layer->outer->text.ptr;
        return segment_meaning((Span){start, (size_t)(value->layer->raw.ptr - start)});
    }
    Meaning meaning = {0};
    if (value_is_user_name(value))
        meaning_add(&meaning, SPAN(USER_WORDS));
    for (; value; value = value->parent) {
        if (value->name.len && !value_key_is_id(value) && meaning_add(&meaning, value->name) &&
            !is_bare_name(value->name))
            return meaning;
    }
    add_path_end(&meaning, endpoint_path);
    return meaning;
}

bool value_is_called_id(const Value *value) {
    while (value && value_is_in_json(value) && value->parent->kind == VALUE_ARRAY)
        value = value->parent;
    return value && (name_is_id(value->name) || name_ends_with_word(value->name, "slug sku"));
}

bool value_is_called_name(const Value *value) {
    return value && is_bare_name(value->name);
}

bool header_is_routine(Span name) {
    static const Span names[] = {SPAN("Accept"),
                                 SPAN("Accept-Encoding"),
                                 SPAN("Accept-Language"),
                                 SPAN("Cache-Control"),
                                 SPAN("Connection"),
                                 SPAN("Content-Encoding"),
                                 SPAN("Content-Length"),
                                 SPAN("Content-Language"),
                                 SPAN("Content-Type"),
                                 SPAN("Date"),
                                 SPAN("Host"),
                                 SPAN("Keep-Alive"),
                                 SPAN("Origin"),
                                 SPAN("Pragma"),
                                 SPAN("Referer"),
                                 SPAN("Server"),
                                 SPAN("Transfer-Encoding"),
                                 SPAN("Upgrade"),
                                 SPAN("User-Agent"),
                                 SPAN("Vary"),
                                 SPAN("Expect")};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (span_equal_nocase(name, names[i]))
            return true;
    }
    return span_starts_with_nocase(name, SPAN("Access-Control-")) ||
           span_starts_with_nocase(name, SPAN("Sec-"));
}
