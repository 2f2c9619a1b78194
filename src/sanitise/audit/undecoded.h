// Earlier releases only counted HTTP/2's bytes, so a fresh extract has lines that their corpora
// lack. This pairs the rest; private to audit/.
#pragma once

#include "core/message/transaction.h"

// The connections of which the corpus holds no HTTP/2. A zeroed one is ready.
typedef struct {
    GHashTable *connections;
} Undecoded;

// Whether the two below need this line of the corpus parsed.
bool undecoded_may_concern(const Undecoded *undecoded, Span line);

// Give it each such line. True for one that only counts bytes, and so has no fresh one.
bool undecoded_see_stored(Undecoded *undecoded, const Transaction *stored, Span line);

// True for a transaction of the capture that the corpus is not expected to hold. One that was
// upgraded is cut back to its 101, as `stored` has it; that may be NULL.
bool undecoded_see_captured(const Undecoded *undecoded, Transaction *captured,
                            const Transaction *stored);

void undecoded_clear(Undecoded *undecoded);
