// One frame of RFC 6455, section 5.2:
//
//   FIN RSV1 RSV2 RSV3 opcode:4 | MASK length:7 | 0, 2 or 8 bytes of length | 0 or 4 of key |
//   payload
#pragma once

#include "core/message/stream_message.h"

enum {
    LONGEST_FRAME_HEAD = 14,
    LONGEST_CONTROL_PAYLOAD = 125
};

typedef struct {
    MessageType type; // unless it continues a message
    bool continues;
    bool is_final;
    bool is_compressed;
    uint8_t key[4]; // zeros if it is not masked
    uint64_t length;
} FrameHead;

uint8_t frame_opcode(MessageType type);
bool frame_type_of(uint8_t opcode, MessageType *type);

// How long the head is, as far as these first bytes of it tell.
size_t frame_head_length(Span start);

// Returns what is wrong with a whole head, or NULL.
const char *frame_head_parse(Span bytes, FrameHead *head);

// Masks, or unmasks, the bytes that stand at `offset` in a payload.
void frame_mask(char *bytes, size_t len, const uint8_t key[4], uint64_t offset);

// Appends a message as one frame, not compressed. A client's is masked with `key`.
void frame_append(GString *out, const StreamMessage *message, uint32_t key);
