// One walk over the fields both writes and reads them. A field is left out while it is zero.
#include "analyse/baseline/step_json.h"

#include "analyse/baseline/compare_rules.h"
#include "core/base/words.h"

#include <math.h>

#define LARGEST_FIELD 4e11 // seconds, steps or bytes: far from overflowing as microseconds

typedef struct {
    JsonWriter *json;       // NULL when reading
    const JsonNode *object; // that is read
    Arena *arena;
    bool is_broken;
} Fields;

static const JsonNode *member(Fields *fields, const char *name, JsonKind kind) {
    const JsonNode *node = json_member(fields->object, span_of_string(name));
    fields->is_broken |= node && node->kind != kind;
    return node && node->kind == kind ? node : NULL;
}

// Text that is not UTF-8 is written as Latin-1, under its name and "_latin1".
static void field_text(Fields *fields, const char *name, Span *text) {
    char latin1[32];
    g_snprintf(latin1, sizeof latin1, "%s_latin1", name);
    const JsonNode *node = NULL;
    if (fields->json) {
        if (text->ptr)
            write_text(fields->json, span_is_utf8(*text) ? name : latin1, *text);
    } else if ((node = member(fields, name, JSON_KIND_STRING))) {
        *text = node->text;
    } else if ((node = member(fields, latin1, JSON_KIND_STRING))) {
        gsize len = 0;
        g_autofree char *bytes = g_convert(node->text.ptr, (gssize)node->text.len, "ISO-8859-1",
                                           "UTF-8", NULL, &len, NULL);
        *text = arena_copy(fields->arena, (Span){bytes, len});
    }
}

static void field_flag(Fields *fields, const char *name, bool *flag) {
    const JsonNode *node = fields->json ? NULL : member(fields, name, JSON_KIND_BOOLEAN);
    if (fields->json && *flag)
        write_bool(fields->json, name, true);
    else if (node)
        *flag = span_equal(node->raw, SPAN("true"));
}

static void field_number(Fields *fields, const char *name, double *number, double unwritten) {
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    const JsonNode *node = fields->json ? NULL : member(fields, name, JSON_KIND_NUMBER);
    if (fields->json && *number != unwritten && isfinite(*number))
        write_literal(fields->json, name,
                      span_of_string(g_ascii_formatd(text, sizeof text, "%.15g", *number)));
    else if (!fields->json && !(node && number_read(node->raw, number, NULL)))
        *number = unwritten;
}

static void field_count(Fields *fields, const char *name, int64_t *count) {
    double number = (double)*count;
    field_number(fields, name, &number, 0);
    fields->is_broken |= fabs(number) > LARGEST_FIELD;
    *count = (int64_t)CLAMP(number, -LARGEST_FIELD, LARGEST_FIELD);
}

// `words` has one for each value from 0; "-" is not written. With `are_bits`, one for each bit.
static unsigned field_words(Fields *fields, const char *name, unsigned value, const char *words,
                            bool are_bits) {
    g_autoptr(GString) chosen = g_string_new(NULL);
    Span given = SPAN_ABSENT;
    if (!fields->json)
        field_text(fields, name, &given);
    const char *listed = given.ptr ? arena_copy(fields->arena, given).ptr : "";
    Span word;
    Span rest = span_of_string(words);
    for (unsigned i = 0; given.ptr && span_split(&rest, ' ', &word); i++) {
        if (word_is_in_list(word, span_of_string(listed)))
            value = are_bits ? value | 1U << i : i;
    }
    rest = span_of_string(words);
    for (unsigned i = 0; span_split(&rest, ' ', &word); i++) {

        if ((are_bits ? (value >> i & 1) : value == i) && !span_equal(word, SPAN("-")))
            span_append(g_string_append(chosen, chosen->len ? " " : ""), word);
    }
    if (fields->json && chosen->len)
        write_text(fields->json, name, span_of_buffer(chosen));
    fields->is_broken |= given.ptr && !span_equal(given, span_of_buffer(chosen));
    return value;
}

static void field_treatment(Fields *fields, unsigned *treatment) {
    *treatment = field_words(fields, "allows", *treatment,
                             "- any-order any-value any-id any-format any-length any-bytes absence "
                             "anything no-absence more-after drawing no-emptiness",
                             true);
}

static void field_notation(Fields *fields, Notation *notation) {
    Span name = *notation ? span_of_string(notation_name(*notation)) : SPAN_ABSENT;
    field_text(fields, "notation", &name);
    *notation = notation_named(name);
}

static void field_kinds(Fields *fields, unsigned *kinds) {
    Span text = *kinds ? shape_describe_kinds(fields->arena, *kinds) : SPAN_ABSENT;
    field_text(fields, "type", &text);
    *kinds = shape_read_kinds(text);
}

static void range_fields(Fields *fields, NumberRange *range) {
    field_number(fields, "min", &range->low, -INFINITY);
    field_number(fields, "max", &range->high, INFINITY);
    field_flag(fields, "whole", &range->is_whole);
}

static void clock_fields(Fields *fields, Clock *clock) {
    field_notation(fields, &clock->notation);
    clock->reading =
        field_words(fields, "reading", clock->reading, "- local swapped swapped-local", false);
    field_count(fields, "from_step", &clock->first_step);
    field_count(fields, "to_step", &clock->last_step);
    field_count(fields, "plus_s", &clock->offset_s);
    field_count(fields, "or_months", &clock->months);
    field_count(fields, "slack_s", &clock->slack_s);
    field_count(fields, "rounded_s", &clock->unit_s);
}

static void parts_fields(Fields *fields, TimeParts *parts) {
    parts->always = field_words(fields, "with", parts->always, TIME_PART_NAMES, true);
    parts->never = field_words(fields, "without", parts->never, TIME_PART_NAMES, true);
}

static void form_fields(Fields *fields, TextForm *form) {
    Span format = span_of_string(value_format_name(form->format));
    field_text(fields, "format", &format);
    form->format = value_format_named(format);
    field_notation(fields, &form->notation);
    field_count(fields, "length", &form->length);
    field_text(fields, "prefix", &form->prefix);
    form->letters = field_words(fields, "letters", form->letters, "- lower upper", false);
    if (form->notation)
        parts_fields(fields, &form->parts);
    field_flag(fields, "one_word", &form->is_one_word);
    field_flag(fields, "may_be_blank", &form->may_be_blank);
}

static void field_values(Fields *fields, Invariant *invariant) {
    const JsonNode *list = fields->json ? NULL : member(fields, "values", JSON_KIND_ARRAY);
    if (list)
        invariant->values = arena_new(fields->arena, Span, list->count);
    for (const JsonNode *item = list ? list->first : NULL; item; item = item->next)
        invariant->values[invariant->value_count++] = item->text;
    if (!fields->json || !invariant->value_count)
        return;
    write_open(fields->json, "values", '[');
    for (size_t i = 0; i < invariant->value_count; i++)
        write_text(fields->json, NULL, invariant->values[i]);
    write_close(fields->json, ']');
}

// A linked list of objects. `next_offset` is where each has its link.
static void field_list(Fields *fields, const char *name, void *first, size_t size,
                       size_t next_offset, void (*transfer)(Fields *, void *)) {
    void **link = first;
    if (fields->json && *link) {
        write_open(fields->json, name, '[');
        for (; *link; link = G_STRUCT_MEMBER_P(*link, (glong)next_offset)) {
            write_open(fields->json, NULL, '{');
            transfer(fields, *link);
            write_close(fields->json, '}');
        }
        write_close(fields->json, ']');
    }
    const JsonNode *outer = fields->object;
    const JsonNode *list = fields->json ? NULL : member(fields, name, JSON_KIND_ARRAY);
    for (fields->object = list ? list->first : NULL; fields->object;
         fields->object = fields->object->next) {
        transfer(fields, *link = arena_alloc(fields->arena, size));
        link = G_STRUCT_MEMBER_P(*link, (glong)next_offset);
    }
    fields->object = outer;
}

static void invariant_fields(Fields *fields, void *item) {
    Invariant *invariant = item;
    field_text(fields, "claim", &invariant->claim);
    field_text(fields, "word", &invariant->word);
    field_count(fields, "offset", &invariant->offset);
    InvariantKind kind = invariant->kind =
        field_words(fields, "is", invariant->kind,
                    "clock constant address state same-as number one-of format unchecked", false);
    if (kind == INVARIANT_CLOCK)
        clock_fields(fields, &invariant->clock);
    field_text(fields, "same_as", &invariant->origin);
    invariant->part = field_words(fields, "part", invariant->part, "- start end", false);
    if (kind == INVARIANT_NUMBER)
        range_fields(fields, &invariant->range);
    if (kind == INVARIANT_ONE_OF || kind == INVARIANT_CONSTANT)
        field_values(fields, invariant);
    if (kind == INVARIANT_CLOCK)
        parts_fields(fields, &invariant->form.parts);
    else if (kind >= INVARIANT_FORMAT || invariant->part)
        form_fields(fields, &invariant->form);
    field_flag(fields, "string", &invariant->is_string);
    field_flag(fields, "secret", &invariant->is_secret);
    field_flag(fields, "id", &invariant->is_id);
    field_list(fields, "claims", &invariant->claims, sizeof(Invariant), offsetof(Invariant, next),
               invariant_fields);
}

static void shape_fields(Fields *fields, void *item) {
    Shape *shape = item;
    field_text(fields, "name", &shape->name);
    field_kinds(fields, &shape->kinds);
    field_notation(fields, &shape->notation);
    field_flag(fields, "uuid", &shape->is_uuid);
    field_flag(fields, "optional", &shape->is_optional);
    field_flag(fields, "open", &shape->is_open);
    field_list(fields, "holds", &shape->first, sizeof(Shape), offsetof(Shape, next), shape_fields);
}

static void structure_fields(Fields *fields, Expectation *expectation) {
    field_treatment(fields, &expectation->treatment);
    field_kinds(fields, &expectation->kinds);
    field_text(fields, "sorted_by", &expectation->sorting.by);
    field_flag(fields, "descending", &expectation->sorting.descends);
    field_list(fields, "items", &expectation->shape, sizeof(Shape), offsetof(Shape, next),
               shape_fields);
}

static void shared_fields(Fields *fields, SharedPlace *place) {
    field_text(fields, "operation", &place->operation);
    field_text(fields, "at", &place->pointer);
    field_text(fields, "detail", &place->detail);
    field_treatment(fields, &place->treatment);
    field_flag(fields, "number", &place->has_range);
    if (!place->has_range)
        return;
    field_number(fields, "seen_min", &place->seen.low, -INFINITY);
    field_number(fields, "seen_max", &place->seen.high, INFINITY);
    range_fields(fields, &place->range);
}

static bool open_line(JsonWriter *json) {
    bool was_compact = json->compact;
    write_open(json, NULL, '{');
    json->compact = true;
    return was_compact;
}

static void close_line(JsonWriter *json, bool was_compact) {
    write_close(json, '}');
    json->compact = was_compact;
}

void step_baseline_write(JsonWriter *json, const StepBaseline *step) {
    g_auto(Arena) arena = {0};
    Fields fields = {json, NULL, &arena, false};
    for (Expectation *expectation = step->first; expectation; expectation = expectation->next) {
        if (expectation->treatment || expectation->kinds) {
            bool was_compact = open_line(json);
            field_text(&fields, "at", &expectation->key);
            structure_fields(&fields, expectation);
            close_line(json, was_compact);
        }
        for (Invariant *invariant = expectation->invariants; invariant;
             invariant = invariant->next) {
            bool was_compact = open_line(json);
            field_text(&fields, "at", &expectation->key);
            invariant_fields(&fields, invariant);
            close_line(json, was_compact);
        }
    }
}

void shared_write(JsonWriter *json, const SharedPlace *place) {
    bool was_compact = open_line(json);
    shared_fields(&(Fields){.json = json}, (SharedPlace[]){*place});
    close_line(json, was_compact);
}

bool step_baseline_read(StepBaseline *step, const JsonNode *statements) {
    Fields fields = {.arena = &step->arena};
    Invariant **link = NULL;
    for (fields.object = statements->first; fields.object; fields.object = fields.object->next) {
        Span key = SPAN("");
        field_text(&fields, "at", &key);
        Expectation *expectation = step_baseline_enter_key(step, key);
        if (!member(&fields, "is", JSON_KIND_STRING)) {
            structure_fields(&fields, expectation);
            continue;
        }
        link = expectation->invariants && link ? link : &expectation->invariants;
        invariant_fields(&fields, *link = arena_new(&step->arena, Invariant, 1));
        link = &(*link)->next;
    }
    return !fields.is_broken;
}

bool shared_read(SharedPlaces *shared, const JsonNode *places) {
    g_auto(Arena) arena = {0};
    Fields fields = {.arena = &arena};
    for (fields.object = places->first; fields.object; fields.object = fields.object->next) {
        SharedPlace read = {SPAN(""), SPAN(""), SPAN(""), .treatment = 0};
        shared_fields(&fields, &read);
        SharedPlace *place = shared_enter(shared, read.operation, read.pointer, read.detail);
        place->treatment = read.treatment;
        place->has_range = read.has_range;
        place->seen = read.seen;
        place->range = read.range;
    }
    return !fields.is_broken;
}

static void note_origins(Baseline *baseline, const Invariant *invariant) {
    for (; invariant; invariant = invariant->next) {
        if (invariant->origin.ptr)
            g_hash_table_add(baseline->origins, span_dup(invariant->origin));
        note_origins(baseline, invariant->claims);
    }
}

void baseline_put(Baseline *baseline, size_t position, const StepBaseline *step) {
    if (!step->first)
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    JsonWriter json = {.out = text, .compact = true};
    write_open(&json, NULL, '[');
    step_baseline_write(&json, step);
    write_close(&json, ']');
    store_put(baseline->steps, position, span_of_buffer(text));
    for (const Expectation *expectation = step->first; expectation; expectation = expectation->next)
        note_origins(baseline, expectation->invariants);
}

void baseline_get(const Baseline *baseline, size_t position, StepBaseline *step) {
    Span text = store_get(baseline->steps, position, &step->arena);
    // A shape can be nested past what the parser takes. The step is then held to its constants.
    const JsonNode *statements = text.ptr ? json_parse(&step->arena, text, NULL) : NULL;
    if (statements)
        step_baseline_read(step, statements);
}
