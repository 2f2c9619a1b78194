#include "analyse/compare/noise.h"

#include "analyse/compare/words.h"

typedef struct {
    Span text;
    Span word;
    Span pointer;
    Span outer_detail; // a cookie's attribute, say
    unsigned treatment;
    unsigned ruled;
    bool lasting;
} PendingWord;

struct Noise {
    Arena arena;
    Forgiving *rules;
    GHashTable *places;
    GPtrArray *in_order;   // of Learnt
    GHashTable *endpoints; // that have a learnt place
    GArray *words;         // of PendingWord
    Arena word_arena;
    uint64_t index;
    Span endpoint;
    const Message *request; // until its rules have been selected
    const Headers *headers;
    bool has_rules;
    GString *key, *exact, *general, *details[CONTEXT_WIDTHS];
};

G_STATIC_ASSERT((int)CONTEXT_WIDTHS <= (int)MAX_DETAILS);

Noise *noise_new(const Rules *rules) {
    Noise *noise = g_new(Noise, 1);
    *noise = (Noise){.rules = forgiving_new(rules),
                     .places = span_table_new(NULL, NULL),
                     .in_order = g_ptr_array_new(),
                     .endpoints = span_table_new(NULL, NULL),
                     .words = g_array_new(FALSE, FALSE, sizeof(PendingWord)),
                     .key = g_string_new(NULL),
                     .exact = g_string_new(NULL),
                     .general = g_string_new(NULL)};
    for (size_t i = 0; i < CONTEXT_WIDTHS; i++)
        noise->details[i] = g_string_new(NULL);
    return noise;
}

void noise_free(Noise *noise) {
    forgiving_free(noise->rules);
    g_hash_table_unref(noise->places);
    g_hash_table_unref(noise->endpoints);
    g_ptr_array_unref(noise->in_order);
    g_array_unref(noise->words);
    g_string_free(noise->key, TRUE);
    g_string_free(noise->exact, TRUE);
    g_string_free(noise->general, TRUE);
    for (size_t i = 0; i < CONTEXT_WIDTHS; i++)
        g_string_free(noise->details[i], TRUE);
    arena_clear(&noise->arena);
    arena_clear(&noise->word_arena);
    g_free(noise);
}

void noise_begin(Noise *noise, uint64_t index, Span endpoint, const Message *request,
                 const Headers *answer_headers) {
    noise->index = index;
    noise->endpoint = endpoint;
    noise->request = request;
    noise->headers = answer_headers;
}

static bool has_rules(Noise *noise) {
    if (noise->request)
        noise->has_rules = forgiving_select(noise->rules, g_steal_pointer(&noise->request));
    return noise->has_rules;
}

// Valid until the next call.
static RulePlace describe(Noise *noise, const Place *place) {
    RulePlace described = {.in_head = place->in_head, .headers = noise->headers};
    place_append_pointer(g_string_truncate(noise->general, 0), place, true);
    described.exact = described.general = span_of_buffer(noise->general);
    if (!place->in_head && has_rules(noise)) {
        place_append_pointer(g_string_truncate(noise->exact, 0), place, false);
        described.exact = span_of_buffer(noise->exact);
    }
    for (unsigned width = 0; width < (place->kind == PLACE_WORD ? CONTEXT_WIDTHS : 1); width++) {
        place_append_detail(g_string_truncate(noise->details[width], 0), place, width);
        described.details[width] = span_of_buffer(noise->details[width]);
        described.detail_count += described.details[width].len > 0;
    }
    return described;
}

static Span key_of(Noise *noise, Span pointer, Span detail) {
    GString *key = g_string_truncate(noise->key, 0);
    span_append(key, noise->endpoint);
    g_string_append_c(key, '\0');
    span_append(key, pointer);
    // The names of headers match in any letter case.
    for (size_t i = key->len - pointer.len; span_at(pointer, 0) != '/' && i < key->len; i++)
        key->str[i] = g_ascii_tolower(key->str[i]);
    g_string_append_c(key, '\0');
    span_append(key, detail);
    return span_of_buffer(key);
}

static unsigned ruled_treatment(Noise *noise, const RulePlace *place, unsigned firing) {
    return has_rules(noise) ? forgiving_treatment(noise->rules, place, firing) : 0;
}

// A status is never forgiven.
static bool can_be_forgiven(const Place *place) {
    return place->parent || span_ends_with(place->key, SPAN(".body"));
}

unsigned noise_treatment(Noise *noise, const Place *place, unsigned firing) {
    bool has_places = g_hash_table_size(noise->endpoints) &&
                      g_hash_table_contains(noise->endpoints, &noise->endpoint);
    if ((!has_rules(noise) && !has_places) || !can_be_forgiven(place))
        return 0;
    RulePlace described = describe(noise, place);
    unsigned treatment = ruled_treatment(noise, &described, firing);
    for (size_t i = 0; has_places && i < MAX(described.detail_count, 1); i++) {
        Span key = key_of(noise, described.general, described.details[i]);
        const Learnt *learnt = g_hash_table_lookup(noise->places, &key);
        treatment |= learnt ? learnt->treatment : 0;
    }
    return treatment;
}

static void learn(Noise *noise, Span pointer, Span detail, unsigned treatment, unsigned ruled,
                  bool lasting) {
    Span key = key_of(noise, pointer, detail);
    Learnt *learnt = g_hash_table_lookup(noise->places, &key);
    if (!learnt) {
        learnt = arena_new(&noise->arena, Learnt, 1);
        learnt->key = arena_copy(&noise->arena, key);
        learnt->endpoint = span_slice(learnt->key, 0, noise->endpoint.len);
        learnt->pointer = arena_copy(&noise->arena, pointer);
        learnt->detail = span_from(learnt->key, key.len - detail.len);
        learnt->index = noise->index;
        g_hash_table_insert(noise->places, &learnt->key, learnt);
        g_hash_table_add(noise->endpoints, &learnt->endpoint);
        g_ptr_array_add(noise->in_order, learnt);
    }
    learnt->treatment |= treatment;
    learnt->ruled |= ruled;
    learnt->unsaved |= lasting ? treatment & ~ruled : 0;
}

void noise_learn(Noise *noise, const Place *place, unsigned treatment, bool lasting) {
    RulePlace described = describe(noise, place);
    learn(noise, described.general, described.details[0], treatment,
          ruled_treatment(noise, &described, 0), lasting);
}

void noise_learn_word(Noise *noise, const Place *place, unsigned treatment, bool lasting) {
    RulePlace described = describe(noise, place);
    PendingWord word = {.text = place->text,
                        .word = place->key,
                        .pointer = arena_copy(&noise->word_arena, described.general),
                        .treatment = treatment,
                        .ruled = ruled_treatment(noise, &described, 0),
                        .lasting = lasting};
    place_append_detail(g_string_truncate(noise->key, 0), place->parent, 0);
    if (noise->key->len)
        g_string_append_c(noise->key, ' ');
    word.outer_detail = arena_copy(&noise->word_arena, span_of_buffer(noise->key));
    g_array_append_val(noise->words, word);
}

// The contexts of the words of `text` that are not among `changed`, which are in order.
static GHashTable *steady_contexts(Span text, const GPtrArray *changed, unsigned width) {
    GHashTable *contexts = span_table_new(g_free, NULL);
    g_autoptr(GString) context = g_string_new(NULL);
    guint next = 0;
    for (Span rest = text, word; (word = words_take(&rest)).len;) {
        Span near = SPAN_ABSENT;
        for (; next < changed->len; next++) {
            near = ((PendingWord *)changed->pdata[next])->word;
            if (near.ptr + near.len > word.ptr)
                break;
        }
        if (next < changed->len && near.ptr < word.ptr + word.len)
            continue;
        words_append_context(g_string_truncate(context, 0), text, word, width);
        g_hash_table_add(contexts, span_dup(span_of_buffer(context)));
    }
    return contexts;
}

// Each word takes as many words around it as tell it from the words that did not change.
static void learn_words_of(Noise *noise, const GPtrArray *changed) {
    Span text = ((PendingWord *)changed->pdata[0])->text;
    GHashTable *steady[CONTEXT_WIDTHS] = {0};
    g_autoptr(GString) detail = g_string_new(NULL);
    for (guint i = 0; i < changed->len; i++) {
        const PendingWord *word = changed->pdata[i];
        for (unsigned width = 0; width < CONTEXT_WIDTHS; width++) {
            span_append(g_string_truncate(detail, 0), word->outer_detail);
            words_append_context(detail, text, word->word, width);
            Span key = key_of(noise, word->pointer, span_of_buffer(detail));
            if (width + 1 == CONTEXT_WIDTHS || g_hash_table_contains(noise->places, &key))
                break;
            steady[width] = steady[width] ?: steady_contexts(text, changed, width);
            Span context = span_from(span_of_buffer(detail), word->outer_detail.len);
            if (!g_hash_table_contains(steady[width], &context))
                break;
        }
        learn(noise, word->pointer, span_of_buffer(detail), word->treatment, word->ruled,
              word->lasting);
    }
    for (size_t width = 0; width < CONTEXT_WIDTHS; width++)
        g_clear_pointer(&steady[width], g_hash_table_unref);
}

void noise_finish_words(Noise *noise) {
    if (!noise->words->len)
        return;
    g_autoptr(GHashTable) by_text = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < noise->words->len; i++) {
        PendingWord *word = &g_array_index(noise->words, PendingWord, i);
        GPtrArray *changed = g_hash_table_lookup(by_text, word->text.ptr);
        if (!changed) {
            g_ptr_array_add(texts, changed = g_ptr_array_new());
            g_hash_table_insert(by_text, (void *)word->text.ptr, changed);
        }
        g_ptr_array_add(changed, word);
    }
    for (guint i = 0; i < texts->len; i++)
        learn_words_of(noise, texts->pdata[i]);
    g_array_set_size(noise->words, 0);
    arena_clear(&noise->word_arena);
}

const GPtrArray *noise_learnt(const Noise *noise) {
    return noise->in_order;
}

void noise_list_unused(const Noise *noise, GPtrArray *lines) {
    forgiving_list_unused(noise->rules, lines);
}
