#include "drive/player/played_stream.h"

#include "decode/values/coding.h"
#include "drive/player/translate.h"

static uint64_t now_ms(const Http2Wire *on) {
    return wires_waited_ms(&on->all->wires);
}

void played_stream_free(PlayedStream *stream) {
    g_clear_pointer(&stream->pending, pending_free);
    transaction_free(stream->translated);
    transaction_free(stream->answer);
    g_free(stream);
}

void played_stream_await(const Http2Wire *on, PlayedStream *stream) {
    stream->deadline_ms =
        now_ms(on) + listening_timeout_ms(stream->pending->recorded,
                                          pending_timeout_ms(stream->pending, on->all->timeout_ms));
}

static Transaction *translate(const Http2Wire *on, const PendingRequest *pending) {
    const Address *address = on->all->wires.address;
    return translate_to_http2(pending->bytes, pending->recorded, address_scheme(address),
                              span_of_string(address->text));
}

static void leave_soon(void *context) {
    PlayedStream *stream = context;
    stream->listening.has_begun = true;
    stream->deadline_ms = 0;
    stream->wake(stream->multiplexer);
}

// The request's body is all that has been said, of which the session knows how much it has sent.
static void send_more(PlayedStream *stream) {
    stream->translated->request->body = span_of_buffer(stream->pending->said);
    if (stream->on->session)
        http2_session_allow(stream->on->session, &stream->outgoing, SIZE_MAX);
    stream->wake(stream->multiplexer);
}

static void send_message(void *context, const StreamMessage *message) {
    PlayedStream *stream = context;
    grpc_append_message(stream->pending->said, stream->translated->request, message->body);
    send_more(stream);
}

// Until now the client was the one to act, so the host could not be late.
static void end_request(void *context) {
    PlayedStream *stream = context;
    stream->pending->has_said_all = true;
    stream->translated->request->complete = stream->pending->recorded->request->complete;
    if (!conversation_is_left_by_client(stream->pending->conversation))
        played_stream_await(stream->on, stream);
    send_more(stream);
}

static StreamLink link_of(PlayedStream *stream) {
    return stream->pending->is_streamed
               ? (StreamLink){send_message, leave_soon, stream, end_request}
               : (StreamLink){.leave = leave_soon, .context = stream};
}

// A call that the host refused is sent again, with what has been said in it.
static void open_call(PlayedStream *stream) {
    PendingRequest *pending = stream->pending;
    pending->said = pending->said ?: g_string_new(NULL);
    stream->deadline_ms = UINT64_MAX;
    send_more(stream);
    if (pending->has_said_all)
        end_request(stream);
    conversation_open(pending->conversation, link_of(stream));
}

bool played_stream_send(const Http2Wire *on, PlayedStream *stream) {
    PendingRequest *pending = stream->pending;
    stream->translated = stream->translated ?: translate(on, pending);
    if (!stream->translated)
        return false;
    bool holds_body = waited_to_continue(pending->recorded);
    stream->outgoing = (Http2Request){.request = stream->translated->request,
                                      .allowed = holds_body ? 0 : SIZE_MAX};
    pending->offset = on->wire->queued;
    http2_session_submit(on->session, &stream->outgoing);
    if (holds_body)
        stream->deadline_ms = now_ms(on) + MIN(CONTINUE_WAIT_MS, on->all->timeout_ms);
    else
        played_stream_await(on, stream);
    stream->on = on;
    if (pending->is_streamed)
        open_call(stream);
    return true;
}

static void give_up(const Http2Wire *on, PlayedStream *stream, Ending ending) {
    stream->ending = ending;
    http2_session_cancel(on->session, stream->outgoing.id);
    http2_connection_abandon(decoder_http2(on->wire->decoder), stream->outgoing.id);
}

// Decides how much of the request's body may go, now that `so_far` has come.
static void pace_body(const Http2Wire *on, PlayedStream *stream, const Transaction *so_far) {
    if (!stream->outgoing.request || stream->outgoing.allowed == SIZE_MAX ||
        (!(so_far && so_far->interim_count) && now_ms(on) < stream->deadline_ms))
        return;
    http2_session_allow(on->session, &stream->outgoing, SIZE_MAX);
    played_stream_await(on, stream);
}

static void converse(PlayedStream *stream, const Transaction *so_far, Span body) {
    Conversation *conversation = stream->pending->conversation;
    if (!conversation_has_begun(conversation) && conversation_is_left_by_client(conversation) &&
        !stream->listening.has_begun)
        stream->deadline_ms = UINT64_MAX;
    conversation_hear(conversation, link_of(stream), so_far, body);
}

static void follow_answer(const Http2Wire *on, PlayedStream *stream, const Transaction *so_far,
                          Span body) {
    Conversation *conversation = stream->pending->conversation;
    uint64_t received = message_size(so_far->response, body.len);
    const Transaction *recorded = stream->pending->recorded;
    on->all->begun(on->all->context, stream->pending, so_far, body);
    // A call's stream may last longer than any one answer should.
    if (message_is_grpc(so_far->response) && received > stream->received &&
        !transaction_may_be_left(recorded) && stream->deadline_ms != UINT64_MAX)
        played_stream_await(on, stream);
    if (conversation && conversation_is_accepted(conversation, so_far))
        converse(stream, so_far, body);
    else if (received > stream->received && may_never_end(recorded, so_far->response))
        stream->deadline_ms = now_ms(on) + listening_follow(&stream->listening, recorded, received,
                                                            now_ms(on), on->all->timeout_ms);
    stream->received = received;
}

void played_stream_watch(const Http2Wire *on, PlayedStream *stream) {
    Span body;
    const Transaction *so_far =
        http2_connection_peek(decoder_http2(on->wire->decoder), stream->outgoing.id, &body);
    const Message *response = so_far ? so_far->response : NULL;
    const Transaction *recorded = stream->pending ? stream->pending->recorded : NULL;
    if (recorded)
        pace_body(on, stream, so_far);
    if (recorded && response)
        follow_answer(on, stream, so_far, body);
    if (is_flood(recorded, body.len))
        give_up(on, stream, ENDING_FLOODED);
    else if (response && response->complete) // before the request's end
        give_up(on, stream, ENDING_ANSWERED);
    else if (recorded && now_ms(on) >= stream->deadline_ms)
        give_up(on, stream,
                stream->listening.has_begun || surely_left(recorded) ? ENDING_LEFT
                                                                     : ENDING_TIMED_OUT);
}

bool played_stream_promises(const Http2Wire *on, const PlayedStream *stream,
                            const PlayedStream *other) {
    const Transaction *pushed = stream->answer
                                    ?: http2_connection_peek(decoder_http2(on->wire->decoder),
                                                             stream->outgoing.id, &(Span){0});
    if (!pushed || !pushed->request)
        return false;
    g_autoptr(GString) start =
        g_string_new_len(pushed->request->method.ptr, (gssize)pushed->request->method.len);
    message_append_target(g_string_append_c(start, ' '), pushed->request);
    return span_starts_with(other->pending->bytes, span_of_buffer(g_string_append_c(start, ' ')));
}
