// What is known of each item of two lists, for align to go by.
#pragma once

#include "analyse/diff/align.h"
#include "model/flow/bindings.h"
#include "model/flow/location.h"

// Where two lists of one length may differ by an insertion and a removal, and not only in place.
// Fresh counters overlap, so [1,2,3] and [2,3,4] can well be the same three things.
typedef enum {
    INSERTIONS_ANYWHERE,
    INSERTIONS_AMONG_RECORDS, // objects and lists, whose other values tell them apart
    INSERTIONS_IN_TEXT
} Insertions;

// What is known beforehand. The hooks may be NULL.
typedef struct {
    Arena *arena;             // takes the pairs
    const Bindings *bindings; // the actual side's values for the expected side's
    Span path;                // the request's
    int64_t time_us;          // of the expected answer
    Insertions insertions;
    bool keys_may_be_fresh; // keys that are all new are a map's, even if they look like names
    bool (*varies)(const Location *value, void *context);
    bool (*is_unordered)(const Location *list, void *context);
    void *context;
    bool needs_sure; // else the pairs of a list may be called sure when they are not
} Diff;

// The variable that an expected value is, if the actual side's value for it is known; else NULL.
const Variable *diff_known(const Diff *diff, const Location *location, Span value);

// Whether both are JSON with the same bytes, none of whose values is known to be another on the
// actual side. Whatever is inside them then pairs in place.
bool diff_is_unchanged(const Diff *diff, const Node *expected, const Node *actual);

typedef struct {
    const Node **items;
    uint32_t count;
} Nodes;

// `kind` is that of the items' locations.
Alignment traits_align(const Diff *diff, const Location *list, LocationKind kind, Nodes expected,
                       Nodes actual);

static inline Location location_of_item(const Location *list, LocationKind kind, const Node *node,
                                        size_t position) {
    return location_in(list, kind, kind == LOCATION_REPEAT ? SPAN_ABSENT : node->name, position,
                       node);
}
