#include "sanitise/redact/stream_topic.h"

#include "decode/values/randomness.h"
#include "model/flow/message_kind.h"

enum {
    LOOK_BACK = 3,
    SHORTEST_TOKEN = 16
};

static Topic topic_at(StreamTopics *topics, size_t position) {
    const StreamMessage *message = &topics->transaction->messages[position];
    if (topics->positions[message->from] != position + 1) {
        g_auto(Arena) arena = {0};
        Span kind = message_kind_of(&arena, message);
        // An object's keys are judged one by one.
        bool is_name = span_find_byte(kind, '+') == SPAN_NOT_FOUND;
        topics->topics[message->from] =
            is_name ? names_match(topics->names, kind)->topic : TOPIC_NONE;
        topics->positions[message->from] = position + 1;
    }
    return topics->topics[message->from];
}

Topic stream_topic(StreamTopics *topics, size_t position) {
    const StreamMessage *messages = topics->transaction->messages;
    Topic topic = topic_at(topics, position);
    for (size_t i = position;
         messages[position].from == SENDER_SERVER && i-- > position - MIN(position, LOOK_BACK);) {
        if (messages[i].from == SENDER_CLIENT && !message_type_is_control(messages[i].type))
            return !topic && topic_at(topics, i) == TOPIC_LOGIN ? TOPIC_LOGIN : topic;
    }
    return topic;
}

Span subprotocols_take_token(Span *list) {
    for (Span item; span_split(list, ',', &item);) {
        item = span_trim(item);
        // As in "bearer.k3Xq...". A JWT is found whole, by its format.
        const char *dot = item.len ? memrchr(item.ptr, '.', item.len) : NULL;
        if (dot && !span_starts_with(item, SPAN("eyJ")))
            item = span_between(dot + 1, span_end(item));
        if (item.len >= SHORTEST_TOKEN && looks_generated(item))
            return item;
    }
    return SPAN_ABSENT;
}
