#include "analyse/schema/link_words.h"
#include "core/base/terminal.h"
#include "report/shapes.h"
#include "report/terminal/table.h"

#include <inttypes.h>

enum {
    LONGEST_SHOWN_EXAMPLE = 48
};

typedef struct {
    GString *out;
    bool colour;
    Table table; // place, type, how often, values
    GString *place;
} Text;

#define say(text, style, ...) style_printf((text)->out, (text)->colour, style, __VA_ARGS__)

static void say_span(Text *text, TextStyle style, Span span) {
    style_append(text->out, text->colour, style, span);
}

static void say_plain(Text *text, const char *literal) {
    g_string_append(text->out, literal);
}

static void end_line(Text *text) {
    g_string_append_c(text->out, '\n');
}

static void append_types(GString *out, const Schema *schema) {
    for (Type type = 0; type < TYPE_COUNT; type++) {
        if (!schema_has_type(schema, type))
            continue;
        bool is_map = type == TYPE_OBJECT && schema->map && !schema_property_count(schema);
        g_string_append(g_string_append(out, out->len ? " or " : ""),
                        is_map ? "map" : type_name(type));
        if (type == TYPE_STRING && scalars_format(&schema->scalars))
            g_string_append_printf(out, " (%s)", scalars_format(&schema->scalars));
    }
}

static void append_example(GString *out, const Scalars *scalars) {
    Span example = *scalars->example;
    size_t shown = MIN(example.len, LONGEST_SHOWN_EXAMPLE);
    while (shown && shown < example.len && (example.ptr[shown] & 0xc0) == 0x80)
        shown--;
    const char *quote = scalars->example_type == TYPE_STRING ? "\"" : "";
    g_string_append_printf(out, "%se.g. %s", out->len ? ", " : "", quote);
    span_append(out, span_slice(example, 0, shown));
    g_string_append(g_string_append(out, shown < example.len ? "..." : ""), quote);
}

static void append_values(GString *out, const Schema *schema) {
    const Scalars *scalars = &schema->scalars;
    const GPtrArray *choices = schema_likely_enum(schema);
    bool ranged = schema_has_type(schema, TYPE_INTEGER) && scalars->minimum &&
                  !span_equal(*scalars->minimum, *scalars->maximum);
    if (scalars->secret)
        g_string_append(out, "secret");
    for (guint i = 0; choices && i < choices->len; i++)
        span_append(g_string_append(out, i ? ", " : "likely one of "), *(Span *)choices->pdata[i]);
    if (ranged)
        g_string_append_printf(out, "%s%s to %s", out->len ? ", " : "", scalars->minimum->ptr,
                               scalars->maximum->ptr);
    if (scalars->example && !choices && !ranged)
        append_example(out, scalars);
}

// `property` and `parent` are NULL unless it is a member.
static void add_row(Text *text, const Schema *schema, const Property *property,
                    const Schema *parent) {
    g_autoptr(GString) cell = g_string_new(NULL);
    table_add(&text->table, TEXT_CYAN, span_of_buffer(text->place));
    append_types(cell, schema);
    bool optional = property && property_is_optional(property, parent);
    table_printf(&text->table, TEXT_PLAIN, "%s%s%s", cell->str,
                 property && property->repeated ? ", repeated" : "", optional ? ", optional" : "");
    if (property)
        table_printf(&text->table, TEXT_FAINT, "%" PRIu64 " of %" PRIu64, property->seen,
                     parent->type_samples[TYPE_OBJECT]);
    else
        table_printf(&text->table, TEXT_FAINT, "%" PRIu64 " seen", schema->samples);
    append_values(g_string_truncate(cell, 0), schema);
    table_add(&text->table, TEXT_PLAIN, span_of_buffer(cell));
}

static void add_children(Text *text, const Schema *schema) {
    size_t length = text->place->len;
    for (size_t i = 0; i < schema_property_count(schema); i++) {
        const Property *property = schema_property(schema, i);
        if (schema->is_list)
            span_append(text->place, property->name->len ? *property->name : SPAN("(unnamed)"));
        else
            json_pointer_append(text->place, *property->name);
        add_row(text, &property->schema, property, schema);
        add_children(text, &property->schema);
        g_string_truncate(text->place, length);
    }
    const Schema *inner[] = {schema->items, schema->map};
    for (size_t i = 0; i < G_N_ELEMENTS(inner); i++) {
        if (!inner[i])
            continue;
        g_string_append(text->place, i ? "/{id}" : "/*");
        add_row(text, inner[i], NULL, NULL);
        add_children(text, inner[i]);
        g_string_truncate(text->place, length);
    }
}

// Cookies have rows of their own.
static bool is_only_named(Span header) {
    return header_is_routine(header) || span_equal_nocase(header, SPAN("Cookie"));
}

static void add_list(Text *text, const MessageShape *shape, Where where) {
    static const char *const labels[] = {"path ", "query ", "header ", "cookie "};
    const Schema *list = &shape->lists[where];
    for (size_t i = 0; i < schema_property_count(list); i++) {
        const Property *property = schema_property(list, i);
        if (where == WHERE_HEADERS && is_only_named(*property->name))
            continue;
        span_append(g_string_assign(text->place, labels[where]), *property->name);
        add_row(text, &property->schema, property, list);
    }
}

static void add_body(Text *text, const BodyShape *body, uint64_t messages) {
    const Schema *schema = &body->schema;
    g_autoptr(GString) cell = g_string_new(NULL);
    span_append(g_string_assign(text->place, "body "), *body->media_type);
    table_add(&text->table, TEXT_CYAN, span_of_buffer(text->place));
    if (body->format == BODY_JSON)
        append_types(cell, schema);
    else
        g_string_append(cell, body_format_name(body->format));
    table_add(&text->table, TEXT_PLAIN, span_of_buffer(cell));
    table_printf(&text->table, TEXT_FAINT, "%" PRIu64 " of %" PRIu64, schema->samples, messages);
    g_string_truncate(cell, 0);
    if (body->format != BODY_BINARY)
        append_values(cell, schema);
    table_add(&text->table, TEXT_PLAIN, span_of_buffer(cell));
    g_string_assign(text->place, "  ");
    add_children(text, schema);
}

static void say_routine_headers(Text *text, const Schema *headers) {
    size_t said = 0;
    for (size_t i = 0; i < schema_property_count(headers); i++) {
        const Property *header = schema_property(headers, i);
        if (!is_only_named(*header->name))
            continue;
        say(text, TEXT_FAINT, "%s%s", said++ ? ", " : "    routine headers: ", header->name->ptr);
        if (property_is_optional(header, headers))
            say(text, TEXT_FAINT, " (%" PRIu64 " of %" PRIu64 ")", header->seen, headers->samples);
    }
    if (said)
        end_line(text);
}

static void say_message(Text *text, const MessageShape *shape) {
    text->table = (Table){.column_count = 4, .colour = text->colour};
    for (Where where = 0; where < WHERE_BODY; where++)
        add_list(text, shape, where);
    for (size_t i = 0; i < message_shape_body_count(shape); i++)
        add_body(text, message_shape_body(shape, i), shape->samples);
    table_flush(&text->table, text->out, "    ");
    say_routine_headers(text, &shape->lists[WHERE_HEADERS]);
    if (shape->unread_bodies) {
        say(text, TEXT_FAINT, "    bodies that were cut short or withheld: %" PRIu64,
            shape->unread_bodies);
        end_line(text);
    }
}

static void say_evidence(Text *text, uint64_t samples, uint64_t first_index) {
    say(text, TEXT_FAINT, "  (%" PRIu64 " sample%s, first at %" PRIu64 ")", samples,
        plural(samples), first_index);
    end_line(text);
}

static void say_endpoint(Text *text, const Endpoint *endpoint) {
    end_line(text);
    say_span(text, TEXT_BOLD, endpoint->name);
    say_evidence(text, endpoint->request.samples, endpoint->first_index);
    say_plain(text, "  request");
    if (endpoint->sent_as.ptr)
        say(text, TEXT_PLAIN, ", sent as %s", endpoint->sent_as.ptr);
    end_line(text);
    say_message(text, &endpoint->request);
    for (guint i = 0; i < endpoint->outcomes->len; i++) {
        const StatusShape *outcome = endpoint->outcomes->pdata[i];
        TextStyle style = style_of_status(outcome->status);
        if (outcome->status >= 0)
            say(text, style, "  response %s", status_name(outcome->status).text);
        else
            say(text, style, "  no %s", outcome->status == NO_STATUS ? "status line" : "response");
        say_evidence(text, outcome->request.samples, outcome->first_index);
        say_message(text, &outcome->response);
    }
    for (guint i = 0; i < endpoint->kinds->len; i++) {
        const KindShape *kind = endpoint->kinds->pdata[i];
        say(text, TEXT_PLAIN, "  message from the %s: ", SENDER_NAMES[kind->from]);
        say_span(text, TEXT_CYAN, *kind->name);
        say_evidence(text, kind->shape.samples, kind->first_index);
        say_message(text, &kind->shape);
    }
}

static void say_link(Text *text, const Link *link) {
    g_autoptr(GString) sentence = g_string_new("  ");
    link_append_sentence(sentence, link, NULL);
    say_span(text, TEXT_PLAIN, span_of_buffer(sentence));
    say(text, TEXT_FAINT, "  (%" PRIu64 " sample%s, first from %" PRIu64 " to %" PRIu64 ")",
        link->samples, plural(link->samples), link->from_index, link->index);
    end_line(text);
}

static void say_between(Text *text, const ChangeExample *example) {
    uint64_t listed = 0;
    for (size_t i = 0; i < example->between_endpoints; i++) {
        const Between *between = &example->between[i];
        say(text, TEXT_PLAIN, "    %s %s",
            i ? "        " : "between:", between->endpoint->name.ptr);
        say(text, TEXT_FAINT, "  (at %" PRIu64, between->indexes[0]);
        if (between->count > 1)
            say(text, TEXT_FAINT, ", and %" PRIu64 " more", between->count - 1);
        say(text, TEXT_FAINT, ")");
        end_line(text);
        listed += between->count;
    }
    if (!example->between_count) {
        say_plain(text, "    nothing came between\n");
    } else if (listed < example->between_count) {
        say(text, TEXT_FAINT, "             and %" PRIu64 " more", example->between_count - listed);
        end_line(text);
    }
}

static void say_change(Text *text, const AnswerChange *change) {
    const ChangeExample *example = &g_array_index(change->examples, ChangeExample, 0);
    say(text, TEXT_PLAIN, "  %s gave another answer to the same request",
        change->endpoint->name.ptr);
    say(text, TEXT_FAINT, "  (%" PRIu64 " time%s, first from %" PRIu64 " to %" PRIu64 ")",
        change->samples, plural(change->samples), example->from_index, example->index);
    end_line(text);
    for (size_t i = 0; i < example->field_count; i++) {
        FieldChange field = example->fields[i];
        say_plain(text, "    ");
        say_span(text, TEXT_CYAN, field.at);
        say_plain(text, ": ");
        say_span(text, TEXT_PLAIN, field.before.ptr ? field.before : SPAN("(absent)"));
        say_plain(text, " -> ");
        say_span(text, TEXT_PLAIN, field.after.ptr ? field.after : SPAN("(absent)"));
        end_line(text);
    }
    say_between(text, example);
    for (guint i = 0; change->samples > 1 && i < change->always_between->len; i++) {
        const Endpoint *suspect = change->always_between->pdata[i];
        say(text, TEXT_PLAIN, "    between every time: %s", suspect->name.ptr);
        end_line(text);
    }
}

static void say_heading(Text *text, const char *heading, guint count) {
    end_line(text);
    say(text, TEXT_BOLD, "%s", heading);
    say_plain(text, count ? "\n" : ": none seen\n");
}

void shapes_print_details(Printer *printer, const Shapes *shapes) {
    GString *out = output_buffer(printer->output);
    const ShapeModel *findings = shapes_findings(shapes);
    g_autoptr(GString) place = g_string_new(NULL);
    Text text = {.out = out, .colour = printer->colour, .place = place};
    for (guint i = 0; i < findings->endpoints->len; i++) {
        say_endpoint(&text, findings->endpoints->pdata[i]);
        print_drain(printer);
    }
    say_heading(&text, "State links", findings->links->len);
    for (guint i = 0; i < findings->links->len; i++)
        say_link(&text, findings->links->pdata[i]);
    say_heading(&text, "State changes", findings->changes->len);
    for (guint i = 0; i < findings->changes->len; i++)
        say_change(&text, findings->changes->pdata[i]);
}
