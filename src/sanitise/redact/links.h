// A link that resets a password, accepts an invitation or calls a webhook is itself the credential.
// Only the words of its path tell its token from an id.
#pragma once

#include "decode/values/walk.h"

// Adds to `ids`, a set of Span *, what an answer about invitations or the like calls an id.
void links_note_ids(GHashTable *ids, const Message *request, const Field *field);

// For one text, which is a part of the field.
typedef struct {
    GHashTable *ids;
    const Field *field;
    Span text;
    Span plain_lead; // the last path that had none of the words; a list repeats it for each item
} LinkSearch;

// The path segment around `at`, if a random one there is such a token; else absent.
Span link_token_at(LinkSearch *search, size_t at);

// Whether a path speaks of confirming, resetting or inviting, as one that takes a code does.
bool path_redeems(Span path);
