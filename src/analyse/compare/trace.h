// What the comparison of one step did: which node it took for which, and what it made of each
// value. The page shows the answers only once they are sanitised, which moves their bytes. So a
// trace names nodes by their positions in the tree.
#pragma once

#include "analyse/diff/align.h"
#include "model/flow/location.h"

// From the least notable to the most.
typedef enum {
    MARK_KEPT, // it may vary, and is equal
    MARK_MASKED,
    MARK_UNCHECKED,
    MARK_MINOR,
    MARK_DIFFERENT
} MarkKind;

// A part of a scalar's text. It is not sanitised: look for it, and never show it.
typedef struct {
    Span text;       // absent for all of the node
    uint32_t before; // how often the same bytes stand before it
} MarkedWord;

typedef struct Mark {
    MarkKind kind;
    const char *label; // a difference's kind, or a mask's reason; may be NULL
    uint32_t number;   // its position among the marks of its trace
    MarkedWord words[2];
    bool is_on_name; // of an entry whose key is data
    size_t message;  // of one that stands for no recorded message: its position from 1; else 0
    Span name;       // of the value
    Span invariant;  // in words; absent if there is none
    Span *samples;   // the recording's first; each is absent where that sample has no value
    size_t sample_count;
    bool is_constant; // every sample had the same
    bool is_secret;
    const struct Mark *continues; // the mark that this is more of; or NULL
    struct Mark *next;            // on the same node
} Mark;

typedef struct TracedNode {
    uint64_t hash; // of its bytes
    // Of an expected node whose parent `has_pairs`: the actual one's position, or UNPAIRED.
    uint32_t partner;
    uint32_t count;
    bool has_pairs;
    struct TracedNode *children; // NULL where the comparison did not go further
    Mark *marks;
} TracedNode;

typedef struct {
    TracedNode roots[2]; // the expected side's and the actual side's
    Mark *marks;         // that are on no node
} TracedPart;

typedef struct {
    Arena *arena;        // holds the parts and the marks, which outlive the trace
    GHashTable *parts;   // of TracedPart, by names such as "response.body"
    GPtrArray *marks;    // of Mark
    size_t sample_count; // of the baseline
    bool has_compared;   // more than the statuses
    // While the step is compared:
    const Node *actual_root;
    Mark *value; // between trace_begin_value and trace_end_value
    size_t message;
} Trace;

Trace *trace_new(Arena *arena);
void trace_free(Trace *trace);

// The functions below do nothing if `trace` is NULL.

// Either node may be NULL. Both are children of the containers at `location`.
void trace_pair(Trace *trace, const Location *location, const Node *expected, const Node *actual);

// Gives the mark, which is that of the value at hand if there is one.
const Mark *trace_mark(Trace *trace, const Location *location, MarkKind kind, const char *label);

// Until trace_end_value, what is found goes into one mark, which this returns. `word` is NULL for
// all of the two nodes. `actual_word` is a part of the actual node's text.
Mark *trace_begin_value(Trace *trace, const Location *location, const Location *word,
                        const Node *actual, Span actual_word);
void trace_end_value(Trace *trace);

// The latest mark; NULL if there is none.
const Mark *trace_latest(const Trace *trace);

// Marks another place as `first` marks its own, since one finding stands for both.
void trace_continue(Trace *trace, const Location *location, const Mark *first);

// The marks that follow are about the actual side's message at that position, from 1; or none.
void trace_message(Trace *trace, size_t message);

// NULL if nothing is known of that part.
const TracedPart *trace_part(const Trace *trace, Span where);

// For each child of `node`, a sanitised copy of what `traced` stands for: its trace, or NULL.
const TracedNode **trace_children(Arena *arena, const TracedNode *traced, const Node *node);
