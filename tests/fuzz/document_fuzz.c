// The input is a Content-Type, a line break and a body. The type's parameters are also a selector.
#include "fuzz.h"

#include "decode/document/selector.h"
#include "decode/time/notation.h"

enum {
    LIMIT = 1 << 18,
    DEEPEST = 1100,
    TIMES_WITHIN = 256
};

static void check_time(Span text, Time time) {
    const int64_t now_us = INT64_C(1798364761000000);
    const int64_t week_us = INT64_C(604800000000);
    g_assert(time.len <= text.len && !time.len == !time.notation);
    if (!time.notation)
        return;
    for (Reading reading = 0; reading < READINGS; reading++) {
        Period period;
        bool has_it = time_period(&time, reading, now_us, &period);
        g_assert(has_it ? period.from_us < period.to_us : reading != READING_UTC);
    }
    g_autoptr(GString) moved = g_string_new(NULL);
    // A number may be moved out of the years in which it counts as a time.
    if (time_append_moved(moved, span_slice(text, 0, time.len), week_us) &&
        span_skip(text, 0, "0123456789.") < time.len)
        g_assert(time_of(span_of_buffer(moved)).notation == time.notation);
}

static void check_node(const Node *node, const Selector *selector, unsigned depth) {
    Span all = node_root(node)->raw;
    g_assert(depth <= DEEPEST);
    g_assert(node->raw.ptr >= all.ptr && node->raw.ptr + node->raw.len <= all.ptr + all.len);
    // Reading them shows any that point into freed memory.
    g_free(span_dup(node->name));
    g_free(span_dup(node->key));
    g_free(span_dup(node->text));
    check_time(node->text, time_of(node->text));
    if (selector && selector_matches(selector, node))
        g_assert(node->content == CONTENT_HTML && node->name.ptr);
    uint32_t count = 0;
    for (const Node *child = node->first; child; child = child->next, count++) {
        g_assert(child->parent == node && child->position == count);
        g_assert(child->next || child == node->last);
        check_node(child, selector, depth + 1);
    }
    g_assert(count == node->count);
    g_assert(node_is_container(node) || !count || (count == 1 && node->first->is_root));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Span body = {(const char *)data, size};
    Span type;
    if (!take_piece(&body, SPAN("\n"), &type))
        return 0;
    g_auto(Arena) arena = {0};
    const Selector *selector =
        selector_parse(&arena, span_from(type, MIN(type.len, span_until(type, 0, ";") + 1)), NULL);
    const Node *root = document_parse(&arena, type, body, LIMIT);
    g_assert(root->is_root);
    check_node(root, selector, 1);
    for (size_t at = 0; at < MIN(body.len, TIMES_WITHIN); at++) {
        if (!at || !g_ascii_isalnum(body.ptr[at - 1]))
            check_time(span_from(body, at), time_at_start(span_from(body, at)));
    }
    return 0;
}
