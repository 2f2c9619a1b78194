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
        if (!span_equal_short(headers->items[i].name, actual->headers.items[i].name) ||
            !stands_alone(headers, i))
            return false;
    }
    return true;
}

static const Node *parse_rest(Arena *arena, const Message *response, size_t first) {
    const Headers *headers = &response->headers;
    return head_parse(arena, &(Headers){headers->items + first, headers->count - first},
                      response_is_bodiless(response));
}

static void compare_rest(Comparison *comparison, size_t first) {
    Arena *arena = &comparison->step.arena;
    const Node *left = parse_rest(arena, comparison->expected->response, first);
    const Node *right = parse_rest(arena, comparison->actual->response, first);
    Location *root = arena_new(arena, Location, 1);
    *root = location_of_part(answer_where(arena, ANSWER_HEADERS), left);
    compare_nodes(comparison, root, left, right);
}

static const Node *parse_one(Arena *arena, const Message *response, size_t position) {
    return header_parse(arena, &response->headers.items[position], response_is_bodiless(response));
}

static void compare_one(Comparison *comparison, size_t position) {
    Arena *arena = &comparison->step.arena;
    const Node *left = parse_one(arena, comparison->expected->response, position);
    const Node *right = parse_one(arena, comparison->actual->response, position);
    Location *places = arena_take(arena, 2 * sizeof *places);
    places[0] = location_of_part(answer_where(arena, ANSWER_HEADERS), left->parent);
    places[1] = location_in(&places[0], LOCATION_MEMBER, left->name, 0, left);
    compare_nodes(comparison, &places[1], left, right);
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
            compare_rest(comparison, i);
            break;
        }
        const Header *header = &expected->items[i];
        if (span_equal_short(header->value, actual->items[i].value) && !name_is_id(header->name))
            comparison->verdict->checked_values++;
        else
            compare_one(comparison, i);
    }
    return true;
}
