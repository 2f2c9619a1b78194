#include "drive/serve/server_heartbeat.h"

#include "core/base/words.h"
#include "decode/time/notation.h"
#include "model/flow/heartbeat.h"
#include "model/flow/message_kind.h"

#define ENGINE_IO_INTERVAL SPAN("\"pingInterval\":")
#define ENGINE_IO_PERIOD_US (25 * SECOND_US)

enum {
    LONGEST_INTERVAL_MS = 3600 * 1000
};

// The first message names the interval, unless the session began by polling.
static int64_t engine_io_period(const Transaction *recorded) {
    Span first = recorded->message_count ? recorded->messages[0].body : SPAN_ABSENT;
    size_t at = span_find(first, ENGINE_IO_INTERVAL);
    if (at == SPAN_NOT_FOUND)
        return ENGINE_IO_PERIOD_US;
    g_autofree char *rest = g_strndup(first.ptr + at, first.len - at);
    int64_t interval_ms =
        g_ascii_strtoll(rest + MIN(ENGINE_IO_INTERVAL.len, strlen(rest)), NULL, 10);
    return interval_ms > 0 ? MIN(interval_ms, LONGEST_INTERVAL_MS) * 1000 : ENGINE_IO_PERIOD_US;
}

// One that follows the client's own is its answer.
static bool is_own_heartbeat(const Transaction *recorded, size_t position) {
    const StreamMessage *message = &recorded->messages[position];
    return message->from == SENDER_SERVER && message->recurrence == RECURRENCE_HEARTBEAT &&
           message->type != MESSAGE_PONG && message->type != MESSAGE_CLOSE &&
           (!position || message[-1].from == SENDER_SERVER ||
            message[-1].recurrence != RECURRENCE_HEARTBEAT);
}

ServerHeartbeat server_heartbeat_of(const Transaction *recorded) {
    if (!transaction_is_websocket(recorded))
        return (ServerHeartbeat){0};
    if (span_find(recorded->request->query, SPAN("EIO=4")) != SPAN_NOT_FOUND)
        return (ServerHeartbeat){engine_io_period(recorded), .body = SPAN("2")};
    size_t first = 0;
    while (first < recorded->message_count && !is_own_heartbeat(recorded, first))
        first++;
    if (first == recorded->message_count)
        return (ServerHeartbeat){0};
    const StreamMessage *beat = &recorded->messages[first];
    int64_t period_us = beat->t_us - recorded->t_us;
    for (size_t i = recorded->message_count; --i > first;) {
        const StreamMessage *later = &recorded->messages[i];
        if (later->from == SENDER_SERVER && later->recurrence == RECURRENCE_HEARTBEAT &&
            later->type == beat->type)
            period_us = later->t_us - beat->t_us;
    }
    return (ServerHeartbeat){MAX(period_us, SECOND_US), .position = first};
}

bool server_heartbeat_is_answered_by(const Transaction *live, const StreamMessage *message) {
    g_auto(Arena) arena = {0};
    return request_is_engine_io(live->request)
               ? span_equal(message->body, SPAN("3"))
               : name_ends_with_word(message_kind_of(&arena, message), "pong");
}
