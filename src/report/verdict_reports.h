// A replay's verdict for a person, for a script and for a CI system.
#pragma once

#include "analyse/compare/verdict.h"

void verdict_append_text(GString *out, const Verdict *verdict, bool colour, bool is_verbose);
void verdict_append_json(GString *out, const Verdict *verdict);
void verdict_append_junit(GString *out, const Verdict *verdict);

// The causes that a shadow has printed.
typedef struct PrintedCauses PrintedCauses;

PrintedCauses *printed_causes_new(void);
void printed_causes_free(PrintedCauses *told);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PrintedCauses, printed_causes_free)

// Appends those of one round's verdict that are not among them, and adds them.
void verdict_append_new_causes(GString *out, const Verdict *round, PrintedCauses *told, bool colour,
                               bool is_verbose);

// Appends "response.body /credits", not escaped.
void verdict_append_place(GString *out, Span where, Span at);

// Appends the place and both values on one line, not escaped.
void verdict_append_difference(GString *out, const Difference *difference);

// Such as "is missing" for "removed".
const char *difference_kind_phrase(const char *kind);

// Says what differs, if that is hard to see: a no-break space, a Cyrillic a, an accent apart from
// its letter, a space at the end, or a secret.
bool difference_append_hint(GString *out, const Difference *difference);

// One of the transaction's messages as text, with Protocol Buffers as JSON. Absent unless the
// client sent it, and for a control frame.
Span sent_message_text(Arena *arena, const Transaction *transaction, size_t position);

// Appends the command that checks just these steps, if there is one. `capture` may be absent.
bool verdict_append_rerun(GString *out, const Verdict *verdict, Span capture,
                          const uint64_t *indexes, size_t count);
