#include "model/rules/parse_endpoints.h"

Span parse_method(RulesReader *reader, Span method) {
    g_autofree char *capitals = g_ascii_strup(method.ptr, (gssize)method.len);
    return reader_keep(reader, span_of_string(capitals));
}

static const char *template_fault(Span template, bool is_pattern) {
    if (!byte_in(span_at(template, 0), is_pattern ? "/*" : "/"))
        return is_pattern ? "does not begin with / or *" : "does not begin with /";
    for (size_t at = 0; (at = span_until(template, at, "{}? \t")) < template.len; at++) {
        if (template.ptr[at] == '?')
            return "has a query; give the path alone";
        if (byte_in(template.ptr[at], " \t"))
            return "has a space; write %20 if the path has one";
        if (template.ptr[at] == '{')
            at = span_until(template, at + 1, "{}/");
        else
            return "has a } without its {";
        if (span_at(template, at) != '}')
            return "has a { without its }";
    }
    return NULL;
}

static bool check_path(RulesReader *reader, Span template, bool is_pattern) {
    const char *fault = template_fault(template, is_pattern);
    return !fault ||
           reader_refuse(reader, "the path '%s' %s", reader_keep(reader, template).ptr, fault);
}

bool parse_check_template(RulesReader *reader, Span template) {
    return check_path(reader, template, false);
}

// Takes " by /method" off the end of `item`.
static Span take_by(Span *item) {
    for (size_t at = 0; (at = span_until(*item, at, " \t")) < item->len; at++) {
        Span rest = span_from(*item, at + 1);
        if (span_starts_with_nocase(rest, SPAN("by")) && byte_in(span_at(rest, 2), " \t")) {
            *item = span_trim(span_slice(*item, 0, at));
            return span_trim(span_from(rest, 2));
        }
    }
    return SPAN_ABSENT;
}

// It becomes a part of endpoints' names, and of OpenAPI's paths.
static bool check_name(RulesReader *reader, Span path) {
    for (size_t at = 0; at < path.len; at++) {
        Span name = span_slice(path, at, path.ptr[at] == '{' ? span_until(path, at, "}") + 1 : at);
        if (!g_ascii_isgraph(path.ptr[at]) || path.ptr[at] == '*')
            return reader_refuse(reader, "write '%s' in ASCII as in a URL, with {name} and not *",
                                 path.ptr);
        if (name.len && (name.len == 2 || span_find(path, name) < at))
            return reader_refuse(reader, "each parameter of '%s' needs a name of its own",
                                 path.ptr);
    }
    return true;
}

static bool parse_item(RulesReader *reader, Span item, EndpointRule *rule) {
    if (rule->kind == ENDPOINT_RULE_OPERATION) {
        rule->by = reader_keep(reader, take_by(&item));
        if (!rule->by.len || span_until(rule->by, 0, " \t") < rule->by.len)
            return reader_refuse(reader, "expected an endpoint and the one value that picks its "
                                         "action, as in operation = POST /rpc by /method");
    }
    size_t method_end = span_skip(item, 0, G_CSET_a_2_z G_CSET_A_2_Z "-*");
    if (method_end && byte_in(span_at(item, method_end), " \t")) {
        rule->method = parse_method(reader, span_slice(item, 0, method_end));
        item = span_trim(span_from(item, method_end));
    }
    // A `path` is a prefix, so a slash at its end would be one more segment.
    item.len -= rule->kind == ENDPOINT_RULE_PATH && item.len > 1 && span_ends_with(item, SPAN("/"));
    rule->path = reader_keep(reader, item);
    return check_path(reader, item, rule->kind == ENDPOINT_RULE_EXCLUDE) &&
           (rule->kind != ENDPOINT_RULE_PATH || check_name(reader, rule->path));
}

bool parse_endpoint_list(RulesReader *reader, Rules *rules, EndpointRuleKind kind, Span value) {
    for (Span list = list_begin(value), item; list_take_item(&list, &item);) {
        EndpointRule rule = {.kind = kind};
        if (!parse_item(reader, item, &rule))
            return false;
        g_array_append_val(rules->endpoint_rules, rule);
    }
    return true;
}
