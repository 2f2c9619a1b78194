// What the files of the pairing walk share.
#pragma once

#include "analyse/compare/pairing.h"

enum {
    EXPECTED,
    ACTUAL
};

typedef struct {
    const JsonNode **items;
    uint32_t count;
} Nodes;

// The members of both sides that have one key.
typedef struct {
    Span key;
    Nodes sides[2];
} Group;

typedef struct {
    Group *items;
    size_t count;
} Groups;

Nodes nodes_new(Arena *arena, size_t capacity);
Nodes nodes_inside(Arena *arena, const JsonNode *const *containers, size_t count);

// In order of first appearance.
Groups groups_by_key(Arena *arena, Nodes expected, Nodes actual, bool any_case);

// Whether the keys that both sides have come in another order in `actual`.
bool groups_are_reordered(Groups groups, Nodes actual);

// Moves the members whose keys are ids out of `members`.
Nodes nodes_take_entries(Arena *arena, Nodes *members);

// The place of a member of the object at `parent`.
Place place_of_member(const Place *parent, Span key);

// `kind` is PLACE_ITEM, PLACE_REPEAT or PLACE_ENTRY.
void pair_lists(const Pairing *pairing, const Place *place, PlaceKind kind, Nodes expected,
                Nodes actual);
void pair_shapes(const Pairing *pairing, const Place *place, Nodes expected, Nodes actual);
void pair_entry(const Pairing *pairing, const Place *map, const JsonNode *expected,
                const JsonNode *actual);
void pair_headers(const Pairing *pairing, Span where, const Headers *expected,
                  const Headers *actual, bool counts_length);
void pair_lines(const Pairing *pairing, const Place *body, Span expected, Span actual);

static inline void report_mismatch(const Pairing *pairing, const Place *place, Mismatch mismatch,
                                   const JsonNode *expected, const JsonNode *actual) {
    pairing->visitor->mismatch(pairing->context, place, mismatch, expected, actual);
}

static inline void report_spelling(const Pairing *pairing, const Place *place, const char *kind,
                                   Span expected, Span actual) {
    if (pairing->visitor->spelling)
        pairing->visitor->spelling(pairing->context, place, kind, expected, actual);
}

static inline bool list_is_unordered(const Pairing *pairing, const Place *place) {
    return pairing->visitor->unordered && pairing->visitor->unordered(pairing->context, place);
}

static inline bool list_varies(const Pairing *pairing, const Place *place, bool lengths_differ) {
    return pairing->visitor->varies &&
           pairing->visitor->varies(pairing->context, place, lengths_differ);
}
