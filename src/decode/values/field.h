// A field is one run of a transaction's bytes: a path, one header's value, a body. Values are
// found in fields, and edits are spliced into them.
#pragma once

#include "core/message/transaction.h"
#include "decode/protobuf/reader.h"

typedef enum {
    ROLE_REQUEST,
    ROLE_RESPONSE,
    ROLE_INTERIM,
    ROLE_ANOMALY
} Role;

typedef enum {
    PART_METHOD,
    PART_PATH,
    PART_QUERY,
    PART_REASON,
    PART_VERSION,
    PART_HEADER_NAME,
    PART_HEADER,
    PART_TRAILER_NAME,
    PART_TRAILER,
    PART_BODY,
    PART_DETAIL
} Part;

typedef struct {
    Role role;
    size_t index; // of an interim response or an anomaly; of a stream's message, from 1
    Part part;
    int64_t item;     // the position among the headers or trailers; else NO_ITEM
    Span name;        // a header's or trailer's, trimmed; else absent
    Message *message; // NULL for an anomaly
    Span *bytes;      // in the transaction: assigning to it edits the transaction
} Field;

typedef void (*FieldVisitor)(const Field *field, void *context);

static inline Field field_of_body(Message *message, Role role, size_t index) {
    return (Field){role, index, PART_BODY, NO_ITEM, SPAN_ABSENT, message, &message->body};
}

// The bytes of a request's method, path, query or body, or of a header's or a trailer's value.
Span *message_field(Message *message, Part part, int64_t item);

// These visit each field that is not empty, in the order of a corpus line.
void fields_of_message(Message *message, Role role, FieldVisitor visit, void *context);
void fields_of_transaction(Transaction *transaction, FieldVisitor visit, void *context);

// Of `place`, only the role, index, item and message are set.
typedef bool (*HeaderTest)(const Field *place, const Header *header, void *context);

// The same, but for the name and the value of each header that `passes_over` takes.
void fields_of_message_sparsely(Message *message, Role role, HeaderTest passes_over,
                                FieldVisitor visit, void *context);
void fields_of_transaction_sparsely(Transaction *transaction, HeaderTest passes_over,
                                    FieldVisitor visit, void *context);

// A message of a stream is visited as the body of a request or a response, by its sender. The
// field's `message` is made for the visit.
void field_of_stream_message(const Transaction *transaction, size_t position, FieldVisitor visit,
                             void *context);
void fields_of_stream(const Transaction *transaction, FieldVisitor visit, void *context);

static inline bool field_is_streamed(const Field *field) {
    return field->role <= ROLE_RESPONSE && field->index;
}

// The position of the message that `where`, such as "messages.3.body", is in; else SIZE_MAX.
size_t where_message(Span where);

// Whether the client sent what stands at `where`.
bool where_is_sent(const Transaction *transaction, Span where);

// A run of the transaction's records, among which are all of the field's. Returns its length.
size_t field_records(const Transaction *transaction, const Field *field, Redaction **first);

// Appends "request.headers", "response.body", "interim.0.reason", "messages.3.body" and so on.
void field_append_where(GString *out, const Field *field);

// Whether the field is a message of Protocol Buffers, which `root` then is.
static inline bool field_open_protobuf(const Field *field, ProtobufValue *root) {
    return field->part == PART_BODY &&
           protobuf_open(field->message, field->role != ROLE_REQUEST, *field->bytes, root);
}

static inline bool field_is_protobuf(const Field *field) {
    ProtobufValue root;
    return field_open_protobuf(field, &root);
}

typedef struct {
    size_t offset;
    size_t length;
    Span replacement;
} Edit;

// The bytes with each edit made, in `arena`. Edits are in order and do not overlap.
Span splice_edits(Arena *arena, Span bytes, const Edit *edits, size_t count);
