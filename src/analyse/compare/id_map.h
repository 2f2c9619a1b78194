// Which value stands for which: a recorded id and a host's own, say. A short value is kept apart
// from its look-alikes by what its name means.
#pragma once

#include "core/base/arena.h"
#include "decode/values/meaning.h"

typedef struct IdEntry {
    Span value;
    Meaning meaning;
    Span partner;   // absent until the caller sets it
    uint64_t index; // these two are the caller's as well
    bool marked;
    struct IdEntry *next;
} IdEntry;

typedef struct IdMap IdMap;

IdMap *id_map_new(void);
void id_map_free(IdMap *map);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(IdMap, id_map_free)

// Whether the value is there under any name, which saves working out a meaning.
bool id_map_mentions(const IdMap *map, Span value);

// The entry whose name is most like `meaning`, or NULL. Names do not matter for a long value,
// or if `meaning` is NULL.
IdEntry *id_map_find(const IdMap *map, Span value, const Meaning *meaning);

// The entry for just this name, which is made if it is not there. The map owns it.
IdEntry *id_map_enter(IdMap *map, Span value, const Meaning *meaning);

// Keeps a copy.
void id_map_set_partner(IdMap *map, IdEntry *entry, Span partner);
