#include "model/flow/message_kind.h"

#include "core/base/words.h"
#include "model/flow/location.h"

#include <stdlib.h>

enum {
    LONGEST_NAME = 48,
    LONGEST_WORD = 16,
    NAMING_ITEMS = 4, // of a list, as in Phoenix's [join, ref, "room:1", "new_msg", {}]
    KEYS_IN_A_KIND = 3,
    MOST_KEYS = 32
};

// The surest first.
static const Span NAMING_KEYS[] = {
    SPAN_CONSTANT("event"),   SPAN_CONSTANT("target"), SPAN_CONSTANT("type"),
    SPAN_CONSTANT("method"),  SPAN_CONSTANT("action"), SPAN_CONSTANT("op"),
    SPAN_CONSTANT("command"), SPAN_CONSTANT("cmd"),    SPAN_CONSTANT("kind"),
    SPAN_CONSTANT("_type"),   SPAN_CONSTANT("t"),      SPAN_CONSTANT("e")};

// Such as "chat message", "user.joined" or "connection_ack". An id or a placeholder has a digit.
static bool is_name(Span text) {
    size_t capitals = 0;
    for (size_t i = 0; i < text.len && text.len <= LONGEST_NAME; i++) {
        if (!g_ascii_isalpha(text.ptr[i]) && !byte_in(text.ptr[i], "_-.:/ "))
            return false;
        capitals += i && g_ascii_isupper(text.ptr[i]) && g_ascii_islower(text.ptr[i - 1]);
    }
    return text.len && text.len <= LONGEST_NAME && capitals <= 1 + text.len / 8;
}

static bool is_named_by(const Node *node) {
    return node->kind == NODE_STRING && is_name(node->text);
}

static Span name_in_object(Arena *arena, const Node *object) {
    for (size_t i = 0; i < G_N_ELEMENTS(NAMING_KEYS); i++) {
        for (const Node *member = object->first; member; member = member->next) {
            if (!span_equal_nocase(member->name, NAMING_KEYS[i]))
                continue;
            if (is_named_by(member))
                return member->text;
            if (member->kind == NODE_NUMBER && member->text.len <= 2 &&
                word_is_among(member->name, "type op"))
                return arena_printf(arena, "%s %.*s", NAMING_KEYS[i].ptr, (int)member->text.len,
                                    member->text.ptr);
        }
    }
    return SPAN_ABSENT;
}

static Span keys_of(Arena *arena, const Node *object) {
    Span keys[MOST_KEYS];
    size_t count = 0;
    for (const Node *member = object->first; member && count < MOST_KEYS; member = member->next) {
        if (is_name(member->name) && !key_looks_like_id(member->name))
            keys[count++] = member->name;
    }
    qsort(keys, count, sizeof *keys, span_compare_items);
    GString *out = g_string_new(NULL);
    for (size_t i = 0; i < MIN(count, KEYS_IN_A_KIND); i++)
        span_append(g_string_append(out, i ? "+" : ""), keys[i]);
    return arena_adopt(arena, out);
}

static Span name_in_list(const Node *list) {
    if (list->first && is_named_by(list->first))
        return list->first->text;
    const Node *item = list->count == NAMING_ITEMS + 1 ? list->first : NULL;
    while (item && item->position + 1 < NAMING_ITEMS)
        item = item->next;
    return item && is_named_by(item) ? item->text : SPAN_ABSENT;
}

// As in "SUBSCRIBE news".
static Span first_word(Span text) {
    Span word = span_slice(text, 0, span_until(text, 0, " :|,=\r\n"));
    return word.len <= LONGEST_WORD && is_name(word) ? word : SPAN_ABSENT;
}

// socket.io's first two digits are types, and the rest a counter. After 43 comes an answer, whose
// first item is no name.
static Span kind_of_json(Arena *arena, MessageDocument document) {
    Span prefix = document.prefix;
    Span digits = span_slice(prefix, 0, MIN(2, span_skip(prefix, 0, "0123456789")));
    Span name = span_equal(digits, SPAN("43")) || span_equal(digits, SPAN("46")) ? digits
                : document.root->kind == NODE_LIST ? name_in_list(document.root)
                                                   : name_in_object(arena, document.root);
    if (!name.len)
        name = digits.len ? digits : first_word(prefix);
    return name.len || document.root->kind == NODE_LIST ? name : keys_of(arena, document.root);
}

// Its own name, or else that of the JSON in it.
static Span kind_of_event(Arena *arena, const Node *event) {
    const Node *json = NULL;
    for (const Node *field = event ? event->first : NULL; field; field = field->next) {
        if (span_equal(field->name, SPAN("event")) && is_name(field->text) &&
            !span_equal(field->text, SPAN("message")))
            return field->text;
        json = field->first ?: json;
    }
    return json ? kind_of_json(arena, (MessageDocument){SPAN(""), (Node *)json}) : SPAN_ABSENT;
}

Span message_kind(Arena *arena, const StreamMessage *message, MessageDocument document) {
    const Node *root = message_type_is_control(message->type) ? NULL : document.root;
    Span kind = SPAN_ABSENT;
    if (root && root->content == CONTENT_JSON && node_is_container(root))
        kind = kind_of_json(arena, document);
    else if (root && root->content == CONTENT_EVENTS)
        kind = kind_of_event(arena, root->first);
    else if (root && root->content == CONTENT_TEXT && message->type == MESSAGE_TEXT)
        kind = first_word(message->body);
    return kind.len ? kind : span_of_string(MESSAGE_TYPE_NAMES[message->type]);
}

Span message_kind_of(Arena *arena, const StreamMessage *message) {
    g_auto(Arena) scratch = {0};
    return arena_copy(arena, message_kind(&scratch, message, message_parse(&scratch, message, 0)));
}
