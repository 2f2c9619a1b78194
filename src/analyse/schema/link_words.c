#include "analyse/schema/link_words.h"

static void append_place(GString *out, Where where, Span at) {
    static const struct {
        const char *before, *after, *unnamed;
    } words[] = {[WHERE_PATH] = {"{", "} in the path", "the path"},
                 [WHERE_QUERY] = {"", " in the query", "the query"},
                 [WHERE_HEADERS] = {"", "", "a header"},
                 [WHERE_COOKIES] = {"the cookie ", "", "a cookie"},
                 [WHERE_BODY] = {"", "", "the body"},
                 [WHERE_MESSAGES] = {"", " in a message", "a message"}};
    g_string_append(out, at.len ? words[where].before : words[where].unnamed);
    span_append(out, at);
    g_string_append(out, at.len ? words[where].after : "");
}

void link_append_sentence(GString *out, const Link *link, const LinkUse *use) {
    const Origin *from = link->from;
    span_append(out, from->endpoint->name);
    g_string_append(out, from->partial ? " gives a value in " : " gives ");
    append_place(out, from->where, from->at);
    if (!use && link->uses->len == 1)
        use = link->uses->pdata[0];
    if (use) {
        span_append(g_string_append(out, ", which "), use->endpoint->name);
        g_string_append(out, " sends as ");
    } else {
        g_string_append_printf(out, ", which %u endpoints send as ", link->uses->len);
    }
    append_place(out, link->where, link->at);
    if (link->where == WHERE_BODY && link->at.len)
        g_string_append(out, " in the body");
}
