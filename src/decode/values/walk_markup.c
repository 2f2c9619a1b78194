// XML and HTML. Whatever is not a well-formed tag is text.
#include "decode/values/walk_pieces.h"

#include "core/base/words.h"
#include "core/json/scan.h"
#include "decode/values/walk_markup_skim.h"

enum {
    MAX_ELEMENT_DEPTH = 200,
    // Looking for an end tag that is not there reads the rest of the text, so it is rationed.
    MAX_FAILED_SEARCHES = 16
};

typedef struct {
    const Scope *scope;
    Span text;
    size_t at;
    unsigned depth;
    unsigned failed_searches;
    MarkupSkim *skim;
    Repeats *repeats;   // NULL to walk everything
    const Value *ended; // the latest element to take its own end tag
} MarkupReader;

// What was just read might read otherwise in another place.
static inline void depends_on_place(const MarkupReader *reader) {
    if (reader->repeats)
        repeats_need_again(reader->repeats);
}

static void read_attribute(const Scope *inside, const Tag *tag, const void *inherited,
                           TagAttribute attribute, size_t index) {
    if (!attribute.raw.ptr)
        return;
    Span name = attribute.name;
    bool holder =
        span_equal_nocase(name, SPAN("value")) || span_equal_nocase(name, SPAN("content"));
    Value value =
        scope_value(inside, VALUE_ATTRIBUTE, holder && tag->label.len ? tag->label : name, index);
    value.inherited = holder ? inherited : NULL;
    walk_scalar(inside, value, attribute.raw, ESCAPING_HTML);
}

static void read_attributes(const Scope *inside, const Tag *tag, const void *inherited) {
    size_t index = 0;
    for (; index < tag->kept_count; index++)
        read_attribute(inside, tag, inherited, tag->kept[index], index);
    TagAttribute next;
    for (size_t at = tag->kept_len;
         at < tag->attributes.len && tag_take_attribute(tag->attributes, &at, &next); index++)
        read_attribute(inside, tag, inherited, next, index);
    if (tag->odd)
        walk_escaped(inside, tag->attributes, ESCAPING_NONE);
}

static size_t find_end_tag(Span text, size_t at, Span name) {
    for (size_t found; (found = span_find(span_from(text, at), SPAN("</"))) != SPAN_NOT_FOUND;) {
        at += found + 2;
        if (span_equal_nocase(span_slice(text, at, tag_name_end(text, at)), name))
            return at - 2;
    }
    return text.len;
}

static bool is_closed(MarkupReader *reader, Span name) {
    if (reader->failed_searches >= MAX_FAILED_SEARCHES)
        return true;
    bool closed = find_end_tag(reader->text, reader->at, name) < reader->text.len;
    reader->failed_searches += !closed;
    if (!closed)
        depends_on_place(reader);
    return closed;
}

static inline bool starts_section(const MarkupReader *reader) {
    return byte_in(span_at(reader->text, reader->at + 1), "!?");
}

// Reads a comment, CDATA or declaration, if one is at the reader's place.
static bool read_section(MarkupReader *reader, const Scope *inside, Value text) {
    static const char *const sections[][2] = {
        {"<![CDATA[", "]]>"}, {"<!--", "-->"}, {"<?", ">"}, {"<!", ">"}};
    Span rest = span_from(reader->text, reader->at);

    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        Span opener = span_of_string(sections[i][0]);
        Span closer = span_of_string(sections[i][1]);
        if (!span_starts_with(rest, opener))
            continue;
        rest = span_from(rest, opener.len);
        size_t len = MIN(span_find(rest, closer), rest.len);
        reader->at += opener.len + MIN(len + closer.len, rest.len);
        if (i == 0)
            walk_scalar(inside, text, span_slice(rest, 0, len), ESCAPING_NONE);
        else
            walk_escaped(inside, span_slice(rest, 0, len), ESCAPING_NONE);
        return true;
    }
    return false;
}

static size_t next_markup(Span text, size_t at, Tag *tag) {
    for (size_t found; (found = span_find_byte(span_from(text, at), '<')) != SPAN_NOT_FOUND;) {
        size_t string_end = past_json_string(text, at, at + found);
        bool quoted = string_end > at + found;
        at = string_end;
        if (quoted)
            continue;
        tag->end = 0;
        if (byte_in(span_at(text, at + 1), "/!?") || tag_scan(text, at, tag))
            return at;
        // What a false tag has read is not read again.
        at = MAX(at + 2, tag->end) - 1;
    }
    return text.len;
}

// Takes an end tag. False if it ends `element`, or an element around it, which then takes it.
static bool read_end_tag(MarkupReader *reader, const Value *element) {
    size_t start = reader->at + 2;
    size_t end = tag_name_end(reader->text, start);
    Span name = span_slice(reader->text, start, end);
    const Value *open = element;
    while (open && open->kind == VALUE_ELEMENT && !span_equal_nocase(open->name, name))
        open = open->parent;
    bool ends = open && open->kind == VALUE_ELEMENT;
    if (!ends || open == element)
        reader->at = end + (span_at(reader->text, end) == '>');
    if (!ends)
        depends_on_place(reader);
    reader->ended = open == element ? element : NULL;
    return !ends;
}

static bool read_element(MarkupReader *reader, const Value *parent, const Tag *tag, Value sibling);

// Passes over white space and the element after it, if that is a repeat.
static inline bool pass_repeat(MarkupReader *reader, const Value *parent) {
    size_t at = json_skip_space(reader->text, reader->at);
    size_t end = span_at(reader->text, at) == '<' && span_at(reader->text, at + 1) != '/'
                     ? repeats_pass(reader->repeats, reader->scope, parent, PIECE_ELEMENT, at)
                     : 0;
    reader->at = end ?: reader->at;
    return end;
}

static void read_child(MarkupReader *reader, const Value *parent, const Tag *tag, Value sibling) {
    PieceMark mark = reader->repeats ? repeats_begin(reader->repeats, tag->start) : (PieceMark){0};
    if (read_element(reader, parent, tag, sibling) && reader->repeats)
        repeats_end(reader->repeats, reader->scope, PIECE_ELEMENT, mark, reader->at);
}

// `text` is the pattern for the element's runs of text.
static void read_children(MarkupReader *reader, const Scope *inside, Value text, bool closed,
                          bool skims) {
    for (; reader->at < reader->text.len; text.index++) {
        if (reader->repeats && pass_repeat(reader, inside->parent))
            continue;
        if (skims)
            reader->at =
                markup_skim(reader->skim, inside, reader->at, MAX_ELEMENT_DEPTH - reader->depth);
        Tag tag;
        size_t start = reader->at;
        reader->at = next_markup(reader->text, start, &tag);
        Span run = span_trim(span_slice(reader->text, start, reader->at));
        // past_json_string looks ahead from such text.
        if (reader->repeats && span_find_byte(run, '"') != SPAN_NOT_FOUND &&
            span_find_byte(run, ':') != SPAN_NOT_FOUND)
            depends_on_place(reader);
        // "Send Bearer <token> with each call" is prose; "<token>abc" at the very end was cut.
        text.doubtful =
            !closed && (reader->at < reader->text.len || span_until(run, 0, " \t\r\n") < run.len);
        if (run.len)
            walk_scalar(inside, text, run, ESCAPING_HTML);
        if (run.len && !closed)
            text.inherited = NULL;
        text.doubtful = false;
        if (reader->at == reader->text.len ||
            (run.len && reader->repeats && pass_repeat(reader, inside->parent)) ||
            (starts_section(reader) && read_section(reader, inside, text)))
            continue;
        if (span_at(reader->text, reader->at + 1) != '/')
            read_child(reader, inside->parent, &tag, text);
        else if (!read_end_tag(reader, inside->parent))
            return;
    }
}

// With `raw`, no tag but the element's own end tag counts.
static void read_only_text(MarkupReader *reader, const Scope *inside, Value text, bool raw) {
    Tag next;
    size_t start = reader->at;
    Span name = inside->parent->name;
    reader->at =
        raw ? find_end_tag(reader->text, start, name) : next_markup(reader->text, start, &next);
    Span run = span_trim(span_slice(reader->text, start, reader->at));
    if (run.len)
        walk_scalar(inside, text, run, ESCAPING_HTML);
    else if (reader->at < reader->text.len)
        read_section(reader, inside, text);
    Span rest = span_from(reader->text, reader->at);
    if (span_starts_with(rest, SPAN("</")) &&
        span_equal_nocase(span_slice(rest, 2, tag_name_end(rest, 2)), name))
        read_end_tag(reader, inside->parent);
}

// Returns whether it ended by itself: with its own end tag, or as in <a/>.
static bool read_element(MarkupReader *reader, const Value *parent, const Tag *tag, Value sibling) {
    Value element = scope_value(reader->scope, VALUE_ELEMENT, tag->name, sibling.index);
    element.parent = parent;
    element.text = span_slice(reader->text, tag->start, tag->start);
    element.inherited = sibling.inherited;
    const void *inherited = scope_visit(reader->scope, &element);
    Scope inside = {reader->scope->walker, reader->scope->layer, &element, reader->text};
    read_attributes(&inside, tag, inherited);
    reader->at = tag->end;
    if (tag->empty)
        return tag->closing == CLOSING_OWN;
    if (tag->content == CONTENT_CODE) {
        reader->at = find_end_tag(reader->text, tag->end, tag->name);
        walk_escaped(&inside, span_slice(reader->text, tag->end, reader->at), ESCAPING_NONE);
    }
    // A button's or a link's name does not describe its caption.
    bool labelled = tag->label.len && !word_is_among(tag->name, "a button form select input meta");
    Value text = scope_value(&inside, VALUE_ELEMENT_TEXT, labelled ? tag->label : tag->name, 0);
    text.inherited = inherited;
    bool closed = !inherited || inherited == element.inherited || is_closed(reader, tag->name);
    // Past the limit an element holds only its first text, unless the visitor has just marked it.
    unsigned limit = MAX_ELEMENT_DEPTH * (inherited && !element.inherited ? 2 : 1);
    bool raw = closed && tag->content == CONTENT_TEXT && is_closed(reader, tag->name);
    if (raw || reader->depth >= limit) {
        read_only_text(reader, &inside, text, raw);
    } else {
        reader->depth++;
        read_children(reader, &inside, text, closed, !inherited && markup_may_skim(&inside, tag));
        reader->depth--;
    }
    return g_steal_pointer(&reader->ended) == &element;
}

size_t walk_markup(const Scope *scope, size_t start) {
    MarkupSkim skim;
    skim.count = skim.taken = 0;
    MarkupReader reader = {
        scope, scope->text, start, 0, 0, &skim, .repeats = scope->walker->repeats};
    Value text = scope_value(scope, VALUE_ELEMENT_TEXT, SPAN_ABSENT, 0);
    Tag tag;
    if (tag_scan(scope->text, start, &tag)) {
        // Markup in a script or a comment may stop at the end tag of an element around that.
        if (!read_element(&reader, scope->parent, &tag, text) && reader.at < scope->text.len)
            depends_on_place(&reader);
    } else if (span_starts_with(span_from(scope->text, start), SPAN("<![CDATA[")) ||
               span_starts_with(span_from(scope->text, start), SPAN("<?xml"))) {
        read_section(&reader, scope, text);
    }
    return reader.at;
}

Span element_attribute(const Value *element, const char *name) {
    Span text = element->layer->text;
    size_t at = tag_name_end(text, (size_t)(element->text.ptr - text.ptr) + 1);
    for (TagAttribute found; tag_take_attribute(text, &at, &found);) {
        if (span_equal_nocase(found.name, span_of_string(name)))
            return found.raw;
    }
    return SPAN_ABSENT;
}
