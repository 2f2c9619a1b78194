#include "core/message/made_up.h"
#include "core/message/placeholder.h"
#include "decode/document/document.h"
#include "drive/explore/vary.h"
#include "model/endpoint/endpoint.h"
#include "model/flow/location.h"

#include <inttypes.h>

#define NOT_ASCII "\xc3\xab-\xe6\x97\xa5\xe6\x9c\xac-\xf0\x9f\x8c\x8d"
#define PAST_32_BITS INT64_C(2147483648)
// Doubles and sums stay exact up to here.
#define LARGEST_VARIED INT64_C(1000000000000000)

enum {
    // These stay below what HTTP servers take of a line, which is no rule of the service.
    LONG_IN_BODY = 5000,
    LONG_IN_HEAD = 1500,
    LONG_LIST = 101,
    MOST_MEMBERS_OF_ANSWER = 12,
    LONGEST_REPEATED = 512
};

typedef struct {
    Catalogue *catalogue;
    const SurveyStep *step;
    const RequestPlace *place;
} ValueVarier;

// With a word for its id, a request is no longer of the same endpoint.
static const char *endpoint_with(const SurveyStep *step, const RequestPlace *place, Span written) {
    if (place->part != PART_PATH || segment_looks_like_id(written))
        return NULL;
    Span endpoint = span_of_string(step->step->endpoint);
    size_t start = 0;
    for (size_t i = 0; i < MIN(place->value.start, step->path.len); i++)
        start = step->path.ptr[i] == '/' ? MIN(span_until(endpoint, start, "/") + 1, endpoint.len)
                                         : start;
    g_autofree char *name =
        g_strdup_printf("%.*s%.*s%s", (int)start, endpoint.ptr, (int)MIN(written.len, LONG_LIST),
                        written.ptr, endpoint.ptr + span_until(endpoint, start, "/"));
    return g_intern_string(name);
}

static void add(const ValueVarier *varier, Round round, const char *family, RequestEdit edit) {
    catalogue_add_edit(
        varier->catalogue,
        (Variation){varier->step, family, varier->place, .round = round,
                    .endpoint = endpoint_with(varier->step, varier->place, edit.text)},
        edit);
}

static void add_written(const ValueVarier *varier, Round round, const char *family,
                        const char *written) {
    add(varier, round, family, edit_write(varier->place, span_of_string(written)));
}

static void add_text(const ValueVarier *varier, Round round, const char *family, Span text) {
    add(varier, round, family, edit_set_text(&varier->catalogue->arena, varier->place, text));
}

Variation *vary_amount(Catalogue *catalogue, Variation variation) {
    Arena *arena = &catalogue->arena;
    const RequestPlace *place = variation.place;
    bool is_number = variation.measure == MEASURE_NUMBER;
    g_autofree char *text = is_number ? g_strdup_printf("%" PRId64, variation.amount)
                                      : g_strnfill((gsize)variation.amount, 'x');
    if (place->is_secret && !is_number && strlen(text) > strlen(MADE_UP_PASSWORD))
        text[g_strlcpy(text, MADE_UP_PASSWORD, strlen(text) + 1)] = 'x';
    RequestEdit edit = is_number && place->is_json
                           ? edit_write(place, arena_copy(arena, span_of_string(text)))
                           : edit_set_text(arena, place, span_of_string(text));
    variation.endpoint = endpoint_with(variation.step, place, edit.text);
    variation.description = is_number ? arena_printf(arena, "%s is %s", place->label.ptr, text)
                                      : arena_printf(arena, "%s has %" PRId64 " characters",
                                                     place->label.ptr, variation.amount);
    return catalogue_add_edit(catalogue, variation, edit);
}

static void add_amount(const ValueVarier *varier, Round round, const char *family, Measure measure,
                       int64_t amount) {
    vary_amount(varier->catalogue, (Variation){varier->step, family, varier->place, .round = round,
                                               .measure = measure, .amount = amount});
}

static bool read_number(const RequestPlace *place, int64_t *number) {
    return place->kind == NODE_NUMBER && place->text.len &&
           g_ascii_string_to_signed(place->text.ptr, 10, -LARGEST_VARIED, LARGEST_VARIED, number,
                                    NULL);
}

static void vary_bounds(const ValueVarier *varier, int64_t own) {
    const Survey *survey = varier->step->survey;
    int64_t least = own;
    int64_t most = own;
    for (const SurveyStep *step = survey->steps; step < survey->steps + survey->count; step++) {
        for (guint i = 0; step->step->operation == varier->step->step->operation &&
                          status_is_success(step->status) && i < step->places->len;
             i++) {
            int64_t number = 0;
            if (places_have_same_name(survey_place(step, i), varier->place) &&
                read_number(survey_place(step, i), &number)) {
                least = MIN(least, number);
                most = MAX(most, number);
            }
        }
    }
    add_amount(varier, ROUND_VALUES, "is past a recorded bound", MEASURE_NUMBER, least - 1);
    add_amount(varier, ROUND_VALUES, "is past a recorded bound", MEASURE_NUMBER, most + 1);
}

static void vary_number(const ValueVarier *varier) {
    const RequestPlace *place = varier->place;
    Arena *arena = &varier->catalogue->arena;
    int64_t own = 0;
    add_amount(varier, ROUND_VALUES, "is zero", MEASURE_NUMBER, 0);
    add_amount(varier, ROUND_CHEAP, "is negative", MEASURE_NUMBER, -1);
    // Beside an id that the host chose is whatever else it chose, and no two hosts agree on that.
    if (read_number(place, &own) && !survey_find_sent(varier->step, place->text)) {
        vary_bounds(varier, own);
        if (!place->is_typed)
            add_written(varier, ROUND_RARE, "has a fraction",
                        arena_printf(arena, "%s.5", place->text.ptr).ptr);
    }
    add_amount(varier, ROUND_VALUES, "is very large", MEASURE_NUMBER, PAST_32_BITS);
    if (place->is_typed)
        return;
    add_written(varier, ROUND_RARE, "is past 64 bits", "99999999999999999999");
    add_text(varier, ROUND_VALUES, "is a word", SPAN("unknown"));
    if (place->is_json)
        add_text(varier, ROUND_VALUES, "is a string", place->text);
    else if (place->part != PART_PATH)
        add_written(varier, ROUND_VALUES, "is empty", "");
}

static bool text_holds_secret(const SurveyStep *step, Span text) {
    Redactor *redactor = step->survey->script->redactor;
    g_autoptr(GString) scrubbed = g_string_new(NULL);
    redactor_scrub(redactor, scrubbed, text);
    return redactor_knows(redactor, text) || !span_equal(text, span_of_buffer(scrubbed));
}

static void vary_string(const ValueVarier *varier) {
    const RequestPlace *place = varier->place;
    Arena *arena = &varier->catalogue->arena;
    if (place->part != PART_PATH)
        add(varier, ROUND_VALUES, "is empty", edit_set_text(arena, place, SPAN("")));
    if (place->is_bytes)
        return;
    if (place->is_json && place->is_secret)
        add_written(varier, ROUND_VALUES, "is true", "true");
    else if (place->is_json)
        add_written(varier, ROUND_VALUES, "is a number",
                    span_is_digits(place->text) && place->text.ptr[0] != '0' ? place->text.ptr
                                                                             : "7");
    add_text(varier, place->part == PART_HEADER ? ROUND_RARE : ROUND_VALUES, "is not ASCII",
             place->is_secret ? SPAN(MADE_UP_PASSWORD "-" NOT_ASCII) : SPAN("Zo" NOT_ASCII));
    add_amount(varier, ROUND_VALUES, "is very long", MEASURE_LENGTH,
               place->part == PART_BODY ? LONG_IN_BODY : LONG_IN_HEAD);
    if (place->is_secret)
        return;
    add_text(varier, ROUND_VALUES, UNKNOWN_WORD, SPAN("unknown"));
    add_text(varier, place->part == PART_BODY ? ROUND_VALUES : ROUND_RARE, "has punctuation",
             SPAN("O'Brien & Sons <sales>, \"5% / 2\""));
    // A text that holds a secret or an issued value must not be respelt, or neither would be found.
    bool is_plain = place->text.len &&
                    span_skip(place->text, 0, G_CSET_a_2_z G_CSET_A_2_Z " -_") == place->text.len &&
                    !survey_find_sent(varier->step, place->text);
    if (!is_plain || place->part == PART_HEADER || text_holds_secret(varier->step, place->text))
        return;
    g_autofree char *capitals = g_ascii_strup(place->text.ptr, -1);
    add_text(varier, ROUND_RARE, "is in capitals", span_of_string(capitals));
    if (place->part != PART_PATH)
        add_text(varier, ROUND_RARE, "has spaces around it",
                 arena_printf(arena, " %s ", place->text.ptr));
}

static void add_inside(const ValueVarier *varier, Round round, const char *family, Span written) {
    size_t start = varier->place->value.start + 1;
    add(varier, round, family, edit_range(varier->place, (FieldRange){start, start}, written));
}

static void vary_list(const ValueVarier *varier) {
    Span item = varier->place->text;
    add_written(varier, ROUND_VALUES, "is empty", "[]");
    add_written(varier, ROUND_VALUES, "is an object", "{}");
    if (!item.len || item.len > LONGEST_REPEATED)
        return;
    GString *items = g_string_new(NULL);
    for (size_t i = 1; i < LONG_LIST; i++)
        g_string_append_printf(items, "%s,", item.ptr);
    add_inside(varier, ROUND_RARE, "is very long", arena_adopt(&varier->catalogue->arena, items));
}

static bool has_member(const Node *object, Span name) {
    const Node *member = object->first;
    while (member && !span_equal(member->name, name))
        member = member->next;
    return member != NULL;
}

// What the server adds to a record, such as its owner, is seldom the client's to set.
static void add_members_of_answer(const ValueVarier *varier, Span written) {
    g_autoptr(Transaction) recorded =
        run_transaction(varier->step->survey->recording->answers, varier->step->position);
    g_auto(Arena) arena = {0};
    const Node *asked = document_parse(&arena, SPAN_ABSENT, written, 0);
    const Node *answer = document_parse(&arena, SPAN_ABSENT, recorded->response->body, 0);
    answer = answer->count == 1 && answer->first->kind == NODE_OBJECT ? answer->first : answer;
    unsigned count = 0;
    for (const Node *member = answer->content == CONTENT_JSON ? answer->first : NULL;
         member && count < MOST_MEMBERS_OF_ANSWER; member = member->next) {
        if (!member->name.len || node_is_container(member) || has_member(asked, member->name) ||
            holds_placeholder(member->raw) ||
            span_skip_alnum(member->name, 0, "_-") < member->name.len ||
            key_looks_like_id(member->name))
            continue;
        const char *value = member->kind == NODE_NUMBER      ? "987654"
                            : member->kind != NODE_BOOLEAN   ? "\"unknown\""
                            : span_at(member->raw, 0) == 't' ? "false"
                                                             : "true";
        Arena *kept = &varier->catalogue->arena;
        size_t start = varier->place->value.start + 1;
        catalogue_add_edit(
            varier->catalogue,
            (Variation){varier->step, "sets what only the answer had", varier->place,
                        arena_printf(kept, "%s sets %.*s, which only the answer had",
                                     varier->place->label.ptr, (int)member->name.len,
                                     member->name.ptr),
                        .round = ROUND_VALUES},
            edit_range(varier->place, (FieldRange){start, start},
                       arena_printf(kept, "\"%.*s\":%s%s", (int)member->name.len, member->name.ptr,
                                    value, asked->first ? "," : "")));
        count++;
    }
}

static void vary_object(const ValueVarier *varier, Span written) {
    bool is_empty = span_at(written, span_skip(written, 1, " \t\r\n")) == '}';
    add_written(varier, ROUND_VALUES, "is empty", "{}");
    add_written(varier, ROUND_VALUES, "is a list", "[]");
    if (!varier->place->member.end && varier->step->is_write)
        add_members_of_answer(varier, written);
    add_inside(varier, ROUND_VALUES, "has an unknown member",
               is_empty ? SPAN("\"unknown\":1") : SPAN("\"unknown\":1,"));
}

// The second differs from the first where that is harmless, which shows which of them wins.
static void vary_repeated(const ValueVarier *varier, Span field) {
    const RequestPlace *place = varier->place;
    if (!place->member.end || place->member.end - place->member.start > LONGEST_REPEATED)
        return;
    Arena *arena = &varier->catalogue->arena;
    bool is_item = place->is_json && place->member.start == place->value.start;
    bool keeps =
        is_item || place->is_secret || (place->kind != NODE_NUMBER && place->kind != NODE_STRING);
    Span second = keeps ? span_slice(field, place->value.start, place->value.end)
                        : edit_set_alike(arena, place,
                                         place->kind == NODE_NUMBER ? SPAN("7") : SPAN("unknown"))
                              .text;
    if (place->is_header) {
        add(varier, ROUND_RARE, "is repeated",
            (RequestEdit){PART_HEADER, NO_ITEM, .text = arena_copy(arena, second), place->name});
        return;
    }
    GString *member = g_string_new(place->separator);
    span_append(member, span_slice(field, place->member.start, place->value.start));
    span_append(member, second);
    span_append(member, span_slice(field, place->value.end, place->member.end));
    add(varier, is_item ? ROUND_VALUES : ROUND_RARE, "is repeated",
        edit_range(place, (FieldRange){place->member.end, place->member.end},
                   arena_adopt(arena, member)));
}

// Most of a path is the route's own words, and another word there is only another unknown route.
static bool is_fixed_segment(const SurveyStep *step, const RequestPlace *place) {
    bool is_last = place->value.end + 1 >= step->path.len;
    return place->part == PART_PATH && !segment_looks_like_id(place->text) &&
           !survey_find_sent(step, place->text) &&
           !(step->maker &&
             (is_last || span_find(step->maker->path, place->text) == SPAN_NOT_FOUND));
}

void vary_value(Catalogue *catalogue, const SurveyStep *step, const RequestPlace *place) {
    ValueVarier varier = {catalogue, step, place};
    if (place->is_message || place_is_credential(place) ||
        (place->is_secret && place->part == PART_PATH))
        return;
    if (is_fixed_segment(step, place)) {
        if (place->value.end + 1 >= step->path.len)
            add_text(&varier, ROUND_RARE, UNKNOWN_WORD, SPAN("unknown"));
        return;
    }
    Transaction *recorded = catalogue_transaction(catalogue, step);
    Span field = *request_field(
        recorded, &(RequestEdit){place->part, place->item, .message = place->message});
    if (place->member.end)
        add(&varier, ROUND_CHEAP, "is absent", edit_leave_out(place));
    if (place->is_json)
        add_written(&varier, ROUND_VALUES, "is null", "null");
    vary_repeated(&varier, field);
    if (place->kind == NODE_STRING || (place->is_secret && !place->is_typed)) {
        vary_string(&varier);
    } else if (place->kind == NODE_NUMBER) {
        vary_number(&varier);
    } else if (place->kind == NODE_LIST) {
        vary_list(&varier);
    } else if (place->kind == NODE_OBJECT) {
        vary_object(&varier, span_slice(field, place->value.start, place->value.end));
    } else {
        add_written(&varier, ROUND_VALUES, "is the opposite",
                    span_equal(place->text, SPAN("true")) ? "false" : "true");
        add_written(&varier, ROUND_VALUES, "is a string", "\"false\"");
        add_written(&varier, ROUND_RARE, "is a number", "0");
    }
}
