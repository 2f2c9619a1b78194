#include "decode/document/message.h"

#include "decode/document/protobuf.h"
#include "decode/document/readers.h"

enum {
    LONGEST_PREFIX = 64,
    RECORD_SEPARATOR = 0x1e
};

static Node *read_close(Arena *arena, Span body) {
    Node *root = node_new_root(arena, NODE_OBJECT, CONTENT_JSON, body);
    Node *code = node_add(arena, root, NODE_NUMBER, CONTENT_JSON, SPAN("code"));
    code->text = code->raw = arena_printf(arena, "%u", close_code(body));
    node_add_string(arena, root, SPAN("reason"), close_reason(body), close_reason(body));
    return root;
}

static Node *read_protobuf(Arena *arena, const Transaction *call, const StreamMessage *message) {
    size_t position = call ? ((uintptr_t)message - (uintptr_t)call->messages) / sizeof *message : 0;
    if (call && position < call->message_count)
        return protobuf_parse_message(arena, call, position);
    Header type = {SPAN("Content-Type"), SPAN("application/grpc")};
    Message head = {.headers = {&type, 1}};
    Transaction alone = {.request = call ? call->request : &head,
                         .response = call ? call->response : &head,
                         .messages = (StreamMessage *)message,
                         .message_count = 1};
    return protobuf_parse_message(arena, &alone, 0);
}

MessageDocument message_parse(Arena *arena, const StreamMessage *message, size_t limit) {
    return message_parse_in(arena, NULL, message, limit);
}

MessageDocument message_parse_in(Arena *arena, const Transaction *transaction,
                                 const StreamMessage *message, size_t limit) {
    Span body = message->body;
    Node *fields =
        message->type == MESSAGE_GRPC ? read_protobuf(arena, transaction, message) : NULL;
    if (fields)
        return (MessageDocument){SPAN(""), fields};
    if (!body.ptr || message->type == MESSAGE_CLOSE)
        return (MessageDocument){SPAN(""), body.ptr ? read_close(arena, body) : NULL};
    size_t start = span_until(span_slice(body, 0, MIN(body.len, LONGEST_PREFIX)), 0, "{[");
    Span json = span_from(body, start);
    json.len -= json.len && json.ptr[json.len - 1] == RECORD_SEPARATOR;
    bool may_be_json = message->type <= MESSAGE_PONG && byte_in(span_at(json, 0), "{[");
    Node *root = may_be_json ? read_json(arena, json) : NULL;
    if (root)
        return (MessageDocument){span_slice(body, 0, start), root};
    return (MessageDocument){SPAN(""),
                             document_parse(arena, message_content_type(message), body, limit)};
}
