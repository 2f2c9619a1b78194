#include "sanitise/redact/body_finds.h"

#include "decode/values/long_runs.h"
#include "model/flow/seen_answers.h"
#include "sanitise/redact/embedded.h"
#include "sanitise/redact/links.h"
#include "sanitise/redact/secrets.h"

// A find covers its value's text up to the secret's end, since "Basic" before it matters.
typedef struct {
    const Rule *rule;
    size_t lead; // the bytes of that text before the secret
    Escapings escapings;
    bool may_echo;
    bool is_password;
    char at[]; // to the end of the kind's span
} FindKind;

typedef struct {
    Arena *arena;
    Finder *finder;
    Span path; // the request's
    BodyFind *finds;
    size_t count;
    const Find *latest;
    bool is_faithful;   // each find so far is recalled as it was found
    bool needs_learner; // to check the runs and the embedded content
} BodySearch;

uint64_t body_finds_key(const Finder *finder, const Transaction *transaction, const Field *field) {
    size_t len = field->bytes->len;
    if (len < SHORTEST_KEPT_BODY || len > UINT32_MAX || !transaction->request ||
        field->message != transaction->response)
        return 0;
    return answer_body_hash(transaction, field, finder_answer_context(finder));
}

static const FindKind *kind_of(BodyFind find) {
    return (const void *)find.kind->ptr;
}

static void recall(BodyFind find, const Field *field, FindVisitor visit, void *context) {
    const FindKind *kind = kind_of(find);
    Span text = {field->bytes->ptr + find.offset, find.length};
    Layer layers[MAX_LAYERS + 1];
    size_t count = kind->escapings.count;
    layers[count] = layer_plain(NULL, *field->bytes, ESCAPING_NONE);
    for (size_t i = count; i-- > 0; text = layers[i].text)
        layers[i] = layer_open(&layers[i + 1], text, kind->escapings.kinds[i]);
    Value value = {VALUE_MENTION, field, .name = span_from(*find.kind, offsetof(FindKind, at)),
                   .text = text, .layer = layers};
    Span secret = span_from(text, MIN(kind->lead, text.len));
    visit(&(Find){&value, secret, kind->rule, kind->may_echo, kind->is_password}, context);
    for (size_t i = 0; i < count; i++)
        layer_close(&layers[i]);
}

bool body_finds_visit(BodyFinds finds, Finder *finder, const Field *field, FindVisitor visit,
                      void *context) {
    for (size_t i = 0; i < finds.count; i++)
        recall(finds.finds[i], field, visit, context);
    return finds.is_known || finder_search(finder, field, visit, context);
}

static Span covered_by(const Find *find) {
    return span_between(find->value->text.ptr, span_end(find->secret));
}

// A value with escapes in it may be a secret as it is written too, so it must be recalled whole.
static void compare_recalled(const Find *recalled, void *context) {
    BodySearch *search = context;
    const Find *found = search->latest;
    const Layer *layer = recalled->value->layer;
    Spot spot = value_spot(recalled->value, recalled->secret);
    Spot wanted = value_spot(found->value, found->secret);
    search->is_faithful = span_equal(covered_by(recalled), covered_by(found)) &&
                          spot.offset == wanted.offset && spot.length == wanted.length &&
                          (!layer->buffer || (layer->escaping == found->value->layer->escaping &&
                                              span_equal(layer->raw, found->value->layer->raw)));
}

static const Span *new_kind(Arena *arena, const Find *find, Escapings escapings) {
    // Kinds are compared as bytes, padding and all.
    FindKind kind;
    memset(&kind, 0, sizeof kind);
    kind.rule = find->rule;
    kind.lead = covered_by(find).len - find->secret.len;
    kind.escapings = escapings;
    kind.may_echo = find->may_echo;
    kind.is_password = find->is_password;
    GString *bytes = g_string_new_len((const char *)&kind, offsetof(FindKind, at));
    value_append_at(bytes, find->value);
    Span *span = arena_new(arena, Span, 1);
    *span = arena_adopt(arena, bytes);
    return span;
}

static void note_find(const Find *find, void *context) {
    BodySearch *search = context;
    search->is_faithful &= find->value->kind != VALUE_NUMBER && search->count < UINT16_MAX;
    if (!search->is_faithful)
        return;
    Spot spot = value_spot(find->value, covered_by(find));
    BodyFind noted = {(uint32_t)spot.offset, (uint32_t)spot.length,
                      new_kind(search->arena, find, spot.escapings)};
    search->latest = find;
    recall(noted, find->value->field, compare_recalled, search);
    search->finds = arena_grow(search->arena, search->finds, search->count, sizeof noted);
    search->finds[search->count++] = noted;
}

// Whether some long run is not itself a secret that will be looked for everywhere. Finds are nearly
// always in order, and one that is not only costs a search.
static bool holds_other_run(const BodySearch *search, const Field *body) {
    g_auto(Layer) layer = field_open_layer(body);
    size_t at = 0;
    size_t next = 0;
    for (Span run; (run = long_run_next(layer.text, &at)).ptr;) {
        while (next < search->count && search->finds[next].offset < at - run.len)
            next++;
        if (next == search->count || layer.buffer)
            return true;
        BodyFind find = search->finds[next];
        // In a form, a + is a space.
        if (find.offset != at - run.len || find.length != run.len || kind_of(find)->lead ||
            !kind_of(find)->may_echo || !is_long_enough_to_echo(run) ||
            span_find_byte(run, '+') != SPAN_NOT_FOUND)
            return true;
    }
    return false;
}

static void note_unnamed(const Find *find G_GNUC_UNUSED, void *search) {
    ((BodySearch *)search)->needs_learner = true;
}

static void search_embedded(const Embedded *embedded, void *context) {
    BodySearch *search = context;
    // A search would change the finder, which notes ids at such a path.
    search->needs_learner |= path_redeems(search->path);
    if (search->needs_learner)
        return;
    finder_search(search->finder, embedded->field, note_unnamed, search);
    finder_search_formats(search->finder, embedded->field, true, note_unnamed, search);
}

static BodyRuns check_runs(BodySearch *search, const Field *body, size_t unpacking_limit) {
    bool has_long_run = holds_other_run(search, body);
    // The ids in the answer at such a path bear on the links of later ones.
    if (has_long_run && path_redeems(search->path))
        return RUNS_UNCHECKED;
    finder_search_formats(search->finder, body, has_long_run, note_unnamed, search);
    if (!search->needs_learner)
        embedded_search(
            body, (EmbeddedOptions){unpacking_limit, has_long_run, true, search_embedded, search});
    return search->needs_learner ? RUNS_UNCHECKED : has_long_run ? RUNS_HARMLESS : RUNS_NONE;
}

BodyFinds body_finds_search(Arena *arena, Finder *finder, const Transaction *transaction,
                            const Field *body, size_t unpacking_limit) {
    uint64_t declared = finder_declarations_met(finder);
    BodySearch search = {arena, finder, transaction->request->path, .is_faithful = true};
    if (!finder_search(finder, body, note_find, &search) || !search.is_faithful)
        return (BodyFinds){0};
    bool is_in_form = finder_is_in_form(finder);
    BodyRuns runs = check_runs(&search, body, unpacking_limit);
    // Unchecked content may hold a password input, which belongs to the body's form.
    if (finder_declarations_met(finder) != declared || (runs == RUNS_UNCHECKED && is_in_form))
        return (BodyFinds){0};
    return (BodyFinds){true, runs, search.count, search.finds};
}
