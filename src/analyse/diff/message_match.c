#include "analyse/diff/message_match.h"

#include "analyse/diff/align.h"
#include "core/base/words.h"
#include "decode/document/words.h"
#include "model/flow/heartbeat.h"
#include "model/flow/message_kind.h"

enum {
    MOST_VALUES = 32,       // of one message that tell it from another
    MOST_CANDIDATES = 48,   // so that time stays linear in a long stream
    MOST_BEHIND = 8,        // of those that are taken or given up
    MOST_PASSED_OVER = 4096 // that answer other calls
};

#define CALL_KEYS "id ref requestId request_id reqId req_id correlationId invocationId"

typedef struct {
    uint64_t column;
    Span text;
} MessageValue;

typedef struct {
    MessageValue items[MOST_VALUES];
    size_t count;
    Span call; // the id of the call that it may be, or may answer
} MessageValues;

// The recorded messages of one kind, as RecordedMessage.
typedef struct {
    GQueue free;     // in order
    GQueue given_up; // the latest first, as in the next
    GQueue taken;
} KindQueues;

typedef struct {
    GList link;
    GQueue *queue; // that it is in; NULL for a client's message or a heartbeat
    KindQueues *kind;
    MessageValue *values;
    size_t count;
    Span call; // absent unless the client has made it
} RecordedMessage;

struct MessageMatcher {
    Arena arena;
    const Transaction *recorded;
    const Bindings *bindings;
    RecordedMessage *messages;
    GHashTable *kinds;       // KindQueues by name
    GHashTable *recurrences; // by series, where they have one
    GHashTable *calls;       // a set of their ids
};

static void add_value(MessageValues *values, uint64_t column, Span text) {
    if (values->count < MOST_VALUES)
        values->items[values->count++] = (MessageValue){column, text};
}

static void add_values(MessageValues *values, uint64_t column, const Node *node) {
    if (node->kind == NODE_STRING && !node->first && node->content != CONTENT_JSON) {
        for (Span rest = node->text, word;
             values->count < MOST_VALUES && (word = words_take(&rest)).len;)
            add_value(values, column, word);
    } else if (!node->first && !node_is_container(node)) {
        add_value(values, column, node->text);
    }
    for (const Node *child = node->first; child && values->count < MOST_VALUES; child = child->next)
        add_values(values,
                   trait_mix(column, child->key.ptr ? span_hash(child->key) : child->position),
                   child);
}

// socket.io writes it in the prefix: 431["ok"] answers 421["join"].
static Span call_of(MessageDocument document) {
    Span prefix = document.prefix;
    size_t start = prefix.len;
    while (start > 2 && g_ascii_isdigit(prefix.ptr[start - 1]))
        start--;
    if (start < prefix.len && prefix.ptr[0] == '4')
        return span_from(prefix, start);
    const Node *root =
        document.root && document.root->content == CONTENT_JSON ? document.root : NULL;
    for (const Node *member = root ? root->first : NULL; member; member = member->next) {
        if (member->name.len && member->kind >= NODE_NUMBER &&
            word_is_among(member->name, CALL_KEYS))
            return member->text;
    }
    return SPAN_ABSENT;
}

static Span describe(Arena *arena, const StreamMessage *message, MessageValues *values) {
    MessageDocument document = message_parse(arena, message, 0);
    values->count = 0;
    values->call = call_of(document);
    add_value(values, 0, document.prefix);
    if (document.root)
        add_values(values, 1, document.root);
    return message_kind(arena, message, document);
}

static void move_to(RecordedMessage *own, GQueue *queue) {
    if (own->queue)
        g_queue_unlink(own->queue, &own->link);
    own->queue = queue;
    (queue == &own->kind->free ? g_queue_push_tail_link : g_queue_push_head_link)(queue,
                                                                                  &own->link);
}

static void add_recorded(MessageMatcher *matcher, size_t position) {
    const StreamMessage *message = &matcher->recorded->messages[position];
    g_auto(Arena) scratch = {0};
    MessageValues values;
    Span kind = describe(&scratch, message, &values);
    if (message->from == SENDER_CLIENT) {
        if (values.call.len)
            g_hash_table_add(matcher->calls, span_dup(values.call));
        return;
    }
    if (message->recurrence && !message_type_is_control(message->type))
        g_hash_table_insert(matcher->recurrences, span_dup(message_series(&scratch, message, kind)),
                            GUINT_TO_POINTER(message->recurrence));
    if (message->recurrence == RECURRENCE_HEARTBEAT)
        return;
    RecordedMessage *own = &matcher->messages[position];
    *own = (RecordedMessage){{.data = own},
                             .kind = g_hash_table_lookup(matcher->kinds, &kind),
                             arena_new(&matcher->arena, MessageValue, values.count),
                             values.count,
                             g_hash_table_contains(matcher->calls, &values.call)
                                 ? arena_copy(&matcher->arena, values.call)
                                 : SPAN_ABSENT};
    for (size_t i = 0; i < values.count; i++)
        own->values[i] = (MessageValue){values.items[i].column,
                                        arena_copy(&matcher->arena, values.items[i].text)};
    if (!own->kind)
        g_hash_table_insert(matcher->kinds, span_dup(kind),
                            own->kind = arena_new(&matcher->arena, KindQueues, 1));
    move_to(own, &own->kind->free);
}

MessageMatcher *message_matcher_new(const Transaction *recorded, const Bindings *bindings) {
    MessageMatcher *matcher = g_new(MessageMatcher, 1);
    *matcher = (MessageMatcher){.recorded = recorded,
                                .bindings = bindings,
                                .kinds = span_table_new(g_free, NULL),
                                .recurrences = span_table_new(g_free, NULL),
                                .calls = span_table_new(g_free, NULL)};
    matcher->messages = arena_new(&matcher->arena, RecordedMessage, recorded->message_count);
    for (size_t i = 0; i < recorded->message_count; i++)
        add_recorded(matcher, i);
    return matcher;
}

void message_matcher_free(MessageMatcher *matcher) {
    g_hash_table_unref(matcher->kinds);
    g_hash_table_unref(matcher->recurrences);
    g_hash_table_unref(matcher->calls);
    arena_clear(&matcher->arena);
    g_free(matcher);
}

// One message from the host, and the best that has been found for it.
typedef struct {
    const MessageMatcher *matcher;
    uint64_t traits[MOST_VALUES];
    size_t count;
    Span call;
    RecordedMessage *best;
    size_t score;
} MatchAttempt;

static size_t likeness(const MatchAttempt *attempt, const RecordedMessage *recorded) {
    size_t score = 0;
    for (const MessageValue *value = recorded->values; value < recorded->values + recorded->count;
         value++) {
        const Variable *known = value->text.len >= SHORT_VALUE
                                    ? bindings_find(attempt->matcher->bindings, value->text, NULL)
                                    : NULL;
        Span text = known && known->own.ptr ? known->own : value->text;
        score +=
            traits_hold(attempt->traits, attempt->count, trait_mix(value->column, span_hash(text)));
    }
    return score;
}

static bool answers_other_call(const MatchAttempt *attempt, const RecordedMessage *recorded) {
    if (!recorded->call.ptr || span_equal(recorded->call, attempt->call))
        return false;
    const Variable *known = bindings_find(attempt->matcher->bindings, recorded->call, NULL);
    return !known || !span_equal(known->own, attempt->call);
}

static void try_queue(MatchAttempt *attempt, const GQueue *queue, size_t most,
                      uint64_t next_client_event) {
    const MessageMatcher *matcher = attempt->matcher;
    size_t passed_over = 0;
    for (const GList *link = queue->head;
         link && most && passed_over < MOST_PASSED_OVER && attempt->score < attempt->count;
         link = link->next) {
        RecordedMessage *candidate = link->data;
        if (matcher->recorded->messages[candidate - matcher->messages].event >= next_client_event)
            break;
        if (answers_other_call(attempt, candidate)) {
            passed_over++;
            continue;
        }
        most--;
        size_t score = likeness(attempt, candidate);
        if (!attempt->best || score > attempt->score) {
            attempt->best = candidate;
            attempt->score = score;
        }
    }
}

// One that is not due may have come early. But it is a repeat if it is liker one that has come.
static RecordedMessage *find_counterpart(MatchAttempt attempt, const KindQueues *kind,
                                         uint64_t next_client_event) {
    MatchAttempt repeat = attempt;
    try_queue(&attempt, &kind->free, MOST_CANDIDATES, next_client_event);
    try_queue(&attempt, &kind->given_up, MOST_BEHIND, UINT64_MAX);
    if (attempt.best)
        return attempt.best;
    try_queue(&attempt, &kind->free, MOST_CANDIDATES, UINT64_MAX);
    try_queue(&repeat, &kind->taken, MOST_BEHIND, UINT64_MAX);
    return attempt.score >= repeat.score ? attempt.best : NULL;
}

void message_matcher_place(MessageMatcher *matcher, StreamMessage *message,
                           uint64_t next_client_event) {
    g_auto(Arena) arena = {0};
    MessageValues values;
    Span name = describe(&arena, message, &values);
    Span series = message_series(&arena, message, name);
    const KindQueues *kind = g_hash_table_lookup(matcher->kinds, &name);
    message->recurrence = GPOINTER_TO_UINT(g_hash_table_lookup(matcher->recurrences, &series));
    // An echo of a client's "ping" is an answer like any other.
    if (looks_like_heartbeat(matcher->recorded, message, name) &&
        (!kind || !kind->free.length || message_type_is_control(message->type) ||
         heartbeat_answer(matcher->recorded, message).body.ptr))
        message->recurrence = RECURRENCE_HEARTBEAT;
    if (!kind || message->recurrence == RECURRENCE_HEARTBEAT)
        return;
    MatchAttempt attempt = {matcher, .count = values.count, .call = values.call};
    for (size_t i = 0; i < values.count; i++)
        attempt.traits[i] = trait_mix(values.items[i].column, span_hash(values.items[i].text));
    traits_sort(attempt.traits, attempt.count);
    RecordedMessage *found = find_counterpart(attempt, kind, next_client_event);
    if (found) {
        move_to(found, &found->kind->taken);
        message->counterpart = (uint32_t)(found - matcher->messages) + 1;
    }
}

bool message_matcher_has(const MessageMatcher *matcher, size_t position) {
    const RecordedMessage *own = &matcher->messages[position];
    return !own->kind || own->queue == &own->kind->taken;
}

void message_matcher_take(MessageMatcher *matcher, size_t position) {
    move_to(&matcher->messages[position], &matcher->messages[position].kind->taken);
}

void message_matcher_give_up(MessageMatcher *matcher, size_t position) {
    move_to(&matcher->messages[position], &matcher->messages[position].kind->given_up);
}
