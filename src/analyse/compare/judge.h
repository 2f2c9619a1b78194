// One pass over two sides, transaction by transaction. Private to compare/.
#pragma once

#include "analyse/compare/clock.h"
#include "analyse/compare/findings.h"
#include "analyse/compare/id_map.h"
#include "analyse/compare/noise.h"
#include "analyse/compare/pairing.h"
#include "analyse/compare/secrecy.h"

// What the judges of one comparison share.
typedef struct {
    Noise *noise;
    Redactor *redactor;
    GHashTable *supplied;      // the secrets that the user gave
    GHashTable *fresh_secrets; // the reference's that are not the recording's
    GPtrArray *suspects; // of Span: hidden in the end like secrets, but never forgiven as such
    bool from_corpus;
} Court;

typedef struct {
    Court *court;
    Findings *findings;
    Arena *texts;  // the verdict's
    bool learning; // the actual side is the reference: what it does not repeat is noise
    bool against_reference;
    const IdMap *returned; // the expected side's values that were sent back
    IdMap *forward;        // ids, from the expected side to the actual; `marked` if volatile
    IdMap *backward;
    GHashTable *counters; // the first renumbered id of each name
    bool has_renamed;     // some id is not its own partner
    size_t changes_end;   // the position after the last body that differs
    Moment moment;

    // The transaction at hand.
    Arena scratch;
    Span path;
    const Transaction *recorded;
    Secrecy expected;
    Secrecy actual;
    Span expected_port;
    Span actual_port;
    bool lost_secret;   // one is missing from the answer, and may have come under another name
    bool lost_number;   // and it is a JSON number
    GArray *strangers;  // of Span: what came that was not expected
    bool has_shapes;    // a list was compared by shape
    size_t lost_bytes;  // of a text body
    unsigned reshaping; // which of MISMATCH_REMOVED and MISMATCH_ADDED the body's top level had
} Judge;

extern const PairingVisitor judge_visitor;

// Why a value is forgiven, or else how it differs.
typedef struct {
    const char *why;
    const char *kind;
    Span note;
    unsigned loosened; // what was learnt besides that it is volatile
} Ruling;

static inline Ruling forgiven(const char *why) {
    return (Ruling){.why = why};
}

static inline Ruling differs(const char *kind, Span note) {
    return (Ruling){.kind = kind, .note = note};
}

// For a whole value or a word that differs. With `known_only`, only what is already known can
// explain it, and nothing is learnt or bound.
Ruling judge_change(Judge *judge, const Place *place, Span expected, Span actual, bool known_only);

// An id that is equal on both sides can still name another thing.
Ruling judge_sameness(Judge *judge, const Place *place, Span value);

// The same for a word, which binds nothing: a page is full of numbers.
Ruling judge_same_word(Judge *judge, const Place *place, Span word);

// The words in which two texts differ. Their masks are counted unless it is `known_only` and fails.
Ruling judge_words(Judge *judge, const Place *place, Span expected, Span actual, bool known_only);

// The words of a text that is equal on both sides, each as judge_same_word.
Ruling judge_same_words(Judge *judge, const Place *place, Span text);

// For two scalars in a list whose length varies.
Ruling judge_shape(Judge *judge, const Place *place, Span expected, Span actual);

// Holds the items of such lists against the recording's, which becomes the expected side.
void judge_recorded_shapes(Judge *judge, const Transaction *shown);

// `surplus` bytes followed the actual response.
void judge_surplus(Judge *judge, uint64_t surplus);

// What differs, either of which may be NULL; or that the actual answer is another one altogether.
void judge_note_replaced(Judge *judge, const Place *place, const JsonNode *expected,
                         const JsonNode *actual);
void judge_note_unpaired_answer(Judge *judge);

// Ends a transaction: if a secret was lost, what may stand for it becomes a suspect.
void judge_hide_strangers(Judge *judge);

// Named like one, or sent back later.
bool judge_is_id(const Judge *judge, const Place *place, Span expected);

// For a change at a place that is not volatile. A renumbered counter differs only once.
Ruling judge_steady(Judge *judge, const Place *place, Span expected, Span actual);

// Returns what speaks against the pair, or absent once it is bound.
Span judge_bind_volatile(Judge *judge, const Place *place, Span expected, Span actual);

// The actual side's value for an id that has been seen before; else NULL.
const IdEntry *judge_known_id(Judge *judge, const Place *place, Span expected);

void judge_learn(Judge *judge, const Place *place, unsigned treatment, bool lasting);
