#include "core/message/stream_message.h"

const char *const SENDER_NAMES[] = {"client", "server", NULL};
const char *const MESSAGE_TYPE_NAMES[] = {"text", "binary", "close", "ping",
                                          "pong", "grpc",   "event", NULL};

enum {
    NO_CODE = 1005
};

Span message_content_type(const StreamMessage *message) {
    return message->type == MESSAGE_EVENT ? SPAN("text/event-stream") : SPAN_ABSENT;
}

unsigned close_code(Span body) {
    return body.len < 2 ? NO_CODE : (unsigned)((uint8_t)body.ptr[0] << 8 | (uint8_t)body.ptr[1]);
}

Span close_reason(Span body) {
    return span_from(body, MIN(body.len, 2));
}
