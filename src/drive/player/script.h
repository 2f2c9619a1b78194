// The recordings of one source, ready to be played.
#pragma once

#include "model/flow/recording.h"
#include "sanitise/source/source.h"

typedef struct {
    Arena arena;
    GPtrArray *recordings; // of Recording, none of them empty
    GHashTable *secrets;   // RecordedSecret by placeholder
    GHashTable *last_uses; // for each word of the requests, by its hash: the index of the last
    Redactor *redactor;    // the source's
    uint64_t source_count; // of transactions, selected or not
    uint64_t skipped;      // as [replay] says
    bool from_corpus;
    bool exact; // every request's wire bytes are known
} Script;

// It is given the sanitised transaction.
typedef bool (*StepFilter)(const Transaction *transaction, uint64_t index, void *context);

typedef struct {
    const Rules *rules;
    StepFilter wanted; // may be NULL
    void *context;
    bool splits;   // into a recording for each capture
    bool is_quiet; // about what cannot be sent
} ScriptOptions;

// `source` was opened SOURCE_UNSANITISED, and outlives the script. From a capture, the secrets
// have their values.
Script *script_read(Source *source, const ScriptOptions *options, GError **error);

void script_free(Script *script);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Script, script_free)

// Whether a request after that index could hold the value.
bool script_sends_later(const Script *script, Span value, uint64_t index);

// The step as it was captured, if that is known; else as the corpus has it. The caller owns it.
Transaction *recording_original(const Recording *recording, size_t position);
