#include "analyse/schema/ledger.h"

// A Bloom filter for each side. A false answer costs an entry that nothing asks for, so results do
// not depend on it.
enum {
    FILTER_BITS = 1 << 27,
    WORD_BITS = 64
};

struct Ledger {
    uint64_t *filters[2]; // by Role
    GHashTable *entries;
    Arena arena;
};

Ledger *ledger_new(void) {
    Ledger *ledger = g_new0(Ledger, 1);
    ledger->filters[ROLE_REQUEST] = g_new0(uint64_t, FILTER_BITS / WORD_BITS);
    ledger->filters[ROLE_RESPONSE] = g_new0(uint64_t, FILTER_BITS / WORD_BITS);
    ledger->entries = g_hash_table_new(NULL, NULL);
    return ledger;
}

// A value's bits share one word, which makes it one cache miss.
static uint64_t *word_of(const Ledger *ledger, Role role, uint64_t hash) {
    return &ledger->filters[role][hash % (FILTER_BITS / WORD_BITS)];
}

static uint64_t bits_of(uint64_t hash) {
    return UINT64_C(1) << (hash >> 58) | UINT64_C(1) << ((hash >> 52) % WORD_BITS) |
           UINT64_C(1) << ((hash >> 46) % WORD_BITS);
}

void ledger_note(Ledger *ledger, Role role, uint64_t hash) {
    *word_of(ledger, role, hash) |= bits_of(hash);
}

bool ledger_may_have(const Ledger *ledger, Role role, uint64_t hash) {
    return (*word_of(ledger, role, hash) & bits_of(hash)) == bits_of(hash);
}

LedgerEntry *ledger_find(const Ledger *ledger, uint64_t key) {
    return g_hash_table_lookup(ledger->entries, GSIZE_TO_POINTER(key));
}

LedgerEntry *ledger_open(Ledger *ledger, uint64_t key) {
    LedgerEntry *entry = ledger_find(ledger, key);
    if (!entry) {
        entry = arena_new(&ledger->arena, LedgerEntry, 1);
        g_hash_table_insert(ledger->entries, GSIZE_TO_POINTER(key), entry);
    }
    return entry;
}

void ledger_free(Ledger *ledger) {
    g_free(ledger->filters[ROLE_REQUEST]);
    g_free(ledger->filters[ROLE_RESPONSE]);
    g_hash_table_unref(ledger->entries);
    arena_clear(&ledger->arena);
    g_free(ledger);
}
