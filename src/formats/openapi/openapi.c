#include "formats/openapi/openapi.h"

#include "analyse/schema/link_words.h"
#include "core/base/terminal.h"
#include "formats/openapi/openapi_names.h"
#include "formats/openapi/openapi_schema.h"

#include <inttypes.h>

typedef struct {
    const char *id;
    GPtrArray *links; // that start here
} OpenapiOperation;

typedef struct {
    JsonWriter *json;
    const ShapeModel *findings;
    GHashTable *operations; // by Endpoint
    GPtrArray *scheme_names;
} OpenapiWriter;

// NULL for a method that OpenAPI 3.1 has no field for.
static const char *method_field(const Endpoint *endpoint) {
    static const char *const fields[] = {"get",     "put",  "post",  "delete",
                                         "options", "head", "patch", "trace"};
    Span method = endpoint->method;
    bool upper_case = span_skip(method, 0, G_CSET_A_2_Z) == method.len;
    for (size_t i = 0; upper_case && i < G_N_ELEMENTS(fields); i++) {
        if (span_equal_nocase(method, span_of_string(fields[i])))
            return fields[i];
    }
    return NULL;
}

static bool has_path(const Endpoint *endpoint) {
    return span_at(endpoint->path, 0) == '/';
}

static const OpenapiOperation *operation_of(const OpenapiWriter *document,
                                            const Endpoint *endpoint) {
    return g_hash_table_lookup(document->operations, endpoint);
}

// Authorization is a security scheme, and cookies have their own list.
static bool is_declared(Where where, Span name) {
    if (where != WHERE_HEADERS)
        return name.len && span_is_utf8(name);
    bool token = span_skip(name, 0, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-_.") == name.len;
    return name.len && token && !header_is_routine(name) &&
           !span_equal_nocase(name, SPAN("Authorization")) &&
           !span_equal_nocase(name, SPAN("Cookie"));
}

static const char *location_of(Where where) {
    static const char *const locations[] = {"path", "query", "header", "cookie"};
    return locations[where];
}

static void write_parameters(JsonWriter *json, const MessageShape *request) {
    write_open(json, "parameters", '[');
    for (Where where = 0; where < WHERE_BODY; where++) {
        const Schema *list = &request->lists[where];
        for (size_t i = 0; i < schema_property_count(list); i++) {
            const Property *property = schema_property(list, i);
            if (!is_declared(where, *property->name))
                continue;
            // The operation's `security` says when a credential is needed.
            bool credential = where != WHERE_PATH && property->schema.scalars.secret;
            write_open(json, NULL, '{');
            write_text(json, "name", *property->name);
            write_string(json, "in", location_of(where));
            write_bool(json, "required", !credential && !property_is_optional(property, list));
            openapi_write_evidence(json, property, list);
            openapi_write_parameter_schema(json, property,
                                           where == WHERE_QUERY && property->repeated);
            write_close(json, '}');
        }
    }
    write_close(json, ']');
}

static char *title_of(const OpenapiOperation *operation, const char *suffix, const char *code) {
    char *title = g_strconcat(operation->id, suffix, code, NULL);
    title[0] = g_ascii_toupper(title[0]);
    return title;
}

static void write_request_body(JsonWriter *json, const OpenapiOperation *operation,
                               const MessageShape *request) {
    if (!message_shape_body_count(request))
        return;
    uint64_t bodies = request->unread_bodies;
    for (size_t i = 0; i < message_shape_body_count(request); i++)
        bodies += message_shape_body(request, i)->schema.samples;
    g_autofree char *title = title_of(operation, "Request", "");
    write_open(json, "requestBody", '{');
    write_bool(json, "required", bodies == request->samples);
    openapi_write_content(json, request, title);
    write_close(json, '}');
}

// A runtime expression for the value, or NULL where there is none.
static GString *expression_for(const Origin *origin, const MessageShape *response) {
    bool is_json = false;
    for (size_t i = 0; i < message_shape_body_count(response); i++)
        is_json |= message_shape_body(response, i)->format == BODY_JSON;
    bool in_body = origin->where == WHERE_BODY && (is_json || !origin->at.len);
    if (origin->partial || !(in_body || origin->where == WHERE_HEADERS))
        return NULL;
    GString *expression = g_string_new(!in_body         ? "$response.header."
                                       : origin->at.len ? "$response.body#"
                                                        : "$response.body");
    span_append(expression, origin->first_at);
    return expression;
}

static bool declares(const MessageShape *request, Where where, Span name) {
    const Schema *list = &request->lists[where];
    for (size_t i = 0; i < schema_property_count(list); i++) {
        Span other = *schema_property(list, i)->name;
        if (where == WHERE_HEADERS ? span_equal_nocase(other, name) : span_equal(other, name))
            return is_declared(where, other);
    }
    return false;
}

// A name needs its location, as in `path.id`, if it is also in another or begins like one.
static void write_parameter_key(JsonWriter *json, const Link *link, const MessageShape *request) {
    bool is_ambiguous = false;
    for (Where where = 0; where < WHERE_BODY && link->where < WHERE_BODY; where++) {
        g_autofree char *prefix = g_strconcat(location_of(where), ".", NULL);
        is_ambiguous |= span_starts_with(link->at, span_of_string(prefix)) ||
                        (where != link->where && declares(request, where, link->at));
    }
    g_autoptr(GString) key = g_string_new(NULL);
    if (is_ambiguous)
        g_string_printf(key, "%s.", location_of(link->where));
    span_append(key, link->at);
    write_key(json, span_of_buffer(key));
}

static void write_link(OpenapiWriter *document, const Link *link, const LinkUse *use,
                       const MessageShape *response) {
    JsonWriter *json = document->json;
    g_autoptr(GString) sentence = g_string_new(NULL);
    link_append_sentence(sentence, link, use);
    g_string_append_printf(sentence, " (%" PRIu64 " sample%s).", use->samples,
                           plural(use->samples));
    write_string(json, "operationId", operation_of(document, use->endpoint)->id);
    write_text(json, "description", span_of_buffer(sentence));
    g_autoptr(GString) expression = expression_for(link->from, response);
    if (!expression || link->where == WHERE_MESSAGES)
        return;
    // A link can fill a parameter, but no field of a body.
    bool in_body = link->where == WHERE_BODY;
    bool standard = !in_body && !link->partial && is_declared(link->where, link->at);
    write_open(json, standard ? "parameters" : in_body ? "x-body-fields" : "x-parameters", '{');
    write_parameter_key(json, link, &use->endpoint->request);
    write_text(json, NULL, span_of_buffer(expression));
    write_close(json, '}');
}

static bool has_own_key(int status) {
    return status >= 100 && status <= 599;
}

static void write_links(OpenapiWriter *document, const OpenapiOperation *operation, int status,
                        const MessageShape *response) {
    g_autoptr(GHashTable) names = identifiers_new();
    for (guint i = 0; i < operation->links->len; i++) {
        const Link *link = operation->links->pdata[i];
        if (has_own_key(status) ? link->from->status != status : has_own_key(link->from->status))
            continue;
        for (guint j = 0; j < link->uses->len; j++) {
            const LinkUse *use = link->uses->pdata[j];
            if (!has_path(use->endpoint) || !method_field(use->endpoint))
                continue;
            if (!g_hash_table_size(names))
                write_open(document->json, "links", '{');
            write_open(document->json, identifier_from(names, use->endpoint->name), '{');
            write_link(document, link, use, response);
            write_close(document->json, '}');
        }
    }
    if (g_hash_table_size(names))
        write_close(document->json, '}');
}

static void write_response(OpenapiWriter *document, const OpenapiOperation *operation, int status,
                           const MessageShape *response) {
    JsonWriter *json = document->json;
    g_autofree char *code =
        has_own_key(status) ? g_strdup_printf("%d", status) : g_strdup("default");
    g_autofree char *description =
        g_strdup_printf("From %" PRIu64 " sample%s.", response->samples, plural(response->samples));
    g_autofree char *title = title_of(operation, "Response", has_own_key(status) ? code : "");
    write_open(json, code, '{');
    write_string(json, "description", description);
    write_open(json, "headers", '{');
    const Schema *headers = &response->lists[WHERE_HEADERS];
    for (size_t i = 0; i < schema_property_count(headers); i++) {
        const Property *header = schema_property(headers, i);
        if (!is_declared(WHERE_HEADERS, *header->name))
            continue;
        write_open(json, header->name->ptr, '{');
        write_bool(json, "required", !property_is_optional(header, headers));
        openapi_write_evidence(json, header, headers);
        openapi_write_parameter_schema(json, header, false);
        write_close(json, '}');
    }
    write_close(json, '}');
    openapi_write_content(json, response, title);
    write_links(document, operation, status, response);
    write_close(json, '}');
}

static void write_responses(OpenapiWriter *document, const Endpoint *endpoint) {
    const OpenapiOperation *operation = operation_of(document, endpoint);
    g_auto(MessageShape) others = {0};
    bool any = false;
    write_open(document->json, "responses", '{');
    for (guint i = 0; i < endpoint->outcomes->len; i++) {
        const StatusShape *outcome = endpoint->outcomes->pdata[i];
        any |= has_own_key(outcome->status);
        if (has_own_key(outcome->status))
            write_response(document, operation, outcome->status, &outcome->response);
        else
            message_shape_merge(&others, &outcome->response);
    }
    if (others.samples || !any)
        write_response(document, operation, NO_STATUS, &others);
    write_close(document->json, '}');
}

static void write_security(OpenapiWriter *document, const GArray *sets) {
    JsonWriter *json = document->json;
    if (!sets->len || (sets->len == 1 && !g_array_index(sets, uint64_t, 0)))
        return;
    write_open(json, "security", '[');
    for (guint i = 0; i < sets->len; i++) {
        write_open(json, NULL, '{');
        for (guint bit = 0; bit < document->scheme_names->len; bit++) {
            if (g_array_index(sets, uint64_t, i) >> bit & 1)
                write_literal(json, document->scheme_names->pdata[bit], SPAN("[]"));
        }
        write_close(json, '}');
    }
    write_close(json, ']');
}

static void write_operation(OpenapiWriter *document, Span key, const Endpoint *endpoint) {
    JsonWriter *json = document->json;
    const OpenapiOperation *operation = operation_of(document, endpoint);
    g_autoptr(GString) description = g_string_new(NULL);
    g_string_printf(description, "From %" PRIu64 " sample%s.", endpoint->request.samples,
                    plural(endpoint->request.samples));
    if (endpoint->sent_as.ptr)
        g_string_append(description, " It was sent with X-HTTP-Method-Override.");
    if (endpoint->merged_actions->len > 1)
        g_string_append(description, " The schemas cover all of x-actions together.");
    write_key(json, key);
    write_open(json, NULL, '{');
    write_string(json, "operationId", operation->id);
    write_text(json, "description", span_of_buffer(description));
    if (endpoint->merged_actions->len)
        write_strings(json, "x-actions", endpoint->merged_actions);
    write_security(document, endpoint->credential_sets);
    write_parameters(json, &endpoint->request);
    write_request_body(json, operation, &endpoint->request);
    write_responses(document, endpoint);
    write_close(json, '}');
}

static void write_path(OpenapiWriter *document, const Endpoint *const *endpoints, guint count) {
    guint others = 0;
    write_key(document->json, endpoints[0]->path);
    write_open(document->json, NULL, '{');
    for (guint i = 0; i < count; i++) {
        if (method_field(endpoints[i]))
            write_operation(document, span_of_string(method_field(endpoints[i])), endpoints[i]);
    }
    for (guint i = 0; i < count; i++) {
        if (method_field(endpoints[i]))
            continue;
        if (!others++)
            write_open(document->json, "x-oai-additionalOperations", '{');
        write_operation(document, endpoints[i]->method, endpoints[i]);
    }
    if (others)
        write_close(document->json, '}');
    write_close(document->json, '}');
}

static void write_paths(OpenapiWriter *document) {
    const GPtrArray *sorted = document->findings->endpoints;
    const Endpoint *const *endpoints = (const Endpoint *const *)sorted->pdata;
    write_open(document->json, "paths", '{');
    for (guint start = 0, end = 0; start < sorted->len; start = end) {
        while (end < sorted->len && span_equal(endpoints[end]->path, endpoints[start]->path))
            end++;
        if (has_path(endpoints[start]))
            write_path(document, endpoints + start, end - start);
    }
    write_close(document->json, '}');
}

static void write_schemes(OpenapiWriter *document) {
    JsonWriter *json = document->json;
    write_open(json, "securitySchemes", '{');
    for (guint i = 0; i < document->scheme_names->len; i++) {
        Credential credential = g_array_index(document->findings->credentials, Credential, i);
        write_open(json, document->scheme_names->pdata[i], '{');
        write_string(json, "type", credential.kind == CREDENTIAL_KEY ? "apiKey" : "http");
        if (credential.kind == CREDENTIAL_KEY) {
            write_string(json, "in", location_of(credential.where));
            write_text(json, "name", credential.name);
        } else {
            write_string(json, "scheme", credential.kind == CREDENTIAL_BEARER ? "bearer" : "basic");
        }
        write_close(json, '}');
    }
    write_close(json, '}');
}

static void operation_free(void *data) {
    g_ptr_array_unref(((OpenapiOperation *)data)->links);
    g_free(data);
}

static void name_everything(OpenapiWriter *document, Identifiers *operation_ids,
                            Identifiers *schemes) {
    const ShapeModel *findings = document->findings;
    for (guint i = 0; i < findings->endpoints->len; i++) {
        Endpoint *endpoint = findings->endpoints->pdata[i];
        OpenapiOperation *operation = g_new(OpenapiOperation, 1);
        *operation =
            (OpenapiOperation){identifier_from(operation_ids, endpoint->name), g_ptr_array_new()};
        g_hash_table_insert(document->operations, endpoint, operation);
    }
    for (guint i = 0; i < findings->links->len; i++) {
        Link *link = findings->links->pdata[i];
        g_ptr_array_add(operation_of(document, link->from->endpoint)->links, link);
    }
    for (guint i = 0; i < findings->credentials->len; i++) {
        Credential credential = g_array_index(findings->credentials, Credential, i);
        Span name = credential.kind == CREDENTIAL_BEARER  ? SPAN("bearer")
                    : credential.kind == CREDENTIAL_BASIC ? SPAN("basic")
                                                          : credential.name;
        g_ptr_array_add(document->scheme_names, (void *)identifier_from(schemes, name));
    }
}

void openapi_write(Output *output, const Shapes *shapes, GError **error) {
    g_autoptr(GHashTable) operation_ids = identifiers_new();
    g_autoptr(GHashTable) schemes = identifiers_new();
    g_autoptr(GHashTable) operations = g_hash_table_new_full(NULL, NULL, NULL, operation_free);
    g_autoptr(GPtrArray) scheme_names = g_ptr_array_new();
    JsonWriter json = json_to_output(output, error);
    OpenapiWriter document = {&json, shapes_findings(shapes), operations, scheme_names};
    name_everything(&document, operation_ids, schemes);

    uint64_t count = document.findings->transactions;
    g_autofree char *description =
        g_strdup_printf("Inferred by ofcap from %" PRIu64 " transaction%s.", count, plural(count));
    write_open(&json, NULL, '{');
    write_string(&json, "openapi", "3.1.0");
    write_open(&json, "info", '{');
    write_string(&json, "title", "Recorded service");
    write_string(&json, "description", description);
    write_string(&json, "version", "1");
    write_close(&json, '}');
    write_paths(&document);
    write_open(&json, "components", '{');
    write_schemes(&document);
    write_close(&json, '}');
    write_close(&json, '}');
}
