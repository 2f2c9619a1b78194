#include "sanitise/corpus/line.h"

#include "core/base/error.h"
#include "sanitise/corpus/members.h"
#include "sanitise/corpus/writer.h"

#include <inttypes.h>

static Span head_text(const Members *members, const char *key, Presence presence) {
    return members_latin1(members, key, member(members, key, JSON_KIND_STRING, presence));
}

static void read_headers(Transaction *transaction, const Members *members, const char *key,
                         Headers *headers) {
    for (const JsonNode *pair = member_items(members, key); pair; pair = pair->next) {
        if (pair->kind != JSON_KIND_ARRAY || pair->count != 2 ||
            pair->first->kind != JSON_KIND_STRING || pair->first->next->kind != JSON_KIND_STRING) {
            members_refuse(members, key, "a list of [name, value] pairs");
            return;
        }
        Span name = members_latin1(members, key, pair->first);
        Span value = members_latin1(members, key, pair->first->next);
        transaction_add_header(transaction, headers, (Header){name, value});
    }
}

static Span read_body(const Members *members) {
    enum {
        UTF8,
        BASE64
    };
    static const char *const encodings[] = {"utf8", "base64", "withheld", NULL};
    switch (member_choice(members, "body_encoding", encodings, REQUIRED)) {
    case UTF8:
        return member_text(members, "body", REQUIRED);
    case BASE64:
        return members_base64(members, "body", member(members, "body", JSON_KIND_STRING, REQUIRED));
    default:
        if (member(members, "body", JSON_KIND_STRING, NULLABLE))
            members_refuse(members, "body", "null, since it is withheld");
        return SPAN_ABSENT;
    }
}

static Message *read_shared_fields(Transaction *transaction, const Members *members) {
    const char *const framings[] = {framing_name(FRAMING_NONE), framing_name(FRAMING_LENGTH),
                                    framing_name(FRAMING_CHUNKED), framing_name(FRAMING_CLOSE),
                                    NULL};
    Message *message = transaction_new_message(transaction);
    message->version = head_text(members, "version", NULLABLE);
    read_headers(transaction, members, "headers", &message->headers);
    read_headers(transaction, members, "trailers", &message->trailers);
    int framing = member_choice(members, "framing", framings, REQUIRED);
    message->framing = (Framing)MAX(framing, 0);
    message->body = read_body(members);
    message->body_len = member_count(members, "body_len");
    message->encoded_body = members_base64(
        members, "encoded_body", member(members, "encoded_body", JSON_KIND_STRING, NULLABLE));
    message->complete = member_bool(members, "complete");
    message->first_event = member_count(members, "first_event");
    message->last_event = member_count(members, "last_event");
    return message;
}

static Message *read_request(Transaction *transaction, const Members *members) {
    Message *request = read_shared_fields(transaction, members);
    request->method = head_text(members, "method", REQUIRED);
    request->path = head_text(members, "path", REQUIRED);
    request->query = head_text(members, "query", NULLABLE);
    return request;
}

static Message *read_response(Transaction *transaction, const Members *members) {
    Message *response = read_shared_fields(transaction, members);
    response->status = (int)member_count_or_null(members, "status");
    response->reason = head_text(members, "reason", NULLABLE);
    return response;
}

// Earlier releases wrote fewer fields.
static bool has_member(const Members *members, const char *key) {
    return members_find(members, key) != NULL;
}

static StreamMessage read_stream_message(const Members *members) {
    int from = member_choice(members, "from", SENDER_NAMES, REQUIRED);
    int type = member_choice(members, "type", MESSAGE_TYPE_NAMES, REQUIRED);
    if (type == MESSAGE_EVENT)
        members_refuse(members, "type", "that of a WebSocket's or a gRPC call's message");
    StreamMessage message = {.from = (Sender)MAX(from, 0), .type = (MessageType)MAX(type, 0)};
    message.t_us = member_microseconds(members, "t_ms", REQUIRED);
    message.event = member_count(members, "event");
    message.body = read_body(members);
    return message;
}

static Moment read_moment(const Members *members) {
    int64_t t_us = member_microseconds(members, "t_ms", REQUIRED);
    Moment moment = {t_us, member_count(members, "event")};
    if (!moment.event)
        members_refuse(members, "event", "a whole number, from 1");
    return moment;
}

static Redaction read_redaction(const Members *members) {
    Redaction redaction;
    redaction.where = member_text(members, "where", REQUIRED);
    redaction.at = member_text(members, "at", NULLABLE);
    redaction.item = member_count_or_null(members, "item");
    redaction.offset = member_count(members, "offset");
    redaction.length = member_count(members, "length");
    redaction.spelling = member_text(members, "spelling", REQUIRED);
    redaction.rule = member_text(members, "rule", REQUIRED);
    redaction.placeholder = member_text(members, "placeholder", NULLABLE);
    redaction.format =
        has_member(members, "format") ? member_text(members, "format", NULLABLE) : SPAN_ABSENT;
    return redaction;
}

static Anomaly read_anomaly(const Members *members) {
    Span kind = member_text(members, "kind", REQUIRED);
    return (Anomaly){kind, member_text(members, "detail", REQUIRED)};
}

static void read_context(Transaction *transaction, const Members *line) {
    static const char *const closers[] = {"client", "server", NULL};
    transaction->capture = member_text(line, "capture", REQUIRED);
    transaction->conn = member_count(line, "conn");
    transaction->seq = member_count(line, "seq");
    int64_t stream = has_member(line, "stream") ? member_count_or_null(line, "stream") : 0;
    transaction->stream = (uint32_t)MAX(stream, 0);
    transaction->listen = member_text(line, "listen", NULLABLE);
    transaction->upstream = member_text(line, "upstream", NULLABLE);
    transaction->scheme = member_text(line, "scheme", NULLABLE);
    if (has_member(line, "upstream_scheme"))
        transaction->upstream_scheme = member_text(line, "upstream_scheme", NULLABLE);
    transaction->exact = member_bool(line, "exact");
    transaction->t_us = member_microseconds(line, "t_ms", REQUIRED);
    transaction->time_us = member_time(line, "time");
    transaction->elapsed_us = member_microseconds(line, "elapsed_ms", NULLABLE);
    transaction->keep_alive = member_bool(line, "keep_alive");
    transaction->closed_by =
        (ClosedBy)(CLOSED_BY_CLIENT + member_choice(line, "closed_by", closers, NULLABLE));
}

static void read_contents(Transaction *transaction, const Members *line) {
    Members inner;
    const JsonNode *request = member(line, "request", JSON_KIND_OBJECT, NULLABLE);
    if (request)
        transaction->request =
            read_request(transaction, members_of(&inner, line, request, "request."));
    const JsonNode *response = member(line, "response", JSON_KIND_OBJECT, NULLABLE);
    if (response)
        transaction->response =
            read_response(transaction, members_of(&inner, line, response, "response."));
    if (request && response)
        transaction->response->call = transaction->request->path;
    for (const JsonNode *item = member_items(line, "interim"); item; item = item->next)
        transaction_add_interim(
            transaction, read_response(transaction, members_of(&inner, line, item, "interim[].")));
    const JsonNode *messages = has_member(line, "messages") ? member_items(line, "messages") : NULL;
    for (const JsonNode *item = messages; item; item = item->next)
        transaction_add_message(transaction,
                                read_stream_message(members_of(&inner, line, item, "messages[].")));
    const JsonNode *events = has_member(line, "events") ? member_items(line, "events") : NULL;
    for (const JsonNode *item = events; item; item = item->next)
        transaction_add_event(transaction,
                              read_moment(members_of(&inner, line, item, "events[].")));
    const JsonNode *closed = has_member(line, "closed_at")
                                 ? member(line, "closed_at", JSON_KIND_OBJECT, NULLABLE)
                                 : NULL;
    if (closed)
        transaction->closed_at = read_moment(members_of(&inner, line, closed, "closed_at."));
    for (const JsonNode *item = member_items(line, "redactions"); item; item = item->next)
        transaction_add_redaction(transaction,
                                  read_redaction(members_of(&inner, line, item, "redactions[].")));
    for (const JsonNode *item = member_items(line, "anomalies"); item; item = item->next)
        transaction_add_anomaly(transaction,
                                read_anomaly(members_of(&inner, line, item, "anomalies[].")));
}

static bool refuse_text(Span line, size_t offset, GError **error) {
    if (span_starts_with(line, SPAN("<<<<<<<")) || span_starts_with(line, SPAN("=======")) ||
        span_starts_with(line, SPAN(">>>>>>>")) || span_starts_with(line, SPAN("|||||||")))
        return fail_with(error, "a merge conflict marker; resolve the conflict, or extract again");
    if (span_starts_with(line, SPAN("\xff\xfe")) || span_starts_with(line, SPAN("\xfe\xff")))
        return fail_with(error, "UTF-16 text; save the corpus as UTF-8");
    if (span_at(line, 0) != '{')
        return fail_with(error, "not a JSON object, so this is no corpus line");
    if (offset >= line.len)
        return fail_with(error,
                         "the JSON is cut short; a corpus has one whole object on each line");
    return fail_with(error, "broken JSON at byte %zu", offset + 1);
}

static bool check_version(const Members *line) {
    uint64_t version = member_count(line, "v");
    if (version > CORPUS_VERSION)
        return fail_with(line->fault,
                         "corpus format version %" PRIu64 " is newer than this ofcap reads (%d); "
                         "upgrade ofcap",
                         version, CORPUS_VERSION);
    if (!version)
        members_refuse(line, "v", "a format version, from 1");
    return version;
}

Transaction *corpus_parse_line(Span line, GError **error) {
    g_auto(Arena) tree = {0};
    size_t offset = 0;
    const JsonNode *root = json_parse(&tree, line, &offset);
    if (!root || root->kind != JSON_KIND_OBJECT) {
        refuse_text(line, offset, error);
        return NULL;
    }
    g_autoptr(Transaction) transaction = transaction_new();
    GError *fault = NULL;
    Members members;
    members_open(&members, root, &transaction->arena, &fault);
    if (check_version(&members)) {
        read_context(transaction, &members);
        read_contents(transaction, &members);
    }
    if (!fault)
        return g_steal_pointer(&transaction);
    g_propagate_error(error, fault);
    return NULL;
}
