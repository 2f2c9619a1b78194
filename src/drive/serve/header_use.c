#include "drive/serve/header_use.h"

enum {
    FEWEST_VALUES = 3
};

typedef struct {
    size_t requests;
    size_t values;
} HeaderCount;

struct HeaderUses {
    GHashTable *counts; // by the hash of a name
    GHashTable *seen;   // hashes of a name with a value
};

static size_t name_key(Span name) {
    size_t key = 0;
    for (size_t i = 0; i < name.len; i++)
        key = key * 131 + (unsigned char)g_ascii_tolower(name.ptr[i]);
    return key;
}

HeaderUses *header_uses_new(void) {
    HeaderUses *uses = g_new(HeaderUses, 1);
    *uses =
        (HeaderUses){g_hash_table_new_full(NULL, NULL, NULL, g_free), g_hash_table_new(NULL, NULL)};
    return uses;
}

void header_uses_free(HeaderUses *uses) {
    g_hash_table_unref(uses->counts);
    g_hash_table_unref(uses->seen);
    g_free(uses);
}

void header_uses_add(HeaderUses *uses, const Headers *headers, bool begins_capture) {
    if (begins_capture)
        g_hash_table_remove_all(uses->seen);
    for (size_t i = 0; i < headers->count; i++) {
        size_t key = name_key(headers->items[i].name);
        HeaderCount *count = g_hash_table_lookup(uses->counts, GSIZE_TO_POINTER(key));
        if (!count)
            g_hash_table_insert(uses->counts, GSIZE_TO_POINTER(key),
                                count = g_new0(HeaderCount, 1));
        count->requests++;
        count->values +=
            g_hash_table_add(uses->seen, GSIZE_TO_POINTER(key ^ span_hash(headers->items[i].value)))
                ? 1
                : 0;
    }
}

HeaderUse header_use(const HeaderUses *uses, Span name) {
    const HeaderCount *count = g_hash_table_lookup(uses->counts, GSIZE_TO_POINTER(name_key(name)));
    if (!count)
        return HEADER_UNSEEN;
    return count->values >= FEWEST_VALUES && 4 * count->values > 3 * count->requests
               ? HEADER_VARYING
               : HEADER_STEADY;
}
