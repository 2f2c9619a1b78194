#include "analyse/baseline/claims.h"

static bool add_members(Arena *arena, Node *claims, Span encoded) {
    g_autoptr(GString) text = g_string_new_len(encoded.ptr, (gssize)encoded.len);
    g_strdelimit(g_strdelimit(text->str, "-", '+'), "_", '/');
    while (text->len % 4)
        g_string_append_c(text, '=');
    gsize len = 0;
    g_autofree char *decoded = (char *)g_base64_decode(text->str, &len);
    const Node *object =
        document_parse(arena, SPAN_ABSENT, arena_copy(arena, (Span){decoded, len}), 0);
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
