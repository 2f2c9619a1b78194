#include "decode/values/walk_pieces.h"

enum {
    PIECE_SLOTS = 1 << 13,
    LONGEST_PIECE = 8192,
    MOST_NOTE_BYTES = 1 << 19,
    // Twice this is far from any scanner's limit, at which a piece would read otherwise.
    DEEPEST_PIECE = 40
};

typedef struct {
    uint64_t key;
    uint32_t notes_start; // in `kept_notes`
    uint32_t notes_len;
} SeenPiece;

struct Repeats {
    GString *notes;
    GString *kept_notes;
    uint64_t stamp;
    uint64_t needs; // how often repeats_need_again was called

    // The walk in hand:
    bool variant;
    ValueVisitor visit;
    void *context;

    // A piece's end is not known without walking it, so its length is guessed from its first bytes.
    uint16_t lengths[PIECE_SLOTS];
    SeenPiece pieces[PIECE_SLOTS];
};

Repeats *repeats_new(GString *notes) {
    Repeats *repeats = g_new0(Repeats, 1);
    repeats->notes = notes;
    repeats->kept_notes = g_string_new(NULL);
    return repeats;
}

void repeats_free(Repeats *repeats) {
    g_string_free(repeats->kept_notes, TRUE);
    g_free(repeats);
}

void repeats_set_stamp(Repeats *repeats, uint64_t stamp) {
    repeats->stamp = stamp;
}

void repeats_need_again(Repeats *repeats) {
    repeats->needs++;
}

static const void *visit_unrepeated(const Value *value, void *context) {
    Repeats *repeats = context;
    repeats->needs += value->depth > DEEPEST_PIECE;
    return repeats->visit(value, repeats->context);
}

void walk_field_past_repeats(const Field *field, Repeats *repeats, bool variant, ValueVisitor visit,
                             void *context) {
    repeats->variant = variant;
    repeats->visit = visit;
    repeats->context = context;
    walk_from_start(&(Walker){field, .visit = visit_unrepeated, repeats, .repeats = repeats});
}

// NULL near the end of the text. Tags take more bytes than keys do to tell them apart. A collision
// costs only a walk, so the hash need not be seeded.
static inline uint16_t *likely_length(Repeats *repeats, Span rest, PieceKind kind) {
    size_t telling = kind == PIECE_MEMBER ? 16 : 32;
    if (rest.len < telling)
        return NULL;
    uint64_t hash = 0;
#pragma GCC unroll 4
    for (size_t at = 0; at < telling; at += sizeof hash)
        hash = ((hash ^ hash >> 29) + span_word(rest, at)) * 0x9e3779b97f4a7c15U;
    return &repeats->lengths[(hash >> 48) % PIECE_SLOTS];
}

static inline uint64_t piece_key(const Repeats *repeats, const Scope *scope, Span rest,
                                 size_t len) {
    return span_hash((Span){rest.ptr, len + 1}) * 31 + repeats->stamp +
           2 * (uint64_t)scope->walker->nesting + repeats->variant;
}

size_t repeats_pass(Repeats *repeats, const Scope *scope, const Value *parent, PieceKind kind,
                    size_t start) {
    Span rest = span_from(scope->text, start);
    const uint16_t *len = likely_length(repeats, rest, kind);
    if (!len || !*len || *len >= rest.len || (parent && parent->depth >= DEEPEST_PIECE))
        return 0;
    uint64_t key = piece_key(repeats, scope, rest, *len);
    const SeenPiece *piece = &repeats->pieces[key % PIECE_SLOTS];
    if (piece->key != key)
        return 0;
    span_append(repeats->notes,
                (Span){repeats->kept_notes->str + piece->notes_start, piece->notes_len});
    return start + *len;
}

PieceMark repeats_begin(const Repeats *repeats, size_t start) {
    return (PieceMark){start, repeats->notes->len, repeats->needs};
}

void repeats_end(Repeats *repeats, const Scope *scope, PieceKind kind, PieceMark mark, size_t end) {
    Span rest = span_from(scope->text, mark.start);
    size_t len = end - mark.start;
    if (repeats->needs != mark.needs || len > LONGEST_PIECE || len == rest.len)
        return;
    uint16_t *likely = likely_length(repeats, rest, kind);
    if (!likely)
        return;
    *likely = (uint16_t)len;
    uint64_t key = piece_key(repeats, scope, rest, len);
    if (repeats->pieces[key % PIECE_SLOTS].key == key)
        return;
    if (repeats->kept_notes->len > MOST_NOTE_BYTES) {
        memset(repeats->pieces, 0, sizeof repeats->pieces);
        g_string_truncate(repeats->kept_notes, 0);
    }
    Span notes = span_from(span_of_buffer(repeats->notes), mark.notes_len);
    repeats->pieces[key % PIECE_SLOTS] =
        (SeenPiece){key, (uint32_t)repeats->kept_notes->len, (uint32_t)notes.len};
    span_append(repeats->kept_notes, notes);
}
