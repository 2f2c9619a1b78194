#include "model/flow/location.h"

#include "core/base/byte_vector.h"
#include "core/json/json.h"
#include "core/message/placeholder.h"
#include "decode/document/protobuf.h"
#include "decode/document/word_context.h"
#include "model/endpoint/endpoint.h"

enum {
    NAMING_WORDS = 3, // how far before a word its name may stand
    DIGITS_OF_AN_ID = 3,
    SHORTEST_HEX_ID = 8,
    LONGEST_PLAIN_KEY = 15
};

Span location_where(const Location *location) {
    while (location->parent)
        location = location->parent;
    return location->name;
}

static bool is_header(const Location *location) {
    return location->in_head && location->parent && !location->parent->parent;
}

Span location_header(const Location *location) {
    while (location && !is_header(location))
        location = location->parent;
    return location ? location->name : SPAN_ABSENT;
}

bool location_is_in_cookie(const Location *location) {
    return !is_header(location) && span_equal(location_header(location), SPAN("Set-Cookie"));
}

// The tags of a page say nothing of what a value is.
static bool has_name(const Location *location) {
    return location->kind == LOCATION_MEMBER && location->name.ptr &&
           !(location->node && location->node->content == CONTENT_HTML);
}

Span location_name(const Location *location) {
    while (location && !has_name(location))
        location = location->parent;
    return location ? location->name : SPAN_ABSENT;
}

// Placeholders lose their numbers in a key, and one answer may set a cookie twice.
static bool shares_its_key(const Location *entry) {
    const Node *first = entry->in_head ? entry->node->parent->first : entry->node;
    while (first != entry->node && !span_equal(first->key, entry->node->key))
        first = first->next;
    return first != entry->node || holds_placeholder(entry->name);
}

static void append_key_step(GString *out, const Location *location, bool general) {
    bool is_list = location->node && location->node->kind == NODE_LIST;
    bool is_numbered =
        location->kind == LOCATION_ITEM ||
        (location->kind == LOCATION_REPEAT && location->position) ||
        (location->kind == LOCATION_ENTRY && location->node && shares_its_key(location));
    if (location->kind == LOCATION_KEY)
        g_string_append(out, " (key)");
    else if (location->kind == LOCATION_ENTRY && general)
        g_string_append(out, "/*");
    else if (location->name.ptr && location->kind != LOCATION_WORD)
        json_pointer_append(out, location->name);
    else if (location->kind == LOCATION_MEMBER && !is_list)
        g_string_append(out, "/#text");
    if (is_numbered && !general)
        g_string_append_printf(out, location->name.ptr ? "[%zu]" : "/%zu",
                               location->kind == LOCATION_ENTRY ? location->node->position
                                                                : location->position);
}

static void append_step(GString *out, const Location *location, LocationStyle style, bool general) {
    const Node *around = location->parent->node;
    bool positioned = !general && location->position != ANY_POSITION;
    bool is_field = around && around->content == CONTENT_FORM && !location->parent->parent;
    bool is_page = location->line && location->node == location->line &&
                   location->line->content != CONTENT_EVENTS;
    if (is_header(location) || (is_field && style == STYLE_OF_REPORT))
        span_append(out, location->name);
    else if (location->in_head || is_page || (location->line && style == STYLE_OF_REPORT))
        return;
    else if (positioned && location->kind == LOCATION_REPEAT && location->node &&
             location->node->protobuf)
        g_string_append_printf(out, "[%zu]", location->position); // or it would read as a field
    else if (style == STYLE_OF_NUMBERS && has_name(location) && location->node)
        json_pointer_append(out, location->node->key);
    else if (location->kind == LOCATION_ENTRY ? positioned : has_name(location))
        json_pointer_append(out, location->name);
    else if (positioned && (location->kind == LOCATION_ITEM || location->kind == LOCATION_REPEAT))
        g_string_append_printf(out, "/%zu", location->position);
    else if (location->kind == LOCATION_ITEM || location->kind == LOCATION_ENTRY)
        g_string_append(out, "/*");
}

static void append_steps(GString *out, const Location *location, LocationStyle style,
                         bool general) {
    if (!location->parent)
        return;
    append_steps(out, location->parent, style, general);
    if (style == STYLE_OF_KEY)
        append_key_step(out, location, general);
    else
        append_step(out, location, style, general);
}

void location_append(GString *out, const Location *location, LocationStyle style, bool general) {
    size_t start = out->len;
    append_steps(out, location, style, general);
    if (style != STYLE_OF_REPORT || !location->line)
        return;
    Surroundings around = location_surroundings(location);
    size_t number = 1;
    Span before = span_between(around.text.ptr, around.word.ptr);
    for (size_t at; (at = span_find_byte(before, '\n')) != SPAN_NOT_FOUND; number++)
        before = span_from(before, at + 1);
    g_string_append_printf(out, "%sline %zu", out->len > start ? " " : "", number);
}

// A placeholder's number changes from one extraction to the next.
void location_append_key(GString *out, const Location *location) {
    span_append(out, location_where(location));
    size_t start = g_string_append_c(out, ' ')->len;
    append_steps(out, location, STYLE_OF_KEY, false);
    if (holds_placeholder(span_from(span_of_buffer(out), start))) {
        g_autoptr(GString) path = g_string_new_len(out->str + start, (gssize)(out->len - start));
        placeholders_replace(g_string_truncate(out, start), span_of_buffer(path), SPAN(HIDDEN));
    }
    g_string_truncate(out, out->len - (out->len == start));
}

// The string that a word is in, and the word.
static Surroundings within_string(const Location *location) {
    const Location *string = location->kind == LOCATION_WORD ? location->parent : location;
    Span text = string->kind == LOCATION_KEY ? string->name
                : string->node               ? string->node->text
                                             : SPAN("");
    return (Surroundings){text, string == location ? text : location->name};
}

// Text is decoded, so a word is looked for in what was written: the same one among its equals.
Surroundings location_surroundings(const Location *location) {
    Surroundings own = within_string(location);
    if (!location->line)
        return own;
    Span raw = location->line->raw;
    Surroundings around = {node_root(location->line)->raw, own.word};
    if (span_holds(around.text, own.word))
        return around;
    around.word = raw;
    for (Span rest = own.text; own.word.len;) {
        size_t at = span_find(raw, own.word);
        size_t own_at = span_find(rest, own.word);
        if (at == SPAN_NOT_FOUND)
            break;
        around.word = span_slice(raw, at, at + own.word.len);
        if (rest.ptr + own_at >= own.word.ptr)
            break;
        raw = span_from(raw, at + 1);
        rest = span_from(rest, own_at + 1);
    }
    return around;
}

void location_append_detail(GString *out, const Location *location, unsigned width) {
    size_t start = out->len;
    if (location->parent && (location->in_head || location->kind == LOCATION_WORD) &&
        !is_header(location) && !location->line)
        location_append_detail(out, location->parent, width);
    const char *space = out->len > start ? " " : "";
    if (location_has_context(location)) {
        Surroundings around = location_surroundings(location);
        words_append_context(g_string_append(out, space), around.text, around.word, width);
    } else if (location->kind == LOCATION_KEY) {
        g_string_append(g_string_append(out, space), "key");
    } else if (location->name.ptr && location_is_in_cookie(location)) {
        span_append(g_string_append(out, space),
                    location->kind == LOCATION_ENTRY ? SPAN("*") : location->name);
    }
}

// The words that name a value: those of its line, else those of its string.
static Surroundings naming_words(const Location *location) {
    bool is_in_page = location->line && location->node->content != CONTENT_JSON;
    return is_in_page ? location_surroundings(location) : within_string(location);
}

static bool is_segment(Surroundings around) {
    size_t at = (size_t)(around.word.ptr - around.text.ptr);
    return span_at(around.text, at - 1) == '/' && span_at(around.text, at - 2) != '/';
}

bool location_is_named_id(const Location *location) {
    if (location->kind == LOCATION_WORD || location->line) {
        Surroundings around = naming_words(location);
        if (is_segment(around) || name_is_id(words_name_before(around.text, around.word)))
            return true;
        if (location->kind == LOCATION_WORD)
            return span_find_byte(within_string(location).text, ' ') == SPAN_NOT_FOUND &&
                   location_is_named_id(location->parent);
    }
    return location->kind == LOCATION_KEY || name_is_id(location_name(location));
}

Meaning location_meaning(const Location *location, Span path) {
    Meaning meaning = {0};
    if (location->in_head && header_is_validator(location_header(location))) {
        meaning_add_validator(&meaning, location_header(location), path);
        return meaning;
    }
    Surroundings around = naming_words(location);
    if (location->kind == LOCATION_KEY || is_segment(around))
        meaning_add(&meaning, SPAN("id"));
    for (int i = 0;
         i < NAMING_WORDS && (around.word = words_name_before(around.text, around.word)).len; i++) {
        if (meaning_add(&meaning, around.word))
            return meaning;
    }
    for (; location; location = location->parent) {
        const ProtobufValue *field = location->node ? node_protobuf(location->node) : NULL;
        if (field && field->depth && !field->member) {
            meaning_add_field(&meaning, field->wire.number, path);
            return meaning;
        }
        if (has_name(location) && meaning_add(&meaning, location->name))
            return meaning;
    }
    meaning_add_path(&meaning, path);
    return meaning;
}

bool key_looks_like_id(Span key) {
    // Every key is asked about, and nearly all are words.
    if (!bytes_hold(key.ptr, key.len, byte_vector_digits))
        return key.len >= SHORTEST_HEX_ID && span_skip(key, 0, "abcdefABCDEF") == key.len;
    size_t digits = 0;
    size_t hex = 0;
    for (size_t i = 0; i < key.len; i++) {
        digits += g_ascii_isdigit(key.ptr[i]);
        hex += g_ascii_isxdigit(key.ptr[i]);
    }

    // sha256 and ipv4 are names.
    size_t letters = span_skip(key, 0, "abcdefghijklmnopqrstuvwxyz");
    if (letters && digits <= DIGITS_OF_AN_ID && span_is_digits(span_from(key, letters)) &&
        hex < key.len)
        return false;
    return digits >= DIGITS_OF_AN_ID || key.len > LONGEST_PLAIN_KEY ||
           (hex == key.len && key.len >= SHORTEST_HEX_ID) || segment_looks_like_id(key) ||
           (key.len > digits && byte_in(key.ptr[key.len - digits - 1], "_-:") &&
            span_is_digits(span_from(key, key.len - digits)) &&
            key.len - digits <= strlen("order_"));
}
