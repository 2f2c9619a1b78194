// Walks two answers side by side and says which value stands for which. Carrying a host's values
// forward, learning its noise and judging it are this walk with different visitors.
#pragma once

#include "analyse/compare/place.h"
#include "analyse/compare/tree.h"
#include "core/message/transaction.h"

typedef enum {
    MISMATCH_REMOVED,
    MISMATCH_ADDED,
    MISMATCH_TYPE,
    MISMATCH_ORDER,
    MISMATCH_STATUS,
    MISMATCH_CONTENT, // the bodies are of different kinds; the nodes name them
    MISMATCH_BYTES,
    MISMATCH_CUT
} Mismatch;

// What an expected value tells about which item of a list it is in.
typedef enum {
    STANDING_PLAIN,
    STANDING_KNOWN, // it is an id whose partner is known
    STANDING_NOISE  // nothing: it may equal another item's by chance
} Standing;

// Nodes and places are valid during the call. The last five hooks may be NULL.
typedef struct {
    // Two scalars of one type, equal or not; or two lines that are not equal.
    void (*values)(void *context, const Place *place, const JsonNode *expected,
                   const JsonNode *actual);
    // Either node may be NULL.
    void (*mismatch)(void *context, const Place *place, Mismatch mismatch, const JsonNode *expected,
                     const JsonNode *actual);
    // With STANDING_KNOWN it sets `text` to the partner.
    Standing (*standing)(void *context, const Place *place, Span *text);
    // Whether a list's length is known to vary, so that only the shape of its items is compared.
    bool (*varies)(void *context, const Place *place, bool lengths_differ);
    // Whether a list's order is known not to matter.
    bool (*unordered)(void *context, const Place *place);
    // The same thing, written another way.
    void (*spelling)(void *context, const Place *place, const char *kind, Span expected,
                     Span actual);
    // A part that one side does not hold, and that cannot be compared.
    void (*unknown)(void *context, const Place *place, const char *why);
    // A line that both sides have.
    void (*same_line)(void *context, const Place *place, Span line);
} PairingVisitor;

// Where two lists of one length may differ by an insertion and a removal, and not only in place.
// Fresh counters overlap, so [1,2,3] and [2,3,4] can well be the same three things.
typedef enum {
    INSERTIONS_ANYWHERE,
    INSERTIONS_AMONG_RECORDS, // objects and arrays, whose other values tell them apart
    INSERTIONS_NOWHERE
} Insertions;

typedef struct {
    const PairingVisitor *visitor;
    void *context;
    Arena *arena; // for scratch; the caller clears it
    Insertions insertions;
    bool skips_same_body;   // the visitor has no use for its values
    bool keys_may_be_fresh; // keys that are all new are a map's, even if they look like names
} Pairing;

// Both have a response.
void pairing_answers(const Pairing *pairing, const Transaction *expected,
                     const Transaction *actual);

void pairing_nodes(const Pairing *pairing, const Place *place, const JsonNode *expected,
                   const JsonNode *actual);

// Whether a key is data, as in {"1001": {}}, and no field's name.
bool key_looks_like_id(Span key);

// A corpus writes a secret JSON number as 0. While it is compared, it is spelt with this prefix and
// its placeholder's number: still a JSON number, and still zero.
#define SECRET_NUMBER_PREFIX "0e-000000"
