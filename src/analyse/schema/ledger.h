// What is known of each value that appears both in a request and in a response. Other values, which
// are nearly all of them, cost no memory. Only hashes are kept.
#pragma once

#include "analyse/schema/model.h"

typedef struct Ledger Ledger;

typedef struct {
    const Origin *origin; // NULL until a response issues it
    const Origin *cookie; // where that same response also set it as a cookie; or NULL
    uint64_t index;       // of that response, or of the request that sent it unasked
    uint64_t arrival;     // that response's first event
    uint8_t rank;         // of `origin`, among the places in that response
    bool clients_own;     // a request had it first,
    bool refused;         // but only ones that failed
} LedgerEntry;

Ledger *ledger_new(void);

// The first reading tells it of every value.
void ledger_note(Ledger *ledger, Role role, uint64_t hash);

// Never false for a value that was noted; seldom true for another.
bool ledger_may_have(const Ledger *ledger, Role role, uint64_t hash);

// The ledger owns the entry. NULL if there is none.
LedgerEntry *ledger_find(const Ledger *ledger, uint64_t key);
LedgerEntry *ledger_open(Ledger *ledger, uint64_t key);

void ledger_free(Ledger *ledger);
