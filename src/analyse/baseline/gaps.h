// The parts of a string that are not the same in every sample. Each gets an invariant of its own,
// so that a nonce does not excuse the amount beside it.
#pragma once

#include "analyse/baseline/samples.h"
#include "model/flow/bindings.h"
#include "model/flow/location.h"

// Of Span: for each gap in order, its text in each sample. `texts` has the expected side's first.
// `ids` are those known so far. The caller frees the array.
GArray *gaps_find(const Samples *samples, const Location *location, Observed texts,
                  const Bindings *ids);

// Whether a rule names the words of such a string, and not all of it.
bool string_is_made_of_words(const Location *location, Span text);

// A gap is kept by its offset without the numbers of placeholders, which change. These turn one
// kind of offset into the other; the second gives SIZE_MAX past the end.
size_t offset_without_numbers(Span text, size_t offset);
size_t offset_with_numbers(Span text, size_t offset);
