#include "decode/document/head.h"

#include "core/base/words.h"
#include "decode/protobuf/guess.h"
#include "decode/values/escape.h"

#define METHOD_LISTS "Allow Access-Control-Allow-Methods"
#define WORD_LISTS "Cache-Control Vary Access-Control-Allow-Headers Access-Control-Expose-Headers"

enum {
    FEW_HEADERS = 32 // among which a repeat is found without a table
};

static Span lower_case(Arena *arena, Span text) {
    char *copy = (char *)arena_copy(arena, text).ptr;
    for (size_t i = 0; i < text.len; i++)
        copy[i] = (char)(g_ascii_isupper(copy[i]) ? copy[i] | 0x20 : copy[i]);
    return (Span){copy, text.len};
}

static Span unquoted(Span text) {
    bool quoted = text.len >= 2 && text.ptr[0] == '"' && text.ptr[text.len - 1] == '"';
    return quoted ? span_slice(text, 1, text.len - 1) : text;
}

// "HEAD,GET" is "GET, HEAD".
static Span sorted_list(Arena *arena, Span list) {
    g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(Span));
    for (Span item; span_split(&list, ',', &item);) {
        if ((item = span_trim(item)).len)
            g_array_append_val(items, item);
    }
    g_array_sort(items, span_compare_items);
    GString *out = g_string_new(NULL);
    for (guint i = 0; i < items->len; i++)
        span_append(g_string_append(out, i ? ", " : ""), g_array_index(items, Span, i));
    return arena_adopt(arena, out);
}

// Text/HTML;charset="UTF-8" is text/html; charset=utf-8. Any boundary is as good as another.
static Span plain_media_type(Arena *arena, Span type) {
    GString *out = g_string_new(NULL);
    for (Span value, name; span_split(&type, ';', &value);) {
        span_split(&value, '=', &name);
        if (!(name = lower_case(arena, span_trim(name))).len)
            continue;
        span_append(g_string_append(out, out->len ? "; " : ""), name);
        if (!value.ptr)
            continue;
        value = unquoted(span_trim(value));
        span_append(g_string_append_c(out, '='),
                    span_equal(name, SPAN("charset"))                 ? lower_case(arena, value)
                    : span_equal(name, SPAN("boundary")) && value.len ? SPAN("*")
                                                                      : value);
    }
    return arena_adopt(arena, out);
}

// With or without padding, binary metadata is its bytes: text, or else in hex.
static Span plain_metadata(Arena *arena, Span name, Span value) {
    g_autoptr(GString) bytes = g_string_new(NULL);
    if (!binary_metadata_decode(bytes, name, value))
        return value;
    GString *text = g_string_new(NULL);
    recoding_append(text, bytes_are_text(span_of_buffer(bytes)) ? RECODING_NONE : RECODING_HEX,
                    span_of_buffer(bytes));
    return arena_adopt(arena, text);
}

static Span plain_value(Arena *arena, Span name, Span value) {
    if (span_ends_with_nocase(name, SPAN("-bin")))
        return plain_metadata(arena, name, value);
    if (span_equal_nocase(name, SPAN("grpc-message")))
        return unescape(arena, ESCAPING_PERCENT, value);
    if (word_is_among(value, "application/grpc+proto application/grpc-web+proto"))
        value.len -= strlen("+proto");
    if (word_is_among(name, "Content-Type Content-Disposition"))
        return plain_media_type(arena, value);
    if (word_is_among(name, METHOD_LISTS))
        return sorted_list(arena, value);
    return word_is_among(name, WORD_LISTS) ? sorted_list(arena, lower_case(arena, value)) : value;
}

static Node *add_string(Arena *arena, Node *parent, Span name, Span key, Span value) {
    Node *node = node_add(arena, parent, NODE_STRING, CONTENT_HEAD, name);
    node->key = key;
    node->raw = node->text = value.ptr ? span_trim(value) : SPAN("");
    return node;
}

Node *cookie_parse(Arena *arena, Node *parent, Span header) {
    Span rest = header.ptr ? header : SPAN("");
    Span pair;
    Span name;
    span_split(&rest, ';', &pair);
    span_split(&pair, '=', &name);
    Node *cookie = node_add(arena, parent, NODE_OBJECT, CONTENT_HEAD, span_trim(name));
    cookie->key = cookie->name;
    cookie->raw = header;
    Node *value = add_string(arena, cookie, SPAN_ABSENT, SPAN_ABSENT, pair);
    Span bare = unquoted(value->raw);
    bool backslashed = bare.len < value->raw.len && span_find_byte(bare, '\\') != SPAN_NOT_FOUND;
    value->text = unescape(arena, backslashed ? ESCAPING_JSON : ESCAPING_PERCENT, bare);
    while (span_split(&rest, ';', &pair)) {
        span_split(&pair, '=', &name);
        if (!(name = span_trim(name)).len)
            continue;
        Node *attribute = add_string(arena, cookie, name, lower_case(arena, name), pair);
        if (word_is_among(name, "SameSite Domain"))
            attribute->text = lower_case(arena, attribute->raw);
    }
    return cookie;
}

static Node *find_header(Node *head, GHashTable *by_key, Span key) {
    Node *found = by_key ? g_hash_table_lookup(by_key, &key) : head->first;
    while (found && !span_equal(found->key, key))
        found = found->next;
    return found;
}

static void join(Arena *arena, Node *header, Span value) {
    GString *joined = g_string_new_len(header->raw.ptr, (gssize)header->raw.len);
    span_append(g_string_append(joined, ", "), value);
    header->raw = arena_adopt(arena, joined);
}

static void make_plain(Arena *arena, Node *header, bool counts_length) {
    if (!counts_length && span_equal(header->key, SPAN("content-length")))
        header->raw = SPAN("its length");
    header->text = plain_value(arena, header->name, header->raw);
    if (span_equal(header->key, SPAN("content-type")) &&
        span_starts_with(header->text, SPAN("multipart/")))
        header->raw = header->text;
}

Node *header_parse(Arena *arena, const Header *header, bool counts_length) {
    Node *head = node_add(arena, NULL, NODE_OBJECT, CONTENT_HEAD, SPAN_ABSENT);
    Node *node =
        add_string(arena, head, header->name, lower_case(arena, header->name), header->value);
    make_plain(arena, node, counts_length);
    return node;
}

Node *head_parse(Arena *arena, const Headers *headers, bool counts_length) {
    Node *head = node_add(arena, NULL, NODE_OBJECT, CONTENT_HEAD, SPAN_ABSENT);
    g_autoptr(GHashTable) by_key = headers->count > FEW_HEADERS ? span_table_new(NULL, NULL) : NULL;
    for (const Header *header = headers->items; header < headers->items + headers->count;
         header++) {
        // HTTP/2's pseudo-headers, which a HAR file lists, are no part of an answer.
        if (span_at(header->name, 0) == ':' || span_equal_nocase(header->name, SPAN("Set-Cookie")))
            continue;
        Span key = lower_case(arena, header->name);
        Node *node = find_header(head, by_key, key);
        if (node)
            join(arena, node, header->value);
        else
            node = add_string(arena, head, header->name, key, header->value);
        if (by_key)
            g_hash_table_insert(by_key, &node->key, node);
    }
    for (Node *node = head->first; node; node = node->next)
        make_plain(arena, node, counts_length);
    Node *cookies = node_add(arena, head, NODE_OBJECT, CONTENT_HEAD, SPAN("Set-Cookie"));
    cookies->key = SPAN("set-cookie");
    for (size_t i = 0; i < headers->count; i++) {
        if (span_equal_nocase(headers->items[i].name, cookies->name))
            cookie_parse(arena, cookies, headers->items[i].value);
    }
    return head;
}
