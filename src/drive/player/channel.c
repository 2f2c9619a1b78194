#include "drive/player/channel.h"

#include "core/message/anomaly.h"
#include "decode/websocket/frame.h"
#include "drive/player/listening.h"
#include "drive/player/request.h"

#include <errno.h>

enum {
    // A host that closes after an answer without saying so gives no second chance: once the next
    // request has reached it, nobody can tell whether it was acted on. So reuse waits a moment,
    // where a close is likely and at first.
    LIKELY_CLOSE_MS = 500,
    FIRST_PAUSE_MS = 30,
    SHORT_PAUSE_MS = 2,
    SHORT_PAUSES = 12
};

typedef enum {
    WAITING_FOR_NOTHING,
    WAITING_FOR_CONNECTION,
    WAITING_FOR_CLOSE,
    WAITING_FOR_CONTINUE,
    WAITING_FOR_ANSWER,
    WAITING_FOR_STREAM
} Waiting;

struct Channel {
    Channels *all;
    Handover handover;
    GQueue unsent; // of PendingRequest
    GQueue sent;
    Connector *connector;
    Wire *wire;
    uint64_t answers;      // on this wire
    uint64_t answer_start; // how much it had received when the last one ended
    size_t last_position;  // of that answer
    bool is_pipelined;     // since the wire was last idle
    bool has_paused;
    Span held_body; // until the host has said 100 Continue
    Listening listening;
    uv_timer_t timer;
    Waiting waiting;
    bool released;
};

static void on_timer(uv_timer_t *timer);
static void on_change(void *context);

static void wait_for(Channel *channel, Waiting waiting, uint64_t ms) {
    channel->waiting = waiting;
    if (waiting == WAITING_FOR_NOTHING) {
        uv_timer_stop(&channel->timer);
        return;
    }
    uv_update_time(channel->timer.loop);
    uv_timer_start(&channel->timer, on_timer, ms, 0);
}

static void await_answer(Channel *channel) {
    const PendingRequest *pending = g_queue_peek_head(&channel->sent);
    uint64_t ms = channel->all->timeout_ms;
    if (pending)
        ms = listening_timeout_ms(pending->recorded, pending_timeout_ms(pending, ms));
    wait_for(channel, pending ? WAITING_FOR_ANSWER : WAITING_FOR_NOTHING, ms);
}

void channels_end(Channels *all, PendingRequest *pending, Transaction *transaction, Ending ending,
                  int cause) {
    all->ended(all->context, pending, transaction, ending, cause);
    pending_free(pending);
}

void channels_end_unreachable(Channels *all, GQueue *unsent, int cause) {
    for (PendingRequest *pending; (pending = g_queue_pop_head(unsent));)
        channels_end(all, pending, NULL, ENDING_UNREACHABLE, cause);
}

// A response that nobody asked for, such as a 408 on an idle connection, answers no request.
static Transaction *take_transaction(Wire *wire) {
    Transaction *transaction;
    while ((transaction = http_connection_take(wire->http, HTTP_ANSWERED)) && !transaction->request)
        transaction_free(transaction);
    return transaction;
}

static void forget_wire(Channel *channel) {
    channel->wire = NULL;
    channel->answers = channel->answer_start = 0;
    channel->held_body = SPAN_ABSENT;
    wait_for(channel, WAITING_FOR_NOTHING, 0);
}

// The requests from the offset `unheard` on go back in the queue. Only a wire that has answered
// something may hand them back, so that each new one makes progress.
static void drop_wire(Channel *channel, Ending ending, uint64_t unheard) {
    Wire *wire = channel->wire;
    for (PendingRequest *pending;
         channel->answers && (pending = g_queue_peek_tail(&channel->sent)) &&
         pending->offset >= unheard &&
         (pending->recorded->response || pending->offset >= wire_unheard_from(wire));)
        g_queue_push_head(&channel->unsent, g_queue_pop_tail(&channel->sent));
    decoder_end(wire->decoder);
    for (PendingRequest *pending; (pending = g_queue_pop_head(&channel->sent));)
        channels_end(channel->all, pending, take_transaction(wire), ending, 0);
    wire_close(wire);
    forget_wire(channel);
}

static bool announces_close(const Message *response) {
    return headers_list_has(&response->headers, SPAN("Connection"), SPAN("close")) ||
           (span_equal(response->version, SPAN("HTTP/1.0")) &&
            !headers_list_has(&response->headers, SPAN("Connection"), SPAN("keep-alive")));
}

// After a close, the requests that have no answer are for drop_wire to sort out.
static bool may_have_answer(const Channel *channel) {
    if (!channel->wire || !channel->sent.length)
        return false;
    const PendingRequest *pending = channel->sent.head->data;
    const Transaction *next = http_connection_peek(channel->wire->http);
    // A WebSocket's answer is all of its conversation.
    if (!channel->wire->ended)
        return !(pending->conversation && http_connection_is_tunnel(channel->wire->http) &&
                 conversation_is_accepted(pending->conversation, next));
    return next && next->request && next->response;
}

// Unless requests are pipelined, all that has come since the last answer should be this one.
static void count_surplus(Channel *channel, const PendingRequest *pending,
                          const Transaction *transaction) {
    uint64_t placed = channel->answer_start + transaction->response->wire.len;
    for (size_t i = 0; i < transaction->interim_count; i++)
        placed += transaction->interim[i].wire.len;
    // The parser notes stray bytes only once it has found the response after them.
    bool came_before =
        channel->answers && transaction_has_anomaly(transaction, SPAN(ANOMALY_STRAY_BYTES));
    if (channel->wire->received > placed)
        channel->all->overran(channel->all->context,
                              came_before ? channel->last_position : pending->position,
                              channel->wire->received - placed);
}

static void take_answers(Channel *channel) {
    for (Transaction *transaction;
         may_have_answer(channel) && (transaction = take_transaction(channel->wire));) {
        Wire *wire = channel->wire;
        PendingRequest *pending = g_queue_pop_head(&channel->sent);
        const Transaction *recorded = pending->recorded;
        const Message *response = transaction->response;
        // Some servers say that they will close, and go on.
        bool is_last = response && announces_close(response) &&
                       !(recorded->keep_alive && recorded->exact && recorded->response &&
                         announces_close(recorded->response));
        bool is_spoilt = !transaction->request->complete || http_connection_is_tunnel(wire->http);
        uint64_t end = pending->offset + pending->bytes.len;
        if (response && response->complete && !is_spoilt && !channel->is_pipelined)
            count_surplus(channel, pending, transaction);
        channel->last_position = pending->position;
        channel->answers += response != NULL;
        channel->answer_start = wire->received;
        channel->has_paused = false;
        channels_end(channel->all, pending, transaction,
                     response && response->complete ? ENDING_ANSWERED
                     : wire->was_reset              ? ENDING_RESET
                                                    : ENDING_CLOSED,
                     0);
        // A server that has said "close" reads no further request: RFC 9112, section 9.6.
        if (is_last || is_spoilt)
            drop_wire(channel, ENDING_CLOSED, is_last ? end : wire->written);
        else
            await_answer(channel);
    }
}

static void on_timer_closed(uv_handle_t *timer) {
    g_free(timer->data);
}

static void free_if_done(Channel *channel) {
    if (!channel->released || !channel_is_idle(channel))
        return;
    if (channel->wire)
        wire_close(channel->wire);
    uv_close((uv_handle_t *)&channel->timer, on_timer_closed);
}

static void settle(Channel *channel) {
    Channels *all = channel->all;
    channel_flush(channel);
    free_if_done(channel);
    all->settled(all->context);
}

// A host that chooses HTTP/2 from both is asked again with only HTTP/1.1, to see if it has that.
static Span protocols_to_offer(const Channels *all) {
    return all->http1 == SUPPORT_UNKNOWN && all->http2 == SUPPORT_UNKNOWN
               ? SPAN(ALPN_HTTP1 ALPN_HTTP2)
               : SPAN(ALPN_HTTP1);
}

// False if ALPN shows that the connection, or the failure to make it, is none of HTTP/1.
static bool negotiated_http1(Channels *all, Transport transport, int cause) {
    Span protocol = transport_protocol(transport);
    if (!transport.tls && cause != EPROTO)
        return true;
    if (span_equal(protocol, SPAN("h2")))
        all->http2 = SUPPORT_YES;
    else if (!protocol.len && all->http2 == SUPPORT_YES && all->http1 != SUPPORT_YES)
        all->http1 = SUPPORT_NO;
    else if (transport.tls)
        all->http1 = SUPPORT_YES;
    return !span_equal(protocol, SPAN("h2")) &&
           (all->http1 != SUPPORT_NO || all->http2 != SUPPORT_YES);
}

static void on_connected(void *context, Transport transport, int cause, const char *tls_failure) {
    Channel *channel = context;
    channel->connector = NULL;
    wait_for(channel, WAITING_FOR_NOTHING, 0);
    if (!negotiated_http1(channel->all, transport, cause)) {
        if (transport.fd >= 0)
            wire_close(wire_open(&channel->all->wires, transport, on_change, channel));
        hand_over(channel->handover, &channel->unsent, NULL);
    } else if (transport.fd < 0) {
        wires_note_failure(&channel->all->wires, cause, tls_failure);
        channels_end_unreachable(channel->all, &channel->unsent, cause);
    } else {
        channel->all->was_reached = true;
        channel->wire = wire_open(&channel->all->wires, transport, on_change, channel);
        channel->wire->was_reset = cause != 0;
    }
    settle(channel);
}

static uint64_t pause_before_reuse(Channel *channel) {
    Channels *all = channel->all;
    if (!channel->answers || channel->sent.length || channel->has_paused)
        return 0;
    channel->has_paused = true;
    if (channel->answers == all->closes_after)
        return LIKELY_CLOSE_MS;
    if (!all->reuses++)
        return FIRST_PAUSE_MS;
    return all->reuses <= SHORT_PAUSES ? SHORT_PAUSE_MS : 0;
}

static void send_pending(Channel *channel, PendingRequest *pending) {
    bool is_first = !channel->sent.length;
    size_t now = is_first && waited_to_continue(pending->recorded)
                     ? request_head_length(pending->bytes)
                     : pending->bytes.len;
    channel->is_pipelined = !is_first;
    pending->offset = channel->wire->queued;
    wire_queue(channel->wire, span_slice(pending->bytes, 0, now));
    g_queue_push_tail(&channel->sent, pending);
    if (now < pending->bytes.len) {
        channel->held_body = span_from(pending->bytes, now);
        wait_for(channel, WAITING_FOR_CONTINUE, MIN(CONTINUE_WAIT_MS, channel->all->timeout_ms));
    } else if (is_first) {
        await_answer(channel);
    }
}

void channel_flush(Channel *channel) {
    Channels *all = channel->all;
    if (channel->unsent.length && !channel->wire && !channel->connector) {
        const PendingRequest *first = g_queue_peek_head(&channel->unsent);
        channel->connector = wires_connect(&all->wires, first->recorded, protocols_to_offer(all),
                                           on_connected, channel);
        wait_for(channel, WAITING_FOR_CONNECTION, all->timeout_ms);
    }
    while (channel->wire && channel->unsent.length && !channel->held_body.ptr &&
           channel->waiting != WAITING_FOR_CLOSE) {
        uint64_t pause = pause_before_reuse(channel);
        if (pause)
            wait_for(channel, WAITING_FOR_CLOSE, pause);
        else
            send_pending(channel, g_queue_pop_head(&channel->unsent));
    }
    if (channel->wire)
        wire_flush(channel->wire);
}

static void send_held_body(Channel *channel) {
    wire_queue(channel->wire, channel->held_body);
    channel->held_body = SPAN_ABSENT;
    await_answer(channel);
}

static void follow_stream(Channel *channel, const Transaction *recorded, uint64_t received) {
    uv_update_time(channel->timer.loop);
    channel->listening.has_begun = channel->waiting == WAITING_FOR_STREAM;
    wait_for(channel, WAITING_FOR_STREAM,
             listening_follow(&channel->listening, recorded, received,
                              wires_waited_ms(&channel->all->wires), channel->all->timeout_ms));
}

static void send_frame(void *context, const StreamMessage *message) {
    const Channel *channel = context;
    g_autoptr(GString) frame = g_string_new(NULL);
    frame_append(frame, message, g_random_int());
    wire_queue(channel->wire, span_of_buffer(frame));
    wire_flush(channel->wire);
}

static void leave_soon(void *channel) {
    wait_for(channel, WAITING_FOR_STREAM, 0);
}

static void converse(Channel *channel, Conversation *conversation, const Transaction *so_far) {
    if (!conversation_has_begun(conversation) && conversation_is_left_by_client(conversation))
        wait_for(channel, WAITING_FOR_NOTHING, 0);
    conversation_hear(conversation,
                      (StreamLink){transaction_is_websocket(so_far) ? send_frame : NULL, leave_soon,
                                   channel, NULL},
                      so_far, http_connection_body_so_far(channel->wire->http));
}

static void watch_answer(Channel *channel, const PendingRequest *pending) {
    Wire *wire = channel->wire;
    const Transaction *so_far = http_connection_peek(wire->http);
    if (!so_far)
        return;
    if (channel->held_body.ptr && so_far->interim_count)
        send_held_body(channel);
    if (!so_far->response)
        return;
    channel->all->begun(channel->all->context, pending, so_far,
                        http_connection_body_so_far(wire->http));
    uint64_t received = wire->received - channel->answer_start;
    if (is_flood(pending->recorded, received))
        drop_wire(channel, ENDING_FLOODED, wire->written);
    else if (pending->conversation && conversation_is_accepted(pending->conversation, so_far))
        converse(channel, pending->conversation, so_far);
    else if (may_never_end(pending->recorded, so_far->response))
        follow_stream(channel, pending->recorded, received);
}

// A host that opens with SETTINGS speaks only HTTP/2, and has read no request. One that has
// accepted an upgrade answers on stream 1.
static void leave_if_http2(Channel *channel) {
    Wire *wire = channel->wire;
    bool is_upgraded = decoder_http2(wire->decoder) != NULL;
    if (is_upgraded && channel->sent.length != 1) {
        drop_wire(channel, ENDING_CLOSED, wire->written);
        return;
    }
    if (!is_upgraded && !http2_settings_begin(wire_first_bytes(wire)))
        return;
    channel->all->http2 = SUPPORT_YES;
    channel->all->http1 = is_upgraded ? SUPPORT_YES : SUPPORT_NO;
    while (channel->sent.length)
        g_queue_push_head(&channel->unsent, g_queue_pop_tail(&channel->sent));
    forget_wire(channel);
    if (!is_upgraded)
        g_clear_pointer(&wire, wire_close);
    hand_over(channel->handover, &channel->unsent, wire);
}

static void on_change(void *context) {
    Channel *channel = context;
    leave_if_http2(channel);
    Wire *wire = channel->wire;
    take_answers(channel);
    if (channel->wire && wire->ended) {
        if (channel->answers)
            channel->all->closes_after = channel->answers;

        drop_wire(channel, wire->was_reset ? ENDING_RESET : ENDING_CLOSED, wire_unheard_from(wire));
    } else if (channel->wire && channel->sent.length) {
        watch_answer(channel, g_queue_peek_head(&channel->sent));
    } else if (channel->wire && is_flood(NULL, wire->received - channel->answer_start)) {
        drop_wire(channel, ENDING_FLOODED, wire->written);
    }
    settle(channel);
}

static void on_timer(uv_timer_t *timer) {
    Channel *channel = timer->data;
    Waiting waiting = channel->waiting;
    channel->waiting = WAITING_FOR_NOTHING;
    if (waiting == WAITING_FOR_CONNECTION) {
        connector_time_out(channel->connector);
        return;
    }
    if (waiting == WAITING_FOR_CONTINUE) {
        send_held_body(channel);
    } else if (waiting == WAITING_FOR_CLOSE) {
        if (channel->answers == channel->all->closes_after)
            channel->all->closes_after = 0;
    } else {
        const PendingRequest *pending = g_queue_peek_head(&channel->sent);
        bool has_left = waiting != WAITING_FOR_ANSWER || surely_left(pending->recorded);
        drop_wire(channel, has_left ? ENDING_LEFT : ENDING_TIMED_OUT, channel->wire->written);
    }
    settle(channel);
}

Channel *channel_new(Channels *all, Handover handover) {
    Channel *channel = g_new0(Channel, 1);
    channel->all = all;
    channel->handover = handover;
    uv_timer_init(all->wires.loop, &channel->timer);
    channel->timer.data = channel;
    return channel;
}

void channel_adopt(Channel *channel, Wire *wire) {
    channel->wire = wire;
    wire_pass_to(wire, on_change, channel);
}

void channel_add(Channel *channel, PendingRequest *pending) {
    g_queue_push_tail(&channel->unsent, pending);
}

bool channel_is_clear(const Channel *channel) {
    return !channel->unsent.length;
}

bool channel_is_idle(const Channel *channel) {
    return !channel->unsent.length && !channel->sent.length;
}

void channel_release(Channel *channel) {
    channel->released = true;
    free_if_done(channel);
}
