// Learns what a host issued in place of the recorded values, by walking down both answers.
#pragma once

#include "analyse/diff/parsed_answers.h"
#include "drive/player/bound_bodies.h"
#include "drive/player/script.h"

// It borrows all of these.
typedef struct {
    Bindings *bindings;
    const Script *script;  // whose later requests say what is worth binding; NULL for secrets alone
    int64_t index_shift;   // the recording's
    Redactor *redactor;    // learns whatever stands where a placeholder did; may be NULL
    Span state;            // the host's STATE; may be absent
    size_t limit;          // of what a body may unpack to
    bool rebinds;          // a step may be played again, and then replaces what it gave
    BoundBodies *bodies;   // may be NULL; must be, if a variable can be rebound or trimmed
    ParsedAnswers *parsed; // of the step at hand; may be NULL
} Binder;

// `answer` is NULL, or has no response, if none came. What it fails to give is entered without a
// value. Returns whether a placeholder was among that.
bool binder_learn(const Binder *binder, uint64_t index, const Transaction *recorded,
                  const Transaction *answer);

// That leaves out a conversation's messages. These take them: one, for which `own` is NULL if none
// came, or all by their counterparts.
bool binder_learn_message(const Binder *binder, uint64_t index, const Transaction *recorded,
                          size_t position, const StreamMessage *own);
bool binder_learn_messages(const Binder *binder, uint64_t index, const Transaction *recorded,
                           const Transaction *answer);

// Just the headers, of an answer that goes on.
void binder_learn_head(const Binder *binder, uint64_t index, const Transaction *recorded,
                       const Transaction *answer);
