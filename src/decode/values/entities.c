#include "decode/values/entities.h"

#include <gumbo.h>

enum {
    LONGEST_ENTITY = 33, // &CounterClockwiseContourIntegral;
    REMEMBERED_ENTITIES = 128
};

typedef struct {
    char name[LONGEST_ENTITY + 1];
    Escape meaning; // of no length for a name that HTML does not have
} Entity;

// Gumbo has the table of all 2,231, but shows it only by parsing. In an attribute, "&notit;" is not
// read as "&not" and "it;".
static void look_up(Entity *entity, Span name) {
    *entity = (Entity){0};
    memcpy(entity->name, name.ptr, name.len);
    g_autofree char *tag = g_strdup_printf("<html a=\"%s\">", entity->name);
    GumboOutput *output = gumbo_parse(tag);
    Span text =
        span_of_string(gumbo_get_attribute(&output->root->v.element.attributes, "a")->value);
    if (text.len && text.len <= sizeof entity->meaning.bytes &&
        !span_ends_with(text, span_from(name, name.len - 2))) {
        entity->meaning.len = text.len;
        memcpy(entity->meaning.bytes, text.ptr, text.len);
    }
    gumbo_destroy_output(&kGumboDefaultOptions, output);
}

bool read_named_entity(Span raw, Escape *escape) {
    static _Thread_local Entity remembered[REMEMBERED_ENTITIES];
    Span name = span_slice(raw, 0, MIN(raw.len, LONGEST_ENTITY));
    size_t end = span_skip_alnum(name, 1, "");
    if (end < strlen("&lt") || span_at(name, end) != ';')
        return false;
    name.len = end + 1;
    size_t slot = 0;
    for (size_t i = 0; i < name.len; i++)
        slot = slot * 31 + (unsigned char)name.ptr[i];
    Entity *entity = &remembered[slot % REMEMBERED_ENTITIES];
    if (memcmp(entity->name, name.ptr, name.len) != 0)
        look_up(entity, name);
    size_t start = escape->start;
    *escape = entity->meaning;
    escape->start = start;
    escape->end = start + name.len;
    return escape->len > 0;
}
