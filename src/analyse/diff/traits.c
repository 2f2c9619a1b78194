#include "analyse/diff/traits.h"

#include "core/base/words.h"
#include "decode/document/protobuf.h"
#include "decode/document/words.h"
#include "decode/time/notation.h"

enum {
    MAX_TRAITS = 128, // of one item
    KNOWN_KEY_WEIGHT = 8,
    WORDS_OF_A_LINE = 15,
    LONGEST_TIME = 40
};

// An id that has not been seen before. Two counters overlap, so it may equal another item's.
typedef struct {
    uint64_t *trait;
    uint64_t column;
} NewId;

typedef struct {
    const Diff *diff;
    bool is_expected;
    uint64_t traits[MAX_TRAITS];
    uint64_t id_columns[MAX_TRAITS]; // beside `traits`; 0 unless it is a new id
    uint32_t count;
    GArray *new_ids;
} Describer;

static void add_trait(Describer *describer, uint64_t column, Span text, bool is_new_id) {
    if (describer->count == MAX_TRAITS)
        return;
    describer->id_columns[describer->count] = is_new_id ? column : 0;
    describer->traits[describer->count++] = trait_mix(column, span_hash(text));
}

// A clock, or what is known to vary, may equal another item's by chance.
static bool is_noise(const Diff *diff, const Location *location, Span text) {
    Time time = text.len <= LONGEST_TIME ? time_of(text) : (Time){0};
    Period period;
    return (time.notation && time.notation != NOTATION_YEAR &&
            time_period(&time, READING_UTC, diff->time_us, &period) &&
            ABS(period.from_us - diff->time_us) < G_TIME_SPAN_DAY) ||
           (diff->varies && diff->varies(location, diff->context));
}

static void describe_value(Describer *describer, const Location *location, uint64_t column,
                           Span text) {
    const Diff *diff = describer->diff;
    const Variable *known = describer->is_expected ? diff_known(diff, location, text) : NULL;
    bool is_new = describer->is_expected && !known;
    if (is_new && is_noise(diff, location, text))
        return;
    bool is_new_id = is_new && location_is_named_id(location);
    for (int weight = location->kind == LOCATION_KEY && !is_new_id ? KNOWN_KEY_WEIGHT : 1; weight;
         weight--)
        add_trait(describer, column, known ? known->own : text, is_new_id);
}

// As in "0.001 s" and "12ms". `rest` follows the word.
static bool is_duration(Span word, Span rest) {
    size_t number = span_skip(word, 0, "0123456789.,");
    return number && word_is_among(number < word.len ? span_from(word, number) : words_take(&rest),
                                   "s sec secs seconds ms us");
}

// A short word may or may not be the id that was renamed, so it says nothing. Nor does a duration,
// which may equal another line's by chance.
static void describe_words(Describer *describer, uint64_t column, Span text) {
    bool may_have_changed = false;
    Span rest = text;
    Span word;
    for (int i = 0; i < WORDS_OF_A_LINE && (word = words_take(&rest)).len; i++) {
        const Variable *known =
            describer->is_expected ? bindings_find(describer->diff->bindings, word, NULL) : NULL;
        bool is_renamed = known && known->own.ptr && !span_equal(known->own, word);
        bool is_timing = is_duration(word, rest);
        may_have_changed |= is_renamed || is_timing;
        if (!is_timing && (!is_renamed || word.len >= SHORT_VALUE))
            add_trait(describer, column, is_renamed ? known->own : word, false);
    }
    if (!may_have_changed)
        add_trait(describer, ~column, text, false);
}

// 2.50 is 2.5, and 3.0 is 3.
static Span without_trailing_zeros(Span number) {
    if (span_until(number, 0, "eE") < number.len || span_until(number, 0, ".") == number.len)
        return number;
    while (number.ptr[number.len - 1] == '0')
        number.len--;
    number.len -= number.ptr[number.len - 1] == '.';
    return number;
}

static void describe(Describer *describer, const Location *location, uint64_t column,
                     const Node *node) {
    if (node->content == CONTENT_HTML && node->name.ptr)
        add_trait(describer, column, node->name, false);
    if (node->kind == NODE_NUMBER)
        describe_value(describer, location, column, without_trailing_zeros(node->text));
    else if (node->kind == NODE_STRING && !node->first && content_has_lines(node->content))
        describe_words(describer, column, node->text);
    else if (!node_is_container(node) && !node->first)
        describe_value(describer, location, column, node->text);
    for (const Node *child = node->first; child && describer->count < MAX_TRAITS;
         child = child->next) {
        LocationKind kind = node->kind == NODE_LIST       ? LOCATION_ITEM
                            : member_looks_like_id(child) ? LOCATION_ENTRY
                                                          : LOCATION_MEMBER;
        Location inner = node_is_container(node)
                             ? location_in(location, kind, child->name, child->position, child)
                             : *location;
        describe(describer, &inner,
                 trait_mix(column, kind == LOCATION_MEMBER ? span_hash(child->key) : 0), child);
    }
}

static Items describe_all(Describer *describer, const Location *list, LocationKind kind,
                          Nodes nodes) {
    Arena *arena = describer->diff->arena;
    Items items = {arena_new(arena, Item, nodes.count), nodes.count};
    for (uint32_t i = 0; i < nodes.count; i++) {
        Location item = location_of_item(list, kind, nodes.items[i], i);
        Location key = location_of_key(&item);
        describer->count = 0;
        if (kind == LOCATION_ENTRY)
            describe_value(describer, &key, 1, item.name);
        describe(describer, &item, 2, nodes.items[i]);
        uint64_t *traits = arena_new(arena, uint64_t, describer->count);
        items.items[i] = (Item){
            memcpy(traits, describer->traits, describer->count * sizeof *traits), describer->count};
        for (uint32_t t = 0; t < describer->count; t++) {
            NewId id = {&traits[t], describer->id_columns[t]};
            if (id.column)
                g_array_append_val(describer->new_ids, id);
        }
    }
    return items;
}

// New ids count only in a column where the other list has every one of them.
static void drop_fresh_ids(Arena *arena, const GArray *ids, Items actual) {
    size_t count = 0;
    const uint64_t *present = traits_of_all(arena, actual, &count);
    uint64_t *fresh = arena_new(arena, uint64_t, ids->len);
    size_t fresh_count = 0;
    for (guint i = 0; i < ids->len; i++) {
        NewId id = g_array_index(ids, NewId, i);
        if (!traits_hold(present, count, *id.trait))
            fresh[fresh_count++] = id.column;
    }
    traits_sort(fresh, fresh_count);
    for (guint i = 0; i < ids->len; i++) {
        NewId id = g_array_index(ids, NewId, i);
        if (traits_hold(fresh, fresh_count, id.column))
            *id.trait = 0;
    }
}

static bool holds_renamed(const Bindings *bindings, const Node *node) {
    if (!node_is_container(node) && !node->first)
        return bindings_rename(
            bindings, node->kind == NODE_NUMBER ? without_trailing_zeros(node->text) : node->text);
    for (const Node *child = node->first; child; child = child->next) {
        if ((child->name.len && bindings_rename(bindings, child->key)) ||
            holds_renamed(bindings, child))
            return true;
    }
    return false;
}

bool diff_is_unchanged(const Diff *diff, const Node *expected, const Node *actual) {
    return expected->content == CONTENT_JSON && actual->content == CONTENT_JSON &&
           span_equal(expected->raw, actual->raw) && !holds_renamed(diff->bindings, expected);
}

Alignment traits_align(const Diff *diff, const Location *list, LocationKind kind, Nodes expected,
                       Nodes actual) {
    g_autoptr(GArray) new_ids = g_array_new(FALSE, FALSE, sizeof(NewId));
    Describer describer = {.diff = diff, .is_expected = true, .new_ids = new_ids};
    Items left = describe_all(&describer, list, kind, expected);
    describer.is_expected = false;
    Items right = describe_all(&describer, list, kind, actual);
    bool same_length = left.count == right.count;
    if (same_length && !diff->needs_sure && items_fit_in_place(diff->arena, left, right))
        return align_in_place(diff->arena, left.count);
    if (new_ids->len && same_length)
        drop_fresh_ids(diff->arena, new_ids, right);
    const Node *first = expected.items[0];
    bool keeps_positions =
        !content_has_lines(first->content) &&
        (diff->insertions == INSERTIONS_IN_TEXT ||
         (diff->insertions == INSERTIONS_AMONG_RECORDS && !node_is_container(first)));
    bool any_order =
        node_is_map_entry(first) ||
        (same_length && (kind == LOCATION_ENTRY ||
                         (diff->is_unordered && diff->is_unordered(list, diff->context))));
    return align(diff->arena, left, right,
                 ALIGN_MAY_MOVE | (any_order ? ALIGN_ANY_ORDER : 0) |
                     (keeps_positions ? ALIGN_KEEP_POSITIONS : 0));
}

const Variable *diff_known(const Diff *diff, const Location *location, Span value) {
    if (!bindings_mention(diff->bindings, value))
        return NULL;
    Meaning meaning = location_meaning(location, diff->path);
    const Variable *variable = bindings_find(diff->bindings, value, &meaning);
    // A count of 3 is not the item 3, whatever word their names share.
    bool is_alike = variable && (value.len >= SHORT_VALUE || location->kind == LOCATION_WORD ||
                                 variable->meaning.is_id == meaning.is_id);
    return is_alike && variable->own.ptr ? variable : NULL;
}
