#include "analyse/diff/answer.h"

#include "core/base/words.h"
#include "core/message/placeholder.h"
#include "decode/document/head.h"
#include "decode/document/protobuf.h"
#include "model/flow/candidates.h"
#include "model/flow/recording.h"

Span answer_where(Arena *arena, size_t part) {
    return part == ANSWER_HEADERS ? SPAN("response.headers")
           : part == ANSWER_BODY  ? WHERE_BODY
           : part == ANSWER_TRAILERS
               ? SPAN("response.trailers")
               : arena_printf(arena, "interim.%zu.headers", part - ANSWER_INTERIM);
}

static const Headers *headers_of(const Transaction *transaction, size_t part) {
    if (part >= ANSWER_INTERIM)
        return part - ANSWER_INTERIM < transaction->interim_count
                   ? &transaction->interim[part - ANSWER_INTERIM].headers
                   : NULL;
    const Message *response = transaction->response;
    return part == ANSWER_HEADERS ? &response->headers
           : response->complete   ? &response->trailers
                                  : NULL;
}

void answer_name_secret_numbers(Arena *arena, Node *node) {
    uint64_t number = 0;
    if (node->kind == NODE_NUMBER && span_starts_with(node->text, SPAN(SECRET_NUMBER_PREFIX)) &&
        span_to_uint64(span_from(node->text, strlen(SECRET_NUMBER_PREFIX)), &number))
        node->text = placeholder_text(arena, number);
    for (Node *child = node->first; child; child = child->next)
        answer_name_secret_numbers(arena, child);
}

static bool is_event_stream(const Message *message) {
    return span_equal_nocase(message_media_type(message), SPAN("text/event-stream"));
}

// The first `*count` whole lines, or events; sets `*count` to how many there were. Binary data is
// counted in bytes.
static Span heard(const Message *message, size_t *count) {
    Span body = message->body;
    if (span_find_byte(body, '\0') != SPAN_NOT_FOUND)
        return span_slice(body, 0, *count = MIN(*count, body.len));
    size_t end = 0;
    size_t taken = 0;
    bool by_event = is_event_stream(message);
    for (size_t at = 0, next; taken < *count && (next = span_until(body, at, "\n")) < body.len;
         at = next + 1) {
        bool is_blank = !span_trim(span_slice(body, at, next)).len;
        if (by_event && !is_blank)
            continue;
        taken += !by_event || at > end;
        end = next + 1;
    }
    *count = taken;
    return span_slice(body, 0, end);
}

size_t answer_lines_heard(const Transaction *recorded, Transaction *const *answers, size_t count) {
    size_t lines = ALL_LINES;
    if (!transaction_may_be_left(recorded))
        return lines;
    const Message *stream = recorded->response;
    bool all_ended = !stream || stream->complete;
    for (size_t i = 0; i < count; i++) {
        const Message *answer = answers[i] ? answers[i]->response : NULL;
        all_ended &= !answer || answer->complete;
        // If the source does not hold what was heard, the shortest answer stands in for it.
        if (answer && answer->body.ptr && !(stream && stream->body.ptr))
            heard(answer, &lines);
    }
    if (stream && stream->body.ptr)
        heard(stream, &lines);
    return all_ended ? ALL_LINES : lines;
}

// An answer without messages may be one block of headers, which a client takes for its trailers.
// The status is compared apart.
static const Headers *metadata_of(Arena *arena, const Message *response, size_t part) {
    bool is_one_block = message_is_trailers_only(response);
    const Headers *block =
        is_one_block || part == ANSWER_HEADERS ? &response->headers : &response->trailers;
    Headers *own = arena_new(arena, Headers, 1);
    own->items = arena_new(arena, Header, block->count);
    for (const Header *header = block->items; header < block->items + block->count; header++) {
        bool is_of_http = header_is_routine(header->name) || word_is_among(header->name, "Trailer");
        if (!span_equal_nocase(header->name, SPAN("grpc-status")) &&
            (!is_one_block || is_of_http == (part == ANSWER_HEADERS)) &&
            (header->value.len || !span_equal_nocase(header->name, SPAN("grpc-message"))))
            own->items[own->count++] = *header;
    }
    return own;
}

Node *answer_parse(Arena *arena, const Transaction *transaction, size_t part, size_t lines,
                   size_t limit) {
    const Message *response = transaction->response;
    if (part != ANSWER_BODY) {
        const Headers *headers = headers_of(transaction, part);
        if (!headers)
            return NULL;
        bool is_grpc = part < ANSWER_INTERIM && message_is_grpc(response);
        if (is_grpc)
            headers = metadata_of(arena, response, part);
        bool is_bodiless = response_is_bodiless(response) && !is_grpc;
        return headers ? head_parse(arena, headers, is_bodiless && part == ANSWER_HEADERS) : NULL;
    }
    if (!response->body.ptr)
        return NULL;
    Node *message = protobuf_parse_body(arena, transaction, ROLE_RESPONSE);
    if (message)
        return message;
    Span bytes = lines == ALL_LINES ? response->body : heard(response, &lines);
    Node *body =
        document_parse(arena, headers_find(&response->headers, SPAN("Content-Type")), bytes, limit);
    if (transaction->redaction_count &&
        span_find(bytes, SPAN(SECRET_NUMBER_PREFIX)) != SPAN_NOT_FOUND)
        answer_name_secret_numbers(arena, body);
    return body;
}

bool answers_agree(const Transaction *a, const Transaction *b, size_t part) {
    if (part == ANSWER_BODY)
        return a->response->body.ptr && b->response->body.ptr &&
               span_equal(a->response->body, b->response->body);
    if (part == ANSWER_TRAILERS &&
        (message_is_trailers_only(a->response) || message_is_trailers_only(b->response)))
        return false;
    const Headers *left = headers_of(a, part);
    const Headers *right = headers_of(b, part);
    bool same = left && right && left->count == right->count;
    for (size_t i = 0; same && i < left->count; i++)
        same = span_equal_short(left->items[i].name, right->items[i].name) &&
               span_equal_short(left->items[i].value, right->items[i].value);
    return same;
}

static bool is_refusal(int status) {
    return status >= 400 || status == NO_STATUS;
}

bool answers_are_unrelated(const Message *a, const Message *b) {
    int left = status_as_http(message_status(a));
    int right = status_as_http(message_status(b));
    return is_refusal(left) != is_refusal(right) || (is_refusal(left) && left / 100 != right / 100);
}

const Location *location_of_surplus(void) {
    static const Location body = {.name = SPAN_CONSTANT("response.body"), .in_head = true};
    static const Location surplus = {LOCATION_MEMBER, &body, SPAN_CONSTANT("(surplus)"),
                                     .in_head = true};
    return &surplus;
}

bool location_is_digest(const Location *location) {
    return word_is_among(location_header(location),
                         "ETag Content-MD5 Digest Content-Digest Repr-Digest");
}
