#include "model/operation/operations.h"

#include "model/operation/actions.h"

struct Operations {
    KnownValues *known;
    Routes *routes;
    Actions *actions;
};

Operations *operations_new(const Rules *rules) {
    Operations *operations = g_new(Operations, 1);
    KnownValues *known = known_values_new();
    *operations = (Operations){known, routes_new(rules, known), actions_new(rules)};
    return operations;
}

void operations_limit(Operations *operations, size_t most) {
    routes_limit(operations->routes, most);
}

void operations_learn(Operations *operations, Transaction *transaction) {
    if (!transaction->request)
        return;
    Span endpoint = routes_learn(operations->routes, transaction);
    known_values_learn(operations->known, transaction,
                       span_from(endpoint, span_until(endpoint, 0, " ")));
    actions_learn(operations->actions, transaction, endpoint);
}

void operations_name(Operations *operations, Transaction *transaction, GString *endpoint,
                     GString *action) {
    if (!transaction->request)
        return;
    Span name = routes_name(operations->routes, transaction);
    span_append(endpoint, name);
    if (action)
        actions_name(operations->actions, transaction->request, name, action);
}

const GArray *operations_parameters(const Operations *operations) {
    return routes_parameters(operations->routes);
}

void operations_free(Operations *operations) {
    actions_free(operations->actions);
    routes_free(operations->routes);
    known_values_free(operations->known);
    g_free(operations);
}
