// What is compared: the recorded steps, and what each host answered to them. Nothing here is
// sanitised unless it says so.
#pragma once

#include "analyse/compare/id_map.h"
#include "core/message/transaction.h"

typedef struct {
    uint64_t index;        // in the source
    Transaction *recorded; // decompressed, and with a request
    Transaction *shown;    // the same, sanitised
    bool unsendable;       // the source does not hold the request's body
    bool had_surplus;      // bytes followed the recorded response
} Step;

typedef struct {
    Transaction *transaction; // decompressed; NULL if the request was not sent
    const char *failure;      // why no response came, if none did
    uint64_t starved_by;      // the index of an answer that did not give what this request needed
    uint64_t surplus;         // bytes that followed the response and belong to none
} Answer;

typedef struct {
    Arena arena;
    const char *name; // the host's address
    Span port;
    Answer *answers; // one for each step
    size_t count;
    GArray *substitutions; // of Substitution
    // What the host issued and was sent back: by the recorded value, with the host's as its
    // partner, and by the host's.
    IdMap *returned_recorded;
    IdMap *returned_own;
} Run;

Run *run_new(const char *name, uint16_t port, size_t count);
void run_free(Run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Run, run_free)
