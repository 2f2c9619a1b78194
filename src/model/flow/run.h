// One playing of a recording to one host: what it was sent and answered at each step. The answers
// that were recorded are a run too. Nothing in a host's run is sanitised.
#pragma once

#include "core/message/stored.h"
#include "decode/time/notation.h"

typedef enum {
    ENDING_NOT_SENT,
    ENDING_ANSWERED,
    ENDING_CLOSED,
    ENDING_RESET,
    ENDING_TIMED_OUT,
    ENDING_LEFT, // where the recorded client left too
    ENDING_FLOODED,
    ENDING_UNREACHABLE,
    ENDING_GIVEN_UP // not sent, since the host had stopped answering
} Ending;

// Whether the host has hung or gone.
static inline bool ending_shows_failure(Ending ending) {
    return ending == ENDING_TIMED_OUT || ending == ENDING_UNREACHABLE;
}

typedef struct {
    Period time;           // on the wall clock, from the request's first byte to the answer's last
    int64_t busy_until_us; // a conversation went on after it until then, before the next step; or 0
    uint64_t blocked_by;   // the index of an answer that did not give what this request needed
    uint64_t surplus;      // bytes that followed the response and belong to none
    int status;            // 0 without a response
    Ending ending;
    int cause; // an errno value with ENDING_UNREACHABLE, and milliseconds with ENDING_TIMED_OUT
    bool has_recorded_body; // which is then not stored again; see Run.recorded
} StepResult;

// How long the host took, or was waited for. 0 if the request was never sent.
static inline int64_t step_result_elapsed_us(const StepResult *result) {
    return result->time.from_us ? MAX(result->time.to_us - result->time.from_us, 0) : 0;
}

// What a host may say of itself.
typedef struct {
    char name[128];    // for a person
    char state[256];   // its STATE folder; empty if that is not known
    uint16_t ports[2]; // 0 where there is none
    bool is_tls;
    int64_t started_us;    // 0 if that is not known
    bool was_kept_waiting; // on purpose, for so long that it may have given up on a client
} HostFacts;

typedef struct Run {
    HostFacts host;
    size_t count;
    StepResult *results;
    Store *store;               // of transactions, decompressed
    size_t first;               // the number there of step 0
    const struct Run *recorded; // borrowed; NULL unless it lends bodies
} Run;

// It shares `store`, or has its own if that is NULL.
Run *run_new(Store *store, size_t first, size_t count);
void run_free(Run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Run, run_free)

// The caller owns it. NULL if the request was not sent.
Transaction *run_transaction(const Run *run, size_t position);

// Stores a step's transaction, without a response body that is the same in `recorded`: the step in
// Run.recorded.
void run_store_beside(Run *run, size_t position, Transaction *transaction,
                      const Transaction *recorded);

static inline Span run_state(const Run *run) {
    return run->host.state[0] ? span_of_string(run->host.state) : SPAN_ABSENT;
}

// Whether `text` is one of the host's ports, or ends with a colon and one.
bool run_has_port(const Run *run, Span text);

// For a run with a store and bodies of its own. Loading gives NULL unless the file holds `count`
// steps.
bool run_save(Run *run, const char *path, GError **error);
Run *run_load(const char *path, size_t count);
