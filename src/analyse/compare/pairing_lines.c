// Text, line by line. A line includes its line break.
#include "analyse/compare/pairing_parts.h"

#include "analyse/compare/align.h"
#include "analyse/compare/words.h"

enum {
    WORDS_OF_A_LINE = 15 // that are weighed when looking for its partner
};

typedef struct {
    Span *items;
    uint32_t count;
} Lines;

static Span take_line(Span *text) {
    size_t end = span_find_byte(*text, '\n');
    Span line = span_slice(*text, 0, end == SPAN_NOT_FOUND ? text->len : end + 1);
    *text = span_from(*text, line.len);
    return line;
}

static Lines split_lines(Arena *arena, Span text) {
    Lines lines = {0};
    for (Span rest = text; take_line(&rest).len;)
        lines.count++;
    lines.items = arena_new(arena, Span, lines.count);
    for (uint32_t i = 0; i < lines.count; i++)
        lines.items[i] = take_line(&text);
    return lines;
}

static Items describe(Arena *arena, Lines lines) {
    Items items = {arena_new(arena, Item, lines.count), lines.count};
    for (uint32_t i = 0; i < lines.count; i++) {
        Span rest = lines.items[i];
        uint64_t traits[WORDS_OF_A_LINE + 1] = {trait_mix(0, span_hash(rest))};
        uint32_t count = 1;
        for (Span word; count <= WORDS_OF_A_LINE && (word = words_take(&rest)).len;)
            traits[count++] = span_hash(word);
        items.items[i] = (Item){
            memcpy(arena_new(arena, uint64_t, count), traits, count * sizeof *traits), count};
    }
    return items;
}

// Leaves out the lines that both begin and end with, and returns how many began them.
static uint32_t trim_same(Lines *expected, Lines *actual) {
    uint32_t same = 0;
    while (same < MIN(expected->count, actual->count) &&
           span_equal(expected->items[same], actual->items[same]))
        same++;
    *expected = (Lines){expected->items + same, expected->count - same};
    *actual = (Lines){actual->items + same, actual->count - same};
    while (expected->count && actual->count &&
           span_equal(expected->items[expected->count - 1], actual->items[actual->count - 1])) {
        expected->count--;
        actual->count--;
    }
    return same;
}

// Neighbouring lines that came or went together are one difference.
static void report_run(const Pairing *pairing, Place place, Mismatch mismatch, Lines lines,
                       uint32_t start, uint32_t end) {
    if (start == end)
        return;
    Span last = lines.items[end - 1];
    const char *first = lines.items[start].ptr;
    JsonNode run = tree_leaf(SPAN_ABSENT, (Span){first, (size_t)(last.ptr + last.len - first)});
    place.position += start;
    report_mismatch(pairing, &place, mismatch, mismatch == MISMATCH_REMOVED ? &run : NULL,
                    mismatch == MISMATCH_ADDED ? &run : NULL);
}

static void report_same(const Pairing *pairing, Place place, Lines lines, uint32_t start,
                        uint32_t end) {
    for (place.position = start; pairing->visitor->same_line && place.position < end;
         place.position++)
        pairing->visitor->same_line(pairing->context, &place, lines.items[place.position]);
}

void pair_lines(const Pairing *pairing, const Place *body, Span expected, Span actual) {
    Arena *arena = pairing->arena;
    Lines all = split_lines(arena, expected);
    Lines left = all;
    Lines right = split_lines(arena, actual);
    Place first = place_in(body, PLACE_LINE, SPAN_ABSENT, trim_same(&left, &right));
    first.text = expected;
    uint32_t start = (uint32_t)first.position;
    report_same(pairing, first, all, 0, start);
    Alignment alignment =
        align(arena, describe(arena, left), describe(arena, right),
              pairing->insertions == INSERTIONS_NOWHERE ? ALIGN_KEEP_POSITIONS : 0);
    for (uint32_t i = 0, from = 0, actual_from = 0; i <= left.count; i++) {
        uint32_t partner = i < left.count ? alignment.partners[i] : right.count;
        if (partner == UNPAIRED)
            continue;
        report_run(pairing, first, MISMATCH_REMOVED, left, from, i);
        report_run(pairing, first, MISMATCH_ADDED, right, actual_from, partner);
        from = i + 1;
        actual_from = partner + 1;
        if (i == left.count || span_equal(left.items[i], right.items[partner])) {
            report_same(pairing, first, all, start + i, i < left.count ? start + i + 1 : all.count);
            continue;
        }
        Place place = first;
        place.position += i;
        JsonNode expected_line = tree_leaf(SPAN_ABSENT, left.items[i]);
        JsonNode actual_line = tree_leaf(SPAN_ABSENT, right.items[partner]);
        pairing->visitor->values(pairing->context, &place, &expected_line, &actual_line);
    }
}
