#include "model/operation/known_values.h"

#include "core/base/words.h"
#include "model/endpoint/endpoint.h"
#include "model/endpoint/ids.h"
#include "model/operation/value_keys.h"
#include "model/operation/value_meaning.h"

enum {
    GENERATION_SIZE = 1 << 19,
    LONGEST_SEGMENT = 1024,
    DEEPEST_CHOSEN_NAME = 4,
    KIND_COUNT = KNOWN_NEW_USER + 1
};

// When `recent` is full it becomes `older`, so what is seen again and again is never forgotten.
struct KnownValues {
    GHashTable *recent;
    GHashTable *older;
    // The transaction in hand:
    Span path;
    bool creates;
};

KnownValues *known_values_new(void) {
    KnownValues *known = g_new(KnownValues, 1);
    *known = (KnownValues){.recent = g_hash_table_new(NULL, NULL),
                           .older = g_hash_table_new(NULL, NULL)};
    return known;
}

void known_values_free(KnownValues *known) {
    g_hash_table_unref(known->recent);
    g_hash_table_unref(known->older);
    g_free(known);
}

static void add(KnownValues *known, KnownAs kind, uint64_t key) {
    if (g_hash_table_size(known->recent) == GENERATION_SIZE) {
        g_hash_table_unref(known->older);
        known->older = known->recent;
        known->recent = g_hash_table_new(NULL, NULL);
    }
    g_hash_table_add(known->recent, GSIZE_TO_POINTER(key * KIND_COUNT + kind));
}

static bool has(const KnownValues *known, KnownAs kind, uint64_t key) {
    gpointer wanted = GSIZE_TO_POINTER(key * KIND_COUNT + kind);
    return g_hash_table_contains(known->recent, wanted) ||
           g_hash_table_contains(known->older, wanted);
}

static void add_all(KnownValues *known, KnownAs kind, const ValueKeys *keys) {
    for (size_t i = 0; i < keys->count; i++)
        add(known, kind, keys->keys[i]);
}

bool known_values_has(const KnownValues *known, KnownAs kind, Span text, const Meaning *meaning) {
    ValueKeys keys = {{span_hash(text)}, !meaning};
    if (meaning)
        value_keys_add_named(&keys, keys.keys[0], *meaning);
    for (size_t i = 0; i < keys.count; i++) {
        if (has(known, kind, keys.keys[i]))
            return true;
    }
    return false;
}

// A word is a parameter only below another. If the client knew it already it is likely a route,
// unless other ids have stood in its place.
bool known_values_issued(KnownValues *known, Span segment, const SegmentContext *context) {
    if (text_is_version(segment))
        return false;
    bool is_word = !text_could_be_id(segment);
    ValueKeys keys = value_keys_of_sent(segment, span_hash(segment), context->meaning);
    for (size_t i = 0; i < keys.count; i++) {
        uint64_t key = keys.keys[i];
        if (!has(known, KNOWN_ISSUED_ID, key) &&
            !(context->in_collection && has(known, KNOWN_ISSUED_NAME, key)))
            add(known, KNOWN_IN_PATH, key);
        else if (!is_word ||
                 (!context->is_first && (context->takes_ids || !has(known, KNOWN_IN_PATH, key))))
            return true;
    }
    return false;
}

// What is an id at first sight need not be remembered, and that is most of what answers hold.
static bool is_worth_keeping(Span text) {
    return text.len && text.len <= LONGEST_SEGMENT && !segment_looks_like_id(text);
}

static bool is_within(const Value *value, unsigned depth) {
    while (value && depth--)
        value = value->parent;
    return !value;
}

static bool is_text(const Value *value) {
    bool cookies =
        value->kind == VALUE_HEADER && span_ends_with_nocase(value->name, SPAN("Cookie"));
    return !value_is_container(value) && !value->doubtful && !cookies &&
           value->kind != VALUE_NUMBER && value->kind != VALUE_LITERAL &&
           value->kind != VALUE_TOO_DEEP;
}

static bool names_a_user(const Value *value) {
    return value_is_user_name(value) || (value && span_equal_nocase(value->name, SPAN("login")));
}

static void add_issued(KnownValues *known, const Value *value, Span text, bool called_id) {
    if (!is_worth_keeping(text))
        return;
    bool could_be_id = text_could_be_id(text);
    // The words of a URL are its server's routes, not state.
    if (value && value->kind == VALUE_SEGMENT && !could_be_id)
        return;
    uint64_t hash = span_hash(text);
    if (names_a_user(value))
        add(known, KNOWN_USER, hash);
    bool identifies = called_id || could_be_id || value_is_user_name(value);
    ValueKeys keys = {{hash}, text_stands_alone(text, called_id)};
    if (!keys.count) {
        Meaning meaning = value_meaning(value, known->path);
        value_keys_add_named(&keys, hash, meaning);
        if (!identifies && (meaning.count == 1 || value_is_called_name(value)))
            add_all(known, KNOWN_ISSUED_NAME, &keys);
    }
    if (identifies)
        add_all(known, KNOWN_ISSUED_ID, &keys);
}

static const void *visit_answer(const Value *value, void *context) {
    if (value_is_out_of_reach(value))
        return NULL;
    if (value_key_is_id(value))
        add_issued(context, value, value->name, true);
    if (is_text(value))
        add_issued(context, value,
                   value->kind == VALUE_HEADER ? text_after_scheme(value->text) : value->text,
                   value_is_called_id(value));
    return NULL;
}

static void visit_answer_field(const Field *field, void *context) {
    if (field->part == PART_BODY || (field->name.ptr && !header_is_routine(field->name)))
        walk_field(field, visit_answer, context);
    if (field->part != PART_BODY)
        return;
    Span word = span_trim(*field->bytes);
    if (span_until(word, 0, "{[<\" \t\r\n&") == word.len)
        add_issued(context, NULL, word, false);
}

void known_values_add_chosen(KnownValues *known, Span name, const Meaning *meaning) {
    ValueKeys keys = {{span_hash(name)}, 1};
    value_keys_add_named(&keys, keys.keys[0], *meaning);
    add_all(known, KNOWN_CHOSEN, &keys);
    if (meaning_is_of_users(meaning)) {
        add(known, KNOWN_USER, keys.keys[0]);
        add(known, KNOWN_NEW_USER, keys.keys[0]);
    }
}

static const void *visit_request(const Value *value, void *context) {
    KnownValues *known = context;
    if (!is_text(value) || !is_worth_keeping(value->text) ||
        !is_within(value, DEEPEST_CHOSEN_NAME) || value_is_out_of_reach(value))
        return NULL;
    if (names_a_user(value)) {
        add(known, KNOWN_USER, span_hash(value->text));
        if (known->creates)
            add(known, KNOWN_NEW_USER, span_hash(value->text));
    } else if (name_ends_with_word(value->name, "name slug handle id")) {
        Meaning meaning = value_meaning(value, known->path);
        known_values_add_chosen(known, value->text, &meaning);
    }
    return NULL;
}

static void visit_request_field(const Field *field, void *context) {
    if (field->part == PART_BODY)
        walk_field(field, visit_request, context);
}

void known_values_learn(KnownValues *known, Transaction *transaction, Span path) {
    Message *response = transaction->response;
    if (!response || response->status >= 400)
        return;
    known->path = path;
    known->creates = response->status == 201 || span_ends_with(path, SPAN("s")) ||
                     span_ends_with(path, SPAN("s/"));
    fields_of_message(transaction->request, ROLE_REQUEST, visit_request_field, known);
    fields_of_message(response, ROLE_RESPONSE, visit_answer_field, known);
}
