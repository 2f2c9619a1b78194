// What a location takes from the same place in other steps of its operation: the range of a number
// that varied there and, among few samples, that it may vary at all. It is also what
// `replay --learn` writes as rules.
#pragma once

#include "analyse/baseline/number.h"
#include "model/flow/location.h"

typedef struct {
    Span operation; // empty for a line of text, which shares its numbers wherever it stands
    Span pointer;   // as a rule has it
    Span detail;
    unsigned treatment;
    unsigned unruled; // the part of it that no rule gives already
    bool has_range;
    NumberRange seen;
    NumberRange range;
    size_t position; // of the step where it was first seen
} SharedPlace;

typedef struct SharedPlaces SharedPlaces;

SharedPlaces *shared_new(void);
void shared_free(SharedPlaces *shared);

// The place of that name, which is made if it is not there. `shared` owns it.
SharedPlace *shared_enter(SharedPlaces *shared, Span operation, Span pointer, Span detail);

// The same for a location, with a context of some `width` if it is a word.
SharedPlace *shared_enter_location(SharedPlaces *shared, Span operation, const Location *location,
                                   unsigned width);

// The TREAT_ flags of a location.
unsigned shared_treatment(SharedPlaces *shared, Span operation, const Location *location);

// The place that holds a number's range. NULL if it is not there, unless `makes`.
SharedPlace *shared_range(SharedPlaces *shared, Span operation, const Location *location,
                          bool makes);

// Of SharedPlace, in the order in which they were made.
const GPtrArray *shared_places(const SharedPlaces *shared);
