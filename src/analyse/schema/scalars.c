#include "analyse/schema/scalars.h"

#include "core/message/placeholder.h"
#include "model/endpoint/endpoint.h"
#include "model/endpoint/ids.h"

enum {
    LONGEST_EXAMPLE = 120,
    LONGEST_CHOICE = 40,
    MAX_CHOICES = 12
};

const char *type_name(Type type) {
    static const char *const names[] = {"object", "array",   "string", "integer",
                                        "number", "boolean", "null"};
    return names[type];
}

Type type_of_number(Span text) {
    return span_is_digits(span_from(text, span_at(text, 0) == '-')) ? TYPE_INTEGER : TYPE_NUMBER;
}

int integer_compare(Span a, Span b) {
    bool a_negative = span_at(a, 0) == '-';
    bool b_negative = span_at(b, 0) == '-';
    if (a_negative != b_negative)
        return a_negative ? -1 : 1;
    int order = a.len == b.len ? span_compare(a, b) : a.len < b.len ? -1 : 1;
    return a_negative ? -order : order;
}

// The two digits at `at`, or -1.
static int two_digits(Span text, size_t at) {
    int tens = g_ascii_digit_value(span_at(text, at));
    int units = g_ascii_digit_value(span_at(text, at + 1));
    return tens < 0 || units < 0 ? -1 : tens * 10 + units;
}

static bool two_digits_below(Span text, size_t at, int limit) {
    return two_digits(text, at) >= 0 && two_digits(text, at) < limit;
}

static bool has_hours_and_minutes(Span text, size_t at) {
    return two_digits_below(text, at, 24) && span_at(text, at + 2) == ':' &&
           two_digits_below(text, at + 3, 60);
}

// RFC 3339, which is what validators mean by it, and is stricter than ISO 8601.
static bool is_date_time(Span text) {
    if (!text_is_date(span_slice(text, 0, MIN(text.len, strlen("2000-01-01")))) ||
        span_at(text, 10) != 'T' || !has_hours_and_minutes(text, 11) || span_at(text, 16) != ':' ||
        !two_digits_below(text, 17, 60))
        return false;
    Span zone = span_from(text, strlen("2000-01-01T00:00:00"));
    if (span_at(zone, 0) == '.' && g_ascii_isdigit(span_at(zone, 1)))
        zone = span_from(zone, span_skip(zone, 1, "0123456789"));
    return span_equal(zone, SPAN("Z")) ||
           (zone.len == strlen("+00:00") && byte_in(zone.ptr[0], "+-") &&
            has_hours_and_minutes(zone, 1));
}

static const struct {
    const char *name;
    bool (*fits)(Span text);
} FORMATS[] = {{"uuid", text_is_uuid}, {"date-time", is_date_time}, {"date", text_is_date}};

const char *scalars_format(const Scalars *scalars) {
    // Any string rules out some format, so none ruled out means that there was no string.
    for (size_t i = 0; scalars->not_forms && i < G_N_ELEMENTS(FORMATS); i++) {
        if (!(scalars->not_forms & 1U << i))
            return FORMATS[i].name;
    }
    return NULL;
}

static bool could_be_choice(Span text) {
    for (size_t i = 0; i < text.len; i++) {
        if (!g_ascii_isalnum(text.ptr[i]) && !byte_in(text.ptr[i], "_-."))
            return false;
    }
    return text.len <= LONGEST_CHOICE && g_ascii_isalpha(span_at(text, 0)) &&
           !text_looks_generated(text);
}

static void give_up_choices(Scalars *scalars) {
    scalars->open_ended = true;
    g_clear_pointer(&scalars->choices, g_ptr_array_unref);
}

static void add_choice(Scalars *scalars, Span text) {
    if (scalars->open_ended)
        return;
    if (!scalars->choices)
        scalars->choices = g_ptr_array_new_with_free_func(g_free);
    guint at = 0;
    for (; at < scalars->choices->len; at++) {
        int order = span_compare(text, *(Span *)scalars->choices->pdata[at]);
        if (order == 0)
            return;
        if (order < 0)
            break;
    }
    if (scalars->choices->len == MAX_CHOICES || !could_be_choice(text))
        give_up_choices(scalars);
    else
        g_ptr_array_insert(scalars->choices, (gint)at, span_dup(text));
}

static void replace(Span **kept, Span text) {
    // Each id of a series is a new maximum.
    if (*kept && text.len && (*kept)->len == text.len) {
        memmove((char *)(*kept)->ptr, text.ptr, text.len);
        return;
    }
    g_free(*kept);
    *kept = span_dup(text);
}

static void widen_range(Scalars *scalars, Span integer) {
    if (!scalars->minimum || integer_compare(integer, *scalars->minimum) < 0)
        replace(&scalars->minimum, integer);
    if (!scalars->maximum || integer_compare(integer, *scalars->maximum) > 0)
        replace(&scalars->maximum, integer);
}

// The first that is neither empty nor too long, if there is one.
static void offer_example(Scalars *scalars, Type type, Span text, bool cut) {
    if (scalars->example && scalars->example->len && (cut || !scalars->example_is_cut))
        return;
    if (scalars->example && !text.len)
        return;
    replace(&scalars->example, text);
    scalars->example_type = type;
    scalars->example_is_cut = cut;
}

// `shown` is how much of the text an example has room for.
__attribute__((noinline)) static void take_in(Scalars *scalars, Type type, Span text,
                                              size_t shown) {
    bool is_cut = shown < text.len;
    offer_example(scalars, type, span_slice(text, 0, shown), is_cut);
    if (type == TYPE_INTEGER)
        widen_range(scalars, text);
    if (type != TYPE_STRING)
        return;
    scalars->secret |= is_placeholder(text);
    for (size_t i = 0; i < G_N_ELEMENTS(FORMATS); i++) {
        if (!(scalars->not_forms & 1U << i) && !FORMATS[i].fits(text))
            scalars->not_forms |= 1U << i;
    }
    add_choice(scalars, text);
}

void scalars_add(Scalars *scalars, Type type, Span text) {
    if (type == TYPE_NULL)
        return;
    size_t shown = MIN(text.len, LONGEST_EXAMPLE);
    while (shown < text.len && shown && (text.ptr[shown] & 0xc0) == 0x80)
        shown--;
    bool is_cut = shown < text.len;
    SeenValue *seen = seen_values_add(&scalars->seen, span_slice(text, 0, shown), is_cut, 1);
    // A value that came before changes nothing but its count.
    if (seen && !is_cut && seen->types & 1U << type)
        return;
    if (seen)
        seen->types |= 1U << type;
    take_in(scalars, type, text, shown);
}

void scalars_merge(Scalars *into, const Scalars *from) {
    if (from->minimum) {
        widen_range(into, *from->minimum);
        widen_range(into, *from->maximum);
    }
    if (from->example)
        offer_example(into, from->example_type, *from->example, from->example_is_cut);
    seen_values_merge(&into->seen, &from->seen);
    into->secret |= from->secret;
    into->not_forms |= from->not_forms;
    if (from->open_ended)
        give_up_choices(into);
    for (guint i = 0; from->choices && i < from->choices->len; i++)
        add_choice(into, *(Span *)from->choices->pdata[i]);
}

void scalars_clear(Scalars *scalars) {
    g_free(scalars->minimum);
    g_free(scalars->maximum);
    g_free(scalars->example);
    seen_values_clear(&scalars->seen);
    g_clear_pointer(&scalars->choices, g_ptr_array_unref);
}
