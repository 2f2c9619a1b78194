// What the strings and numbers seen at one place have in common.
#pragma once

#include "analyse/schema/seen_values.h"

typedef enum {
    TYPE_OBJECT,
    TYPE_ARRAY,
    TYPE_STRING,
    TYPE_INTEGER,
    TYPE_NUMBER,
    TYPE_BOOLEAN,
    TYPE_NULL,
    TYPE_COUNT
} Type;

// As JSON Schema calls it.
const char *type_name(Type type);

// TYPE_INTEGER or TYPE_NUMBER, for the text of a JSON number.
Type type_of_number(Span text);

// Zeroed, it is ready to use. It owns its spans, each of which is NULL until a value gives it.
typedef struct {
    Span *minimum; // integers as written, so of any size
    Span *maximum;
    Span *example;
    Type example_type;
    bool example_is_cut;
    bool secret;        // a value was redacted
    bool open_ended;    // the strings are too many or too free for an enum
    unsigned not_forms; // a bit for each format that some string did not have
    GPtrArray *choices; // of Span *: the distinct strings, until it is open-ended
    SeenValues seen;
} Scalars;

// A string is given unescaped, and anything else as written.
void scalars_add(Scalars *scalars, Type type, Span text);
void scalars_merge(Scalars *into, const Scalars *from);

// "uuid", "date-time" or "date" if every string was one; else NULL.
const char *scalars_format(const Scalars *scalars);

// Orders the texts of two JSON integers by value.
int integer_compare(Span a, Span b);

void scalars_clear(Scalars *scalars);
