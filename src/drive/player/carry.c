#include "drive/player/carry.h"

#include "analyse/compare/verdict.h"
#include "drive/player/request.h"
#include "drive/player/respell.h"

typedef struct {
    Edit edit;
    uint64_t from_index; // 0 for a secret that the user gave
    Span at;
    guint order;
} Swap;

typedef struct {
    Arena *arena;
    const Step *step;
    Answer *answer;
    const Grants *grants;
    const Supplied *supplied;
    Run *run;
    GArray *swaps;       // of the field at hand
    Transaction *edited; // made at the first swap
} Carrier;

// A secret such as T0 goes back as a credential under any name. A short number is too common.
static bool is_short_credential(const Carrier *carrier, const Use *use) {
    const Transaction *shown = carrier->step->shown;
    if (use->field->part != PART_HEADER || !use->value || use->value->kind != VALUE_HEADER ||
        span_is_digits(use->text))
        return false;
    for (size_t i = 0; i < shown->redaction_count; i++) {
        if (shown->redactions[i].item == use->field->item &&
            span_equal(shown->redactions[i].where, SPAN("request.headers")))
            return true;
    }
    return false;
}

static const IdEntry *find_issued(Carrier *carrier, const Use *use) {
    const IdMap *values = grants_values(carrier->grants);
    if (!id_map_mentions(values, use->text))
        return NULL;
    Meaning meaning = use->text.len < SHORT_VALUE
                          ? use_meaning(use, carrier->step->recorded->request)
                          : (Meaning){0};
    const IdEntry *entry = id_map_find(values, use->text, &meaning);
    if (!entry && is_short_credential(carrier, use))
        entry = id_map_find(values, use->text, NULL);
    if (!entry || entry->index >= carrier->step->index)
        return NULL;
    if (!entry->partner.ptr) {
        uint64_t *cause = &carrier->answer->starved_by;
        *cause = *cause ? MIN(*cause, entry->index) : entry->index;
        return NULL;
    }
    Run *run = carrier->run;
    IdEntry *returned = id_map_enter(run->returned_recorded, entry->value, &entry->meaning);
    if (!returned->partner.ptr) {
        id_map_set_partner(run->returned_recorded, returned, entry->partner);
        id_map_enter(run->returned_own, entry->partner, &entry->meaning);
    }
    return entry;
}

// A cookie goes back just as the host set it, with its quotes if it has any.
static bool swap_cookie(const Carrier *carrier, const Use *use, Span text, Edit *edit) {
    if (!use_is_cookie(use))
        return false;
    edit->replacement = arena_copy(carrier->arena, grants_cookie_spelling(carrier->grants, text));
    Span header = *use->field->bytes;
    if (edit->replacement.ptr && edit->offset && header.ptr[edit->offset - 1] == '"' &&
        span_at(header, edit->offset + edit->length) == '"') {
        edit->offset--;
        edit->length += 2;
    }
    return edit->replacement.ptr != NULL;
}

static Span name_of(Arena *arena, const Use *use) {
    g_autoptr(GString) at = g_string_new(NULL);
    if (use->field->name.ptr)
        span_append(at, use->field->name);
    else if (use->value)
        value_append_at(at, use->is_key ? use->value->parent : use->value);
    return at->len ? arena_copy(arena, span_of_buffer(at)) : SPAN_ABSENT;
}

// Short cookies are often equal by chance, and are then one placeholder. Their names part them.
static Span own_value(const Carrier *carrier, const Use *use, Span issued) {
    if (!use_is_cookie(use))
        return issued;
    Span own = grants_short_cookie(carrier->grants, use->value->name, use->text);
    if (!own.ptr && use->is_placeholder && issued.len < SHORT_VALUE)
        own = supplied_by_name(carrier->supplied, use->value->name);
    return own.ptr ? own : issued;
}

static void consider(const Use *use, void *context) {
    Carrier *carrier = context;
    const IdEntry *entry = find_issued(carrier, use);
    Span text = entry                 ? own_value(carrier, use, entry->partner)
                : use->is_placeholder ? supplied_for(carrier->supplied, use->text)
                                      : SPAN_ABSENT;
    if (!text.ptr || span_equal(text, use->text))
        return;
    Spot spot = use_spot(use);
    Swap swap = {.edit = {.offset = spot.offset, .length = spot.length},
                 .from_index = entry ? entry->index : 0,
                 .at = name_of(&carrier->run->arena, use),
                 .order = carrier->swaps->len};
    if (!swap_cookie(carrier, use, text, &swap.edit))
        swap.edit.replacement = respell(carrier->arena, use, &spot, text, !entry);
    g_array_append_val(carrier->swaps, swap);
}

// Of swaps that begin together the widest wins, and then the one that knows its place best.
static int by_precedence(const void *a, const void *b) {
    const Swap *left = a;
    const Swap *right = b;
    if (left->edit.offset != right->edit.offset)
        return left->edit.offset < right->edit.offset ? -1 : 1;
    if (left->edit.length != right->edit.length)
        return left->edit.length > right->edit.length ? -1 : 1;
    return left->order > right->order ? -1 : 1;
}

static Span *same_field(Message *copy, const Field *field) {
    switch (field->part) {
    case PART_PATH:
        return &copy->path;
    case PART_QUERY:
        return &copy->query;
    case PART_HEADER:
        return &copy->headers.items[field->item].value;
    case PART_TRAILER:
        return &copy->trailers.items[field->item].value;
    default:
        return &copy->body;
    }
}

static void note_substitution(Carrier *carrier, const Field *field, const Swap *swap) {
    static const char *const wheres[] = {[PART_PATH] = "request.path",
                                         [PART_QUERY] = "request.query",
                                         [PART_HEADER] = "request.headers",
                                         [PART_TRAILER] = "request.trailers",
                                         [PART_BODY] = "request.body"};
    Substitution substitution = {carrier->step->index, span_of_string(wheres[field->part]),
                                 swap->at, swap->from_index};
    if (swap->from_index)
        g_array_append_val(carrier->run->substitutions, substitution);
}

static void carry_into_field(const Field *field, void *context) {
    Carrier *carrier = context;
    if (field->part != PART_PATH && field->part != PART_QUERY && field->part != PART_HEADER &&
        field->part != PART_TRAILER && field->part != PART_BODY)
        return;
    uses_of_field(carrier->step->recorded, field, consider, carrier);
    if (!carrier->swaps->len)
        return;
    g_array_sort(carrier->swaps, by_precedence);
    Edit *edits = arena_new(carrier->arena, Edit, carrier->swaps->len);
    size_t count = 0;
    for (guint i = 0; i < carrier->swaps->len; i++) {
        const Swap *swap = &g_array_index(carrier->swaps, Swap, i);
        if (count && swap->edit.offset < edits[count - 1].offset + edits[count - 1].length)
            continue;
        edits[count++] = swap->edit;
        note_substitution(carrier, field, swap);
    }
    carrier->edited = carrier->edited ?: transaction_borrow(carrier->step->recorded);
    *same_field(carrier->edited->request, field) =
        splice_edits(carrier->arena, *field->bytes, edits, count);
    g_array_set_size(carrier->swaps, 0);
}

Span carry_into_request(Arena *arena, const Step *step, size_t position, const Grants *grants,
                        const Supplied *supplied, Run *run) {
    g_autoptr(GArray) swaps = g_array_new(FALSE, FALSE, sizeof(Swap));
    Carrier carrier = {arena, step, &run->answers[position], grants, supplied, run, swaps, NULL};
    fields_of_message(step->recorded->request, ROLE_REQUEST, carry_into_field, &carrier);
    g_autoptr(Transaction) edited = carrier.edited;
    return request_bytes(arena, step->recorded, (edited ?: step->recorded)->request);
}
