#include "decode/values/field.h"

typedef struct {
    Field field;
    FieldVisitor visit;
    void *context;
    HeaderTest passes_over; // or NULL
} FieldWalk;

static void visit_part(FieldWalk *walk, Part part, Span *bytes) {
    walk->field.part = part;
    walk->field.bytes = bytes;
    if (bytes->len)
        walk->visit(&walk->field, walk->context);
}

static void visit_headers(FieldWalk *walk, Headers *headers, Part name_part, Part value_part) {
    for (size_t i = 0; i < headers->count; i++) {
        walk->field.item = (int64_t)i;
        if (walk->passes_over && value_part == PART_HEADER &&
            walk->passes_over(&walk->field, &headers->items[i], walk->context))
            continue;
        visit_part(walk, name_part, &headers->items[i].name);
        walk->field.name = span_trim(headers->items[i].name);
        visit_part(walk, value_part, &headers->items[i].value);
        walk->field.name = SPAN_ABSENT;
    }
    walk->field.item = NO_ITEM;
}

static void visit_message(FieldWalk *walk, Message *message, Role role, size_t index) {
    if (!message)
        return;
    walk->field = (Field){.role = role, .index = index, .item = NO_ITEM, .message = message};
    visit_part(walk, PART_METHOD, &message->method);
    visit_part(walk, PART_PATH, &message->path);
    visit_part(walk, PART_QUERY, &message->query);
    visit_part(walk, PART_REASON, &message->reason);
    visit_part(walk, PART_VERSION, &message->version);
    visit_headers(walk, &message->headers, PART_HEADER_NAME, PART_HEADER);
    visit_headers(walk, &message->trailers, PART_TRAILER_NAME, PART_TRAILER);
    visit_part(walk, PART_BODY, &message->body);
}

void fields_of_message_sparsely(Message *message, Role role, HeaderTest passes_over,
                                FieldVisitor visit, void *context) {
    visit_message(&(FieldWalk){.visit = visit, context, passes_over}, message, role, 0);
}

void fields_of_message(Message *message, Role role, FieldVisitor visit, void *context) {
    fields_of_message_sparsely(message, role, NULL, visit, context);
}

void field_of_stream_message(const Transaction *transaction, size_t position, FieldVisitor visit,
                             void *context) {
    StreamMessage *streamed = &transaction->messages[position];
    const Message *head =
        streamed->from == SENDER_CLIENT ? transaction->request : transaction->response;
    bool has_type = head && streamed->type == MESSAGE_GRPC;
    Header type = {SPAN("Content-Type"), has_type
                                             ? headers_find(&head->headers, SPAN("Content-Type"))
                                             : message_content_type(streamed)};
    Message message = {.method = SPAN(""),
                       .path = SPAN(""),
                       .call = has_type && transaction->request ? transaction->request->path
                                                                : SPAN_ABSENT,
                       .status = NO_STATUS,
                       .headers = {&type, type.value.ptr != NULL},
                       .body = streamed->body,
                       .complete = true,
                       .first_event = streamed->event,
                       .last_event = streamed->event};
    Field field = {streamed->from == SENDER_CLIENT ? ROLE_REQUEST : ROLE_RESPONSE, position + 1,
                   .item = NO_ITEM, .message = &message};
    visit_part(&(FieldWalk){field, visit, context, NULL}, PART_BODY, &streamed->body);
}

void fields_of_stream(const Transaction *transaction, FieldVisitor visit, void *context) {
    for (size_t i = 0; i < transaction->message_count; i++)
        field_of_stream_message(transaction, i, visit, context);
}

void fields_of_transaction_sparsely(Transaction *transaction, HeaderTest passes_over,
                                    FieldVisitor visit, void *context) {
    FieldWalk walk = {.visit = visit, context, passes_over};
    visit_message(&walk, transaction->request, ROLE_REQUEST, 0);
    visit_message(&walk, transaction->response, ROLE_RESPONSE, 0);
    for (size_t i = 0; i < transaction->interim_count; i++)
        visit_message(&walk, &transaction->interim[i], ROLE_INTERIM, i);
    fields_of_stream(transaction, visit, context);
    for (size_t i = 0; i < transaction->anomaly_count; i++) {
        walk.field = (Field){.role = ROLE_ANOMALY, .index = i, .item = NO_ITEM};
        visit_part(&walk, PART_DETAIL, &transaction->anomalies[i].detail);
    }
}

void fields_of_transaction(Transaction *transaction, FieldVisitor visit, void *context) {
    fields_of_transaction_sparsely(transaction, NULL, visit, context);
}

void field_append_where(GString *out, const Field *field) {
    static const char *const roles[] = {"request", "response", "interim", "anomalies"};
    static const char *const parts[] = {"method",   "path",         "query",   "reason",
                                        "version",  "header_names", "headers", "trailer_names",
                                        "trailers", "body",         "detail"};
    if (field_is_streamed(field))
        g_string_append_printf(out, "messages.%zu", field->index - 1);
    else
        span_append(out, span_of_string(roles[field->role]));
    if (field->role == ROLE_INTERIM || field->role == ROLE_ANOMALY)
        g_string_append_printf(out, ".%zu", field->index);
    span_append(g_string_append_c(out, '.'), span_of_string(parts[field->part]));
}

size_t where_message(Span where) {
    uint64_t position = 0;
    size_t start = strlen("messages.");
    return span_starts_with(where, SPAN("messages.")) &&
                   span_to_uint64(span_slice(where, start, span_until(where, start, ". ")),
                                  &position)
               ? position
               : SIZE_MAX;
}

bool where_is_sent(const Transaction *transaction, Span where) {
    size_t position = where_message(where);
    return position < transaction->message_count
               ? transaction->messages[position].from == SENDER_CLIENT
               : span_starts_with(where, SPAN("request."));
}

// Records are in the order of their fields, so those of many messages need not all be read.
static size_t first_record_from(const Transaction *transaction, size_t position) {
    size_t low = 0;
    for (size_t high = transaction->redaction_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        Span where = transaction->redactions[middle].where;
        size_t own = where_message(where);
        if (own == SIZE_MAX ? !span_starts_with(where, SPAN("anomalies.")) : own < position)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

size_t field_records(const Transaction *transaction, const Field *field, Redaction **first) {
    *first = transaction->redactions;
    if (!field_is_streamed(field) || !transaction->redaction_count)
        return transaction->redaction_count;
    size_t start = first_record_from(transaction, field->index - 1);
    *first += start;
    return first_record_from(transaction, field->index) - start;
}

Span splice_edits(Arena *arena, Span bytes, const Edit *edits, size_t count) {
    size_t len = bytes.len;
    for (size_t i = 0; i < count; i++)
        len = len - edits[i].length + edits[i].replacement.len;
    char *spliced = arena_take(arena, len + 1);
    char *out = spliced;
    size_t at = 0;
    for (size_t i = 0; i < count; i++) {
        g_assert(at <= edits[i].offset && edits[i].offset + edits[i].length <= bytes.len);
        out = mempcpy(out, bytes.ptr + at, edits[i].offset - at);
        out = mempcpy(out, edits[i].replacement.ptr, edits[i].replacement.len);
        at = edits[i].offset + edits[i].length;
    }
    out = mempcpy(out, bytes.ptr + at, bytes.len - at);
    *out = '\0';
    return (Span){spliced, len};
}

Span *message_field(Message *message, Part part, int64_t item) {
    switch (part) {
    case PART_METHOD:
        return &message->method;
    case PART_PATH:
        return &message->path;
    case PART_QUERY:
        return &message->query;
    case PART_HEADER:
        return &message->headers.items[item].value;
    case PART_TRAILER:
        return &message->trailers.items[item].value;
    default:
        return &message->body;
    }
}
