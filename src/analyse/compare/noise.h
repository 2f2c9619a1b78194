// What is forgiven at each place: what the rules say, and what the reference has been seen not to
// repeat.
#pragma once

#include "analyse/compare/place.h"
#include "model/rules/forgiving.h"

typedef struct Noise Noise;

Noise *noise_new(const Rules *rules);
void noise_free(Noise *noise);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Noise, noise_free)

// The calls below are about this transaction. The arguments must last until the next one.
void noise_begin(Noise *noise, uint64_t index, Span endpoint, const Message *request,
                 const Headers *answer_headers);

// The TREAT_ flags of a place. The rules that give any of `firing` are counted as used.
unsigned noise_treatment(Noise *noise, const Place *place, unsigned firing);

// For this endpoint, at every position. What is not `lasting` is never saved as a rule.
void noise_learn(Noise *noise, const Place *place, unsigned treatment, bool lasting);

// A word's place depends on the rest of its text, so words are learnt together.
void noise_learn_word(Noise *noise, const Place *place, unsigned treatment, bool lasting);
void noise_finish_words(Noise *noise);

typedef struct {
    Span key; // the endpoint, the pointer and the detail, with a NUL after each of the first two
    Span endpoint;
    Span pointer;
    Span detail;
    unsigned treatment;
    unsigned unsaved; // the lasting part of it that no rule gives
    unsigned ruled;   // what the rules give
    uint64_t index;   // where it was first seen
} Learnt;

// Of Learnt, in the order in which they were learnt.
const GPtrArray *noise_learnt(const Noise *noise);

void noise_list_unused(const Noise *noise, GPtrArray *lines);
