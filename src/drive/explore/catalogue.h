// All the variations of one exploration, and the means to make them.
#pragma once

#include "drive/explore/variation.h"

typedef struct {
    Arena arena;
    const Rules *rules;
    GRand *random;
    GPtrArray *surveys;            // of Survey, which it owns
    GPtrArray *variations;         // of Variation, in `arena`
    GHashTable *requests;          // the hashes of those, so that none is made twice
    const SurveyStep *loaded_step; // the latest that catalogue_transaction was asked for
    Transaction *loaded;
    unsigned delay; // rounds by which what is added now is put off
} Catalogue;

void catalogue_init(Catalogue *catalogue, const Rules *rules, uint32_t seed);
void catalogue_clear(Catalogue *catalogue);

// As survey_transaction, but the catalogue owns it, until it is asked for another.
Transaction *catalogue_transaction(Catalogue *catalogue, const SurveyStep *step);

// Keeps a copy of the variation and its edits, and gives it a description if it has none. NULL if
// it is there already, changes nothing, or is a request that [replay] skips.
Variation *catalogue_add(Catalogue *catalogue, Variation variation);

// The same with one edit.
Variation *catalogue_add_edit(Catalogue *catalogue, Variation variation, RequestEdit edit);

// Writes elsewhere in the field of a place.
RequestEdit edit_range(const RequestPlace *place, FieldRange range, Span written);

// These two write at a place: bytes as they stand, or a text escaped as the place needs it.
RequestEdit edit_write(const RequestPlace *place, Span written);
RequestEdit edit_set_text(Arena *arena, const RequestPlace *place, Span text);

// A number where the place is a JSON number and `text` is digits; else as edit_set_text.
RequestEdit edit_set_alike(Arena *arena, const RequestPlace *place, Span text);

// The place must have a member.
RequestEdit edit_leave_out(const RequestPlace *place);

// Random, with the length and the punctuation of `text` and nothing else of it.
Span catalogue_invent_like(Catalogue *catalogue, Span text);
