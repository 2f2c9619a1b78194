// One tree for every kind of body. Nodes live in the arena that they were parsed into, and point
// into the parsed bytes.
//
//   JSON        as it stands
//   JSON Lines  a list of its texts
//   events      a list of objects with "event", "id", "retry", "data" and "#comment"; the lines of
//               "data" are joined. An event that lacks its closing blank line is an item too
//   form        an object of strings
//   multipart   an object by part name, else by position. A part is an object of its headers, as
//               "@content-type" in lower case, and one member without a name: its content
//   XML         an object with one member, the root element. An element without attributes or
//               child elements is a string; any other is an object of its attributes ("@id"), its
//               child elements, and its texts, which have no name. Texts are trimmed. Comments,
//               the prolog and xmlns attributes are left out
//   HTML        a list. An element is an object, named by its tag, of its attributes and, unless it
//               is void, one list without a name: its children. A text is a string without a name,
//               with runs of white space as one space and none at its ends; a blank one is left
//               out. In pre, textarea, script and style each line that is not blank is a text of
//               its own. "#comment" and "#doctype" are strings
//   text        a list of lines, each with its line break
//   archive     an object of its members' contents, by path. A folder is null, and a link is a
//               string. Dates, owners and modes are left out
//   binary      bytes
#pragma once

#include "core/base/arena.h"
#include "core/message/message.h"

typedef enum {
    NODE_NULL,
    NODE_BOOLEAN,
    NODE_NUMBER,
    NODE_STRING,
    NODE_BYTES,
    NODE_LIST,
    NODE_OBJECT // names may repeat
} NodeKind;

typedef enum {
    CONTENT_EMPTY,
    CONTENT_JSON,
    CONTENT_JSON_LINES,
    CONTENT_EVENTS,
    CONTENT_FORM,
    CONTENT_MULTIPART,
    CONTENT_XML,
    CONTENT_HTML,
    CONTENT_TEXT,
    CONTENT_ARCHIVE,
    CONTENT_BINARY,
    CONTENT_HEAD // headers and cookies, which are no body
} Content;

typedef struct Node {
    NodeKind kind;
    Content content;   // what it is written in
    uint32_t position; // among its parent's children
    uint32_t count;    // of its own
    Span name;         // as a person reads it, such as "ns1:order"; absent for most list items
    Span key;          // what it is known by, such as "{urn:shop}order"; mostly the name
    Span text;         // a scalar's, decoded
    // As written, with its quotes or tags: a part of the `raw` of its document's root, which is all
    // of that document's bytes. Empty, but in its place, for what the parser implied. A member of
    // an archive or the content of a part is the root of a document of its own.
    Span raw;
    bool is_root;
    struct Node *parent;
    // Its children. A string that holds a JSON object or array has that as its one child, a root.
    struct Node *first;
    struct Node *last;
    struct Node *next;
} Node;

// Tells the kind from `content_type`, which may be absent, and from the bytes. What does not parse
// as its kind, or passes a limit on depth or size, is text or binary. `limit` bounds the bytes that
// archives unpack to, in all. Never NULL: no bytes give a null of CONTENT_EMPTY.
Node *document_parse(Arena *arena, Span content_type, Span bytes, size_t limit);

// `bytes` as lines, whatever they hold.
Node *document_parse_text(Arena *arena, Span bytes);

// Such as "JSON" or "an event stream".
const char *content_name(Content content);

// A node with no text yet, attached as the last child of `parent`, unless that is NULL.
Node *node_add(Arena *arena, Node *parent, NodeKind kind, Content content, Span name);

static inline bool node_is_container(const Node *node) {
    return node->kind == NODE_LIST || node->kind == NODE_OBJECT;
}

static inline const Node *node_root(const Node *node) {
    while (!node->is_root && node->parent)
        node = node->parent;
    return node;
}
