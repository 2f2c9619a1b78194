// XML, by Expat.
#include "decode/document/readers.h"

#define XML_DTD // declares the limits on entities
#include <expat.h>

enum {
    MAX_DEPTH = 512,
    MAX_PREFIXES = 1024,      // in scope at once
    LONGEST_NAMESPACE = 512,  // each key holds a copy
    FREE_EXPANSION = 1 << 18, // bytes, past which entities may only multiply a text by the next
    MAX_EXPANSION = 2,
    SEPARATOR = '\1' // Expat puts it between a name's namespace, local part and prefix
};

typedef struct {
    const char *prefix;
    const char *uri;
} XmlNamespace;

typedef struct {
    Arena *arena;
    XML_Parser parser;
    Span source;
    Node *open; // the innermost element, or the document
    unsigned depth;
    GString *text; // since the last tag
    size_t text_start;
    GArray *namespaces; // those in scope, the innermost last
    bool has_external_dtd;
} XmlReader;

static void refuse(XmlReader *reader) {
    XML_StopParser(reader->parser, XML_FALSE);
}

// Takes the bytes that Expat is reporting on, and gives those that lay before them.
static Span take_markup(XmlReader *reader, Span *markup) {
    size_t start = (size_t)XML_GetCurrentByteIndex(reader->parser);
    size_t end = start + (size_t)XML_GetCurrentByteCount(reader->parser);
    Span before = span_slice(reader->source, MIN(reader->text_start, start), start);
    *markup = span_slice(reader->source, start, end);
    reader->text_start = end;
    return span_trim(before);
}

// Space around an element's whole text is part of it, unless it lays the text out on lines.
static Span take_text(XmlReader *reader, bool is_whole) {
    Span text = span_of_buffer(reader->text);
    if (!is_whole || span_find_byte(text, '\n') != SPAN_NOT_FOUND)
        text = span_trim(text);
    text = text.len ? arena_copy(reader->arena, text) : SPAN("");
    g_string_truncate(reader->text, 0);
    return text;
}

static void add_text(XmlReader *reader, Span raw) {
    Span text = take_text(reader, false);
    if (text.len)
        node_read_json(reader->arena,
                       node_add_string(reader->arena, reader->open, SPAN_ABSENT, text, raw));
}

static Node *add_named(XmlReader *reader, NodeKind kind, const char *mark, const char *expanded) {
    g_auto(GStrv) parts = g_strsplit(expanded, (char[]){SEPARATOR, '\0'}, 3);
    Arena *arena = reader->arena;
    const char *local = parts[1] ? parts[1] : parts[0];
    Span name = parts[1] && parts[2] ? arena_printf(arena, "%s%s:%s", mark, parts[2], local)
                                     : arena_printf(arena, "%s%s", mark, local);
    Node *node = node_add(arena, reader->open, kind, CONTENT_XML, name);
    if (parts[1])
        node->key = arena_printf(arena, "%s{%s}%s", mark, parts[0], local);
    return node;
}

// "xsd:int" gives "{http://www.w3.org/2001/XMLSchema}int".
static Span resolved(const XmlReader *reader, const char *name) {
    const char *colon = strchr(name, ':');
    Span prefix = {name, colon ? (size_t)(colon - name) : 0};
    for (guint i = reader->namespaces->len; i-- > 0;) {
        const XmlNamespace *bound = &g_array_index(reader->namespaces, XmlNamespace, i);
        if (span_equal(prefix, span_of_string(bound->prefix ?: "")))
            return bound->uri
                       ? arena_printf(reader->arena, "{%s}%s", bound->uri, colon ? colon + 1 : name)
                       : arena_printf(reader->arena, "%s", name);
    }
    return arena_printf(reader->arena, "%s", name);
}

// Takes the next attribute but xmlns off a start tag, and gives its value with the quotes.
static Span take_attribute(Span *tag) {
    for (size_t open; (open = span_until(*tag, 0, "\"'")) < tag->len;) {
        Span name = span_trim(span_slice(*tag, span_until(*tag, 0, " \t\r\n"), open));
        size_t len = span_find_byte(span_from(*tag, open + 1), tag->ptr[open]) + 2;
        Span value = span_slice(*tag, open, open + len);
        *tag = span_from(*tag, open + len);
        if (!span_starts_with(name, SPAN("xmlns")) || !byte_in(span_at(name, 5), ":= \t\r\n"))
            return value;
    }
    return span_slice(*tag, 0, 0);
}

// Expat drops from an attribute, without a word, an entity that an unread DTD may define.
static bool has_own_entity(Span raw) {
    for (size_t at = 0; (at = span_until(raw, at, "&")) < raw.len; at++) {
        Span entity = span_slice(raw, at, span_until(raw, at, ";") + 1);
        if (entity.ptr[1] != '#' &&
            span_find(SPAN("&amp;&lt;&gt;&quot;&apos;"), entity) == SPAN_NOT_FOUND)
            return true;
    }
    return false;
}

static void start_element(void *context, const char *name, const char **attributes) {
    XmlReader *reader = context;
    Span tag;
    add_text(reader, take_markup(reader, &tag));
    reader->open = add_named(reader, NODE_OBJECT, "", name);
    reader->open->raw = tag;
    if (++reader->depth > MAX_DEPTH)
        refuse(reader);
    for (int i = 0; i < XML_GetSpecifiedAttributeCount(reader->parser); i += 2) {
        Node *node = add_named(reader, NODE_STRING, "@", attributes[i]);
        node->raw = take_attribute(&tag);
        node->text = span_equal(node->key, SPAN("@{http://www.w3.org/2001/XMLSchema-instance}type"))
                         ? resolved(reader, attributes[i + 1])
                         : arena_copy(reader->arena, span_of_string(attributes[i + 1]));
        node_read_json(reader->arena, node);
        if (reader->has_external_dtd && has_own_entity(node->raw))
            refuse(reader);
    }
}

// Such as a SOAP fault's "env:Client.Login", where the document binds that prefix.
static bool is_prefixed_name(const XmlReader *reader, Span text) {
    Span prefix;
    span_split(&text, ':', &prefix);
    if (!prefix.len || !text.len || !g_ascii_isalpha(text.ptr[0]) ||
        span_skip(text, 0, G_CSET_a_2_z G_CSET_A_2_Z ".") < text.len)
        return false;
    for (guint i = 0; i < reader->namespaces->len; i++) {
        if (span_equal(prefix,
                       span_of_string(g_array_index(reader->namespaces, XmlNamespace, i).prefix)))
            return true;
    }
    return false;
}

static void end_element(void *context, const char *name G_GNUC_UNUSED) {
    XmlReader *reader = context;
    Node *element = reader->open;
    Span tag;
    Span before = take_markup(reader, &tag);
    element->raw = span_through(element->raw, tag);
    if (element->count) {
        add_text(reader, before);
    } else {
        element->kind = NODE_STRING;
        element->text = take_text(reader, true);
        if (is_prefixed_name(reader, element->text))
            element->text = resolved(reader, element->text.ptr);
        node_read_json(reader->arena, element);
    }
    reader->open = element->parent;
    reader->depth--;
}

static void gather_text(void *context, const char *text, int len) {
    g_string_append_len(((XmlReader *)context)->text, text, len);
}

static void add_instruction(void *context, const char *target, const char *data) {
    XmlReader *reader = context;
    if (!reader->depth)
        return;
    Span raw;
    add_text(reader, take_markup(reader, &raw));
    node_add_string(reader->arena, reader->open, arena_printf(reader->arena, "?%s", target),
                    arena_copy(reader->arena, span_of_string(data)), raw);
}

static void start_namespace(void *context, const char *prefix, const char *uri) {
    XmlReader *reader = context;
    XmlNamespace bound = {arena_copy(reader->arena, span_of_string(prefix)).ptr,
                          arena_copy(reader->arena, span_of_string(uri)).ptr};
    g_array_append_val(reader->namespaces, bound);
    if (reader->namespaces->len > MAX_PREFIXES || span_of_string(uri).len > LONGEST_NAMESPACE)
        refuse(reader);
}

static void end_namespace(void *context, const char *prefix G_GNUC_UNUSED) {
    GArray *namespaces = ((XmlReader *)context)->namespaces;
    g_array_set_size(namespaces, namespaces->len - 1);
}

static int note_external_dtd(void *context) {
    ((XmlReader *)context)->has_external_dtd = true;
    return XML_STATUS_OK;
}

// Nothing outside the text is read, and a tree that left such an entity out would hide it.
static void refuse_unknown_entity(void *context, const char *name G_GNUC_UNUSED,
                                  int is_parameter G_GNUC_UNUSED) {
    refuse(context);
}

static int refuse_external_entity(XML_Parser parser G_GNUC_UNUSED, const char *open G_GNUC_UNUSED,
                                  const char *base G_GNUC_UNUSED, const char *system G_GNUC_UNUSED,
                                  const char *public G_GNUC_UNUSED) {
    return XML_STATUS_ERROR;
}

Node *read_xml(Arena *arena, Span text) {
    g_autoptr(GString) pending = g_string_new(NULL);
    g_autoptr(GArray) namespaces = g_array_new(FALSE, FALSE, sizeof(XmlNamespace));
    Node *document = node_new_root(arena, NODE_OBJECT, CONTENT_XML, text);
    XML_Parser parser = XML_ParserCreateNS("UTF-8", SEPARATOR);
    XmlReader reader = {arena, parser, text, document, .text = pending, .namespaces = namespaces};
    XML_SetUserData(parser, &reader);
    XML_SetReturnNSTriplet(parser, XML_TRUE);
    XML_SetBillionLaughsAttackProtectionActivationThreshold(parser, FREE_EXPANSION);
    XML_SetBillionLaughsAttackProtectionMaximumAmplification(parser, MAX_EXPANSION);
    XML_SetElementHandler(parser, start_element, end_element);
    XML_SetCharacterDataHandler(parser, gather_text);
    XML_SetProcessingInstructionHandler(parser, add_instruction);
    XML_SetNamespaceDeclHandler(parser, start_namespace, end_namespace);
    XML_SetNotStandaloneHandler(parser, note_external_dtd);
    XML_SetSkippedEntityHandler(parser, refuse_unknown_entity);
    XML_SetExternalEntityRefHandler(parser, refuse_external_entity);
    // Expat would take a NUL as a sign of UTF-16.
    bool parsed = text.len < INT_MAX && span_find_byte(text, '\0') == SPAN_NOT_FOUND &&
                  span_is_utf8(text) &&
                  XML_Parse(parser, text.ptr, (int)text.len, XML_TRUE) == XML_STATUS_OK;
    XML_ParserFree(parser);
    return parsed ? document : NULL;
}
