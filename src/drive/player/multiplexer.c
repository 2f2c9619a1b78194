#include "drive/player/multiplexer.h"

#include "core/message/anomaly.h"
#include "drive/player/played_stream.h"

#include <errno.h>

enum {
    PROMISE_WAIT_MS = 1000, // for a recorded push, before it is asked for instead
    MOST_UNCLAIMED = 100    // pushes that are kept for a later step
};

struct Multiplexer {
    Http2Wire on;
    Handover handover;
    Connector *connector;
    GQueue unsent;      // of PendingRequest
    GPtrArray *streams; // of PlayedStream
    uv_timer_t timer;
    uint64_t opening_end_ms;
    bool has_news; // that no turn of the loop has seen yet
    bool has_answered;
    bool is_over;
    bool released;
};

static void on_timer(uv_timer_t *timer);
static void on_change(void *context);

static PlayedStream *stream_at(const Multiplexer *multiplexer, guint index) {
    return multiplexer->streams->pdata[index];
}

static void wake_soon(void *multiplexer) {
    uv_timer_start(&((Multiplexer *)multiplexer)->timer, on_timer, 0, 0);
}

static PlayedStream *add_stream(Multiplexer *multiplexer, PendingRequest *pending, uint32_t id) {
    PlayedStream *stream = g_new(PlayedStream, 1);
    *stream =
        (PlayedStream){pending, .outgoing.id = id, .wake = wake_soon, .multiplexer = multiplexer};
    g_ptr_array_add(multiplexer->streams, stream);
    return stream;
}

// Those that were sent, or that stand for a step.
static size_t count_streams(const Multiplexer *multiplexer, bool only_sent) {
    size_t count = 0;
    for (guint i = 0; i < multiplexer->streams->len; i++) {
        const PlayedStream *stream = stream_at(multiplexer, i);
        count += stream->pending && (!only_sent || stream->outgoing.id % 2);
    }
    return count;
}

static void close_wire(Multiplexer *multiplexer) {
    g_clear_pointer(&multiplexer->on.session, http2_session_free);
    g_clear_pointer(&multiplexer->on.wire, wire_close);
    multiplexer->is_over = true;
}

// `wire` has spoken nothing yet, and goes with the requests; or is NULL.
static void refuse_opening(Multiplexer *multiplexer, Wire *wire, int cause) {
    Channels *all = multiplexer->on.all;
    close_wire(multiplexer);
    if (all->http2 == SUPPORT_YES && !wire) {
        channels_end_unreachable(multiplexer->on.all, &multiplexer->unsent, cause);
        return;
    }
    all->http2 = SUPPORT_NO;
    hand_over(multiplexer->handover, &multiplexer->unsent, wire);
}

// Only what the host has certainly not acted on.
static bool may_send_again(const Multiplexer *multiplexer, const PlayedStream *stream) {
    const PendingRequest *pending = stream->pending;
    const Wire *wire = multiplexer->on.wire;
    if (!stream->outgoing.id && !stream->outgoing.was_refused)
        return true;
    if ((stream->answer && stream->answer->response) || pending->handovers >= MOST_HANDOVERS)
        return false;
    return stream->outgoing.was_refused ||
           (wire->ended && multiplexer->has_answered && pending->offset >= wire_unheard_from(wire));
}

static void end_stream(Multiplexer *multiplexer, guint index, GQueue *again) {
    PlayedStream *stream = stream_at(multiplexer, index);
    // A corpus of an earlier release holds no more of an upgrade than its 101.
    const Message *recorded = stream->pending ? stream->pending->recorded->response : NULL;
    if (stream->answer && recorded && recorded->status == 101)
        transaction_undo_upgrade(stream->answer);
    const Message *response = stream->answer ? stream->answer->response : NULL;
    const Wire *wire = multiplexer->on.wire;
    if (stream->outgoing.id && !stream->ending)
        http2_session_cancel(multiplexer->on.session, stream->outgoing.id);
    multiplexer->has_answered |= response != NULL;
    if (stream->pending && stream->pending->is_streamed)
        conversation_unlink(stream->pending->conversation);
    if (stream->pending && !stream->ending && may_send_again(multiplexer, stream))
        g_queue_push_tail(again, g_steal_pointer(&stream->pending));
    else if (stream->pending)
        channels_end(multiplexer->on.all, g_steal_pointer(&stream->pending),
                     g_steal_pointer(&stream->answer),
                     response && response->complete    ? ENDING_ANSWERED
                     : stream->ending                  ? stream->ending
                     : wire->ended && !wire->was_reset ? ENDING_CLOSED
                                                       : ENDING_RESET,
                     0);
    g_ptr_array_remove_index(multiplexer->streams, index);
}

static void take_answers(Multiplexer *multiplexer) {
    for (Transaction *answer; (answer = decoder_take(multiplexer->on.wire->decoder, HTTP_WHOLE));
         transaction_free(answer)) {
        for (guint i = 0; answer && answer->request && i < multiplexer->streams->len; i++) {
            PlayedStream *stream = stream_at(multiplexer, i);
            if (stream->outgoing.id == answer->stream && answer->stream && !stream->answer)
                stream->answer = g_steal_pointer(&answer);
        }
    }
}

static void end_streams(Multiplexer *multiplexer, bool ends_all, GQueue *again) {
    take_answers(multiplexer);
    for (guint i = 0; i < multiplexer->streams->len;) {
        const PlayedStream *stream = stream_at(multiplexer, i);
        if (ends_all ||
            (stream->pending && (stream->answer || stream->ending || stream->outgoing.was_refused)))
            end_stream(multiplexer, i, again);
        else
            i++;
    }
}

static void take_promises(Multiplexer *multiplexer) {
    for (uint32_t id; (id = http2_session_take_promise(multiplexer->on.session));) {
        if (multiplexer->streams->len - count_streams(multiplexer, false) < MOST_UNCLAIMED)
            add_stream(multiplexer, NULL, id);
        else
            http2_session_cancel(multiplexer->on.session, id);
    }
}

static void send_stream(Multiplexer *multiplexer, PlayedStream *stream) {
    if (played_stream_send(&multiplexer->on, stream))
        return;
    channels_end(multiplexer->on.all, g_steal_pointer(&stream->pending), NULL, ENDING_UNREACHABLE,
                 EINVAL);
    g_ptr_array_remove(multiplexer->streams, stream);
}

// A recorded push takes the host's own. If none comes, what it held is asked for.
static void await_promise(Multiplexer *multiplexer, PlayedStream *waiting, bool may_send) {
    for (guint i = 0; i < multiplexer->streams->len; i++) {
        PlayedStream *pushed = stream_at(multiplexer, i);
        if (pushed->pending || !played_stream_promises(&multiplexer->on, pushed, waiting))
            continue;
        pushed->pending = g_steal_pointer(&waiting->pending);
        played_stream_await(&multiplexer->on, pushed);
        g_ptr_array_remove(multiplexer->streams, waiting);
        return;
    }
    if (may_send && (!count_streams(multiplexer, true) ||
                     wires_waited_ms(&multiplexer->on.all->wires) >= waiting->deadline_ms))
        send_stream(multiplexer, waiting);
}

static void await_promises(Multiplexer *multiplexer, bool may_send) {
    for (guint i = 0, count; i < (count = multiplexer->streams->len);
         i += count == multiplexer->streams->len) {
        PlayedStream *stream = stream_at(multiplexer, i);
        if (!stream->outgoing.id && !stream->outgoing.was_refused)
            await_promise(multiplexer, stream, may_send);
    }
}

// Requests that HTTP/1 pipelined were served one after another, and still are.
static void send_unsent(Multiplexer *multiplexer, GQueue *crowded_out) {
    for (PendingRequest *pending; (pending = g_queue_peek_head(&multiplexer->unsent));) {
        size_t open = count_streams(multiplexer, true);
        bool has_room = http2_session_has_room(multiplexer->on.session, open);
        if (has_room && open && !pending->recorded->stream)
            return;
        g_queue_pop_head(&multiplexer->unsent);
        if (!has_room)
            g_queue_push_tail(crowded_out, pending);
        else if (transaction_has_anomaly(pending->recorded, SPAN(ANOMALY_PUSH)))
            add_stream(multiplexer, pending, 0)->deadline_ms =
                wires_waited_ms(&multiplexer->on.all->wires) + PROMISE_WAIT_MS;
        else
            send_stream(multiplexer, add_stream(multiplexer, pending, 0));
    }
}

// A host may take only a few requests on each connection, as nginx does with keepalive_requests.
// That is no failure of those that are left.
static void pass_on(Multiplexer *multiplexer, GQueue *again, GQueue *crowded_out) {
    const Http2Session *session = multiplexer->on.session;
    bool has_taken_some = multiplexer->has_answered || count_streams(multiplexer, true);
    bool is_spent = !session || !http2_session_has_room(session, 0);
    if (again->length)
        (has_taken_some && is_spent ? hand_over_rest : hand_over)(multiplexer->handover, again,
                                                                  NULL);
    if (crowded_out->length)
        (has_taken_some ? hand_over_rest : hand_over)(multiplexer->handover, crowded_out, NULL);
}

static void play(Multiplexer *multiplexer, bool goes_on) {
    GQueue again = G_QUEUE_INIT;
    GQueue crowded_out = G_QUEUE_INIT;
    take_promises(multiplexer);
    take_answers(multiplexer);
    for (guint i = 0; goes_on && i < multiplexer->streams->len; i++) {
        PlayedStream *stream = stream_at(multiplexer, i);
        if (stream->outgoing.id && !stream->answer && !stream->ending)
            played_stream_watch(&multiplexer->on, stream);
    }
    end_streams(multiplexer, false, &again);
    if (goes_on)
        send_unsent(multiplexer, &crowded_out);
    await_promises(multiplexer, goes_on);
    end_streams(multiplexer, false, &again);
    if (!goes_on || !http2_session_run(multiplexer->on.session)) {
        decoder_end(multiplexer->on.wire->decoder);
        end_streams(multiplexer, true, &again);
        close_wire(multiplexer);
        while (multiplexer->unsent.length)
            g_queue_push_tail(&crowded_out, g_queue_pop_head(&multiplexer->unsent));
    }
    pass_on(multiplexer, &again, &crowded_out);
}

static void set_timer(Multiplexer *multiplexer) {
    uint64_t end_ms = multiplexer->has_news  ? 0
                      : multiplexer->is_over ? UINT64_MAX
                                             : multiplexer->opening_end_ms;
    for (guint i = 0; i < multiplexer->streams->len; i++) {
        const PlayedStream *stream = stream_at(multiplexer, i);
        end_ms = stream->pending ? MIN(end_ms, stream->deadline_ms) : end_ms;
    }
    uint64_t now_ms = wires_waited_ms(&multiplexer->on.all->wires);
    if (end_ms == UINT64_MAX)
        uv_timer_stop(&multiplexer->timer);
    else
        uv_timer_start(&multiplexer->timer, on_timer, end_ms - MIN(end_ms, now_ms), 0);
}

static void step(Multiplexer *multiplexer) {
    Http2Wire *on = &multiplexer->on;
    bool goes_on = http2_session_run(on->session);
    if (http2_session_is_open(on->session) || multiplexer->streams->len) {
        on->all->http2 = SUPPORT_YES;
        multiplexer->opening_end_ms = UINT64_MAX;
        play(multiplexer, goes_on);
    } else if (!goes_on || !http2_settings_may_begin(wire_first_bytes(on->wire))) {
        refuse_opening(multiplexer, NULL, ECONNRESET);
    } else if (wires_waited_ms(&multiplexer->on.all->wires) >= multiplexer->opening_end_ms) {
        refuse_opening(multiplexer, NULL, ETIMEDOUT);
    }
}

static void on_timer_closed(uv_handle_t *timer) {
    Multiplexer *multiplexer = timer->data;
    g_ptr_array_unref(multiplexer->streams);
    g_free(multiplexer);
}

static void free_if_done(Multiplexer *multiplexer) {
    if (!multiplexer->released || multiplexer->unsent.length || count_streams(multiplexer, false))
        return;
    if (multiplexer->on.session) {
        http2_session_go_away(multiplexer->on.session);
        http2_session_run(multiplexer->on.session);
    }
    close_wire(multiplexer);
    uv_close((uv_handle_t *)&multiplexer->timer, on_timer_closed);
}

static void on_connected(void *context, Transport transport, int cause, const char *tls_failure);

// All that is done is done here, from the loop, so that no hook is called from within another.
static void on_change(void *context) {
    Multiplexer *multiplexer = context;
    Channels *all = multiplexer->on.all;
    multiplexer->has_news = false;
    uv_update_time(all->wires.loop);
    if (multiplexer->on.session) {
        step(multiplexer);
    } else if (multiplexer->unsent.length && !multiplexer->connector) {
        const PendingRequest *first = g_queue_peek_head(&multiplexer->unsent);
        multiplexer->connector = wires_connect(
            &all->wires, first->recorded, SPAN(ALPN_HTTP2 ALPN_HTTP1), on_connected, multiplexer);
        multiplexer->opening_end_ms = wires_waited_ms(&all->wires) + all->timeout_ms;
    }
    set_timer(multiplexer);
    free_if_done(multiplexer);
    all->settled(all->context);
}

static void on_timer(uv_timer_t *timer) {
    Multiplexer *multiplexer = timer->data;
    if (multiplexer->connector &&
        wires_waited_ms(&multiplexer->on.all->wires) >= multiplexer->opening_end_ms)
        connector_time_out(multiplexer->connector);
    else
        on_change(multiplexer);
}

static void on_connected(void *context, Transport transport, int cause, const char *tls_failure) {
    Multiplexer *multiplexer = context;
    Channels *all = multiplexer->on.all;
    multiplexer->connector = NULL;
    if (transport.fd < 0) {
        wires_note_failure(&all->wires, cause, tls_failure);
        multiplexer->is_over = true;
        channels_end_unreachable(multiplexer->on.all, &multiplexer->unsent, cause);
    } else {
        all->was_reached = true;
        Wire *wire = wire_open(&all->wires, transport, on_change, multiplexer);
        wire->was_reset = cause != 0;
        if (transport.tls && !span_equal(transport_protocol(transport), SPAN("h2"))) {
            refuse_opening(multiplexer, wire, 0);
        } else {
            all->http2 = transport.tls ? SUPPORT_YES : all->http2;
            multiplexer->on = (Http2Wire){all, wire, http2_session_new(wire, NULL)};
            multiplexer->opening_end_ms = wires_waited_ms(&all->wires) + all->timeout_ms;
        }
    }
    on_change(multiplexer);
}

Multiplexer *multiplexer_new(Channels *all, Handover handover) {
    Multiplexer *multiplexer = g_new(Multiplexer, 1);
    *multiplexer = (Multiplexer){
        .on.all = all,
        .handover = handover,
        .opening_end_ms = UINT64_MAX,
        .streams = g_ptr_array_new_with_free_func((GDestroyNotify)played_stream_free)};
    uv_timer_init(all->wires.loop, &multiplexer->timer);
    multiplexer->timer.data = multiplexer;
    return multiplexer;
}

Multiplexer *multiplexer_adopt(Channels *all, Handover handover, Wire *wire,
                               PendingRequest *pending) {
    Multiplexer *multiplexer = multiplexer_new(all, handover);
    wire_pass_to(wire, on_change, multiplexer);
    multiplexer->on = (Http2Wire){all, wire, http2_session_new(wire, pending->recorded->request)};
    played_stream_await(&multiplexer->on, add_stream(multiplexer, pending, 1));
    multiplexer->has_news = true;
    return multiplexer;
}

bool multiplexer_has_room(const Multiplexer *multiplexer) {
    const Http2Session *session = multiplexer->on.session;
    return !multiplexer->is_over &&
           (!session || http2_session_has_room(session, count_streams(multiplexer, true)));
}

void multiplexer_add(Multiplexer *multiplexer, PendingRequest *pending) {
    g_queue_push_tail(&multiplexer->unsent, pending);
    multiplexer->has_news = true;
}

void multiplexer_flush(Multiplexer *multiplexer) {
    if (multiplexer->has_news)
        set_timer(multiplexer);
}

bool multiplexer_is_clear(const Multiplexer *multiplexer) {
    return !multiplexer->unsent.length;
}

void multiplexer_release(Multiplexer *multiplexer) {
    multiplexer->released = true;
    free_if_done(multiplexer);
}
