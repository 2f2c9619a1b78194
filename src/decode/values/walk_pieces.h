// The scanners' side of walk_repeats.h; private to values/.
#pragma once

#include "decode/values/walk_repeats.h"
#include "decode/values/walker.h"

typedef enum {
    PIECE_MEMBER,
    PIECE_ELEMENT
} PieceKind;

typedef struct {
    size_t start;
    size_t notes_len;
    uint64_t needs;
} PieceMark;

// The end of the piece at `start` of the scope's text, if it is a repeat; else 0. The piece's value
// would have the parent `parent`.
size_t repeats_pass(Repeats *repeats, const Scope *scope, const Value *parent, PieceKind kind,
                    size_t start);

// Call these around the walk of a piece. It may have read one byte past its `end`, and no further.
PieceMark repeats_begin(const Repeats *repeats, size_t start);
void repeats_end(Repeats *repeats, const Scope *scope, PieceKind kind, PieceMark mark, size_t end);
