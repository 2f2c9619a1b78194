#include "formats/curl/take_steps.h"

#include "core/json/json.h"
#include "core/json/scan.h"
#include "core/message/placeholder.h"
#include "decode/document/words.h"
#include "decode/values/spelling_names.h"
#include "formats/curl/secret_places.h"
#include "formats/curl/shell.h"
#include "model/endpoint/ids.h"
#include "model/flow/location.h"

enum {
    ANCHOR_WORDS = 3,
    LONGEST_ANCHOR = 48,
    LONGEST_LABEL = 64,
    LONGEST_REREAD = 64 * 1024 // of a text that is read again for each value that it issues
};

// `take` reads %XX in its arguments, so they can hold any text and still be shown.
static void append_argument(GString *out, Span text) {
    g_autoptr(GString) encoded = g_string_new(NULL);
    for (size_t i = 0; i < text.len; i++) {
        bool is_plain = g_ascii_isprint(text.ptr[i]) && text.ptr[i] != '%';
        g_string_append_printf(encoded, is_plain ? "%c" : "%%%02X", (unsigned char)text.ptr[i]);
    }
    shell_append_quoted(g_string_append(out, text.len ? " " : " ''"), span_of_buffer(encoded));
}

static void append_step(GString *out, const char *step, Span argument) {
    append_argument(g_string_append(g_string_append_c(out, ' '), step), argument);
}

// `position` counts from 1.
static void append_numbered_step(GString *out, const char *step, Span argument, size_t position) {
    append_step(out, step, argument);
    g_string_append_printf(out, " %zu", position);
}

static void append_unescape(GString *out, Escaping escaping) {
    if (escaping >= ESCAPING_PERCENT && escaping <= ESCAPING_HTML)
        g_string_append_printf(out, " unescape %s", escaping_name(escaping));
}

// With `before_digit`, only those that a digit follows, as it does the end of `text`.
static size_t count_in(Span text, Span needle, bool before_digit) {
    size_t count = 0;
    for (size_t at; (at = span_find(text, needle)) != SPAN_NOT_FOUND;
         text = span_from(text, at + 1))
        count += !before_digit || at + needle.len == text.len ||
                 g_ascii_isdigit(text.ptr[at + needle.len]);
    return count;
}

static bool is_name_byte(char byte) {
    return is_word_byte(byte) || byte == '_';
}

// Where an anchor that begins at `start` would begin with one more word. It stays on its line, and
// takes no word with a digit, since that may be data.
static size_t widen_anchor(Span before, size_t start) {
    size_t limit = before.len - MIN(before.len, LONGEST_ANCHOR);
    while (start > limit && span_at(before, start) != '\n' && !is_name_byte(before.ptr[start - 1]))
        start--;
    size_t word = start;
    while (word > limit && span_at(before, start) != '\n' && is_name_byte(before.ptr[word - 1]))
        word--;
    return span_until(before, word, G_CSET_DIGITS) < start ? start : word;
}

// Goes past `before` by the fewest of its last words that tell that place best. A number counts
// only among numbers, so that a link to /notes/add is not taken for /notes/7.
static void append_after(GString *out, Span before, bool is_number) {
    Span best = SPAN_ABSENT;
    size_t fewest = SIZE_MAX;
    for (size_t words = 0, start = before.len; before.len && words < ANCHOR_WORDS; words++) {
        start = widen_anchor(before, start);
        Span anchor = span_from(before, MIN(start, before.len - 1));
        size_t count = count_in(before, anchor, is_number);
        best = count < fewest ? anchor : best;
        fewest = MIN(count, fewest);
    }
    if (best.len)
        append_numbered_step(out, is_number ? "number-after" : "after", best, fewest);
}

// A mark that a token may hold too, such as a full stop, ends it only with what follows that.
static void append_end(GString *out, Span part, Span after) {
    char end[2] = {span_at(after, 0),
                   (char)(g_ascii_isgraph(span_at(after, 1)) ? after.ptr[1] : ' ')};
    bool takes_two = byte_in(end[0], ".-_/+=:") && !g_ascii_isdigit(end[1]) && end[1] != '_';
    append_step(out, span_until(part, 0, " \t") < part.len ? "line" : "word",
                (Span){end, !end[0] || g_ascii_isspace(end[0]) ? 0 : 1U + takes_two});
}

// An empty `part` is the start of something that tells its own end.
static void append_narrowing(GString *out, Span text, Span part) {
    if (!span_holds(text, part) || part.len == text.len)
        return;
    Span before = span_between(text.ptr, part.ptr);
    if (part.len || span_trim(before).len)
        append_after(out, before, span_is_digits(part));
    if (part.len)
        append_end(out, part, span_between(span_end(part), span_end(text)));
}

static bool is_form_input(const Value *value) {
    return value->kind == VALUE_ATTRIBUTE && value->name.len &&
           value->name.ptr == element_attribute(value->parent, "name").ptr;
}

static bool has_step(const Value *value);

// Whether its parent is a URL and nothing else.
static bool is_in_url(const Value *value) {
    const Value *url = value->parent;
    return url && value->layer->outer == url->layer && has_step(url) &&
           (span_at(url->text, 0) == '/' || span_starts_with(url->text, SPAN("http"))) &&
           span_until(url->text, 0, " \t\r\n") == url->text.len;
}

static bool is_in_form(const Value *value) {
    Span body = span_trim(*value->field->bytes);
    return !value->parent && span_until(body, 0, " \t\r\n<\"") == body.len;
}

// Whether a step finds it by its name. Other values are found by the text around them.
static bool has_step(const Value *value) {
    switch (value->kind) {
    case VALUE_HEADER:
        return true;
    case VALUE_COOKIE:
        return value->name.len && !value->parent->parent &&
               span_equal_nocase(value->field->name, SPAN("Set-Cookie"));
    case VALUE_SEGMENT:
        return is_in_url(value);
    case VALUE_PARAMETER:
        return value->name.len && (is_in_url(value) || is_in_form(value));
    default:
        return !value_is_container(value) && (value_is_in_json(value) || is_form_input(value));
    }
}

static void append_value(GString *out, const Value *value);

// Goes to the nearest of `value` and those around it that has a step, and returns that; else to the
// body.
static const Value *append_nearest(GString *out, const Value *value) {
    while (value && !has_step(value))
        value = value->parent;
    if (value)
        append_value(out, value);
    else
        g_string_append(out, " body");
    return value;
}

// Goes to `part` of the layer's text, which is in `value`, or in the body if that is NULL.
static void append_part(GString *out, const Value *value, Layer *layer, Span part) {
    const Value *reached = append_nearest(out, value);
    Escapings escapings = {0};
    for (; layer->outer && !(reached && layer == reached->layer); layer = layer->outer) {
        Layer alone = *layer;
        alone.outer = NULL;
        Spot spot = layer_spot(&alone, part);
        layer->map = alone.map;
        part = span_slice(layer->raw, spot.offset, spot.offset + spot.length);
        if (spot.escapings.count)
            escapings.kinds[escapings.count++] = spot.escapings.kinds[0];
    }
    append_narrowing(out, reached ? reached->text : span_trim(json_without_bom(layer->text)), part);
    while (escapings.count)
        append_unescape(out, escapings.kinds[--escapings.count]);
}

static bool could_be_label(const JsonNode *member) {
    Span text = member->text;
    return member->kind == JSON_KIND_STRING && text.len && text.len <= LONGEST_LABEL &&
           !g_ascii_isdigit(text.ptr[0]) && span_find_byte(text, '/') == SPAN_NOT_FOUND &&
           !name_is_id(member->key) && !holds_placeholder(text) && !text_looks_generated(text);
}

// A member, such as a title, that no other item of its list has; or NULL.
static const JsonNode *find_label(Arena *arena, const Value *item) {
    Span text = item->layer->text;
    if (item->kind != VALUE_OBJECT || text.len > LONGEST_REREAD)
        return NULL;
    const JsonNode *list = NULL;
    const JsonNode *node = json_parse(arena, text, NULL);
    while (node && node->raw.ptr != item->text.ptr) {
        bool is_inside = span_holds(node->raw, item->text);
        list = is_inside ? node : list;
        node = is_inside ? node->first : node->next;
    }
    for (const JsonNode *member = node && list ? node->first : NULL; member;
         member = member->next) {
        size_t count = 0;
        for (const JsonNode *other = could_be_label(member) ? list->first : NULL; other;
             other = other->next) {
            const JsonNode *same =
                other->kind == JSON_KIND_OBJECT ? json_member(other, member->key) : NULL;
            count += same && span_equal(same->text, member->text);
        }
        if (count == 1)
            return member;
    }
    return NULL;
}

static void append_json_container(GString *out, const Value *container) {
    if (value_is_in_json(container))
        append_value(out, container);
    else
        append_part(out, container->parent, container->layer, container->text);
}

static void append_json_child(GString *out, const Value *value) {
    append_json_container(out, value->parent);
    g_auto(Arena) arena = {0};
    bool is_item = value->parent->kind == VALUE_ARRAY;
    const JsonNode *label = is_item ? find_label(&arena, value) : NULL;
    if (label) {
        append_step(out, "item-with", label->key);
        append_argument(out, label->text);
        g_string_append_printf(out, " %zu", value->index + 1);
    } else if (is_item) {
        g_string_append_printf(out, " item %zu", value->index + 1);
    } else if (key_looks_like_id(value->name) || holds_placeholder(value->name)) {
        append_numbered_step(out, "entry", value->name, value->index + 1);
    } else {
        append_step(out, "member", value->name);
    }
}

static void append_header(GString *out, const Field *field) {
    const Headers *headers = &field->message->headers;
    size_t position = 1;
    for (size_t i = 0; i < MIN((size_t)field->item, headers->count); i++)
        position += span_equal_nocase(headers->items[i].name, field->name);
    g_autofree char *name = g_ascii_strdown(field->name.ptr, (gssize)field->name.len);
    append_numbered_step(out, "header", span_of_string(name), position);
}

// A page may have one input in each of its forms.
static size_t input_position(const Value *input) {
    const Value *element = input->parent;
    Span rest = span_between(element->layer->text.ptr, element->text.ptr);
    size_t position = 1;
    for (size_t at; (at = span_find_nocase(rest, SPAN("name="))) != SPAN_NOT_FOUND;) {
        bool is_attribute = g_ascii_isspace(span_at(rest, at - 1));
        rest = span_from(rest, span_skip(rest, at + strlen("name="), "\"'"));
        position += is_attribute && span_starts_with(rest, input->name) &&
                    byte_in(span_at(rest, input->name.len), "\"' >");
    }
    return position;
}

void take_steps_append_cookie(GString *out, Span name) {
    append_step(out, "cookie", name);
}

static void append_value(GString *out, const Value *value) {
    if (value->kind == VALUE_HEADER) {
        append_header(out, value->field);
    } else if (value->kind == VALUE_COOKIE) {
        take_steps_append_cookie(out, value->name);
        g_string_append(out, " unescape cookie");
    } else if (value_is_in_json(value)) {
        append_json_child(out, value);
    } else {
        append_nearest(out, value->parent);
        if (value->kind == VALUE_SEGMENT)
            g_string_append_printf(out, " segment %zu", value->index + 1);
        else if (value->kind == VALUE_PARAMETER)
            append_step(out, "parameter", value->name);
        else
            append_numbered_step(out, "input", value->name, input_position(value));
    }
}

typedef struct {
    GString *out;
    size_t start; // of the steps in `out`
    Span text;
    size_t offset; // in the field
} InnerSearch;

// A word of a string may be a value of the JSON or the URL in it, which has a name there.
static const void *prefer_inner_value(const Value *value, void *context) {
    const InnerSearch *search = context;
    if (span_equal(value->text, search->text) && has_step(value) &&
        value_spot(value, value->text).offset == search->offset)
        append_value(g_string_truncate(search->out, search->start), value);
    return NULL;
}

void take_steps_append(GString *out, const Candidate *issued) {
    const Use *use = issued->use;
    if (use->is_key) {
        append_json_container(out, use->value->parent);
        append_numbered_step(out, "key", use->value->name, use->value->index + 1);
        append_narrowing(out, use->value->name, issued->text);
        return;
    }
    // A secret number is written 0, and its placeholder is only in its record.
    Span part = span_holds(use->layer->text, issued->text) ? issued->text : use->value->text;
    Spot spot = layer_spot(use->layer, part);
    InnerSearch search = {out, out->len, part, spot.offset};
    append_part(out, use->value, use->layer, part);
    Escapings more = escapings_beyond(use->record, spot.escapings);
    while (more.count)
        append_unescape(out, more.kinds[--more.count]);
    if (issued->extent == EXTENT_WORD && use->field->bytes->len <= LONGEST_REREAD)
        walk_field(use->field, prefer_inner_value, &search);
}
