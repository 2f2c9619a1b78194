#include "analyse/schema/changes.h"

#include "analyse/schema/answer_diff.h"
#include "analyse/schema/credentials.h"
#include "analyse/schema/recent.h"

#include "core/base/hash_map.h"
#include "decode/document/protobuf_json.h"

enum {
    KEPT_ANSWER_BYTES = 64 << 20,
    MAX_CHANGES_PER_ENDPOINT = 20,
    MAX_EXAMPLES = 5
};

// A request that has more than one answer.
typedef struct {
    uint64_t last_position; // of its last appearance, after which its answer is let go
    RecentCall call;        // of the answer below; zeroed before the first
    int status;
    uint64_t body_hash;
    Span *body; // NULL if there was no room
} RepeatedRequest;

struct Changes {
    Arena arena;
    HashMap first_answers; // request hash to answer hash; for the first reading
    GHashTable *repeated;  // by request hash
    bool is_previewed;
    size_t kept_bytes;
    uint64_t position; // counts transactions, even where their indexes skip
    Recent recent;
    GHashTable *by_fields;
    GPtrArray *found;
};

static void repeated_request_free(void *data) {
    g_free(((RepeatedRequest *)data)->body);
    g_free(data);
}

static void change_clear(void *data) {
    AnswerChange *change = data;
    g_array_unref(change->examples);
    g_ptr_array_unref(change->always_between);
}

Changes *changes_new(void) {
    Changes *changes = g_new0(Changes, 1);
    changes->repeated = g_hash_table_new_full(NULL, NULL, NULL, repeated_request_free);
    changes->by_fields = span_table_new(g_free, NULL);
    changes->found = g_ptr_array_new_with_free_func(change_clear);
    return changes;
}

static bool is_comparable(const Transaction *transaction) {
    const Message *response = transaction->response;
    return transaction->request && transaction->request->body.ptr && response &&
           response->complete && response->body.ptr;
}

static bool header_chooses_variant(const Header *header) {
    static const Span names[] = {SPAN("Accept"), SPAN("Accept-Language"), SPAN("Host"),
                                 SPAN("Range"), SPAN("X-HTTP-Method-Override")};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (span_equal_nocase(header->name, names[i]))
            return true;
    }
    return span_starts_with_nocase(header->name, SPAN("If-"));
}

// jQuery and its like add _=1700000000000, only to get past caches.
static uint64_t query_hash(Span query) {
    uint64_t hash = 0;
    for (Span parameter; span_split(&query, '&', &parameter);) {
        if (!span_starts_with(parameter, SPAN("_=")))
            hash = hash * 31 + span_hash(parameter);
    }
    return hash;
}

static void *request_key(const Transaction *transaction) {
    const Message *request = transaction->request;
    Span parts[] = {transaction->capture, transaction->upstream, request->method, request->path,
                    request->body};
    uint64_t hash = query_hash(request->query);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        hash = hash * 31 + span_hash(parts[i]);
    for (size_t i = 0; i < transaction->message_count; i++) {
        if (transaction->messages[i].type == MESSAGE_GRPC &&
            transaction->messages[i].from == SENDER_CLIENT)
            hash = hash * 31 + span_hash(transaction->messages[i].body);
    }
    for (size_t i = 0; i < request->headers.count; i++) {
        const Header *header = &request->headers.items[i];
        hash += header_chooses_variant(header) ? span_hash(header->value) : caller_hash(header);
    }
    // Secret numbers all read 0.
    for (size_t i = 0; i < transaction->redaction_count; i++) {
        if (span_equal(transaction->redactions[i].where, SPAN("request.body")))
            hash = hash * 31 + span_hash(transaction->redactions[i].placeholder);
    }
    return GSIZE_TO_POINTER(hash);
}

// Protocol Buffers are compared as JSON, and so are a call's messages: several as a list.
static KeptAnswer answer_of(Arena *arena, const Transaction *transaction) {
    const Message *response = transaction->response;
    const Node *root = protobuf_parse_body(arena, transaction, ROLE_RESPONSE);
    Span body = root ? protobuf_to_json(arena, root, PROTOBUF_JSON_LISTS) : response->body;
    GString *list = NULL;
    for (size_t i = 0, count = 0; i < transaction->message_count; i++) {
        if (transaction->messages[i].from == SENDER_CLIENT ||
            !(root = protobuf_parse_message(arena, transaction, i)))
            continue;
        body = protobuf_to_json(arena, root, PROTOBUF_JSON_LISTS);
        list = list ?: g_string_new(NULL);
        span_append(g_string_append_c(list, count++ ? ',' : '['), body);
    }
    Span all = list ? arena_adopt(arena, g_string_append_c(list, ']')) : SPAN_ABSENT;
    body = all.len > body.len + strlen("[]") ? all : body;
    return (KeptAnswer){message_status(response), body, span_hash(body)};
}

void changes_preview(Changes *changes, const Transaction *transaction) {
    changes->position++;
    if (!is_comparable(transaction))
        return;
    g_auto(Arena) arena = {0};
    KeptAnswer own = answer_of(&arena, transaction);
    void *key = request_key(transaction);
    uint64_t answer = (own.body_hash + (uint64_t)own.status) ?: 1;
    uint64_t *first = hash_map_at(&changes->first_answers, GPOINTER_TO_SIZE(key));
    if (!*first) {
        *first = answer;
        return;
    }
    RepeatedRequest *request = g_hash_table_lookup(changes->repeated, key);
    if (!request && *first != answer)
        g_hash_table_insert(changes->repeated, key, request = g_new0(RepeatedRequest, 1));
    if (request)
        request->last_position = changes->position;
}

static void add_example(Changes *changes, AnswerChange *change, const AnswerDiff *diff,
                        const RecentCall *earlier, const RecentCall *later) {
    Arena *arena = &changes->arena;
    ChangeExample example = {.from_index = earlier->index,
                             .index = later->index,
                             .fields = arena_new(arena, FieldChange, diff->count),
                             .field_count = diff->count};
    for (size_t i = 0; i < diff->count; i++) {
        FieldChange field = diff->fields[i];
        example.fields[i] =
            (FieldChange){arena_copy(arena, field.at), arena_copy(arena, field.before),
                          arena_copy(arena, field.after)};
    }
    recent_list_between(&changes->recent, arena, earlier, later, &example);
    for (size_t i = 0; !change->examples->len && i < example.between_endpoints; i++) {
        if (!g_ptr_array_find(change->always_between, example.between[i].endpoint, NULL))
            g_ptr_array_add(change->always_between, (void *)example.between[i].endpoint);
    }
    g_array_append_val(change->examples, example);
}

// NULL if the endpoint has as many as it may.
static AnswerChange *change_for(Changes *changes, Endpoint *endpoint, const AnswerDiff *diff) {
    g_autoptr(GString) text = g_string_new(NULL);
    span_append(text, endpoint->name);
    for (size_t i = 0; i < diff->count; i++)
        span_append(g_string_append_c(text, '\n'), diff->fields[i].at);
    Span key = span_of_buffer(text);
    AnswerChange *change = g_hash_table_lookup(changes->by_fields, &key);
    if (change || endpoint->change_count == MAX_CHANGES_PER_ENDPOINT)
        return change;
    endpoint->change_count++;
    change = arena_new(&changes->arena, AnswerChange, 1);
    *change = (AnswerChange){.endpoint = endpoint,
                             .examples = g_array_new(FALSE, FALSE, sizeof(ChangeExample)),
                             .always_between = g_ptr_array_new()};
    g_hash_table_insert(changes->by_fields, span_dup(key), change);
    g_ptr_array_add(changes->found, change);
    return change;
}

static void note_change(Changes *changes, const RepeatedRequest *request, const KeptAnswer *answer,
                        const Message *response, Endpoint *endpoint, const RecentCall *call) {
    g_auto(Arena) arena = {0};
    AnswerDiff diff;
    KeptAnswer before = {request->status, request->body ? *request->body : SPAN_ABSENT,
                         request->body_hash};
    answer_diff(&diff, &arena, &before, answer, response);
    AnswerChange *change = diff.count ? change_for(changes, endpoint, &diff) : NULL;
    if (!change)
        return;
    change->samples++;
    if (change->examples->len < MAX_EXAMPLES)
        add_example(changes, change, &diff, &request->call, call);
    for (guint i = change->always_between->len; i-- > 0;) {
        const Endpoint *candidate = change->always_between->pdata[i];
        if (candidate->last_index <= request->call.index)
            g_ptr_array_remove_index(change->always_between, i);
    }
}

static void add_answer(Changes *changes, const Transaction *transaction, const RecentCall *call,
                       Endpoint *endpoint) {
    void *key = request_key(transaction);
    RepeatedRequest *request = g_hash_table_lookup(changes->repeated, key);
    if (!request)
        return;
    g_auto(Arena) arena = {0};
    KeptAnswer answer = answer_of(&arena, transaction);
    if (request->call.position)
        note_change(changes, request, &answer, transaction->response, endpoint, call);
    changes->kept_bytes -= request->body ? request->body->len : 0;
    if (request->last_position == changes->position) {
        g_hash_table_remove(changes->repeated, key);
        return;
    }
    bool room = changes->kept_bytes + answer.body.len <= KEPT_ANSWER_BYTES;
    changes->kept_bytes += room ? answer.body.len : 0;
    g_free(request->body);
    *request = (RepeatedRequest){request->last_position, *call, answer.status, answer.body_hash,
                                 room ? span_dup(answer.body) : NULL};
}

void changes_add(Changes *changes, const Transaction *transaction, uint64_t index,
                 Endpoint *endpoint) {
    if (!changes->is_previewed) {
        changes->is_previewed = true;
        hash_map_clear(&changes->first_answers);
        changes->position = 0;
    }
    changes->position++;
    if (!endpoint)
        return;
    RecentCall call = recent_call_of(transaction, endpoint, changes->position, index);
    if (is_comparable(transaction) && g_hash_table_size(changes->repeated))
        add_answer(changes, transaction, &call, endpoint);
    recent_add(&changes->recent, call);
}

const GPtrArray *changes_found(const Changes *changes) {
    return changes->found;
}

void changes_free(Changes *changes) {
    hash_map_clear(&changes->first_answers);
    g_hash_table_unref(changes->repeated);
    g_hash_table_unref(changes->by_fields);
    g_ptr_array_unref(changes->found);
    arena_clear(&changes->arena);
    g_free(changes);
}
