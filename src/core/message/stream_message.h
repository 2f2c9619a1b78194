// One of the messages that follow a request's head: a WebSocket's, or a gRPC call's. It owns
// nothing: its body lives as long as the transaction that holds it.
#pragma once

#include "core/base/span.h"

typedef enum {
    SENDER_CLIENT,
    SENDER_SERVER
} Sender;

typedef enum {
    MESSAGE_TEXT,
    MESSAGE_BINARY,
    MESSAGE_CLOSE, // its body is empty, or a code in two bytes and then a reason
    MESSAGE_PING,
    MESSAGE_PONG,
    MESSAGE_GRPC,
    MESSAGE_EVENT // of an event stream, in a replay alone: a corpus has it in the body
} MessageType;

// Whether a message comes with time, and not because of what a client did.
typedef enum {
    RECURRENCE_NONE,
    RECURRENCE_TIMED,    // but it says something, as a ticker's does
    RECURRENCE_HEARTBEAT // or it answers one
} Recurrence;

typedef struct {
    Sender from;
    MessageType type;
    int64_t t_us;         // when its last byte came, in microseconds into the capture
    uint64_t event;       // the capture's event for that byte
    Span body;            // unmasked, joined and decompressed; absent if it is withheld
    bool is_compressed;   // of gRPC: the body still is, until transaction_decompress
                          // These two are for a replay, and are in no corpus.
    uint32_t counterpart; // the recorded message that it is or stands for, from 1; else 0
    Recurrence recurrence;
} StreamMessage;

// As the corpus spells them, by value. Each list ends with NULL.
extern const char *const SENDER_NAMES[];
extern const char *const MESSAGE_TYPE_NAMES[];

static inline bool message_type_is_control(MessageType type) {
    return type == MESSAGE_CLOSE || type == MESSAGE_PING || type == MESSAGE_PONG;
}

// What its body would be sent as in HTTP; absent if only the content or its call can tell.
Span message_content_type(const StreamMessage *message);

// Of a close's body. One without a code has 1005, as RFC 6455 has it.
unsigned close_code(Span body);
Span close_reason(Span body);
