// Ids may differ between two sides, but must map one to one.
#pragma once

#include "model/flow/location.h"
#include "model/flow/recording.h"

typedef struct {
    Bindings *forward; // from the expected side to the actual
    Bindings *backward;
    bool has_renamed; // some value is not the same on both sides
} IdMap;

IdMap id_map_new(void);
void id_map_clear(IdMap *map);

typedef enum {
    ID_BOUND,
    ID_HAS_ANOTHER, // the actual side called this thing something else earlier
    ID_IS_TAKEN     // it gave the same value for something else
} IdCheck;

typedef struct {
    const Location *location;
    Span path; // the request's
    Span expected;
    Span actual;
} IdPair;

// Binds the pair unless something speaks against it. With ID_HAS_ANOTHER, `earlier` is that value.
IdCheck id_map_bind(IdMap *map, IdPair pair, bool varies, Span *earlier);

// For a long value that is no id, and may stand for several: it still tells list items apart.
void id_map_note(IdMap *map, Span expected, Span actual);

// Whether a value is named like an id or is sent back later, and can be expected to stay itself.
// `pair.expected` is as it was recorded.
bool pair_is_id(const Recording *recording, IdPair pair);
