#include "model/operation/operations.h"

#include "model/operation/actions.h"

struct Operations {
    KnownValues *known;
    Routes *routes;
    Actions *actions;
    GString *name; // of operations_intern
};

Operations *operations_new(const Rules *rules) {
    Operations *operations = g_new(Operations, 1);
    KnownValues *known = known_values_new();
    *operations =
        (Operations){known, routes_new(rules, known), actions_new(rules), g_string_new(NULL)};
    return operations;
}

void operations_limit(Operations *operations, size_t most) {
    routes_limit(operations->routes, most);
}

void operations_expect(Operations *operations, const HashFilter *pieces) {
    known_values_expect(operations->known, pieces);
}

void operations_learn(Operations *operations, Transaction *transaction) {
    operations_learn_listed(operations, transaction, SPAN_ABSENT);
}

void operations_learn_listed(Operations *operations, Transaction *transaction, Span answer_list) {
    if (!transaction->request)
        return;
    Span endpoint = routes_learn(operations->routes, transaction);
    Span template = span_from(endpoint, span_until(endpoint, 0, " "));
    known_values_learn(operations->known, &(RoutedTransaction){transaction, .template = template,
                                                               .answer_list = answer_list});
    actions_learn(operations->actions, transaction, endpoint);
}

void operations_name(Operations *operations, Transaction *transaction, GString *endpoint,
                     GString *action) {
    if (!transaction->request)
        return;
    Span name = routes_name(operations->routes, transaction, true);
    span_append(endpoint, name);
    if (action)
        actions_name(operations->actions, transaction->request, name, action);
}

OperationNames operations_intern(Operations *operations, Transaction *transaction) {
    Span endpoint = routes_name(operations->routes, transaction, false);
    GString *name = g_string_truncate(operations->name, 0);
    span_append(name, endpoint);
    OperationNames names = {.endpoint = g_intern_string(name->str)};
    actions_name(operations->actions, transaction->request, endpoint, g_string_append_c(name, ' '));
    names.operation = name->len > endpoint.len + 1 ? g_intern_string(name->str) : names.endpoint;
    return names;
}

const GArray *operations_parameters(const Operations *operations) {
    return routes_parameters(operations->routes);
}

void operations_free(Operations *operations) {
    actions_free(operations->actions);
    routes_free(operations->routes);
    known_values_free(operations->known);
    g_string_free(operations->name, TRUE);
    g_free(operations);
}
