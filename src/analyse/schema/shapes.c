#include "analyse/schema/shapes.h"

#include "analyse/schema/changes.h"
#include "analyse/schema/credentials.h"
#include "model/endpoint/endpoint.h"
#include "model/endpoint/host_names.h"
#include "model/operation/operations.h"

enum {
    MAX_CREDENTIAL_SETS = 16,
    MAX_MERGED_ACTIONS = 500
};

struct Shapes {
    Arena arena;
    ShapeModel findings;
    GHashTable *by_name; // the endpoints
    Credentials *credentials;
    HeaderNames *header_names;
    Links *links;
    Operations *operations;
    HostNames *hosts;
    ShapeGrouping grouping;
    GString *name; // scratch
    GString *host;
    GString *action;
    Changes *changes;
    HeaderNames *state_names; // the state has its own, since it may be on another thread
};

static void outcome_free(void *data) {
    StatusShape *outcome = data;
    message_shape_clear(&outcome->request);
    message_shape_clear(&outcome->response);
    g_free(outcome);
}

static void endpoint_free(void *data) {
    Endpoint *endpoint = data;
    message_shape_clear(&endpoint->request);
    g_ptr_array_unref(endpoint->outcomes);
    g_ptr_array_unref(endpoint->kinds);
    g_ptr_array_unref(endpoint->merged_actions);
    g_array_unref(endpoint->credential_sets);
    g_free(endpoint);
}

Shapes *shapes_new(const Rules *rules, ShapeGrouping grouping) {
    Shapes *shapes = g_new0(Shapes, 1);
    shapes->by_name = span_table_new(NULL, NULL);
    shapes->credentials = credentials_new();
    shapes->header_names = header_names_new();
    shapes->state_names = header_names_new();
    shapes->links = links_new(shapes->state_names);
    shapes->operations = operations_new(rules);
    operations_expect(shapes->operations, origins_sent(shapes_origins(shapes)));
    shapes->hosts = host_names_new();
    shapes->grouping = grouping;
    shapes->host = g_string_new(NULL);
    shapes->name = g_string_new(NULL);
    shapes->action = g_string_new(NULL);
    shapes->changes = changes_new();
    shapes->findings = (ShapeModel){.endpoints = g_ptr_array_new_with_free_func(endpoint_free),
                                    .credentials = shapes->credentials->known,
                                    .links = links_found(shapes->links),
                                    .changes = changes_found(shapes->changes)};
    return shapes;
}

void shapes_preview_sent(Shapes *shapes, Transaction *transaction) {
    if (transaction->request)
        origins_preview_sent(links_origins(shapes->links), transaction);
}

void shapes_preview_repeats(Shapes *shapes, Transaction *transaction) {
    if (shapes->grouping == SHAPES_BY_HOST)
        host_names_learn(shapes->hosts, transaction);
    changes_preview(shapes->changes, transaction);
}

void shapes_preview(Shapes *shapes, Transaction *transaction) {
    shapes_preview_sent(shapes, transaction);
    shapes_preview_repeats(shapes, transaction);
}

void shapes_learn(Shapes *shapes, Transaction *transaction, Span answer_list) {
    operations_learn_listed(shapes->operations, transaction, answer_list);
    if (transaction->request)
        origins_preview_given(links_origins(shapes->links), transaction, answer_list);
}

static Endpoint *endpoint_named(Shapes *shapes, Span name, uint64_t index) {
    Endpoint *endpoint = g_hash_table_lookup(shapes->by_name, &name);
    if (endpoint)
        return endpoint;
    name = arena_copy(&shapes->arena, name);
    size_t space = span_find_byte(name, ' ');
    size_t path_start = space + 1 + shapes->host->len;
    size_t path_end = span_until(name, path_start, " ");
    endpoint = g_new(Endpoint, 1);
    *endpoint = (Endpoint){
        .name = name,
        .method = span_slice(name, 0, space),
        .host = shapes->host->len ? span_slice(name, space + 1, path_start) : SPAN_ABSENT,
        .path = span_slice(name, path_start, path_end),
        .action = path_end < name.len ? span_from(name, path_end + 1) : SPAN_ABSENT,
        .merged_actions = g_ptr_array_new_with_free_func(g_free),
        .first_index = index,
        .kinds = kind_shapes_new(),
        .outcomes = g_ptr_array_new_with_free_func(outcome_free),
        .credential_sets = g_array_new(FALSE, FALSE, sizeof(uint64_t))};
    g_hash_table_insert(shapes->by_name, &endpoint->name, endpoint);
    g_ptr_array_add(shapes->findings.endpoints, endpoint);
    return endpoint;
}

RoutedTransaction shapes_route(Shapes *shapes, Transaction *transaction, uint64_t index,
                               Span *name) {
    *name = SPAN_ABSENT;
    if (!transaction->request)
        return (RoutedTransaction){transaction, index, .template = SPAN("")};
    GString *action = g_string_truncate(shapes->action, 0);
    operations_name(shapes->operations, transaction, g_string_truncate(shapes->name, 0), action);
    size_t host_start = strcspn(shapes->name->str, " ") + 1;
    host_names_append(shapes->hosts, g_string_truncate(shapes->host, 0), transaction);
    g_string_insert(shapes->name, (gssize)host_start, shapes->host->str);
    size_t template_end = shapes->name->len;
    if (action->len && shapes->grouping != SHAPES_BY_ENDPOINT)
        g_string_append_printf(shapes->name, " %s", action->str);
    *name = span_of_buffer(shapes->name);
    return (RoutedTransaction){transaction, index,
                               span_slice(*name, host_start + shapes->host->len, template_end),
                               .parameters = operations_parameters(shapes->operations)};
}

static void note_merged_action(Endpoint *endpoint, const GString *action) {
    GPtrArray *merged = endpoint->merged_actions;
    if (action->len && !endpoint->action.ptr && merged->len < MAX_MERGED_ACTIONS &&
        !g_ptr_array_find_with_equal_func(merged, action->str, g_str_equal, NULL))
        g_ptr_array_add(merged, g_strdup(action->str));
}

static StatusShape *outcome_for(Endpoint *endpoint, int status, uint64_t index) {
    guint at = 0;
    for (; at < endpoint->outcomes->len; at++) {
        StatusShape *outcome = endpoint->outcomes->pdata[at];
        if (outcome->status == status)
            return outcome;
        // Unsigned, so that the ones without a status come last.
        if ((unsigned)outcome->status > (unsigned)status)
            break;
    }
    StatusShape *outcome = g_new(StatusShape, 1);
    *outcome = (StatusShape){.status = status, .first_index = index};
    g_ptr_array_insert(endpoint->outcomes, (gint)at, outcome);
    return outcome;
}

static void add_messages(Shapes *shapes, Endpoint *endpoint, const RoutedTransaction *routed,
                         JsonCheck answer_check) {
    Transaction *transaction = routed->transaction;
    const Message *response = transaction->response;
    StatusShape *outcome =
        outcome_for(endpoint, response ? message_status(response) : NO_RESPONSE, routed->index);
    message_shape_add(&outcome->request, transaction, ROLE_REQUEST, shapes->header_names,
                      JSON_UNCHECKED);
    for (guint i = 0; i < routed->parameters->len; i++) {
        PathParameter parameter = g_array_index(routed->parameters, PathParameter, i);
        schema_add_named(&outcome->request.lists[WHERE_PATH], parameter.name, parameter.value,
                         true);
    }
    if (response)
        message_shape_add(&outcome->response, transaction, ROLE_RESPONSE, shapes->header_names,
                          answer_check);
}

static void add_credentials(Shapes *shapes, Endpoint *endpoint, const RoutedTransaction *routed) {
    const Message *response = routed->transaction->response;
    uint64_t set = credentials_of(shapes->credentials, routed, shapes_origins(shapes));
    // A failure without credentials is no evidence that none are needed, whatever its status.
    int status = response ? status_as_http(message_status(response)) : NO_STATUS;
    if (status == 401 || (!set && (status >= 400 || status == NO_STATUS)))
        return;
    GArray *sets = endpoint->credential_sets;
    for (guint i = 0; i < sets->len; i++) {
        if (g_array_index(sets, uint64_t, i) == set)
            return;
    }
    if (sets->len < MAX_CREDENTIAL_SETS)
        g_array_append_val(sets, set);
}

ShapeSample *shapes_keep_route(Shapes *shapes, Transaction *transaction, uint64_t index) {
    Arena *arena = &transaction->arena;
    ShapeSample *sample = arena_new(arena, ShapeSample, 1);
    Span name;
    RoutedTransaction routed = sample->routed = shapes_route(shapes, transaction, index, &name);
    if (!transaction->request)
        return sample;
    guint count = routed.parameters->len;
    PathParameter *parameters = arena_new(arena, PathParameter, count);
    for (guint i = 0; i < count; i++) {
        PathParameter own = g_array_index(routed.parameters, PathParameter, i);
        parameters[i] =
            (PathParameter){arena_copy(arena, own.name), arena_copy(arena, own.value), own.before};
    }
    sample->parameters = (GArray){(char *)parameters, count};
    sample->routed.parameters = &sample->parameters;
    sample->name = arena_copy(arena, name);
    sample->routed.template.ptr = sample->name.ptr + (routed.template.ptr - name.ptr);
    return sample;
}

ShapeSample *shapes_add_messages(Shapes *shapes, Transaction *transaction, uint64_t index,
                                 JsonCheck answer_check) {
    ShapeSample *sample = shapes_keep_route(shapes, transaction, index);
    const Message *request = transaction->request;
    shapes->findings.transactions++;
    if (!request)
        return sample;
    Endpoint *endpoint = sample->endpoint = endpoint_named(shapes, sample->name, index);
    note_merged_action(endpoint, shapes->action);
    if (!endpoint->sent_as.ptr && !span_equal(endpoint_method(request), request->method))
        endpoint->sent_as = arena_copy(&shapes->arena, request->method);
    add_messages(shapes, endpoint, &sample->routed, answer_check);
    kind_shapes_add(endpoint->kinds, transaction, index);
    return sample;
}

// A link spells a header as its endpoint's shape does.
static void note_header_names(HeaderNames *names, const Message *message) {
    for (size_t i = 0; message && i < message->headers.count; i++)
        header_names_first_form(names, span_trim(message->headers.items[i].name));
}

void shapes_add_state(Shapes *shapes, const ShapeSample *sample) {
    const RoutedTransaction *routed = &sample->routed;
    Endpoint *endpoint = sample->endpoint;
    if (endpoint) {
        note_header_names(shapes->state_names, routed->transaction->request);
        note_header_names(shapes->state_names, routed->transaction->response);
        add_credentials(shapes, endpoint, routed);
        links_add(shapes->links, routed, endpoint);
    }
    changes_add(shapes->changes, routed->transaction, routed->index, endpoint);
    if (endpoint)
        endpoint->last_index = routed->index;
}

void shapes_add(Shapes *shapes, Transaction *transaction, uint64_t index) {
    shapes_add_state(shapes, shapes_add_messages(shapes, transaction, index, JSON_UNCHECKED));
}

static int compare_endpoints(const void *a, const void *b) {
    const Endpoint *left = *(const Endpoint *const *)a;
    const Endpoint *right = *(const Endpoint *const *)b;
    return span_compare(left->host, right->host) ?: span_compare(left->path, right->path) ?: span_compare(left->name, right->name);
}

void shapes_finish(Shapes *shapes) {
    GPtrArray *endpoints = shapes->findings.endpoints;
    g_ptr_array_sort(endpoints, compare_endpoints);
    for (guint i = 0; i < endpoints->len; i++) {
        Endpoint *endpoint = endpoints->pdata[i];
        for (guint j = 0; j < endpoint->outcomes->len; j++) {
            StatusShape *outcome = endpoint->outcomes->pdata[j];
            message_shape_merge(&endpoint->request, &outcome->request);
            message_shape_settle(&outcome->request);
            message_shape_settle(&outcome->response);
        }
        message_shape_settle(&endpoint->request);
        for (guint j = 0; j < endpoint->kinds->len; j++)
            message_shape_settle(&((KindShape *)endpoint->kinds->pdata[j])->shape);
    }
}

const ShapeModel *shapes_findings(const Shapes *shapes) {
    return &shapes->findings;
}

const Origins *shapes_origins(const Shapes *shapes) {
    return links_origins(shapes->links);
}

void shapes_free(Shapes *shapes) {
    changes_free(shapes->changes);
    operations_free(shapes->operations);
    host_names_free(shapes->hosts);
    g_string_free(shapes->host, TRUE);
    g_string_free(shapes->name, TRUE);
    g_string_free(shapes->action, TRUE);
    links_free(shapes->links);
    header_names_free(shapes->header_names);
    g_hash_table_unref(shapes->by_name);
    credentials_free(shapes->credentials);
    g_ptr_array_unref(shapes->findings.endpoints);
    header_names_free(shapes->state_names);
    arena_clear(&shapes->arena);
    g_free(shapes);
}
