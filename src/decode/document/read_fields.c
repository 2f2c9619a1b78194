// The bodies that are named fields: forms, event streams and multipart.
#include "core/json/scan.h"
#include "decode/document/readers.h"
#include "decode/values/escape.h"
#include "decode/values/mime.h"

// Leaves in `field` what follows the first `separator`, and gives what stands before it.
static Span take_name(Span *field, char separator) {
    Span name = span_slice(*field, 0, MIN(span_find_byte(*field, separator), field->len));
    *field = span_from(*field, MIN(name.len + 1, field->len));
    return name;
}

Node *read_form(Arena *arena, Span bytes) {
    Node *form = node_new_root(arena, NODE_OBJECT, CONTENT_FORM, bytes);
    for (Span rest = span_trim(bytes), field; span_split(&rest, '&', &field);) {
        if (!field.len)
            continue;
        Span name = unescape(arena, ESCAPING_FORM, take_name(&field, '='));
        Span text = unescape(arena, ESCAPING_FORM, field);
        node_read_json(arena, node_add_string(arena, form, name, text, field));
    }
    return form;
}

// A line ends in CR, LF or both.
static Span take_line(Span *rest) {
    Span line = span_slice(*rest, 0, span_until(*rest, 0, "\r\n"));
    *rest = span_from(*rest, line.len);
    *rest = span_from(*rest, span_starts_with(*rest, SPAN("\r\n")) ? 2 : MIN(rest->len, 1));
    return line;
}

// A comment, as a server sends to keep a stream open, reaches no listener.
static void skip_comments(Span *rest) {
    while (span_at(*rest, 0) == ':')
        take_line(rest);
}

static void add_event(Arena *arena, Node *events, Span *rest) {
    Node *event = node_add(arena, events, NODE_OBJECT, CONTENT_EVENTS, SPAN_ABSENT);
    Span start = *rest;
    Node *data = NULL;
    g_autoptr(GString) joined = g_string_new(NULL);
    for (Span value;; skip_comments(rest)) {
        // Nor does an event without its blank line.
        if (!rest->len)
            node_add_string(arena, event, SPAN("#unfinished"), *rest, *rest);
        if (!(value = take_line(rest)).len)
            break;
        event->raw = span_through(start, value);
        Span name = take_name(&value, ':');
        value = span_from(value, span_at(value, 0) == ' ');
        if (!span_equal(name, SPAN("data"))) {
            node_add_string(arena, event, name, value, value);
            continue;
        }
        if (data)
            g_string_append_c(joined, '\n');
        else
            data = node_add_string(arena, event, name, value, value);
        data->raw = span_through(data->raw, value);
        span_append(joined, value);
    }
    if (!data)
        return;
    if (joined->len > data->text.len)
        data->text = arena_copy(arena, span_of_buffer(joined));
    node_read_json(arena, data);
}

Node *read_events(Arena *arena, Span bytes) {
    Node *events = node_new_root(arena, NODE_LIST, CONTENT_EVENTS, bytes);
    Span rest = json_without_bom(bytes);
    while ((rest = span_from(rest, span_skip(rest, 0, "\r\n"))).len) {
        if (rest.ptr[0] == ':')
            skip_comments(&rest);
        else
            add_event(arena, events, &rest);
    }
    return events;
}

// Takes a header off `rest`, with the lines that it is folded onto. Empty at the head's end.
static Span take_header(Span *rest) {
    Span header = take_line(rest);
    while (header.len && byte_in(span_at(*rest, 0), " \t"))
        header = span_through(header, take_line(rest));
    return header;
}

static bool add_part(Arena *arena, Node *parts, Span rest) {
    Span name = arena_printf(arena, "%u", parts->count);
    Node *part = node_add(arena, parts, NODE_OBJECT, CONTENT_MULTIPART, name);
    part->raw = rest;
    for (Span value; (value = take_header(&rest)).len;) {
        if (span_find_byte(value, ':') == SPAN_NOT_FOUND)
            return false;
        GString *key = g_string_new("@");
        span_append(key, span_trim(take_name(&value, ':')));
        value = span_trim(value);
        GString *text = g_string_new(NULL);
        for (Span folded = value; folded.len;)
            span_append(text, take_line(&folded));
        Node *header = node_add_string(arena, part, arena_adopt(arena, g_string_ascii_down(key)),
                                       arena_adopt(arena, text), value);
        if (span_equal(header->name, SPAN("@content-disposition")) &&
            (name = header_parameter(header->text, SPAN("name"))).len)
            part->name = part->key = name;
    }
    node_add(arena, part, NODE_BYTES, CONTENT_BINARY, SPAN_ABSENT)->raw = rest;
    return true;
}

Node *read_multipart(Arena *arena, Span content_type, Span bytes) {
    Span boundary = header_parameter(content_type, SPAN("boundary"));
    if (!boundary.len || boundary.len > LONGEST_BOUNDARY)
        return NULL;
    Node *parts = node_new_root(arena, NODE_OBJECT, CONTENT_MULTIPART, bytes);
    Span rest = span_from(bytes, multipart_find_delimiter(bytes, 0, boundary));
    while (rest.len) {
        rest = span_from(rest, strlen("--") + boundary.len);
        Span after_boundary = span_trim(take_line(&rest));
        if (after_boundary.len)
            return span_equal(after_boundary, SPAN("--")) ? parts : NULL;
        size_t end = multipart_find_delimiter(rest, 0, boundary);
        if (!add_part(arena, parts, without_line_end(span_slice(rest, 0, end))))
            return NULL;
        rest = span_from(rest, end);
    }
    return NULL;
}
