#include "model/operation/path_rules.h"

#include "model/endpoint/endpoint.h"

// A fixed segment goes before a parameter, and then a longer template before a shorter.
static int compare_rules(const void *a, const void *b) {
    Span left = (*(const EndpointRule *const *)a)->path;
    Span right = (*(const EndpointRule *const *)b)->path;
    for (Span ours, theirs;;) {
        bool more = span_split(&left, '/', &ours);
        bool they_have_more = span_split(&right, '/', &theirs);
        if (!more || !they_have_more)
            return they_have_more - more;
        int order = (span_find_byte(ours, '{') != SPAN_NOT_FOUND) -
                    (span_find_byte(theirs, '{') != SPAN_NOT_FOUND);
        if (order)
            return order;
    }
}

GPtrArray *path_rules_new(const Rules *rules) {
    GPtrArray *found = g_ptr_array_new();
    for (guint i = 0; rules && i < rules->endpoint_rules->len; i++) {
        EndpointRule *rule = &g_array_index(rules->endpoint_rules, EndpointRule, i);
        if (rule->kind == ENDPOINT_RULE_PATH)
            g_ptr_array_add(found, rule);
    }
    g_ptr_array_sort(found, compare_rules);
    return found;
}

Span path_rules_find(const GPtrArray *path_rules, const Message *request) {
    for (guint i = 0; i < path_rules->len; i++) {
        const EndpointRule *rule = path_rules->pdata[i];
        if (endpoint_begins_with(rule->method, rule->path, request))
            return rule->path;
    }
    return SPAN_ABSENT;
}
