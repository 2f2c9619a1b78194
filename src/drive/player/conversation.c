#include "drive/player/conversation.h"

#include "analyse/diff/message_match.h"
#include "analyse/diff/message_view.h"
#include "core/message/event_stream.h"
#include "decode/grpc/frames.h"
#include "decode/values/coding.h"
#include "model/flow/heartbeat.h"

enum {
    MOST_SPARE = 16,
    LARGEST_INFLATED_AGAIN = 256 * 1024 // a compressed stream is read from its start each time
};

// A message of the host's that stands for none so far.
typedef struct {
    StreamMessage message;
    size_t number;              // among the server's
    uint64_t next_client_event; // when it came
} SpareMessage;

// What is decided of a message, until the answer that will hold it has ended.
typedef struct {
    uint32_t counterpart;
    Recurrence recurrence;
} MessageStamp;

struct Conversation {
    ConversationContext *context;
    size_t position;
    uint64_t index;
    Transaction *recorded;
    MessageMatcher *matcher;
    Arena arena;
    StreamLink link;
    GArray *stamps[2]; // by sender
    GArray *spare;
    bool *is_given_up;
    size_t seen;        // of the answer's messages
    size_t events_read; // bytes of its body
    size_t next_answer; // where to look for the client's answer to a heartbeat
    size_t last_answer; // from 1
    bool is_linked;
    bool has_begun;
    bool has_closed;
    bool has_left;
    bool has_ended;
    bool was_broken_off;
};

static void stamp(Conversation *conversation, const StreamMessage *message) {
    g_array_append_val(conversation->stamps[message->from],
                       ((MessageStamp){message->counterpart, message->recurrence}));
}

Conversation *conversation_new(ConversationContext *context, size_t position) {
    const Recording *recording = context->carrier->recording;
    Transaction *recorded = recording_original(recording, position);
    Conversation *conversation = g_new(Conversation, 1);
    *conversation = (Conversation){context,
                                   position,
                                   recording->steps[position].index,
                                   recorded,
                                   message_matcher_new(recorded, context->carrier->bindings),
                                   .stamps = {g_array_new(FALSE, FALSE, sizeof(MessageStamp)),
                                              g_array_new(FALSE, FALSE, sizeof(MessageStamp))},
                                   .spare = g_array_new(FALSE, FALSE, sizeof(SpareMessage))};
    conversation->is_given_up = arena_new(&conversation->arena, bool, recorded->message_count);
    bool goes_whole = message_is_grpc(recorded->request) &&
                      (context->is_exact || !grpc_request_is_streamed(recorded));
    for (size_t i = 0; goes_whole && i < recorded->message_count; i++) {
        if (recorded->messages[i].from == SENDER_CLIENT)
            stamp(conversation, &recorded->messages[i]);
    }
    return conversation;
}

void conversation_free(Conversation *conversation) {
    if (!conversation)
        return;
    message_matcher_free(conversation->matcher);
    transaction_free(conversation->recorded);
    g_array_unref(conversation->stamps[SENDER_CLIENT]);
    g_array_unref(conversation->stamps[SENDER_SERVER]);
    g_array_unref(conversation->spare);
    arena_clear(&conversation->arena);
    g_free(conversation);
}

static void send_message(Conversation *conversation, const StreamMessage *message) {
    if (!conversation_is_open(conversation) || conversation->has_closed ||
        !conversation->link.send || !message->body.ptr)
        return;
    conversation->has_closed = message->type == MESSAGE_CLOSE;
    stamp(conversation, message);
    conversation->link.send(conversation->link.context, message);
}

static void send_recorded(Conversation *conversation, size_t position, bool is_itself) {
    const ConversationContext *context = conversation->context;
    StreamMessage message = conversation->recorded->messages[position];
    g_auto(Arena) arena = {0};
    if (!context->is_exact)
        message.body = carry_into_message(context->carrier, conversation->position,
                                          conversation->recorded, position, &arena);
    message.counterpart = is_itself ? message.counterpart : 0;
    send_message(conversation, &message);
}

void conversation_send(Conversation *conversation, size_t message) {
    if (conversation_is_open(conversation))
        send_recorded(conversation, message, true);
}

// `own` is NULL if none came.
static void learn_values(const Conversation *conversation, size_t position,
                         const StreamMessage *own) {
    if (!conversation->context->is_exact)
        binder_learn_message(conversation->context->binder, conversation->index,
                             conversation->recorded, position, own);
}

static bool is_heartbeat_of(const StreamMessage *message, Sender from) {
    return message->from == from && message->recurrence == RECURRENCE_HEARTBEAT &&
           !message_type_is_control(message->type);
}

// The recorded client's answers are used in turn, and then the last again.
static void answer_heartbeat(Conversation *conversation, const StreamMessage *heartbeat) {
    const Transaction *recorded = conversation->recorded;
    StreamMessage required = heartbeat_answer(recorded, heartbeat);
    if (required.body.ptr || message_type_is_control(heartbeat->type)) {
        send_message(conversation, &required);
        return;
    }
    for (size_t asked = NO_MESSAGE; conversation->next_answer < recorded->message_count;) {
        size_t position = conversation->next_answer++;
        if (is_heartbeat_of(&recorded->messages[position], SENDER_SERVER))
            asked = position;
        if (asked != NO_MESSAGE && is_heartbeat_of(&recorded->messages[position], SENDER_CLIENT)) {
            learn_values(conversation, asked, heartbeat);
            conversation->last_answer = position + 1;
            break;
        }
    }
    if (conversation->last_answer)
        send_recorded(conversation, conversation->last_answer - 1, false);
}

static void keep_spare(Conversation *conversation, StreamMessage message) {
    if (conversation->spare->len == MOST_SPARE)
        g_array_remove_index(conversation->spare, 0);
    message.body = arena_copy(&conversation->arena, message.body);
    SpareMessage spare = {message, conversation->stamps[SENDER_SERVER]->len,
                          conversation->context->next_client_event};
    g_array_append_val(conversation->spare, spare);
}

static void hear_message(Conversation *conversation, StreamMessage message) {
    ConversationContext *context = conversation->context;
    message_matcher_place(conversation->matcher, &message, context->next_client_event);
    if (message.counterpart) {
        context->heard_us = g_get_real_time();
        context->late_count += conversation->is_given_up[message.counterpart - 1];
        learn_values(conversation, message.counterpart - 1, &message);
    } else if (!message.recurrence) {
        keep_spare(conversation, message);
    }
    stamp(conversation, &message);
    if (message.recurrence == RECURRENCE_HEARTBEAT)
        answer_heartbeat(conversation, &message);
    if (message.type == MESSAGE_CLOSE)
        send_message(
            conversation,
            &(StreamMessage){SENDER_CLIENT, MESSAGE_CLOSE,
                             .body = span_slice(message.body, 0, message.body.len < 2 ? 0 : 2)});
}

// Sending adds to them, and may move them.
static void hear_messages(Conversation *conversation, const Transaction *so_far) {
    for (; conversation->seen < so_far->message_count; conversation->seen++) {
        StreamMessage message = so_far->messages[conversation->seen];
        g_auto(Arena) arena = {0};
        if (message.from == SENDER_CLIENT)
            continue;
        if (message.is_compressed)
            message.body = grpc_decompress(&arena, so_far->response, message.body,
                                           conversation->context->binder->limit);
        hear_message(conversation, message);
    }
}

static void hear_events(Conversation *conversation, const Message *response, Span body) {
    g_auto(Arena) arena = {0};
    if (message_is_compressed(response))
        body = body.len && body.len <= LARGEST_INFLATED_AGAIN
                   ? message_decompress_start(&arena, response, body,
                                              conversation->context->binder->limit)
                   : SPAN_ABSENT;
    if (body.len <= conversation->events_read)
        return;
    Span rest = span_from(body, conversation->events_read);
    for (Span event; (event = event_stream_take(&rest)).ptr; conversation->seen++)
        hear_message(conversation, (StreamMessage){SENDER_SERVER, MESSAGE_EVENT, .body = event});
    conversation->events_read = body.len - rest.len;
}

bool conversation_is_accepted(const Conversation *conversation, const Transaction *so_far) {
    const Transaction *recorded = conversation->recorded;
    const Message *response = so_far ? so_far->response : NULL;
    if (!response || response->status != recorded->response->status)
        return false;
    if (transaction_is_websocket(recorded))
        return transaction_is_websocket(so_far) && response->complete;
    return (response->framing != FRAMING_NONE || so_far->stream) &&
           message_is_event_stream(response) == message_is_event_stream(recorded->response);
}

bool conversation_is_left_by_client(const Conversation *conversation) {
    return conversation->context->carrier->recording->steps[conversation->position].is_left;
}

void conversation_open(Conversation *conversation, StreamLink link) {
    conversation->link = link;
    if (!conversation->is_linked && conversation->has_left)
        link.leave(link.context);
    conversation->is_linked = true;
}

void conversation_unlink(Conversation *conversation) {
    conversation->is_linked = false;
}

void conversation_hear(Conversation *conversation, StreamLink link, const Transaction *so_far,
                       Span body) {
    const ConversationContext *context = conversation->context;
    if (!conversation->has_begun && !context->is_exact) {
        binder_learn_head(context->binder, conversation->index, conversation->recorded, so_far);
        jar_learn(context->carrier->jar, conversation->index, conversation->recorded, so_far);
    }
    conversation_open(conversation, link);
    conversation->has_begun = true;
    if (message_is_event_stream(so_far->response))
        hear_events(conversation, so_far->response, body);
    else
        hear_messages(conversation, so_far);
}

bool conversation_has_begun(const Conversation *conversation) {
    return conversation->has_begun;
}

bool conversation_is_open(const Conversation *conversation) {
    return conversation->is_linked && !conversation->has_left && !conversation->has_ended;
}

bool conversation_awaits_resend(const Conversation *conversation) {
    return conversation->link.context && !conversation->is_linked && !conversation->has_ended;
}

bool conversation_was_broken_off(const Conversation *conversation) {
    return conversation->was_broken_off;
}

bool conversation_has_ended(const Conversation *conversation) {
    return conversation->has_ended;
}

bool conversation_has_heard(const Conversation *conversation, size_t message) {
    return message_matcher_has(conversation->matcher, message);
}

// It came when the message was due. Returns the number of spares if there is none.
static guint find_stand_in(const Conversation *conversation, size_t position) {
    const StreamMessage *recorded = &conversation->recorded->messages[position];
    guint at = 0;
    for (; at < conversation->spare->len; at++) {
        const SpareMessage *spare = &g_array_index(conversation->spare, SpareMessage, at);
        if (spare->next_client_event > recorded->event &&
            (spare->message.type == MESSAGE_CLOSE) == (recorded->type == MESSAGE_CLOSE))
            break;
    }
    return at;
}

bool conversation_has_stand_in(const Conversation *conversation, size_t message) {
    return find_stand_in(conversation, message) < conversation->spare->len;
}

bool conversation_stop_waiting(Conversation *conversation, size_t message) {
    guint at = find_stand_in(conversation, message);
    if (at == conversation->spare->len) {
        conversation->is_given_up[message] = true;
        message_matcher_give_up(conversation->matcher, message);
        learn_values(conversation, message, NULL);
        return false;
    }
    const SpareMessage *spare = &g_array_index(conversation->spare, SpareMessage, at);
    g_array_index(conversation->stamps[SENDER_SERVER], MessageStamp, spare->number).counterpart =
        (uint32_t)message + 1;
    message_matcher_take(conversation->matcher, message);
    learn_values(conversation, message, &spare->message);
    g_array_remove_index(conversation->spare, at);
    return true;
}

void conversation_end_request(Conversation *conversation) {
    if (conversation_is_open(conversation) && conversation->link.end)
        conversation->link.end(conversation->link.context);
}

void conversation_leave(Conversation *conversation) {
    if (conversation_is_open(conversation))
        conversation->link.leave(conversation->link.context);
    conversation->has_left = true;
}

// A client that leaves a call as soon as it has what it wants races with the call's status.
static void forget_raced_status(const Transaction *recorded, Transaction *answer) {
    Message *response = answer ? answer->response : NULL;
    if (!response || recorded->response->complete || message_status(response) != GRPC_STATUS_OK ||
        !response->trailers.count || !recorded->request->complete ||
        !was_left_in_mid_flow(recorded))
        return;
    response->trailers.count = 0;
    response->complete = false;
}

bool conversation_end(Conversation *conversation, Transaction *answer) {
    const Transaction *recorded = conversation->recorded;
    conversation->has_ended = true;
    forget_raced_status(recorded, answer);
    // Its response is whole from the start, so its ending does not tell who closed.
    if (answer && transaction_is_websocket(answer) && !conversation->has_left)
        answer->closed_by = CLOSED_BY_SERVER;
    if (answer && message_is_event_stream(answer->response) &&
        message_is_event_stream(recorded->response))
        event_stream_to_messages(answer);
    if (answer)
        hear_messages(conversation, answer);
    for (size_t i = 0; i < recorded->message_count; i++) {
        if (conversation_has_heard(conversation, i) || conversation->is_given_up[i])
            continue;
        conversation->was_broken_off |= !conversation->has_left;
        conversation_stop_waiting(conversation, i);
    }
    size_t used[2] = {0};
    for (size_t i = 0; answer && i < answer->message_count; i++) {
        StreamMessage *message = &answer->messages[i];
        const GArray *stamps = conversation->stamps[message->from];
        if (used[message->from] == stamps->len)
            continue;
        MessageStamp own = g_array_index(stamps, MessageStamp, used[message->from]++);
        message->counterpart = own.counterpart;
        message->recurrence = own.recurrence;
    }
    return conversation->has_begun;
}
