// Where a value stands in an answer. Locations are linked from the inside out, and are written as
// text only when someone asks.
#pragma once

#include "decode/document/document.h"
#include "model/flow/meaning.h"

typedef enum {
    LOCATION_PART,   // the status, the headers, the body: `name` is such as "response.body"
    LOCATION_MEMBER, // of an object, an element, a form or a head
    LOCATION_ENTRY,  // a member whose key is data, such as an id
    LOCATION_ITEM,   // of a list
    LOCATION_REPEAT, // one of several members with one name; its parent is that name
    LOCATION_KEY,    // an entry's key, as a value
    LOCATION_WORD    // `name` is a part of its parent's text
} LocationKind;

#define ANY_POSITION SIZE_MAX

typedef struct Location {
    LocationKind kind;
    const struct Location *parent;
    Span name;
    size_t position;
    const Node *node; // what stands there on the expected side, else on the actual; may be NULL
    const Node *line; // in text, HTML or events: the nearest node that has a line number
    bool in_head;     // among headers or trailers
} Location;

// People name a place in these by its line, and rules by the words around it.
static inline bool content_has_lines(Content content) {
    return content == CONTENT_TEXT || content == CONTENT_HTML || content == CONTENT_EVENTS;
}

static inline Location location_of_part(Span where, const Node *root) {
    return (Location){
        .name = where, .node = root, .in_head = root && root->content == CONTENT_HEAD};
}

static inline Location location_in(const Location *parent, LocationKind kind, Span name,
                                   size_t position, const Node *node) {
    bool has_line = node && !node->is_root && content_has_lines(node->content);
    return (Location){kind,           parent, name, position, node, has_line ? node : parent->line,
                      parent->in_head};
}

// `word` is a part of the text at `parent`.
static inline Location location_of_word(const Location *parent, Span word) {
    return location_in(parent, LOCATION_WORD, word, 0, parent->node);
}

static inline Location location_of_key(const Location *entry) {
    return location_in(entry, LOCATION_KEY, entry->name, 0, entry->node);
}

Span location_where(const Location *location);

// The header that the location is, or is in; else absent.
Span location_header(const Location *location);

// The nearest name: a header's, a member's or a cookie's. May be absent.
Span location_name(const Location *location);

// Whether it is a cookie, or something in one.
bool location_is_in_cookie(const Location *location);

typedef enum {
    STYLE_OF_REPORT,  // /items/0/id, Set-Cookie, line 12
    STYLE_OF_RULE,    // the same without lines; the rest is the rule's detail
    STYLE_OF_NUMBERS, // a rule's, with the numbers of Protocol Buffers for their names
    STYLE_OF_KEY      // tells each node of a part from every other
} LocationStyle;

// Appends the path within the part. `general` puts * for positions and ids.
void location_append(GString *out, const Location *location, LocationStyle style, bool general);

// Appends the part and the path as a key: "response.body /items/0/id". Words share their string's.
void location_append_key(GString *out, const Location *location);

// Whether the words around it are part of how a rule names it.
static inline bool location_has_context(const Location *location) {
    return location->kind == LOCATION_WORD ||
           (location->line && location->node && !node_is_container(location->node) &&
            content_has_lines(location->node->content));
}

// Appends what a rule gives after the path: a cookie's name and attribute, "key", or a word's
// context of some `width`.
void location_append_detail(GString *out, const Location *location, unsigned width);

// For a word, or anything that has a line: the text around it, and its own bytes there.
typedef struct {
    Span text;
    Span word;
} Surroundings;
Surroundings location_surroundings(const Location *location);

// Cheaper than location_meaning.
bool location_is_named_id(const Location *location);

// `path` is the request's, for a value that nothing else names.
Meaning location_meaning(const Location *location, Span path);

// Whether a key is data, as in {"1001": {}}, and no field's name.
bool key_looks_like_id(Span key);

// The same for a member, whose name may be a field's number.
static inline bool member_looks_like_id(const Node *member) {
    return !member->protobuf && key_looks_like_id(member->name);
}
