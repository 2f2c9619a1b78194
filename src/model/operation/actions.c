#include "model/operation/actions.h"

#include "core/base/words.h"
#include "core/json/json.h"
#include "model/endpoint/endpoint.h"
#include "model/operation/call.h"

enum {
    MOST_ACTIONS = 500 // more values than these are data
};

// What the requests to one endpoint show of one field.
typedef struct {
    GHashTable *values; // hashes
    bool creates;       // one was answered with 201
    bool has_data;
    bool answers_differ;
    bool has_answer;
    uint64_t answer; // see answer_hash
} FieldEvidence;

struct Actions {
    const Rules *rules;
    GHashTable *fields; // by the hash of the endpoint and the field
};

static void evidence_free(void *evidence) {
    g_hash_table_unref(((FieldEvidence *)evidence)->values);
    g_free(evidence);
}

Actions *actions_new(const Rules *rules) {
    Actions *actions = g_new(Actions, 1);
    *actions = (Actions){rules, g_hash_table_new_full(NULL, NULL, NULL, evidence_free)};
    return actions;
}

void actions_free(Actions *actions) {
    g_hash_table_unref(actions->fields);
    g_free(actions);
}

static Call read_call(const Actions *actions, Arena *arena, Message *request) {
    for (guint i = 0; actions->rules && i < actions->rules->endpoint_rules->len; i++) {
        const EndpointRule *rule = &g_array_index(actions->rules->endpoint_rules, EndpointRule, i);
        if (rule->kind == ENDPOINT_RULE_OPERATION &&
            endpoint_matches(rule->method, rule->path, request))
            return span_equal_nocase(rule->by, SPAN("nothing"))
                       ? (Call){0}
                       : call_read(arena, request, rule->by);
    }
    return call_read(arena, request, SPAN_ABSENT);
}

static gpointer key_of(Span endpoint, Call call) {
    return GSIZE_TO_POINTER(span_hash(endpoint) * 31 + span_hash(call.doubtful_field));
}

// Of the top-level keys of a JSON answer, in any order.
static uint64_t answer_hash(Arena *arena, const Message *response) {
    const JsonNode *root = json_parse(arena, response->body, NULL);
    if (!root || root->kind != JSON_KIND_OBJECT)
        return root ? root->kind : span_hash(message_media_type(response));
    uint64_t hash = 0;
    for (const JsonNode *member = root->first; member; member = member->next)
        hash += span_hash(member->key);
    return hash;
}

void actions_learn(Actions *actions, Transaction *transaction, Span endpoint) {
    g_auto(Arena) arena = {0};
    Call call = read_call(actions, &arena, transaction->request);
    if (!call.doubtful_field.ptr)
        return;
    FieldEvidence *evidence = g_hash_table_lookup(actions->fields, key_of(endpoint, call));
    if (!evidence) {
        evidence = g_new(FieldEvidence, 1);
        *evidence = (FieldEvidence){.values = g_hash_table_new(NULL, NULL)};
        g_hash_table_insert(actions->fields, key_of(endpoint, call), evidence);
    }
    uint64_t value = span_hash(call.action);
    evidence->has_data |= call.has_data;
    const Message *response = transaction->response;
    evidence->creates |= response && response->status == 201;
    if (g_hash_table_size(evidence->values) > MOST_ACTIONS ||
        !g_hash_table_add(evidence->values, GSIZE_TO_POINTER(value)) || !response ||
        response->status >= 400)
        return;
    uint64_t answer = answer_hash(&arena, response);
    evidence->answers_differ |= evidence->has_answer && answer != evidence->answer;
    evidence->answer = answer;
    evidence->has_answer = true;
}

static bool picks_action(const FieldEvidence *evidence, Span endpoint, Span field) {
    guint values = g_hash_table_size(evidence->values);
    if (values > MOST_ACTIONS)
        return false;
    if (name_ends_with_word(endpoint, "rpc jsonrpc"))
        return true;
    // These are how one adds to or edits a resource, whatever its fields are called.
    bool is_collection =
        span_ends_with(endpoint, SPAN("s")) || span_ends_with(endpoint, SPAN("s/"));
    bool is_post = span_starts_with(endpoint, SPAN("POST "));
    if (values < 2 || evidence->creates || is_collection ||
        (!is_post && !span_starts_with(endpoint, SPAN("GET "))))
        return false;
    // `method` is also an everyday word, so it takes more.
    return !word_is_among(field, "method") || (span_find_byte(endpoint, '{') == SPAN_NOT_FOUND &&
                                               (!evidence->has_data || evidence->answers_differ));
}

void actions_name(const Actions *actions, Message *request, Span endpoint, GString *out) {
    g_auto(Arena) arena = {0};
    Call call = read_call(actions, &arena, request);
    if (call.doubtful_field.ptr) {
        const FieldEvidence *evidence =
            g_hash_table_lookup(actions->fields, key_of(endpoint, call));
        if (!evidence || !picks_action(evidence, endpoint, call.doubtful_field))
            return;
    }
    span_append(out, call.action);
}
