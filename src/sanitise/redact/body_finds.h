// What a finder finds in an answer's body, as plain data. It depends on one transaction alone, so
// any thread can search, and the result can be kept for a later pass. It holds places and names,
// and no values.
#pragma once

#include "sanitise/redact/finder.h"

enum {
    SHORTEST_KEPT_BODY = 512 // a shorter one is searched about as soon as it is looked up
};

// What a body has besides the secrets that finder_search reports.
typedef enum {
    RUNS_UNCHECKED, // or a long run may be a secret, or hide one
    RUNS_HARMLESS,
    RUNS_NONE // no long run but those secrets
} BodyRuns;

typedef struct {
    uint32_t offset;
    uint32_t length;
    const Span *kind; // all the rest, which many finds have in common
} BodyFind;

// Zeroed, it says that the body is yet to be searched.
typedef struct {
    bool is_known;
    BodyRuns runs;
    size_t count;
    const BodyFind *finds;
} BodyFinds;

// Stands for the field's bytes and for all else that the finder's search of them now depends on.
// It is 0 unless the field is an answer's body, and long enough to be worth keeping.
uint64_t body_finds_key(const Finder *finder, const Transaction *transaction, const Field *field);

// In `arena`. They are not known if the body may teach the finder something, or if a find could
// not be given back just as it was.
BodyFinds body_finds_search(Arena *arena, Finder *finder, const Transaction *transaction,
                            const Field *body, size_t unpacking_limit);

// In the place of finder_search, which it calls unless `finds` are known. The value of a known find
// has no parent, but gives the same spot and the same value_append_at.
bool body_finds_visit(BodyFinds finds, Finder *finder, const Field *field, FindVisitor visit,
                      void *context);
