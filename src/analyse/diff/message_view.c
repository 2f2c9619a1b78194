#include "analyse/diff/message_view.h"

#include "analyse/diff/answer.h"
#include "core/message/anomaly.h"
#include "core/message/event_stream.h"
#include "model/flow/message_kind.h"

enum {
    SILENCE_US = 100 * 1000, // for which a client must have listened, to know that no more came
    MOST_RACING = 64
};

bool is_conversation(const Transaction *recorded) {
    const Message *response = recorded->response;
    if (recorded->message_count)
        return response != NULL;
    // A corpus of an earlier release only counted a WebSocket's bytes.
    if (transaction_is_websocket(recorded))
        return !transaction_has_anomaly(recorded, SPAN(ANOMALY_TUNNEL));
    return message_is_event_stream(response) && response->body.ptr &&
           transaction_may_be_left(recorded);
}

bool body_is_conversation(const Transaction *recorded) {
    return message_is_event_stream(recorded->response) && is_conversation(recorded);
}

static void find_events(MessageView *view) {
    const Transaction *transaction = view->transaction;
    const Node *root = answer_parse(view->arena, transaction, ANSWER_BODY, ALL_LINES, view->limit);
    view->body = location_of_part(WHERE_BODY, root);
    view->events = arena_new(view->arena, const Node *, transaction->message_count);
    const Node *event = root && root->content == CONTENT_EVENTS ? root->first : NULL;
    for (size_t i = 0; event && i < transaction->message_count; i++, event = event->next)
        view->events[i] = event;
}

MessageView *message_view_new(Arena *arena, const Transaction *transaction,
                              const Transaction *recorded, size_t limit) {
    MessageView *view = arena_new(arena, MessageView, 1);
    *view = (MessageView){arena, transaction, limit,
                          .positions = arena_new(arena, size_t, recorded->message_count)};
    for (size_t i = 0; i < recorded->message_count; i++)
        view->positions[i] = NO_MESSAGE;
    for (size_t i = 0; transaction && i < transaction->message_count; i++) {
        const StreamMessage *message = &transaction->messages[i];
        if (!message->counterpart || message->counterpart > recorded->message_count)
            continue;
        view->positions[message->counterpart - 1] = i;
        if (message->type != MESSAGE_CLOSE && message_is_compared(message))
            view->tail = i + 1;
    }
    if (transaction && transaction_has_events(transaction))
        find_events(view);
    return view;
}

MessageDocument message_view_parse(const MessageView *view, size_t position) {
    if (position == NO_MESSAGE || view->events)
        return (MessageDocument){SPAN(""),
                                 position == NO_MESSAGE ? NULL : (Node *)view->events[position]};
    const StreamMessage *message = &view->transaction->messages[position];
    MessageDocument document =
        message_parse_in(view->arena, view->transaction, message, view->limit);
    if (document.root && view->transaction->redaction_count)
        answer_name_secret_numbers(view->arena, document.root);
    return document;
}

static const Location *kept(Arena *arena, Location location) {
    return memcpy(arena_new(arena, Location, 1), &location, sizeof location);
}

const Location *location_of_message(Arena *arena, size_t recorded, const StreamMessage *message) {
    Span where =
        recorded == NO_MESSAGE ? SPAN("messages") : arena_printf(arena, "messages.%zu", recorded);
    return kept(arena,
                (Location){LOCATION_MEMBER, kept(arena, (Location){.name = where, .in_head = true}),
                           arena_printf(arena, "message(%s)", message_kind_of(arena, message).ptr),
                           .in_head = true});
}

const Location *message_view_locate(const MessageView *view, size_t recorded, const Node *root) {
    Arena *arena = view->arena;
    return kept(arena,
                view->events
                    ? location_in(&view->body, LOCATION_ITEM, SPAN_ABSENT, recorded, root)
                    : location_of_part(arena_printf(arena, "messages.%zu.body", recorded), root));
}

const Node *prefix_node(Arena *arena, Span prefix) {
    Node *node = node_new_root(arena, NODE_STRING, CONTENT_JSON, prefix);
    node->text = prefix;
    return node;
}

const Location *location_of_prefix(Arena *arena, const Location *message, const Node *prefix) {
    return kept(arena, location_in(message->parent, LOCATION_MEMBER, SPAN("(prefix)"), 0, prefix));
}

bool conversation_is_endless(const Transaction *recorded) {
    return transaction_is_websocket(recorded) || transaction_may_be_left(recorded) ||
           (!recorded->response->complete && message_is_event_stream(recorded->response));
}

bool was_left_in_mid_flow(const Transaction *recorded) {
    if (!conversation_is_endless(recorded))
        return false;
    int64_t left_us = recorded->closed_at.t_us;
    int64_t heard_us = recorded->t_us;
    for (size_t i = 0; i < recorded->message_count; i++) {
        const StreamMessage *message = &recorded->messages[i];
        if (message->type == MESSAGE_CLOSE && message->from == SENDER_SERVER)
            return false;
        if (message->type == MESSAGE_CLOSE)
            return message->t_us - heard_us < SILENCE_US;
        heard_us = message->recurrence == RECURRENCE_HEARTBEAT ? heard_us : message->t_us;
    }
    return left_us - heard_us < SILENCE_US;
}

bool message_raced_close(const Transaction *recorded, size_t position) {
    const StreamMessage *messages = recorded->messages;
    for (size_t i = position - MIN(position, MOST_RACING); i < position; i++) {
        if (messages[i].type == MESSAGE_CLOSE)
            return messages[position].type != MESSAGE_CLOSE;
    }
    return false;
}

static bool has_close_from_server(const Transaction *transaction) {
    for (size_t i = 0; i < transaction->message_count; i++) {
        const StreamMessage *message = &transaction->messages[i];
        if (message->type == MESSAGE_CLOSE && message->from == SENDER_SERVER)
            return true;
    }
    return false;
}

static bool was_ended_by_host(const Transaction *transaction) {
    const Message *response = transaction->response;
    return transaction->closed_by == CLOSED_BY_SERVER ||
           (message_is_event_stream(response) && response->complete &&
            response->framing != FRAMING_CLOSE);
}

bool was_dropped_by_host(const Transaction *recorded, const Transaction *answer) {
    return !message_is_grpc(recorded->request) && conversation_is_endless(recorded) &&
           !was_ended_by_host(recorded) && !has_close_from_server(recorded) &&
           !was_left_in_mid_flow(recorded) && was_ended_by_host(answer) &&
           !has_close_from_server(answer);
}

const Location *location_of_ending(void) {
    static const Location messages = {.name = SPAN_CONSTANT("messages"), .in_head = true};
    static const Location ending = {LOCATION_MEMBER, &messages, SPAN_CONSTANT("(end)"),
                                    .in_head = true};
    return &ending;
}
