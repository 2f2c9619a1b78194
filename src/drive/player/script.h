// The recordings of one source, ready to be played.
#pragma once

#include "drive/player/last_uses.h"
#include "model/flow/recording.h"
#include "model/operation/operations.h"
#include "sanitise/source/source.h"

typedef struct {
    Arena arena;
    GPtrArray *recordings;  // of Recording, none of them empty
    GHashTable *secrets;    // RecordedSecret by placeholder
    LastUses *last_uses;    // empty if it goes on
    Redactor *redactor;     // the source's
    Operations *operations; // NULL once every step has its name
    uint64_t source_count;  // of transactions, selected or not
    uint64_t skipped;       // as [replay] says
    bool from_corpus;
    bool is_served; // and so lacks no secret
    bool has_messages;
    bool goes_on; // it is a piece of traffic whose later requests are not known
    bool exact;   // every request's wire bytes are known
} Script;

// It is given the sanitised transaction.
typedef bool (*StepFilter)(const Transaction *transaction, uint64_t index, void *context);

typedef struct {
    const Rules *rules;
    StepFilter wanted; // may be NULL
    void *context;
    bool splits;    // into a recording for each capture
    bool is_quiet;  // about what cannot be sent
    bool is_served; // so it keeps what [replay] skips, and its answers stay as the corpus has them
    bool names_later; // its steps have no endpoints or operations until script_name_steps
} ScriptOptions;

// `source` was opened SOURCE_UNSANITISED, and outlives the script. From a capture, the secrets
// have their values.
Script *script_read(Source *source, const ScriptOptions *options, GError **error);

// What a host was sent and answered in the first `count` steps of a run of `played`, as a recording
// of its own. Its steps are those that were sent, with indexes from `first_index` on. The redactor
// has learnt the run's secrets, and outlives the script.
Script *script_of_run(const Recording *played, const Run *run, size_t count, uint64_t first_index,
                      Redactor *redactor);

typedef struct {
    Transaction *transaction; // decompressed
    uint64_t index;
} NumberedTransaction;

// The next piece of a capture that is still growing, in the order of the indexes. The redactor has
// learnt its secrets, and `operations` learns its routes. The script needs neither the transactions
// nor the values in the redactor afterwards.
Script *script_of_piece(const NumberedTransaction *items, size_t count,
                        const ScriptOptions *options, Redactor *redactor, Operations *operations);

// Names the steps that have no name yet.
void script_name_steps(Script *script);

// By its method, or as a WebSocket.
bool transaction_is_write(const Transaction *transaction);

// One without recordings. The redactor may be NULL.
Script *script_new(Redactor *redactor);
void script_free(Script *script);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Script, script_free)

// Notes that the request is sent at that index.
void script_note_request(Script *script, const Transaction *original, uint64_t index);

// Whether a request after that index could hold the value.
bool script_sends_later(const Script *script, Span value, uint64_t index);

// The step as it was captured, if its answers do not have it so; else NULL. The caller owns it.
Transaction *recording_own_original(const Recording *recording, size_t position);

// The step as it was captured, if that is known; else as the corpus has it. The caller owns it.
Transaction *recording_original(const Recording *recording, size_t position);
