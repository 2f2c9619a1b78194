// The bytes of a candidate list: the length of its entries as a size_t, the entries, and then short
// hashes of four bytes. An entry is a value that later ones are inside, or a candidate with its own
// value. It is an EntryHead, and then numbers that take seven bits of each byte:
//
//   a candidate          its text, if that stands in the body; else an absent one
//   with a value         its index and its name; for a segment, the path before it
//   unless it is whole   the texts of its value, its use and itself, and the bytes that spell it
#pragma once

#include "model/flow/candidates.h"

enum {
    LARGEST_ENTRY = (1 << 13) - 1,
    NO_VALUE = 31
};

typedef struct {
    unsigned size : 13; // with this head
    unsigned depth : 6;
    unsigned kind : 5; // of its value, or NO_VALUE
    unsigned extent : 2;
    unsigned reasons : 3; // 0 unless it is a candidate
    bool is_whole : 1;    // the candidate is its value's text, and that stands in the body
    bool is_key : 1;
    bool is_placeholder : 1;
} EntryHead;

// Where a text's bytes are. It is written below the length.
typedef enum {
    STORED_NOWHERE,
    STORED_IN_BODY,
    STORED_IN_WHOLE, // the text that it is a part of, since a search goes by their addresses
    STORED_IN_LIST
} StoredText;

// What a use's text may be a part of.
static inline Span whole_of_use(const Use *use) {
    return !use->value ? SPAN_ABSENT : use->is_key ? use->value->name : use->value->text;
}
