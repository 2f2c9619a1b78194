// Gives each round its verdict, with the engine of `replay` and what the earlier rounds have shown.
#pragma once

#include "analyse/baseline/ids.h"
#include "drive/shadow/noise.h"
#include "drive/shadow/round.h"
#include "drive/shadow/tally.h"
#include "model/rules/accepted.h"

// What lasts from round to round.
typedef struct {
    const CheckSession *session;
    Redactor *redactor;
    uint64_t numbering; // how often its placeholders have begun again
    Noise *noise;
    AcceptedFile *accepted;
    IdMap ids;
    Period delays;    // see CompareOptions; zeroed before the first round
    Bindings *chosen; // the secrets that clients made up
    Tally *tally;
} ShadowComparison;

// Tells a round's script who first had each of its secrets, which may have been in an earlier
// round. `issued` are the last host's bindings.
void script_recall_secrets(const Script *script, ShadowComparison *comparison,
                           const Bindings *issued);

// For a round that is over. Its secrets are hidden, and it lacks the steps that a stop cut off.
Verdict *round_compare(ShadowComparison *comparison, ShadowRound *round);

// Forgets the oldest ids and secrets, once there are many more than `most`.
void shadow_comparison_trim(ShadowComparison *comparison, size_t most);

void shadow_comparison_clear(ShadowComparison *comparison);
