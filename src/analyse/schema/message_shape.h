// The merged shape of many requests, or of many responses.
#pragma once

#include "analyse/schema/schema.h"
#include "model/flow/candidates.h"

typedef enum {
    WHERE_PATH,
    WHERE_QUERY,
    WHERE_HEADERS,
    WHERE_COOKIES,
    WHERE_BODY, // the first that is not a list
    WHERE_MESSAGES
} Where;

// "path", "query", "headers", "cookies", "body" or "messages".
const char *where_name(Where where);

// Told by content where that is possible, since labels are often wrong.
typedef enum {
    BODY_JSON,
    BODY_FORM,
    BODY_MULTIPART,
    BODY_XML,
    BODY_TEXT,
    BODY_BINARY,
    BODY_PROTOBUF
} BodyFormat;

const char *body_format_name(BodyFormat format);

typedef struct {
    Span *media_type; // in lower case; the format's usual one if the message had none
    BodyFormat format;
    Schema schema; // a list of fields for a form, multipart and XML
} BodyShape;

// Zeroed, it is ready to use. It owns all that it points to.
typedef struct {
    uint64_t samples;
    Schema lists[WHERE_BODY];
    GPtrArray *bodies;      // of BodyShape; or NULL
    uint64_t unread_bodies; // withheld or cut short
} MessageShape;

// Gives all spellings of a header's name as the first that was seen.
typedef struct HeaderNames HeaderNames;
HeaderNames *header_names_new(void);
void header_names_free(HeaderNames *names);
Span header_names_first_form(HeaderNames *names, Span name);

// XML that holds data: not a page or a picture.
bool media_type_is_xml(Span media_type);

// Whether a body is JSON, which can be found out ahead, on another thread.
typedef enum {
    JSON_UNCHECKED,
    JSON_VALID,
    JSON_INVALID
} JsonCheck;

// `message` may be NULL.
JsonCheck message_check_json(const Message *message);

// Adds the request or the response. The caller then adds the path's parameters to their list.
void message_shape_add(MessageShape *shape, Transaction *transaction, Role role, HeaderNames *names,
                       JsonCheck check);

// The messages of a stream that have one sender and one kind.
typedef struct {
    Sender from;
    MessageType type;
    Span *name;
    uint64_t first_index;
    MessageShape shape; // of bodies alone
} KindShape;

// An array of KindShape, which owns them.
GPtrArray *kind_shapes_new(void);
void kind_shapes_add(GPtrArray *kinds, Transaction *transaction, uint64_t index);

void message_shape_merge(MessageShape *into, const MessageShape *from);
void message_shape_settle(MessageShape *shape);

static inline size_t message_shape_body_count(const MessageShape *shape) {
    return shape->bodies ? shape->bodies->len : 0;
}

static inline const BodyShape *message_shape_body(const MessageShape *shape, size_t index) {
    g_assert(shape->bodies);
    return shape->bodies->pdata[index];
}

void message_shape_clear(MessageShape *shape);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MessageShape, message_shape_clear)
