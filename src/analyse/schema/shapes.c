#include "analyse/schema/shapes.h"

#include "analyse/schema/changes.h"
#include "analyse/schema/credentials.h"
#include "analyse/schema/routes.h"
#include "model/endpoint/endpoint.h"

enum {
    MAX_CREDENTIAL_SETS = 16
};

struct Shapes {
    Arena arena;
    ShapeModel findings;
    GHashTable *by_name; // the endpoints
    GArray *credentials;
    HeaderNames *header_names;
    Links *links;
    Routes *routes;
    Changes *changes;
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
    g_array_unref(endpoint->credential_sets);
    g_free(endpoint);
}

Shapes *shapes_new(void) {
    Shapes *shapes = g_new0(Shapes, 1);
    shapes->by_name = span_table_new(NULL, NULL);
    shapes->credentials = g_array_new(FALSE, FALSE, sizeof(Credential));
    shapes->header_names = header_names_new();
    shapes->links = links_new(shapes->header_names);
    shapes->routes = routes_new(shapes->links);
    shapes->changes = changes_new();
    shapes->findings = (ShapeModel){.endpoints = g_ptr_array_new_with_free_func(endpoint_free),
                                    .credentials = shapes->credentials,
                                    .links = links_found(shapes->links),
                                    .changes = changes_found(shapes->changes)};
    return shapes;
}

void shapes_preview(Shapes *shapes, Transaction *transaction) {
    changes_preview(shapes->changes, transaction);
    if (transaction->request) {
        routes_preview(shapes->routes, transaction->request);
        links_preview(shapes->links, transaction);
    }
}

static Endpoint *endpoint_named(Shapes *shapes, Span name, uint64_t index) {
    Endpoint *endpoint = g_hash_table_lookup(shapes->by_name, &name);
    if (endpoint)
        return endpoint;
    name = arena_copy(&shapes->arena, name);
    size_t space = span_find_byte(name, ' ');
    endpoint = g_new(Endpoint, 1);
    *endpoint = (Endpoint){.name = name,
                           .method = span_slice(name, 0, space),
                           .path = span_from(name, space + 1),
                           .first_index = index,
                           .outcomes = g_ptr_array_new_with_free_func(outcome_free),
                           .credential_sets = g_array_new(FALSE, FALSE, sizeof(uint64_t))};
    g_hash_table_insert(shapes->by_name, &endpoint->name, endpoint);
    g_ptr_array_add(shapes->findings.endpoints, endpoint);
    return endpoint;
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

static void add_messages(Shapes *shapes, Endpoint *endpoint, const ShapedExchange *exchange) {
    Transaction *transaction = exchange->transaction;
    const Message *response = transaction->response;
    StatusShape *outcome =
        outcome_for(endpoint, response ? response->status : NO_RESPONSE, exchange->index);
    message_shape_add(&outcome->request, transaction, ROLE_REQUEST, shapes->header_names);
    for (guint i = 0; i < exchange->parameters->len; i++) {
        PathParameter parameter = g_array_index(exchange->parameters, PathParameter, i);
        schema_add_named(&outcome->request.lists[WHERE_PATH], parameter.name, parameter.value,
                         true);
    }
    if (response)
        message_shape_add(&outcome->response, transaction, ROLE_RESPONSE, shapes->header_names);
}

static void add_credentials(Shapes *shapes, Endpoint *endpoint, Transaction *transaction) {
    uint64_t set = credentials_of(transaction, shapes->links, shapes->credentials, &shapes->arena);
    // A failure without credentials is no evidence that none are needed, whatever its status.
    int status = transaction->response ? transaction->response->status : NO_STATUS;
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

Span shapes_add(Shapes *shapes, Transaction *transaction, uint64_t index) {
    const Message *request = transaction->request;
    shapes->findings.transactions++;
    if (!request) {
        changes_add(shapes->changes, transaction, index, NULL);
        return SPAN_ABSENT;
    }
    RouteMatch route = routes_find(shapes->routes, transaction);
    Endpoint *endpoint = endpoint_named(shapes, route.name, index);
    if (!endpoint->sent_as.ptr && !span_equal(endpoint_method(request), request->method))
        endpoint->sent_as = arena_copy(&shapes->arena, request->method);
    ShapedExchange exchange = {transaction, index, endpoint, route.parameters};
    add_messages(shapes, endpoint, &exchange);
    add_credentials(shapes, endpoint, transaction);
    links_add(shapes->links, &exchange);
    changes_add(shapes->changes, transaction, index, endpoint);
    endpoint->last_index = index;
    return endpoint->name;
}

static int compare_endpoints(const void *a, const void *b) {
    const Endpoint *left = *(const Endpoint *const *)a;
    const Endpoint *right = *(const Endpoint *const *)b;
    int order = span_compare(left->path, right->path);
    return order ? order : span_compare(left->method, right->method);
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
    }
}

const ShapeModel *shapes_findings(const Shapes *shapes) {
    return &shapes->findings;
}

void shapes_free(Shapes *shapes) {
    changes_free(shapes->changes);
    routes_free(shapes->routes);
    links_free(shapes->links);
    g_hash_table_unref(shapes->header_names);
    g_hash_table_unref(shapes->by_name);
    g_array_unref(shapes->credentials);
    g_ptr_array_unref(shapes->findings.endpoints);
    arena_clear(&shapes->arena);
    g_free(shapes);
}
