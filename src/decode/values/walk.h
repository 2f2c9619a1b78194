// Visits each named value of a message, with the bytes that it came from. Redaction, correlation
// and shape inference are this walk with different visitors.
//
// Formats are told by content, and read forgivingly: a cut or malformed text gives what it has.
// The walk goes on inside values, so it finds JSON in a string, or a URL in a parameter.
#pragma once

#include "decode/values/field.h"
#include "decode/values/layer.h"
#include "decode/values/name_filter.h"

typedef enum {
    VALUE_HEADER, // or a trailer
    VALUE_COOKIE,
    VALUE_SEGMENT,   // of a URL's path
    VALUE_PARAMETER, // of a query, a fragment or a form
    VALUE_PART,      // of a multipart body
    VALUE_URL_USER,
    VALUE_URL_PASSWORD,
    VALUE_OBJECT, // JSON. Containers have no text, and come before what they hold
    VALUE_ARRAY,
    VALUE_STRING,
    VALUE_NUMBER,
    VALUE_LITERAL, // true, false or null
    VALUE_ELEMENT, // XML or HTML; a container
    VALUE_ATTRIBUTE,
    VALUE_ELEMENT_TEXT, // trimmed, and named as its element
    VALUE_MENTION,      // name=value or name: value in free text, where the value's end is a guess
    VALUE_TOO_DEEP      // the rest of a text whose nesting passes JSON_MAX_DEPTH
} ValueKind;

// Valid during its own visit, and the visits of the values inside it.
typedef struct Value {
    ValueKind kind;
    const Field *field;
    const struct Value *parent; // the container, or the value whose text this was found in
    Span name;                  // unescaped; absent for an array item or a segment
    size_t index;               // the position in a container, path or query, from 0
    Span text;                  // unescaped; a part of layer->text
    Layer *layer;
    const void *inherited; // what the visitor returned for the container
    bool doubtful;         // may well be prose or code, as in "password: required"
    bool bare_key;         // a member whose key has no quotes, as in a script
    uint16_t depth;        // how many values it is inside
    // These two stop at UINT16_MAX.
    uint16_t place_len; // of its name and all of theirs, together
    uint16_t segment;   // the highest index of a VALUE_SEGMENT among it and them
    // In Protocol Buffers, whose values have the kinds of JSON's, and no name without a descriptor.
    const ProtobufValue *protobuf;
} Value;

// What it returns for a container, the container's children inherit. NULL if it has no use for it.
typedef const void *(*ValueVisitor)(const Value *value, void *context);

void walk_field(const Field *field, ValueVisitor visit, void *context);

// The same, but faster: it may leave out a value that inherits nothing, unless it is a cookie, a
// URL's user info, or has a name that the filter wants.
void walk_field_sparsely(const Field *field, NameFilter *filter, ValueVisitor visit, void *context);

// `message` may be NULL.
void walk_message(Message *message, Role role, ValueVisitor visit, void *context);
void walk_transaction(Transaction *transaction, ValueVisitor visit, void *context);

// The bottom layer of a field, which the caller closes: its own bytes, or a UTF-16 body's text. In
// Protocol Buffers all but strings and bytes is NUL there, since a tag or a length may be a letter.
Layer field_open_layer(const Field *field);

// Where the value's text, or a `part` of it, stands in its field.
static inline Spot value_spot(const Value *value, Span part) {
    return layer_spot(value->layer, part);
}

// Whether its text was made from all of its bytes, as hex or digits are, so that no part of it can
// be replaced alone.
static inline bool value_is_recoded(const Value *value) {
    return recoding_of_escaping(value->layer->escaping) != RECODING_NONE;
}

static inline bool value_is_container(const Value *value) {
    return value->kind == VALUE_OBJECT || value->kind == VALUE_ARRAY ||
           value->kind == VALUE_ELEMENT;
}

static inline bool value_is_in_element(const Value *value, Span name) {
    return value->parent && value->parent->kind == VALUE_ELEMENT &&
           span_equal_nocase(value->parent->name, name);
}

static inline bool value_is_json(const Value *value) {
    return value->kind >= VALUE_OBJECT && value->kind <= VALUE_LITERAL;
}

// An attribute of an element that is being visited, as written; or absent.
Span element_attribute(const Value *element, const char *name);

// Appends the value's place: a JSON Pointer in JSON (going on through JSON nested in a string), a
// path such as /login/@id in XML, and otherwise the name of the nearest named value.
void value_append_at(GString *out, const Value *value);

// Appends the numbers of the fields that lead to a value of Protocol Buffers, as in /2/1.
void value_append_numbers(GString *out, const Value *value);

// A name for a field that has none, such as "Login_field2", in `arena`.
Span value_name_by_method(Arena *arena, const Value *value);

// The value after an authentication scheme such as "Bearer "; else all of `text`.
Span text_after_scheme(Span text);
