// JSON, and the near-JSON of Python's repr and JavaScript: single quotes and bare keys. It stops
// at the first thing that makes no sense, and free text goes on from there.
#include "decode/values/walk_pieces.h"

#include "core/json/json.h"
#include "core/json/scan.h"

typedef struct {
    const Scope *scope;
    Span text;
    size_t at;
    unsigned depth;
    unsigned marked; // open containers whose children inherit something
} Reader;

ALWAYS_INLINE char peek(Reader *reader) {
    reader->at = json_skip_space(reader->text, reader->at);
    char next = span_at(reader->text, reader->at);
    // An event stream may spread one JSON text over several data lines.
    if (G_UNLIKELY(next == 'd') && reader->at > 0 &&
        span_starts_with(span_from(reader->text, reader->at - 1), SPAN("\ndata:"))) {
        reader->at = json_skip_space(reader->text, reader->at + strlen("data:"));
        next = span_at(reader->text, reader->at);
    }
    return next;
}

ALWAYS_INLINE bool take(Reader *reader, char byte) {
    bool there = span_at(reader->text, reader->at) == byte || peek(reader) == byte;
    reader->at += there;
    return there;
}

static inline JsonString take_string(Reader *reader) {
    JsonString string = json_scan_string(reader->text, reader->at);
    if (G_UNLIKELY(string.holds & HOLDS_CONTROL)) {
        // A line was cut inside a string, unless the string does end properly further on.
        size_t line = span_until(string.raw, 0, "\r\n");
        size_t next = json_skip_space(reader->text, string.end);
        bool ends =
            string.closed && (next == reader->text.len || byte_in(reader->text.ptr[next], ",:]}"));
        if (line < string.raw.len && !ends)
            string = (JsonString){span_slice(string.raw, 0, line), reader->at + 1 + line,
                                  string.holds, false};
    }
    reader->at = string.end;
    return string;
}

static inline Span take_word(Reader *reader) {
    size_t start = reader->at;
    reader->at = json_scan_word(reader->text, start);
    return span_slice(reader->text, start, reader->at);
}

static inline bool read_string(Reader *reader, Value *value) {
    const Scope *scope = reader->scope;
    JsonString string = take_string(reader);
    value->kind = VALUE_STRING;
    if (string.holds & HOLDS_SYNTAX || span_at(string.raw, 0) == '/') {
        walk_scalar(scope, *value, string.raw, ESCAPING_JSON);
    } else {
        Layer layer = layer_plain(scope->layer, string.raw, ESCAPING_JSON);
        value->layer = &layer;
        value->text = string.raw;
        scope_visit(scope, value);
        value->layer = scope->layer;
    }
    return string.closed;
}

static bool is_literal(Span word) {
    static const Span literals[] = {SPAN_CONSTANT("null"),      SPAN_CONSTANT("true"),
                                    SPAN_CONSTANT("false"),     SPAN_CONSTANT("None"),
                                    SPAN_CONSTANT("True"),      SPAN_CONSTANT("undefined"),
                                    SPAN_CONSTANT("NaN"),       SPAN_CONSTANT("Infinity"),
                                    SPAN_CONSTANT("-Infinity"), SPAN_CONSTANT("False")};
    for (size_t i = 0; i < G_N_ELEMENTS(literals); i++) {
        // A prefix is a literal that was cut short.
        if (word.ptr[0] == literals[i].ptr[0] && word.len <= literals[i].len &&
            span_equal_short(span_slice(literals[i], 0, word.len), word))
            return true;
    }
    return false;
}

static inline bool read_word(Reader *reader, Value *value) {
    size_t start = reader->at;
    value->text = take_word(reader);
    if (!value->text.len)
        return false;
    if (json_is_number(value->text)) {
        value->kind = VALUE_NUMBER;
    } else if (is_literal(value->text)) {
        value->kind = VALUE_LITERAL;
    } else if (byte_in(peek(reader), ",]}") || reader->at == reader->text.len) {
        value->kind = VALUE_MENTION;
    } else {
        reader->at = start;
        return false;
    }
    // In code, a bare word is a variable.
    value->doubtful |= value->kind == VALUE_MENTION && !value->name.ptr;
    scope_visit(reader->scope, value);
    return true;
}

static bool read_container(Reader *reader, Value *container);

static inline bool read_value(Reader *reader, Value *value) {
    char first = peek(reader);
    // Python's b'...' and u'...'.
    if (byte_in(first, "bu") && byte_in(span_at(reader->text, reader->at + 1), "\"'"))
        first = reader->text.ptr[++reader->at];
    if (first == '"' || first == '\'') {
        value->doubtful = false;
        return read_string(reader, value);
    }
    if (first != '{' && first != '[')
        return read_word(reader, value);
    value->kind = first == '{' ? VALUE_OBJECT : VALUE_ARRAY;
    value->doubtful = false;
    return read_container(reader, value);
}

// On failure before the value, goes back to the key, so that free text sees the whole pair.
static bool read_member(Reader *reader, Value *value) {
    const Scope *scope = reader->scope;
    char quote = peek(reader);
    size_t start = reader->at;
    bool quoted = quote == '"' || quote == '\'';
    JsonString key = quoted ? take_string(reader) : (JsonString){.raw = take_word(reader)};
    if ((!quoted && !key.raw.len) || !take(reader, ':')) {
        reader->at = start;
        return false;
    }
    // After "key": a single quote is more likely the end of a repr that quotes cut JSON.
    if (quote == '"' && peek(reader) == '\'' && byte_in(span_at(reader->text, reader->at + 1), ")"))
        return false;
    value->name = key.raw;
    value->doubtful = value->bare_key = !quoted;
    if (!(key.holds & HOLDS_SYNTAX))
        return read_value(reader, value);
    g_auto(Layer) name = layer_open(scope->layer, key.raw, ESCAPING_JSON);
    walk_text(&(Scope){scope->walker, &name, value->parent, name.text});
    value->name = name.text;
    return read_value(reader, value);
}

// Reads a scalar that has nothing inside it, and gives it its kind and text. Returns its end, or 0
// for anything else.
static inline size_t read_plain_scalar(Span text, size_t at, Value *value) {
    if (span_at(text, at) == '"') {
        JsonString string = json_scan_string(text, at);
        value->kind = VALUE_STRING;
        value->text = string.raw;
        return string.holds ? 0 : string.end;
    }
    bool is_number = false;
    size_t end = json_scan_number(text, at, &is_number);
    value->kind = is_number ? VALUE_NUMBER : VALUE_LITERAL;
    value->text = span_slice(text, at, end);
    return is_number || (end > at && is_literal(value->text)) ? end : 0;
}

// Most children are such scalars, under plain keys, and need none of the care above. With `skims`
// they are passed over, up to a wanted name. Returns true at the container's end.
static bool read_plain_children(Reader *reader, char closer, Value *child, bool skims) {
    const Scope *scope = reader->scope;
    Span text = reader->text;
    Layer layer = layer_plain(scope->layer, text, ESCAPING_JSON);
    child->doubtful = child->bare_key = false;
    for (size_t at = reader->at;; reader->at = ++at, child->index++) {
        if (closer == '}') {
            at = json_skip_space(text, at);
            if (span_at(text, at) != '"')
                return false;
            JsonString key = json_scan_string(text, at);
            if (key.holds || span_at(text, key.end) != ':' ||
                (skims && name_filter_wants(scope->walker->filter, key.raw)))
                return false;
            child->name = key.raw;
            at = key.end + 1;
        }
        at = read_plain_scalar(text, json_skip_space(text, at), child);
        char next = at ? span_at(text, at) : '\0';
        if ((next != ',' && next != closer) || (!skims && span_at(child->text, 0) == '/'))
            return false;
        if (child->kind == VALUE_STRING) {
            layer.raw = layer.text = child->text;
            child->layer = &layer;
        }
        if (!skims)
            scope_visit(scope, child);
        child->layer = scope->layer;
        if (next == closer) {
            reader->at = at + 1;
            return true;
        }
    }
}

static bool read_members_past_repeats(Reader *reader, Repeats *repeats, Value *child) {
    const Scope *scope = reader->scope;
    for (;; child->index++) {
        bool is_piece = span_at(reader->text, reader->at) == '"' || peek(reader) == '"';
        if (!is_piece && take(reader, '}'))
            return true;
        size_t end =
            is_piece ? repeats_pass(repeats, scope, child->parent, PIECE_MEMBER, reader->at) : 0;
        if (end) {
            reader->at = end;
        } else {
            PieceMark mark = repeats_begin(repeats, reader->at);
            if (!read_member(reader, child))
                return false;
            // After white space, the reading of a word or a string may have looked further.
            if (is_piece && byte_in(span_at(reader->text, reader->at), ",}"))
                repeats_end(repeats, scope, PIECE_MEMBER, mark, reader->at);
        }
        if (!take(reader, ','))
            return take(reader, '}');
    }
}

static bool read_children(Reader *reader, const Value *container, const void *inherited) {
    bool object = container->kind == VALUE_OBJECT;
    char closer = object ? '}' : ']';
    Value child = scope_value(reader->scope, VALUE_LITERAL, SPAN_ABSENT, 0);
    child.parent = container;
    child.inherited = inherited;
    Repeats *repeats = object ? reader->scope->walker->repeats : NULL;
    if (repeats)
        return read_members_past_repeats(reader, repeats, &child);
    bool skims = reader->scope->walker->filter && !inherited;
    for (;; child.index++) {
        if (!reader->marked && scope_is_past_wanted(reader->scope, reader->at))
            return false;
        if (read_plain_children(reader, closer, &child, skims) || take(reader, closer))
            return true;
        if (!(object ? read_member(reader, &child) : read_value(reader, &child)))
            return false;
        if (!take(reader, ','))
            return take(reader, closer);
    }
}

static bool read_container(Reader *reader, Value *container) {
    container->text = span_slice(reader->text, reader->at, reader->at);
    const void *inherited = scope_visit(reader->scope, container);
    if (reader->depth >= JSON_MAX_DEPTH) {
        Value rest = *container;
        rest.kind = VALUE_TOO_DEEP;
        rest.text = span_from(reader->text, reader->at);
        rest.inherited = inherited;
        scope_visit(reader->scope, &rest);
        return false;
    }
    reader->at++;
    reader->depth++;
    reader->marked += inherited != NULL;
    bool whole = read_children(reader, container, inherited);
    reader->marked -= inherited != NULL;
    reader->depth--;
    return whole;
}

size_t walk_json(const Scope *scope, size_t start, Span name) {
    Reader reader = {scope, scope->text, start, 0, 0};
    Value root = scope_value(scope, VALUE_LITERAL, name, 0);
    read_value(&reader, &root);
    return reader.at;
}

size_t walk_json_member(const Scope *scope, size_t start) {
    Reader reader = {scope, scope->text, start, 0, 0};
    Value member = scope_value(scope, VALUE_LITERAL, SPAN_ABSENT, 0);
    read_member(&reader, &member);
    return reader.at;
}
