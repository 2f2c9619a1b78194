#include "analyse/baseline/claims.h"

#include "core/base/base64.h"

static bool add_members(Arena *arena, Node *claims, Span encoded) {
    const Node *object =
        document_parse(arena, SPAN_ABSENT, arena_adopt(arena, base64_decode(encoded)), 0);
    if (object->kind != NODE_OBJECT || object->content != CONTENT_JSON)
        return false;
    for (const Node *member = object->first; member; member = member->next)
        node_add(arena, claims, member->kind == NODE_STRING ? NODE_STRING : NODE_BYTES,
                 CONTENT_JSON, member->name)
            ->text = member->kind == NODE_STRING ? member->text : member->raw;
    return true;
}

Node *jwt_claims(Arena *arena, Span jwt) {
    Node *claims = node_add(arena, NULL, NODE_OBJECT, CONTENT_JSON, SPAN_ABSENT);
    Span header;
    Span payload;
    return span_split(&jwt, '.', &header) && span_split(&jwt, '.', &payload) &&
                   add_members(arena, claims, header) && add_members(arena, claims, payload)
               ? claims
               : NULL;
}

const Node *node_member(const Node *node, Span name) {
    const Node *member = node ? node->first : NULL;
    while (member && !span_equal(member->name, name))
        member = member->next;
    return member;
}
