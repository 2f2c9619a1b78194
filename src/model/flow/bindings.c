#include "model/flow/bindings.h"

#include "decode/document/words.h"

enum {
    MOST_NAMES = 64, // of one value
    USUAL_SIZE = 256 // of a value with its variables, in bytes
};

struct Bindings {
    Arena arena;
    GHashTable *variables;   // by value: the first of a list
    GArray *lengths[1 << 8]; // of the values that begin with each byte, longest first
    uint32_t age;
    bool has_renamed;    // some value is bound to another, or was
    size_t trimmed_size; // of the arena
};

Bindings *bindings_new(void) {
    Bindings *bindings = g_new0(Bindings, 1);
    bindings->variables = span_table_new(NULL, NULL);
    return bindings;
}

void bindings_free(Bindings *bindings) {
    for (size_t i = 0; i < G_N_ELEMENTS(bindings->lengths); i++)
        g_clear_pointer(&bindings->lengths[i], g_array_unref);
    g_hash_table_unref(bindings->variables);
    arena_clear(&bindings->arena);
    g_free(bindings);
}

bool bindings_mention(const Bindings *bindings, Span value) {
    return bindings->lengths[(unsigned char)span_at(value, 0)] &&
           g_hash_table_contains(bindings->variables, &value);
}

Variable *bindings_find(const Bindings *bindings, Span value, const Meaning *meaning) {
    Variable *first = g_hash_table_lookup(bindings->variables, &value);
    Variable *best = !meaning || value.len >= SHORT_VALUE ? first : NULL;
    unsigned best_likeness = 0;
    for (Variable *variable = first; variable && meaning; variable = variable->next) {
        unsigned likeness = meaning_likeness(&variable->meaning, meaning);
        // One that has a value is better than one that an answer failed to give.
        if (variable->own.ptr && value.len >= SHORT_VALUE)
            likeness += G_MAXUINT16;
        likeness = likeness ? 2 * likeness + (variable->own.ptr != NULL) : 0;
        if (likeness > best_likeness) {
            best = variable;
            best_likeness = likeness;
        }
    }
    if (first && bindings->age)
        first->age = bindings->age;
    return best;
}

bool bindings_rename(const Bindings *bindings, Span value) {
    if (!bindings->has_renamed || !bindings->lengths[(unsigned char)span_at(value, 0)])
        return false;
    const Variable *variable = bindings_find(bindings, value, NULL);
    while (variable && (!variable->own.ptr || variable->own.ptr == variable->value.ptr))
        variable = variable->next;
    return variable != NULL;
}

static void note_length(Bindings *bindings, Span value) {
    GArray **lengths = &bindings->lengths[(unsigned char)span_at(value, 0)];
    *lengths = *lengths ?: g_array_new(FALSE, FALSE, sizeof(size_t));
    guint at = 0;
    while (at < (*lengths)->len && g_array_index(*lengths, size_t, at) > value.len)
        at++;
    if (at == (*lengths)->len || g_array_index(*lengths, size_t, at) != value.len)
        g_array_insert_val(*lengths, at, value.len);
}

Variable *bindings_enter(Bindings *bindings, Span value, const Meaning *meaning) {
    Variable *last = g_hash_table_lookup(bindings->variables, &value);
    if (last)
        last->age = bindings->age;
    for (size_t count = 1; last; last = last->next, count++) {
        if (meaning_equal(&last->meaning, meaning) || count == MOST_NAMES)
            return last;
        if (!last->next)
            break;
    }
    Variable *variable = arena_new(&bindings->arena, Variable, 1);
    variable->meaning = *meaning;
    variable->age = bindings->age;
    variable->value = last ? last->value : arena_copy(&bindings->arena, value);
    if (last) {
        last->next = variable;
    } else {
        g_hash_table_insert(bindings->variables, &variable->value, variable);
        note_length(bindings, value);
    }
    return variable;
}

void bindings_bind(Bindings *bindings, Variable *variable, Span own) {
    variable->own =
        span_equal(own, variable->value) ? variable->value : arena_copy(&bindings->arena, own);
    bindings->has_renamed |= variable->own.ptr != variable->value.ptr;
}

void bindings_visit(const Bindings *bindings,
                    void (*visit)(const Variable *variable, void *context), void *context) {
    GHashTableIter all;
    g_hash_table_iter_init(&all, bindings->variables);
    for (const Variable *variable; g_hash_table_iter_next(&all, NULL, (void **)&variable);) {
        for (; variable; variable = variable->next)
            visit(variable, context);
    }
}

// Whether a value may begin or end before the byte at `at`. Neither 14 in fifa14 nor 5 in 2.5 does.
static bool is_edge(Span text, size_t at) {
    if (at == 0 || at == text.len)
        return true;
    if (at >= 3 && words_separator(span_from(text, at - 3)) == 3)
        return true;
    size_t dot = text.ptr[at] == '.' ? at : at - 1;
    if (text.ptr[dot] == '.' && dot && g_ascii_isdigit(text.ptr[dot - 1]) &&
        g_ascii_isdigit(span_at(text, dot + 1)))
        return false;
    return !is_word_byte(text.ptr[at - 1]) || !is_word_byte(text.ptr[at]);
}

void bindings_search(const Bindings *bindings, Span text, PartVisitor visit, void *context) {
    for (size_t at = 0; at < text.len; at++) {
        const GArray *lengths = bindings->lengths[(unsigned char)text.ptr[at]];
        for (guint i = 0; lengths && i < lengths->len && (i || is_edge(text, at)); i++) {
            Span part = {text.ptr + at, g_array_index(lengths, size_t, i)};
            if (part.len && part.len <= text.len - at && is_edge(text, at + part.len) &&
                g_hash_table_contains(bindings->variables, &part) && visit(part, context)) {
                at += part.len - 1;
                break;
            }
        }
    }
}

bool bindings_grow_older(Bindings *bindings, size_t most) {
    bindings->age++;
    return bindings->arena.size >
           bindings->trimmed_size + MAX(bindings->trimmed_size / 2, most * USUAL_SIZE);
}

static int latest_first(const void *a, const void *b) {
    uint32_t left = (*(Variable *const *)a)->age;
    uint32_t right = (*(Variable *const *)b)->age;
    return (left < right) - (left > right);
}

// Returns its size.
static size_t copy_value(Bindings *to, const Variable *first) {
    size_t size = first->value.len;
    for (const Variable *old = first; old; old = old->next) {
        Variable *copy = bindings_enter(to, old->value, &old->meaning);
        Span value = copy->value;
        *copy = *old;
        copy->value = value;
        copy->next = NULL;
        if (old->own.ptr)
            bindings_bind(to, copy, old->own);
        size += sizeof *old + old->own.len;
    }
    return size;
}

void bindings_trim(Bindings *bindings, size_t most, VariableRanking rank_of, void *context) {
    g_autoptr(GPtrArray) firsts = g_ptr_array_new();
    GHashTableIter all;
    g_hash_table_iter_init(&all, bindings->variables);
    for (void *first; g_hash_table_iter_next(&all, NULL, &first);)
        g_ptr_array_add(firsts, first);
    g_ptr_array_sort(firsts, latest_first);
    g_autoptr(Bindings) kept = bindings_new();
    size_t sizes[VARIABLE_RANKS] = {0};
    for (guint i = 0; i < firsts->len; i++) {
        Variable *first = firsts->pdata[i];
        g_assert(first);
        for (const Variable *one = first; one; one = one->next) {
            uint8_t rank = rank_of(one, context);
            first->rank = MAX(first->rank, rank);
        }
        if (first->rank == RANK_FORGOTTEN || sizes[first->rank] >= most * USUAL_SIZE)
            continue;
        size_t size = copy_value(kept, first);
        sizes[first->rank] += MAX(size, USUAL_SIZE);
    }
    Bindings old = *bindings;
    *bindings = *kept;
    *kept = old;
    bindings->age = old.age;
    bindings->trimmed_size = bindings->arena.size;
}
