// URLs, and the lists of parameters that queries, fragments and forms share.
#include "decode/values/walker.h"

#include "core/json/scan.h"

static void walk_parameter(const Scope *scope, Span pair, size_t index) {
    size_t equals = span_find_byte(pair, '=');
    // A bare word, or JSON in the place of a parameter.
    if (equals == SPAN_NOT_FOUND || span_at(pair, 0) == '{' ||
        span_starts_with_nocase(pair, SPAN("%7B"))) {
        walk_scalar(scope, scope_value(scope, VALUE_PARAMETER, SPAN(""), index), pair,
                    ESCAPING_FORM);
        return;
    }
    g_auto(Layer) name = layer_open(scope->layer, span_slice(pair, 0, equals), ESCAPING_FORM);
    walk_text(&(Scope){scope->walker, &name, scope->parent, name.text});
    walk_scalar(scope, scope_value(scope, VALUE_PARAMETER, name.text, index),
                span_from(pair, equals + 1), ESCAPING_FORM);
}

void walk_parameters(const Scope *scope) {
    Span rest = scope->text;
    Span before_fragment = rest;
    size_t hash = span_find_byte(rest, '#');
    // In a target, "#a=b" starts a fragment; any other # is part of a carelessly written value.
    bool target = scope->walker->field->part == PART_QUERY && !scope->parent;
    if (target && hash != SPAN_NOT_FOUND && span_at(rest, span_until(rest, hash, "=&")) == '=')
        before_fragment = span_slice(rest, 0, hash);
    Span lists[] = {before_fragment, span_from(rest, MIN(before_fragment.len + 1, rest.len))};
    size_t index = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        for (Span pair; span_split(&lists[i], '&', &pair);) {
            if (pair.len)
                walk_parameter(scope, pair, index++);
        }
    }
}

// The last @ of the authority at `start`, or `start`.
static size_t find_at_sign(Span text, size_t start) {
    size_t end = span_until(text, start, "/?# \t\r\n\"<>\\");
    size_t colon = span_until(span_slice(text, 0, end), start, ":@[");
    // "user:a/b@host": what is no port is a password, though it should have been escaped.
    if (span_at(text, colon) == ':' && g_ascii_isalpha(span_at(text, colon + 1)) &&
        span_until(span_slice(text, 0, end), colon, "@") == end) {
        end = span_until(text, colon + 1, "@: \t\r\n\"<>\\");
        return span_at(text, end) == '@' ? end : start;
    }
    while (end > start && text.ptr[end - 1] != '@')
        end--;
    return end > start ? end - 1 : start;
}

size_t walk_authority(const Scope *scope, size_t start) {
    Span text = scope->text;
    size_t at_sign = find_at_sign(text, start);
    if (at_sign == start)
        return start;
    Span password = span_slice(text, start, at_sign);
    Span user;
    span_split(&password, ':', &user);
    walk_scalar(scope, scope_value(scope, VALUE_URL_USER, SPAN_ABSENT, 0), user, ESCAPING_PERCENT);
    if (password.ptr)
        walk_scalar(scope, scope_value(scope, VALUE_URL_PASSWORD, SPAN_ABSENT, 0), password,
                    ESCAPING_PERCENT);
    return at_sign + 1;
}

static size_t skip_origin(const Scope *scope) {
    Span text = scope->text;
    size_t slashes = span_until(text, 0, "/?#");
    if (!span_starts_with(span_from(text, slashes), SPAN("//")))
        return 0;
    size_t host = walk_authority(scope, slashes + 2);
    // A target may begin with two slashes and still be a path.
    return slashes == 0 && scope->walker->field->part == PART_PATH && host == 2
               ? 0
               : span_until(text, host, "/?#");
}

void walk_url(const Scope *scope) {
    Span text = scope->text;
    size_t start = skip_origin(scope);
    size_t end = span_until(text, start, "?#");
    Span path = span_slice(text, start + (span_at(text, start) == '/'), end);
    size_t index = 0;
    // Segments have no names.
    if (scope->walker->filter && !holds_syntax(path))
        path = SPAN_ABSENT;
    for (Span segment; span_split(&path, '/', &segment); index++) {
        if (segment.len)
            walk_scalar(scope, scope_value(scope, VALUE_SEGMENT, SPAN_ABSENT, index), segment,
                        ESCAPING_PERCENT);
    }
    while (end < text.len) {
        start = end + 1;
        end = text.ptr[end] == '?' ? span_until(text, start, "#") : text.len;
        Scope parameters = scope_of(scope, span_slice(text, start, end));
        walk_parameters(&parameters);
    }
}
