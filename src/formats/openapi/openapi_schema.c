#include "formats/openapi/openapi_schema.h"

#include "core/base/terminal.h"

#include <inttypes.h>

static void write_type(JsonWriter *json, const Schema *schema) {
    size_t count = 0;
    for (Type type = 0; type < TYPE_COUNT; type++)
        count += schema_has_type(schema, type);
    write_key(json, SPAN("type"));
    if (count > 1)
        write_open(json, NULL, '[');
    for (Type type = 0; type < TYPE_COUNT; type++) {
        if (schema_has_type(schema, type))
            write_string(json, NULL, type_name(type));
    }
    if (count > 1)
        write_close(json, ']');
}

static bool range_within(const Scalars *scalars, Span least, Span most) {
    return integer_compare(*scalars->minimum, least) >= 0 &&
           integer_compare(*scalars->maximum, most) <= 0;
}

// Generators take a plain integer for 32 bits.
static const char *format_of(const Schema *schema) {
    const Scalars *scalars = &schema->scalars;
    if (schema_has_type(schema, TYPE_STRING))
        return scalars_format(scalars);
    bool wide = schema_has_type(schema, TYPE_INTEGER) && scalars->minimum &&
                !range_within(scalars, SPAN("-2147483648"), SPAN("2147483647")) &&
                range_within(scalars, SPAN("-9223372036854775808"), SPAN("9223372036854775807"));
    return wide ? "int64" : NULL;
}

static void write_values(JsonWriter *json, const Schema *schema) {
    const Scalars *scalars = &schema->scalars;
    if (format_of(schema))
        write_string(json, "format", format_of(schema));
    const GPtrArray *choices = schema_likely_enum(schema);
    if (choices) {
        write_open(json, "enum", '[');
        for (guint i = 0; i < choices->len; i++)
            write_text(json, NULL, *(Span *)choices->pdata[i]);
        if (schema->type_samples[TYPE_NULL])
            write_text(json, NULL, SPAN_ABSENT);
        write_close(json, ']');
    }
    if (scalars->example && !scalars->example_is_cut) {
        write_open(json, "examples", '[');
        (scalars->example_type == TYPE_STRING ? write_text : write_literal)(json, NULL,
                                                                            *scalars->example);
        write_close(json, ']');
    }
}

// A range that was seen is evidence and no limit, so it is told and not enforced.
static void write_description(JsonWriter *json, const Schema *schema, const Property *property,
                              const Schema *parent) {
    const Scalars *scalars = &schema->scalars;
    g_autoptr(GString) text = g_string_new(NULL);
    if (property)
        g_string_printf(text, "Seen in %" PRIu64 " of %" PRIu64 ".", property->seen,
                        parent->type_samples[TYPE_OBJECT]);
    else
        g_string_printf(text, "From %" PRIu64 " sample%s.", schema->samples,
                        plural(schema->samples));
    if (schema_has_type(schema, TYPE_INTEGER) && scalars->minimum &&
        !span_equal(*scalars->minimum, *scalars->maximum))
        g_string_append_printf(text, " Ranged from %s to %s.", scalars->minimum->ptr,
                               scalars->maximum->ptr);
    if (scalars->secret)
        g_string_append(text, " Secret.");
    write_text(json, "description", span_of_buffer(text));
}

void openapi_write_evidence(JsonWriter *json, const Property *property, const Schema *parent) {
    write_description(json, &property->schema, property, parent);
}

static void write_members(JsonWriter *json, const Schema *schema);

static void write_inner(JsonWriter *json, const char *key, const Schema *schema) {
    write_open(json, key, '{');
    if (schema) {
        write_description(json, schema, NULL, NULL);
        write_members(json, schema);
    }
    write_close(json, '}');
}

static void write_property_members(JsonWriter *json, const Property *property, bool as_array) {
    if (as_array) {
        write_string(json, "type", "array");
        write_inner(json, "items", &property->schema);
    } else {
        write_members(json, &property->schema);
    }
}

// Tools take a member with one of these names for the keyword, even among `properties`.
static bool passes_for_keyword(Span name) {
    static const Span keywords[] = {SPAN("$ref"),           SPAN("$id"),
                                    SPAN("$anchor"),        SPAN("$dynamicRef"),
                                    SPAN("$dynamicAnchor"), SPAN("$schema")};
    for (size_t i = 0; i < G_N_ELEMENTS(keywords); i++) {
        if (span_equal(name, keywords[i]))
            return true;
    }
    return false;
}

static void write_properties(JsonWriter *json, const Schema *schema, bool as_patterns) {
    size_t written = 0;
    for (size_t i = 0; i < schema_property_count(schema); i++) {
        const Property *property = schema_property(schema, i);
        if (passes_for_keyword(*property->name) != as_patterns || !span_is_utf8(*property->name))
            continue;
        if (!written++)
            write_open(json, as_patterns ? "patternProperties" : "properties", '{');
        g_autofree char *pattern =
            as_patterns ? g_strconcat("^\\", property->name->ptr, "$", NULL) : NULL;
        write_key(json, pattern ? span_of_string(pattern) : *property->name);
        write_open(json, NULL, '{');
        openapi_write_evidence(json, property, schema);
        write_property_members(json, property, schema->is_list && property->repeated);
        write_close(json, '}');
    }
    if (written)
        write_close(json, '}');
}

static void write_required(JsonWriter *json, const Schema *schema) {
    size_t written = 0;
    for (size_t i = 0; i < schema_property_count(schema); i++) {
        const Property *property = schema_property(schema, i);
        if (property_is_optional(property, schema) || !span_is_utf8(*property->name))
            continue;
        if (!written++)
            write_open(json, "required", '[');
        write_text(json, NULL, *property->name);
    }
    if (written)
        write_close(json, ']');
}

static void write_members(JsonWriter *json, const Schema *schema) {
    write_type(json, schema);
    write_values(json, schema);
    write_properties(json, schema, false);
    write_properties(json, schema, true);
    write_required(json, schema);
    if (schema->map)
        write_inner(json, "additionalProperties", schema->map);
    if (schema->type_samples[TYPE_ARRAY])
        write_inner(json, "items", schema->items);
}

void openapi_write_parameter_schema(JsonWriter *json, const Property *property, bool as_array) {
    write_open(json, "schema", '{');
    write_property_members(json, property, as_array);
    write_close(json, '}');
}

static void write_body(JsonWriter *json, const char *key, const BodyShape *body,
                       const char *title) {
    write_open(json, key, '{');
    write_string(json, "title", title);
    write_description(json, &body->schema, NULL, NULL);
    if (body->format == BODY_XML || body->format >= BODY_BINARY)
        write_string(json, "type", "string");
    else
        write_members(json, &body->schema);
    write_close(json, '}');
}

// The bodies with this one's media type; none if it is not the first of them. Malformed JSON does
// not make a string of the type that is generated.
static GPtrArray *alternatives(const MessageShape *shape, size_t index) {
    Span media_type = *message_shape_body(shape, index)->media_type;
    GPtrArray *bodies = g_ptr_array_new();
    for (size_t i = 0; i < message_shape_body_count(shape); i++) {
        const BodyShape *body = message_shape_body(shape, i);
        if (!span_equal(*body->media_type, media_type))
            continue;
        if (i < index)
            break;
        bool only = body->format == BODY_JSON && span_ends_with(media_type, SPAN("json"));
        if (only)
            g_ptr_array_set_size(bodies, 0);
        g_ptr_array_add(bodies, (void *)body);
        if (only)
            break;
    }
    return bodies;
}

void openapi_write_content(JsonWriter *json, const MessageShape *shape, const char *title) {
    if (!message_shape_body_count(shape))
        return;
    write_open(json, "content", '{');
    for (size_t i = 0; i < message_shape_body_count(shape); i++) {
        g_autoptr(GPtrArray) bodies = alternatives(shape, i);
        if (!bodies->len)
            continue;
        write_key(json, *message_shape_body(shape, i)->media_type);
        write_open(json, NULL, '{');
        if (bodies->len == 1) {
            write_body(json, "schema", bodies->pdata[0], title);
        } else {
            write_open(json, "schema", '{');
            write_open(json, "anyOf", '[');
            for (guint j = 0; j < bodies->len; j++)
                write_body(json, NULL, bodies->pdata[j], title);
            write_close(json, ']');
            write_close(json, '}');
        }
        write_close(json, '}');
    }
    write_close(json, '}');
}
