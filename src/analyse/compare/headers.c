#include "analyse/compare/headers.h"

#include "analyse/compare/structure.h"
#include "analyse/diff/answer.h"
#include "decode/document/head.h"

enum {
    MOST_HEADERS = 30 // among which a repeat is looked for
};

// The others are not one member each of the parsed head, in their own places.
static bool stands_alone(const Headers *headers, size_t position) {
    Span name = headers->items[position].name;
    for (size_t i = 0; i < position; i++) {
        if (span_equal_nocase(headers->items[i].name, name))
            return false;
    }
    return span_at(name, 0) != ':' && !span_equal_nocase(name, SPAN("Set-Cookie"));
}

static bool are_in_step(const Message *expected, const Message *actual) {
    const Headers *headers = &expected->headers;
    if (headers->count != actual->headers.count || headers->count > MOST_HEADERS ||
        response_is_bodiless(expected) != response_is_bodiless(actual) ||
        message_is_grpc(expected) || message_is_grpc(actual))
        return false;
    for (size_t i = 0; i < headers->count; i++) {
        if (!span_equal(headers->items[i].name, actual->headers.items[i].name) ||
            !stands_alone(headers, i))
            return false;
    }
    return true;
}

static const Node *parse_some(Arena *arena, const Message *response, size_t first, size_t count) {
    return head_parse(arena, &(Headers){response->headers.items + first, count},
                      response_is_bodiless(response));
}

static void compare_some(Comparison *comparison, size_t first, size_t count) {
    Arena *arena = &comparison->step.arena;
    const Node *left = parse_some(arena, comparison->expected->response, first, count);
    const Node *right = parse_some(arena, comparison->actual->response, first, count);
    Location *root = arena_new(arena, Location, 1);
    *root = location_of_part(answer_where(arena, ANSWER_HEADERS), left);
    compare_nodes(comparison, root, left, right);
}

bool compare_headers_in_step(Comparison *comparison) {
    const Headers *expected = &comparison->expected->response->headers;
    const Headers *actual = &comparison->actual->response->headers;
    if (comparison->trace || comparison->ids.has_renamed ||
        !are_in_step(comparison->expected->response, comparison->actual->response))
        return false;
    for (size_t i = 0; i < expected->count; i++) {
        // From then on, an id among a value's words may name another thing on this host.
        if (comparison->ids.has_renamed) {
            compare_some(comparison, i, expected->count - i);
            break;
        }
        const Header *header = &expected->items[i];
        if (span_equal(header->value, actual->items[i].value) && !name_is_id(header->name))
            comparison->verdict->checked_values++;
        else
            compare_some(comparison, i, 1);
    }
    return true;
}
