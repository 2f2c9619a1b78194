#include "model/flow/seen_answers.h"

#include "model/endpoint/endpoint.h"

static bool has_records(const Transaction *transaction) {
    for (size_t i = 0; i < transaction->redaction_count; i++) {
        if (span_equal(transaction->redactions[i].where, SPAN("response.body")))
            return true;
    }
    return false;
}

uint64_t body_hash(const Message *message, uint64_t stamp) {
    uint64_t parts[] = {span_hash(message->body),
                        span_hash(headers_find(&message->headers, SPAN("Content-Type"))), stamp};
    return span_hash((Span){(const char *)parts, sizeof parts});
}

uint64_t answer_body_hash(const Transaction *transaction, const Field *field, uint64_t stamp) {
    const Message *response = transaction->response;
    bool is_plain = response && field->bytes == &response->body && !transaction->message_count &&
                    !field_is_protobuf(field);
    return is_plain ? body_hash(response, stamp) : 0;
}

uint64_t answer_body_key(const Transaction *transaction, const Field *field, uint64_t stamp) {
    return has_records(transaction) ? 0 : answer_body_hash(transaction, field, stamp);
}

uint64_t answer_key(const Transaction *transaction, const Field *field, uint64_t stamp) {
    const Message *request = transaction->request;
    if (field->bytes->len < SHORTEST_SEEN_ANSWER || !request || !request->body.ptr ||
        request->body.len)
        return 0;
    uint64_t body = answer_body_key(transaction, field, stamp);
    if (!body)
        return 0;
    uint64_t parts[] = {body,
                        (uint64_t)transaction->response->status,
                        (uint64_t)message_status(transaction->response),
                        span_hash(request->method),
                        span_hash(endpoint_method(request)),
                        span_hash(request->path),
                        span_hash(request->query)};
    return span_hash((Span){(const char *)parts, sizeof parts});
}
