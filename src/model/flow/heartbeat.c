#include "model/flow/heartbeat.h"

#include "core/base/words.h"
#include "decode/document/words.h"
#include "decode/time/notation.h"
#include "model/flow/message_kind.h"

enum {
    FEWEST_BEATS = 3,
    SHORTEST_PERIOD_US = 20 * 1000,
    LONGEST_WORDING = 64,
    GOING_AWAY = 1001,
    RESTARTING = 1012
};

static bool is_engine_io(const Transaction *transaction, const StreamMessage *message, Span body) {
    return message->type == MESSAGE_TEXT && span_equal(message->body, body) &&
           request_is_engine_io(transaction->request);
}

bool request_is_engine_io(const Message *request) {
    return request && span_find_byte(request->query, 'E') != SPAN_NOT_FOUND &&
           span_find(request->query, SPAN("EIO=")) != SPAN_NOT_FOUND;
}

// SockJS's is "h", and SignalR's {"type":6}.
bool looks_like_heartbeat(const Transaction *transaction, const StreamMessage *message, Span kind) {
    if (message_type_is_control(message->type))
        return message->type != MESSAGE_CLOSE;
    return name_ends_with_word(kind, "ping heartbeat keepalive") ||
           word_is_among(kind, "ka hb h keep-alive keep_alive keepAlive") ||
           (span_equal(kind, SPAN("type 6")) && span_ends_with(message->body, SPAN("\x1e"))) ||
           is_engine_io(transaction, message, SPAN("2"));
}

StreamMessage heartbeat_answer(const Transaction *transaction, const StreamMessage *heartbeat) {
    StreamMessage answer = {SENDER_CLIENT, .recurrence = RECURRENCE_HEARTBEAT};
    if (heartbeat->type == MESSAGE_PING) {
        answer.type = MESSAGE_PONG;
        answer.body = heartbeat->body;
    } else if (is_engine_io(transaction, heartbeat, SPAN("2"))) {
        answer.body = SPAN("3");
    }
    return answer;
}

Span message_series(Arena *arena, const StreamMessage *message, Span kind) {
    if (!span_equal(kind, span_of_string(MESSAGE_TYPE_NAMES[message->type])))
        return kind;
    GString *series = g_string_new("\n");
    if (message->body.len > 1)
        words_append_masked(series,
                            span_slice(message->body, 0, MIN(message->body.len, LONGEST_WORDING)));
    else
        span_append(series, message->body);
    return arena_adopt(arena, series);
}

static bool follows_action(const GArray *actions_us, int64_t time_us, int64_t within_us) {
    guint low = 0;
    for (guint high = actions_us->len; low < high;) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(actions_us, int64_t, middle) <= time_us)
            low = middle + 1;
        else
            high = middle;
    }
    return low && time_us - g_array_index(actions_us, int64_t, low - 1) <= within_us;
}

// Whether they come at even intervals until the end, whatever the clients do.
static bool is_timed(const Transaction *transaction, const GPtrArray *series,
                     const GArray *actions_us) {
    StreamMessage *const *beats = (StreamMessage *const *)series->pdata;
    guint count = series->len;
    if (count < FEWEST_BEATS)
        return false;
    int64_t period_us = (beats[count - 1]->t_us - beats[0]->t_us) / (count - 1);
    int64_t end_us = MAX(transaction->closed_at.t_us,
                         transaction->messages[transaction->message_count - 1].t_us);
    guint uneven = 0;
    guint prompted = 0;
    for (guint i = 0; i < count; i++) {
        uneven += i && ABS(beats[i]->t_us - beats[i - 1]->t_us - period_us) > period_us / 3;
        prompted += follows_action(
            actions_us, transaction_capture_start_us(transaction) + beats[i]->t_us, period_us / 4);
    }
    return period_us >= SHORTEST_PERIOD_US && uneven <= count / 4 && prompted <= count * 2 / 3 &&
           end_us - beats[count - 1]->t_us <= 2 * period_us;
}

static bool differ_only_in_times(Span a, Span b) {
    g_autoptr(GArray) left = words_tokenise(a, SPAN_ABSENT, false);
    g_autoptr(GArray) right = words_tokenise(b, SPAN_ABSENT, false);
    for (guint i = 0; i < left->len && left->len == right->len; i++) {
        Span word = g_array_index(left, Span, i);
        Notation notation = time_of(word).notation;
        if (!span_equal(word, g_array_index(right, Span, i)) &&
            (!notation || notation == NOTATION_YEAR))
            return false;
    }
    return left->len == right->len;
}

static void mark_series(const Transaction *transaction, const GPtrArray *series,
                        const GArray *actions_us) {
    StreamMessage *const *beats = (StreamMessage *const *)series->pdata;
    // A call that ends by itself has as many messages as it was asked for, however evenly they
    // come.
    bool is_finite = beats[0]->type == MESSAGE_GRPC && transaction->response->complete;
    if (is_finite || !is_timed(transaction, series, actions_us))
        return;
    bool says_nothing = true;
    for (guint i = 1; says_nothing && i < series->len; i++)
        says_nothing = differ_only_in_times(beats[0]->body, beats[i]->body);
    for (guint i = 0; i < series->len; i++)
        beats[i]->recurrence = says_nothing ? RECURRENCE_HEARTBEAT : RECURRENCE_TIMED;
}

// The kinds of each side's latest message that is no ping or pong.
typedef struct {
    const StreamMessage *previous;
    Span kinds[2];
    bool has_closed; // the client
} LatestMessages;

static bool is_heartbeat(const Transaction *transaction, const StreamMessage *message, Span kind,
                         const LatestMessages *latest) {
    const StreamMessage *previous = latest->previous;
    if (message->type == MESSAGE_PING || message->type == MESSAGE_PONG)
        return true;
    // Someone stopped the server, to end the recording.
    if (message->type == MESSAGE_CLOSE && message->from == SENDER_SERVER)
        return !latest->has_closed &&
               (close_code(message->body) == GOING_AWAY || close_code(message->body) == RESTARTING);
    if (message->from == SENDER_CLIENT)
        return previous && previous->from == SENDER_SERVER && previous->recurrence &&
               (name_ends_with_word(kind, "pong") || is_engine_io(transaction, message, SPAN("3")));
    bool is_echo = previous && previous->from == SENDER_CLIENT &&
                   span_equal(latest->kinds[SENDER_CLIENT], kind) &&
                   !span_equal(kind, SPAN("text"));
    return !is_echo && looks_like_heartbeat(transaction, message, kind);
}

void heartbeats_mark(Transaction *transaction, const GArray *actions_us) {
    g_auto(Arena) arena = {0};
    g_autoptr(GHashTable) by_series = span_table_new(g_free, (GDestroyNotify)g_ptr_array_unref);
    LatestMessages latest = {0};
    for (size_t i = 0; i < transaction->message_count; i++) {
        StreamMessage *message = &transaction->messages[i];
        Span kind = message_kind_of(&arena, message);
        message->recurrence = is_heartbeat(transaction, message, kind, &latest)
                                  ? RECURRENCE_HEARTBEAT
                                  : RECURRENCE_NONE;
        latest.has_closed |= message->type == MESSAGE_CLOSE && message->from == SENDER_CLIENT;
        if (message_type_is_control(message->type))
            continue;
        latest.previous = message;
        latest.kinds[message->from] = kind;
        if (message->recurrence || message->from == SENDER_CLIENT || !message->body.ptr)
            continue;
        Span name = message_series(&arena, message, kind);
        GPtrArray *series = g_hash_table_lookup(by_series, &name);
        if (!series)
            g_hash_table_insert(by_series, span_dup(name), series = g_ptr_array_new());
        g_ptr_array_add(series, message);
    }
    GHashTableIter all;
    g_hash_table_iter_init(&all, by_series);
    for (gpointer series; g_hash_table_iter_next(&all, NULL, &series);)
        mark_series(transaction, series, actions_us);
}
