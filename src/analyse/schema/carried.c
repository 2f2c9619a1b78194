#include "analyse/schema/carried.h"

#include "core/message/placeholder.h"

enum {
    LONGEST_CARRIED = 8192
};

typedef struct {
    HiddenNumbers hidden;
    CarriedVisitor visit;
    void *context;
} CarriedWalk;

// The value that has a place of its own: itself, or the one in whose text it was found.
static const Value *placed(const Value *value) {
    const Value *outermost = value;
    for (; value; value = value->parent) {
        if (!value_is_container(value) && outermost->kind != VALUE_COOKIE)
            outermost = value;
    }
    return outermost;
}

static void offer(CarriedWalk *tour, const Value *value, Span text, bool is_key) {
    if (!text.len || text.len > LONGEST_CARRIED)
        return;
    const Value *place = placed(value);
    Part part = value->field->part;
    Where where = part == PART_BODY             ? WHERE_BODY
                  : part == PART_QUERY          ? WHERE_QUERY
                  : place->kind == VALUE_COOKIE ? WHERE_COOKIES
                                                : WHERE_HEADERS;
    bool partial =
        is_key || place != value || (value->kind != VALUE_NUMBER && text.len != value->text.len);
    tour->visit(&(Carried){text, where, value, is_key, partial}, tour->context);
}

static void offer_text(CarriedWalk *tour, const Value *value) {
    Span text = value->kind == VALUE_HEADER ? text_after_scheme(value->text) : value->text;
    offer(tour, value, text, false);
    Span placeholder = text.len > strlen("__REDACTED_1__") ? placeholder_find(text) : SPAN_ABSENT;
    if (placeholder.ptr && placeholder.len < text.len)
        offer(tour, value, placeholder, false);
}

static void offer_number(CarriedWalk *tour, const Value *value) {
    Span hidden = tour->hidden.by_offset && value->field->part == PART_BODY
                      ? hidden_number_at(&tour->hidden, value_spot(value, value->text).offset)
                      : SPAN_ABSENT;
    offer(tour, value, hidden.ptr ? hidden : value->text, false);
}

static const void *visit_value(const Value *value, void *context) {
    CarriedWalk *tour = context;
    if (value_is_out_of_reach(value))
        return NULL;
    if (value_key_is_id(value))
        offer(tour, value, value->name, true);
    bool cookies =
        value->kind == VALUE_HEADER && span_ends_with_nocase(value->name, SPAN("Cookie"));
    if (value_is_container(value) || value->doubtful || cookies || value->kind == VALUE_LITERAL ||
        value->kind == VALUE_TOO_DEEP)
        return NULL;
    if (value->kind == VALUE_NUMBER)
        offer_number(tour, value);
    else
        offer_text(tour, value);
    return NULL;
}

// Resources share their Last-Modified by chance, so it would link strangers.
static bool header_carries_state(Span name) {
    return !header_is_routine(name) && !span_equal_nocase(name, SPAN("Last-Modified"));
}

static void visit_field(const Field *field, void *context) {
    CarriedWalk *tour = context;
    bool header = field->part == PART_HEADER || field->part == PART_TRAILER;
    if (field->part == PART_BODY || field->part == PART_QUERY ||
        (header && header_carries_state(field->name)))
        walk_field(field, visit_value, tour);
    if (field->part != PART_BODY || field->bytes->len > LONGEST_CARRIED)
        return;
    Span word = span_trim(*field->bytes);
    if (word.len && span_until(word, 0, "{[<\" \t\r\n&") == word.len)
        tour->visit(&(Carried){.text = word, .where = WHERE_BODY}, tour->context);
}

void carried_walk(Transaction *transaction, Role role, CarriedVisitor visit, void *context) {
    CarriedWalk tour = {
        .hidden = hidden_numbers_of(transaction, role), .visit = visit, .context = context};
    fields_of_message(role == ROLE_REQUEST ? transaction->request : transaction->response, role,
                      visit_field, &tour);
    hidden_numbers_clear(&tour.hidden);
}

static void append_general_pointer(GString *out, const Value *value) {
    if (!value_is_in_json(value))
        return;
    append_general_pointer(out, value->parent);
    if (value->parent->kind == VALUE_ARRAY || value_key_is_id(value))
        g_string_append(out, "/*");
    else
        json_pointer_append(out, value->name);
}

void carried_append_at(GString *out, const Carried *carried, bool general) {
    if (!carried->value)
        return;
    const Value *place = placed(carried->value);
    if (carried->where != WHERE_BODY)
        span_append(out, place->name);
    else if (general && value_is_in_json(place))
        append_general_pointer(out, place);
    else
        value_append_at(out, place);
}
