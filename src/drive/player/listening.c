#include "drive/player/listening.h"

#include "core/message/event_stream.h"

enum {
    STREAM_WAIT_MS = 1000, // past twice the time that the recorded client listened
    STREAM_TAIL_MS = 200,  // of silence, once as much has come as was recorded
    FLOOD = 32 << 20       // bytes of one answer, beyond the recorded ones
};

bool surely_left(const Transaction *recorded) {
    return transaction_may_be_left(recorded) &&
           !(recorded->response && recorded->response->complete);
}

bool may_never_end(const Transaction *recorded, const Message *so_far) {
    return transaction_may_be_left(recorded) ||
           (transaction_is_error(recorded) &&
            (message_is_event_stream(so_far) || message_is_grpc(so_far)));
}

bool waited_to_continue(const Transaction *recorded) {
    return recorded->interim_count &&
           recorded->interim[0].last_event < recorded->request->last_event &&
           headers_list_has(&recorded->request->headers, SPAN("Expect"), SPAN("100-continue"));
}

static uint64_t listening_ms(const Transaction *recorded, uint64_t timeout_ms) {
    return MIN(timeout_ms, 2 * (uint64_t)MAX(recorded->elapsed_us, 0) / 1000 + STREAM_WAIT_MS);
}

uint64_t listening_timeout_ms(const Transaction *recorded, uint64_t timeout_ms) {
    return surely_left(recorded) ? listening_ms(recorded, timeout_ms) : timeout_ms;
}

uint64_t message_size(const Message *message, uint64_t body_len) {
    for (size_t i = 0; i < message->headers.count; i++)
        body_len += message->headers.items[i].name.len + message->headers.items[i].value.len + 4;
    return body_len;
}

static uint64_t recorded_size(const Transaction *recorded) {
    const Message *response = recorded ? recorded->response : NULL;
    return response ? message_size(response, response->body_len) : 0;
}

// Chunks and compression make bytes a poor measure of how much has come, so a stream is left only
// once it has also been silent for longer than it was before.
uint64_t listening_follow(Listening *listening, const Transaction *recorded, uint64_t received,
                          uint64_t now_ms, uint64_t timeout_ms) {
    if (!listening->has_begun)
        *listening = (Listening){true, now_ms + listening_ms(recorded, timeout_ms), now_ms, 0};
    listening->longest_gap_ms = MAX(listening->longest_gap_ms, now_ms - listening->heard_ms);
    listening->heard_ms = now_ms;
    uint64_t left_ms = listening->end_ms - MIN(listening->end_ms, now_ms);
    uint64_t tail_ms = MAX(STREAM_TAIL_MS, 2 * listening->longest_gap_ms);
    return received >= recorded_size(recorded) ? MIN(left_ms, tail_ms) : left_ms;
}

bool is_flood(const Transaction *recorded, uint64_t received) {
    uint64_t expected = recorded_size(recorded);
    for (size_t i = 0; recorded && received > FLOOD && i < recorded->message_count; i++)
        expected += recorded->messages[i].body.len + 1;
    return received > FLOOD + 4 * expected;
}
