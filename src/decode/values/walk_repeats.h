// Answers of one service share most of their elements and members. A walk can pass over one that is
// byte for byte what an earlier walk went through, if the visitor needed nothing there but to write
// some notes. Those are then written again for it.
//
// A piece is a member of a JSON object or an element of markup, which reads the same wherever it
// stands. Only seeded hashes are kept, of some thousands.
#pragma once

#include "decode/values/walk.h"

typedef struct Repeats Repeats;

// `notes` is what the visitor appends to, and outlives it.
Repeats *repeats_new(GString *notes);
void repeats_free(Repeats *repeats);

// Stands for whatever the visits of the walks that follow depend on, besides a piece's own values.
void repeats_set_stamp(Repeats *repeats, uint64_t stamp);

// As walk_field, for a visitor that always returns NULL. `variant` counts as a part of the stamp.
void walk_field_past_repeats(const Field *field, Repeats *repeats, bool variant, ValueVisitor visit,
                             void *context);

// For the visitor: no piece around the value in hand may be passed over.
void repeats_need_again(Repeats *repeats);
