#include "analyse/schema/link_words.h"
#include "core/json/writer.h"
#include "report/shapes.h"

enum {
    SHAPES_VERSION = 1
};

static void write_kept(JsonWriter *json, const char *key, const Span *text) {
    write_text(json, key, text ? *text : SPAN_ABSENT);
}

static void write_status(JsonWriter *json, int status) {
    if (status < 0)
        write_text(json, "status", SPAN_ABSENT);
    else
        write_count(json, "status", status_is_grpc(status) ? 200 : (uint64_t)status);
    if (status_is_grpc(status))
        write_string(json, "grpc_status", status_name(status).text);
}

static void write_types(JsonWriter *json, const Schema *schema) {
    write_open(json, "types", '[');
    for (Type type = 0; type < TYPE_COUNT; type++) {
        if (schema_has_type(schema, type))
            write_string(json, NULL, type_name(type));
    }
    write_close(json, ']');
    write_open(json, "type_samples", '{');
    for (Type type = 0; type < TYPE_COUNT; type++) {
        if (schema->type_samples[type])
            write_count(json, type_name(type), schema->type_samples[type]);
    }
    write_close(json, '}');
    write_bool(json, "nullable", schema->type_samples[TYPE_NULL] > 0);
}

static void write_seen_values(JsonWriter *json, const SeenValues *seen) {
    write_open(json, "values", '[');
    for (size_t i = 0; i < seen->count; i++) {
        write_open(json, NULL, '{');
        write_kept(json, "value", seen->items[i].text);
        write_bool(json, "cut", seen->items[i].is_cut);
        if (seen->has_more)
            write_kept(json, "samples", NULL);
        else
            write_count(json, "samples", seen->items[i].count);
        write_close(json, '}');
    }
    write_close(json, ']');
    write_bool(json, "more_values", seen->has_more);
}

static void write_scalars(JsonWriter *json, const Schema *schema) {
    const Scalars *scalars = &schema->scalars;
    write_bool(json, "secret", scalars->secret);
    write_string(json, "format", scalars_format(scalars));
    bool whole = schema_has_type(schema, TYPE_INTEGER);
    write_kept(json, "minimum", whole ? scalars->minimum : NULL);
    write_kept(json, "maximum", whole ? scalars->maximum : NULL);
    const GPtrArray *choices = schema_likely_enum(schema);
    if (choices) {
        write_open(json, "enum", '[');
        for (guint i = 0; i < choices->len; i++)
            write_kept(json, NULL, choices->pdata[i]);
        write_close(json, ']');
    } else {
        write_kept(json, "enum", NULL);
    }
    write_kept(json, "example", scalars->example);
    write_seen_values(json, &scalars->seen);
}

static void write_schema(JsonWriter *json, const char *key, const Schema *schema);
static void write_fields(JsonWriter *json, const char *key, const Schema *parent);

static void write_schema_members(JsonWriter *json, const Schema *schema) {
    write_count(json, "samples", schema->samples);
    write_types(json, schema);
    write_scalars(json, schema);
    write_fields(json, "fields", schema);
    write_schema(json, "items", schema->items);
    write_schema(json, "map", schema->map);
}

static void write_schema(JsonWriter *json, const char *key, const Schema *schema) {
    if (!schema) {
        write_kept(json, key, NULL);
        return;
    }
    write_open(json, key, '{');
    write_schema_members(json, schema);
    write_close(json, '}');
}

static void write_fields(JsonWriter *json, const char *key, const Schema *parent) {
    write_open(json, key, '[');
    for (size_t i = 0; i < schema_property_count(parent); i++) {
        const Property *property = schema_property(parent, i);
        write_open(json, NULL, '{');
        write_kept(json, "name", property->name);
        write_count(json, "seen", property->seen);
        write_count(json, "of", parent->type_samples[TYPE_OBJECT]);
        write_bool(json, "optional", property_is_optional(property, parent));
        write_bool(json, "repeated", property->repeated);
        write_schema_members(json, &property->schema);
        write_close(json, '}');
    }
    write_close(json, ']');
}

static void write_message(JsonWriter *json, const char *key, const MessageShape *shape) {
    write_open(json, key, '{');
    write_count(json, "samples", shape->samples);
    for (Where where = 0; where < WHERE_BODY; where++)
        write_fields(json, where_name(where), &shape->lists[where]);
    write_count(json, "unread_bodies", shape->unread_bodies);
    write_open(json, "bodies", '[');
    for (size_t i = 0; i < message_shape_body_count(shape); i++) {
        const BodyShape *body = message_shape_body(shape, i);
        write_open(json, NULL, '{');
        write_kept(json, "media_type", body->media_type);
        write_string(json, "format", body_format_name(body->format));
        write_count(json, "samples", body->schema.samples);
        write_schema(json, "schema", &body->schema);
        write_close(json, '}');
    }
    write_close(json, ']');
    write_close(json, '}');
}

static void write_endpoint(JsonWriter *json, const void *item) {
    const Endpoint *endpoint = item;
    write_text(json, "name", endpoint->name);
    write_text(json, "method", endpoint->method);
    if (endpoint->host.ptr)
        write_text(json, "host", endpoint->host);
    write_text(json, "path", endpoint->path);
    write_text(json, "action", endpoint->action);
    write_count(json, "samples", endpoint->request.samples);
    write_count(json, "first_index", endpoint->first_index);
    write_text(json, "sent_as", endpoint->sent_as);
    write_message(json, "request", &endpoint->request);
    write_open(json, "responses", '[');
    for (guint i = 0; i < endpoint->outcomes->len; i++) {
        const StatusShape *outcome = endpoint->outcomes->pdata[i];
        write_open(json, NULL, '{');
        write_status(json, outcome->status);
        write_count(json, "samples", outcome->request.samples);
        write_count(json, "first_index", outcome->first_index);
        write_message(json, "request", &outcome->request);
        write_message(json, "response", &outcome->response);
        write_close(json, '}');
    }
    write_close(json, ']');
    write_open(json, "messages", '[');
    for (guint i = 0; i < endpoint->kinds->len; i++) {
        const KindShape *kind = endpoint->kinds->pdata[i];
        write_open(json, NULL, '{');
        write_string(json, "from", SENDER_NAMES[kind->from]);
        write_string(json, "type", MESSAGE_TYPE_NAMES[kind->type]);
        write_kept(json, "kind", kind->name);
        write_count(json, "samples", kind->shape.samples);
        write_count(json, "first_index", kind->first_index);
        write_message(json, "message", &kind->shape);
        write_close(json, '}');
    }
    write_close(json, ']');
}

static void write_place(JsonWriter *json, const char *role, Where where, Span at, bool partial) {
    g_autofree char *field = where == WHERE_MESSAGES
                                 ? g_strdup(where_name(where))
                                 : g_strconcat(role, ".", where_name(where), NULL);
    write_string(json, "where", field);
    write_text(json, "at", at);
    write_bool(json, "partial", partial);
}

static void write_link(JsonWriter *json, const void *item) {
    const Link *link = item;
    g_autoptr(GString) sentence = g_string_new(NULL);
    link_append_sentence(sentence, link, NULL);
    write_text(json, "summary", span_of_buffer(sentence));
    write_open(json, "from", '{');
    write_text(json, "endpoint", link->from->endpoint->name);
    write_status(json, link->from->status);
    write_place(json, "response", link->from->where, link->from->at, link->from->partial);
    write_close(json, '}');
    write_open(json, "to", '{');
    write_place(json, "request", link->where, link->at, link->partial);
    write_close(json, '}');
    write_count(json, "samples", link->samples);
    write_text(json, "example", link_example(link));
    write_count(json, "from_index", link->from_index);
    write_count(json, "index", link->index);
    write_open(json, "endpoints", '[');
    for (guint i = 0; i < link->uses->len; i++) {
        const LinkUse *use = link->uses->pdata[i];
        write_open(json, NULL, '{');
        write_text(json, "endpoint", use->endpoint->name);
        write_count(json, "samples", use->samples);
        write_count(json, "first_index", use->first_index);
        write_close(json, '}');
    }
    write_close(json, ']');
}

static void write_between(JsonWriter *json, const Between *between) {
    write_open(json, NULL, '{');
    write_text(json, "endpoint", between->endpoint->name);
    write_bool(json, "writes", between->writes);
    write_count(json, "count", between->count);
    write_open(json, "indexes", '[');
    for (size_t i = 0; i < MIN(between->count, MAX_BETWEEN_INDEXES); i++)
        write_count(json, NULL, between->indexes[i]);
    write_close(json, ']');
    write_close(json, '}');
}

static void write_change_example(JsonWriter *json, const ChangeExample *example) {
    write_open(json, NULL, '{');
    write_count(json, "from_index", example->from_index);
    write_count(json, "index", example->index);
    write_open(json, "fields", '[');
    for (size_t i = 0; i < example->field_count; i++) {
        write_open(json, NULL, '{');
        write_text(json, "at", example->fields[i].at);
        write_text(json, "before", example->fields[i].before);
        write_text(json, "after", example->fields[i].after);
        write_close(json, '}');
    }
    write_close(json, ']');
    write_count(json, "between_count", example->between_count);
    write_open(json, "between", '[');
    for (size_t i = 0; i < example->between_endpoints; i++)
        write_between(json, &example->between[i]);
    write_close(json, ']');
    write_close(json, '}');
}

static void write_change(JsonWriter *json, const void *item) {
    const AnswerChange *change = item;
    const ChangeExample *examples = &g_array_index(change->examples, ChangeExample, 0);
    write_text(json, "endpoint", change->endpoint->name);
    write_count(json, "samples", change->samples);
    write_open(json, "fields", '[');
    for (size_t i = 0; i < examples->field_count; i++)
        write_text(json, NULL, examples->fields[i].at);
    write_close(json, ']');
    write_open(json, "always_between", '[');
    for (guint i = 0; i < change->always_between->len; i++)
        write_text(json, NULL, ((const Endpoint *)change->always_between->pdata[i])->name);
    write_close(json, ']');
    write_open(json, "examples", '[');
    for (guint i = 0; i < change->examples->len; i++)
        write_change_example(json, &examples[i]);
    write_close(json, ']');
}

static void write_objects(JsonWriter *json, const char *key, const GPtrArray *items,
                          void (*write_members)(JsonWriter *, const void *)) {
    write_open(json, key, '[');
    for (guint i = 0; i < items->len; i++) {
        write_open(json, NULL, '{');
        write_members(json, items->pdata[i]);
        write_close(json, '}');
    }
    write_close(json, ']');
}

static void write_shapes(JsonWriter json, const Shapes *shapes) {
    const ShapeModel *findings = shapes_findings(shapes);
    write_open(&json, NULL, '{');
    write_count(&json, "v", SHAPES_VERSION);
    write_count(&json, "transactions", findings->transactions);
    write_objects(&json, "endpoints", findings->endpoints, write_endpoint);
    write_objects(&json, "links", findings->links, write_link);
    write_objects(&json, "changes", findings->changes, write_change);
    write_close(&json, '}');
}

void shapes_print_json(Printer *printer, const Shapes *shapes) {
    write_shapes(json_to_output(printer->output, printer->error), shapes);
}

void shapes_append_json(GString *out, const Shapes *shapes) {
    write_shapes((JsonWriter){.out = out, .compact = true}, shapes);
}
