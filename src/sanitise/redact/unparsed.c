#include "sanitise/redact/unparsed.h"

#include "core/base/words.h"
#include "decode/values/coding.h"
#include "decode/values/field.h"

// Of media types that are read in any encoding, or are a file and not a call's arguments.
#define UNSUSPECTED_WORDS "text json xml form multipart zip tar image audio video font pdf"
#define CAUTION(what)                                                                              \
    "binary " what ", such as MessagePack or CBOR, are not parsed, so a password in one may "      \
    "stay; 'ofcap audit --secret' finds one that you know"

static bool has_binary_message(const Transaction *transaction) {
    for (size_t i = 0; i < transaction->message_count; i++) {
        const StreamMessage *message = &transaction->messages[i];
        if (message->type == MESSAGE_BINARY && message->body.len && !span_is_utf8(message->body))
            return true;
    }
    return false;
}

static bool has_binary_body(Message *request) {
    Span body = request->body;
    if (!body.len ||
        name_has_word(headers_find(&request->headers, SPAN("Content-Type")), UNSUSPECTED_WORDS))
        return false;
    Field field = field_of_body(request, ROLE_REQUEST, 0);
    return (!span_is_utf8(body) || span_find_byte(body, '\0') != SPAN_NOT_FOUND) &&
           !bytes_are_compressed(body) && !field_is_protobuf(&field);
}

unsigned unparsed_in(const Transaction *transaction) {
    return (has_binary_message(transaction) ? UNPARSED_MESSAGES : 0U) |
           (transaction->request && has_binary_body(transaction->request) ? UNPARSED_REQUEST_BODY
                                                                          : 0U);
}

const char *unparsed_take_caution(unsigned *kinds) {
    unsigned kind = *kinds & -*kinds;
    *kinds -= kind;
    return kind == UNPARSED_MESSAGES ? CAUTION("WebSocket messages") : CAUTION("request bodies");
}
