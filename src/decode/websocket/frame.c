#include "decode/websocket/frame.h"

enum {
    FINAL = 0x80,
    COMPRESSED = 0x40,
    RESERVED = 0x30,
    OPCODE = 0x0f,
    MASKED = 0x80,
    LENGTH = 0x7f,
    LENGTH_IN_TWO = 126,
    LENGTH_IN_EIGHT = 127
};

static const uint8_t OPCODES[] = {[MESSAGE_TEXT] = 1,
                                  [MESSAGE_BINARY] = 2,
                                  [MESSAGE_CLOSE] = 8,
                                  [MESSAGE_PING] = 9,
                                  [MESSAGE_PONG] = 10};

uint8_t frame_opcode(MessageType type) {
    g_assert(type < sizeof OPCODES);
    return OPCODES[type];
}

bool frame_type_of(uint8_t opcode, MessageType *type) {
    const uint8_t *found = memchr(OPCODES, opcode, sizeof OPCODES);
    if (found)
        *type = (MessageType)(found - OPCODES);
    return found != NULL;
}

static size_t length_bytes(uint8_t second) {
    return (second & LENGTH) == LENGTH_IN_EIGHT ? 8 : (second & LENGTH) == LENGTH_IN_TWO ? 2 : 0;
}

size_t frame_head_length(Span start) {
    uint8_t second = (uint8_t)span_at(start, 1);
    return 2 + length_bytes(second) + (second & MASKED ? 4 : 0);
}

const char *frame_head_parse(Span bytes, FrameHead *head) {
    const uint8_t *at = (const uint8_t *)bytes.ptr;
    size_t extra = length_bytes(at[1]);
    *head = (FrameHead){.continues = !(at[0] & OPCODE),
                        .is_final = at[0] & FINAL,
                        .is_compressed = at[0] & COMPRESSED,
                        .length = extra ? 0 : at[1] & LENGTH};
    for (size_t i = 0; i < extra; i++)
        head->length = head->length << 8 | at[2 + i];
    if (at[1] & MASKED)
        memcpy(head->key, at + 2 + extra, sizeof head->key);
    if (!head->continues && !frame_type_of(at[0] & OPCODE, &head->type))
        return "has an unknown opcode";
    if (at[0] & RESERVED)
        return "uses an unknown extension";
    if (head->length > INT64_MAX)
        return "has an impossible length";
    if (message_type_is_control(head->type) &&
        (!head->is_final || head->is_compressed || head->length > LONGEST_CONTROL_PAYLOAD))
        return "is a control frame that is fragmented, compressed or too long";
    return NULL;
}

void frame_mask(char *bytes, size_t len, const uint8_t key[4], uint64_t offset) {
    uint8_t turned[8];
    for (size_t i = 0; i < sizeof turned; i++)
        turned[i] = key[(offset + i) % 4];
    uint64_t wide = 0;
    memcpy(&wide, turned, sizeof wide);
    size_t at = 0;
    for (uint64_t word = 0; wide && at + sizeof word <= len; at += sizeof word) {
        memcpy(&word, bytes + at, sizeof word);
        word ^= wide;
        memcpy(bytes + at, &word, sizeof word);
    }
    for (; wide && at < len; at++)
        bytes[at] = (char)(bytes[at] ^ turned[at % 4]);
}

void frame_append(GString *out, const StreamMessage *message, uint32_t key) {

    size_t len = message->body.len;
    uint8_t length = len > UINT16_MAX       ? LENGTH_IN_EIGHT
                     : len >= LENGTH_IN_TWO ? LENGTH_IN_TWO
                                            : (uint8_t)len;
    bool is_masked = message->from == SENDER_CLIENT;
    g_string_append_c(out, (char)(FINAL | frame_opcode(message->type)));
    g_string_append_c(out, (char)(length | (is_masked ? MASKED : 0)));
    for (size_t i = length_bytes(length); i-- > 0;)
        g_string_append_c(out, (char)((uint64_t)len >> 8 * i));
    key = is_masked ? key : 0;
    if (is_masked)
        span_append(out, (Span){(const char *)&key, sizeof key});
    span_append(out, message->body);
    frame_mask(out->str + out->len - len, len, (const uint8_t *)&key, 0);
}
