// Base64 is found without regard to structure. This tells whether it stands in a value that `keep`
// names.
#pragma once

#include "decode/values/encoded.h"
#include "sanitise/redact/finder.h"

typedef struct {
    Finder *finder;
    const Field *field;
    GArray *spots; // NULL until they are needed
} KeptSpots;

// `carrier` may be NULL.
bool kept_spots_hold(KeptSpots *kept, const Decoding *carrier);

void kept_spots_clear(KeptSpots *kept);
