// What a value's name says that it is. A short value such as 3 turns up everywhere, so two of them
// are one value only if their names share a word: itemList[].id is /item/3, and not ?page=3.
#pragma once

#include "core/base/span.h"

enum {
    SHORT_VALUE = 6, // a value of fewer bytes is told apart by its name
    MEANING_WORDS = 6
};

// Zeroed, it is ready for meaning_add.
typedef struct {
    uint32_t words[MEANING_WORDS]; // hashes, without case, plurals, "id", "list" and "data"
    uint8_t count;
    bool begun;
    bool is_id;       // by its own name
    bool is_specific; // a word says what the thing is, as "new" and "result" do not
} Meaning;

// Give a value's own name first, then the name of each thing around it, until this returns true:
// a bare "id" takes the meaning of its parent.
bool meaning_add(Meaning *meaning, Span name);

// Goes on with the fixed segments of a path or a template, from the last.
void meaning_add_path(Meaning *meaning, Span path);

// Goes on for a field of Protocol Buffers that has only a number. Field 1 is mostly the id of what
// its method is about, so that of CreateOrder is that of GetOrder. Any other is like only itself.
void meaning_add_field(Meaning *meaning, uint32_t number, Span path);

// Of an id in a path, from the part of the path or the template before it.
Meaning segment_meaning(Span before);

// Adds the words of `other`, as far as there is room.
void meaning_merge(Meaning *meaning, const Meaning *other);

// HTTP sends ETag and Last-Modified back under other names, to the path that they came from.
bool header_is_validator(Span name);
void meaning_add_validator(Meaning *meaning, Span header, Span path);

// Such as id, tradeIds, user_uuid or X-Request-ID.
bool name_is_id(Span name);

// 0 if they share no word; otherwise more, the more alike they are.
unsigned meaning_likeness(const Meaning *a, const Meaning *b);

bool meaning_equal(const Meaning *a, const Meaning *b);
