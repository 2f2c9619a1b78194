// Where a value stands in an answer. Places are linked on the stack, and are written out only when
// someone asks.
#pragma once

#include "decode/values/meaning.h"

typedef enum {
    PLACE_PART,   // the status, the headers, the body: `key` is such as "response.body"
    PLACE_NAME,   // a header or a form's field
    PLACE_MEMBER, // of a JSON object or an XML element
    PLACE_ENTRY,  // a member whose key is an id
    PLACE_ITEM,   // of an array
    PLACE_REPEAT, // one of several members with one name
    PLACE_KEY,    // an entry's key, as a value
    PLACE_DETAIL, // a cookie, or its attribute
    PLACE_LINE,   // of text; `text` is all of the expected side's
    PLACE_OFFSET, // in binary data
    PLACE_WORD    // `key` is a part of `text`
} PlaceKind;

#define ANY_POSITION SIZE_MAX

typedef struct Place {
    PlaceKind kind;
    const struct Place *parent;
    Span key;
    size_t position;
    Span text;
    bool is_form;  // a body whose members are fields
    bool in_head;  // among headers or trailers
    bool by_shape; // in a list whose length varies, where values do not stand for each other
} Place;

static inline Place place_in(const Place *parent, PlaceKind kind, Span key, size_t position) {
    return (Place){.kind = kind,
                   .parent = parent,
                   .key = key,
                   .position = position,
                   .in_head = parent->in_head,
                   .by_shape = parent->by_shape};
}

Span place_where(const Place *place);

// The header that the place is, or is in; else absent.
Span place_header(const Place *place);

// The nearest name: a header's, a member's or a cookie's. May be absent.
Span place_name(const Place *place);

// Appends the place as a report gives it, and returns false if it has none, as a status has not.
// `general` puts * for positions and ids.
bool place_append_at(GString *out, const Place *place, bool general);

// A rule gives a place in two parts, either of which may be empty: a header or a pointer, and a
// detail within it, such as a cookie's name or a word's context of some `width`.
void place_append_pointer(GString *out, const Place *place, bool general);
void place_append_detail(GString *out, const Place *place, unsigned width);

// Cheaper than place_meaning.
bool place_is_named_id(const Place *place);

// `path` is the endpoint's, for a value that nothing else names.
Meaning place_meaning(const Place *place, Span path);
