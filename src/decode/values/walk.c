#include "decode/values/walker.h"

#include "core/base/decimal.h"
#include "core/json/json.h"
#include "core/json/scan.h"

enum {
    // Each level of nesting opens one layer at most; the field and the deepest value add theirs.
    MAX_NESTING = MAX_LAYERS - 3,
    SHORTEST_TEXT_IN_BINARY = 12
};

bool value_is_wanted(const NameFilter *filter, const Value *value) {
    return !filter || value->inherited || value->protobuf || value->kind == VALUE_COOKIE ||
           value->kind == VALUE_URL_USER || value->kind == VALUE_URL_PASSWORD ||
           (value->name.len && name_filter_wants(filter, value->name));
}

void walk_scalar(const Scope *scope, Value value, Span raw, Escaping escaping) {
    // Most values hold no escape, and nothing further to walk.
    bool is_plain = escaping <= ESCAPING_HTML && !holds_syntax(raw);
    if (is_plain && !value_is_wanted(scope->walker->filter, &value))
        return;
    g_auto(Layer) layer = is_plain && escaping != ESCAPING_FORM
                              ? layer_plain(scope->layer, raw, escaping)
                              : layer_open(scope->layer, raw, escaping);
    value.layer = &layer;
    value.text = layer.text;
    scope_visit(scope, &value);
    Scope inside = {scope->walker, &layer, &value, layer.text};
    // Outside a header, {"cookie": "chocolate"} is no list of cookies.
    if (names_cookies(value.name) && value.kind != VALUE_COOKIE &&
        (value.kind == VALUE_HEADER || span_find_byte(layer.text, '=') != SPAN_NOT_FOUND))
        walk_cookies(&inside);
    else if (!is_plain || span_at(raw, 0) == '/')
        walk_text(&inside);
}

void walk_escaped(const Scope *scope, Span raw, Escaping escaping) {
    g_auto(Layer) layer = layer_open(scope->layer, raw, escaping);
    walk_text(&(Scope){scope->walker, &layer, scope->parent, layer.text});
}

static ByteVector word_breaks(ByteVector bytes) {
    return (ByteVector)((bytes <= ' ') | (bytes == '"') | ((bytes | 2) == '>') | (bytes == '\\'));
}

static bool is_one_word(Span text) {
    return !bytes_hold(text.ptr, text.len, word_breaks);
}

bool is_walked_as_url(Span text) {
    size_t scheme = 0;
    while (g_ascii_isalnum(span_at(text, scheme)))
        scheme++;
    return (span_at(text, 0) == '/' || span_starts_with(span_from(text, scheme), SPAN("://"))) &&
           is_one_word(text);
}

void walk_text(const Scope *scope) {
    // A path with no syntax has only nameless segments.
    bool path = span_at(scope->text, 0) == '/' && !scope->walker->filter;
    if (scope->walker->nesting >= MAX_NESTING || !(path || holds_syntax(scope->text)))
        return;
    scope->walker->nesting++;
    if (is_walked_as_url(scope->text))
        walk_url(scope);
    else
        walk_free_text(scope);
    scope->walker->nesting--;
}

static bool starts_structured(Span text) {
    return byte_in(span_at(text, json_skip_space(text, 0)), "{[<");
}

static bool is_form(Span text, Span content_type) {
    // curl -d labels anything as a form, so content counts before the label.
    if (starts_structured(text))
        return false;
    if (span_starts_with_nocase(content_type, SPAN("application/x-www-form-urlencoded")))
        return true;
    size_t name = 0;
    while (g_ascii_isalnum(span_at(text, name)) || byte_in(span_at(text, name), "_-.%[]"))
        name++;
    if (name == 0 || span_at(text, name) != '=')
        return false;
    // A careless client leaves spaces unescaped, but a log line has its next = before any &.
    Span line = span_trim(text);
    return is_one_word(line) || (span_at(line, span_until(line, name + 1, "&=")) == '&' &&
                                 span_until(line, 0, "\r\n\"<") == line.len);
}

// The length of the printable character at `at`, or 0.
static size_t printable_length(Span text, size_t at) {
    unsigned char byte = (unsigned char)text.ptr[at];
    if (byte < 0x80)
        return byte >= ' ' || byte == '\t' || byte == '\r' || byte == '\n';
    size_t len = (size_t)g_utf8_skip[byte];
    return len > 1 && len <= text.len - at && span_is_utf8(span_slice(text, at, at + len)) ? len
                                                                                           : 0;
}

// Only runs of text are read: among megabytes of noise, "sid=" turns up by chance.
void walk_binary(const Scope *scope) {
    Span text = scope->text;
    for (size_t start = 0; start + SHORTEST_TEXT_IN_BINARY <= text.len;) {
        size_t end = start;
        for (size_t len = 0; end < text.len && (len = printable_length(text, end)) != 0;)
            end += len;
        // JSON may go on in another encoding than UTF-8.
        if (span_find(span_slice(text, start, end), SPAN("{\"")) != SPAN_NOT_FOUND) {
            while ((unsigned char)span_at(text, end) >= ' ')
                end++;
        }
        Scope run = scope_of(scope, span_slice(text, start, end));
        if (run.text.len >= SHORTEST_TEXT_IN_BINARY)
            walk_text(&run);
        start = end + 1;
    }
}

static bool is_binary(Span text) {
    Span start = span_from(text, json_skip_space(text, 0));
    return !span_starts_with(start, SPAN("{\"")) && !span_starts_with(start, SPAN("[{")) &&
           span_find_byte(text, '\0') != SPAN_NOT_FOUND;
}

static bool is_json_scalar(Span text) {
    return span_at(text, 0) == '"' ? json_scan_string(text, 0).end == text.len
                                   : json_is_number(text);
}

static void walk_single_content(Scope content, Span content_type) {
    if (is_binary(content.text)) {
        walk_binary(&content);
    } else if (is_form(content.text, content_type)) {
        content.text = span_trim(content.text);
        walk_parameters(&content);
    } else if (is_json_scalar(span_trim(content.text))) {
        walk_json(&content, 0, SPAN_ABSENT);
    } else {
        walk_text(&content);
    }
}

void walk_content(const Scope *scope, Span content_type) {
    Scope content = scope_of(scope, json_without_bom(scope->text));
    if (scope->walker->nesting >= MAX_NESTING)
        return;
    scope->walker->nesting++;
    if (!walk_multipart(&content, content_type))
        walk_single_content(content, content_type);
    scope->walker->nesting--;
}

// ASCII after a byte order mark: other binary data is not worth converting.
static Escaping utf16_of(Span bytes) {
    if (bytes.len < 4 || (bytes.ptr[2] && bytes.ptr[3]))
        return ESCAPING_NONE;
    if ((span_starts_with(bytes, SPAN("\xff\xfe")) && !bytes.ptr[3]) ||
        (byte_in(bytes.ptr[0], "{[<") && !bytes.ptr[1] && bytes.ptr[2] && !bytes.ptr[3]))
        return ESCAPING_UTF16LE;
    if (span_starts_with(bytes, SPAN("\xfe\xff\0")) ||
        (!bytes.ptr[0] && byte_in(bytes.ptr[1], "{[<") && !bytes.ptr[2] && bytes.ptr[3]))
        return ESCAPING_UTF16BE;
    return ESCAPING_NONE;
}

// Apart, so that the many fields of a head do not pay for its stack frame.
__attribute__((noinline)) static Layer open_body(const Field *field) {
    ProtobufValue root;
    if (field_open_protobuf(field, &root))
        return protobuf_layer(&root);
    Escaping escaping = utf16_of(*field->bytes);
    // Returned directly, the usual layer is built in its place and not copied.
    if (escaping == ESCAPING_NONE)
        return (Layer){.raw = *field->bytes, .text = *field->bytes};
    return layer_open(NULL, *field->bytes, escaping);
}

Layer field_open_layer(const Field *field) {
    if (field->part == PART_BODY)
        return open_body(field);
    return (Layer){.raw = *field->bytes, .text = *field->bytes};
}

void walk_field(const Field *field, ValueVisitor visit, void *context) {
    walk_field_sparsely(field, NULL, visit, context);
}

static void walk_header(const Scope *scope, const Field *field) {
    Value header = scope_value(scope, VALUE_HEADER, field->name, (size_t)field->item);
    if (!walk_binary_metadata(scope, header))
        walk_scalar(scope, header, scope->text, ESCAPING_NONE);
}

void walk_from_start(Walker *walker) {
    const Field *field = walker->field;
    NameFilter *filter = walker->filter;
    g_auto(Layer) layer = field_open_layer(field);
    Scope scope = {walker, &layer, NULL, layer.text};
    ProtobufValue root;
    if (layer.buffer && field_open_protobuf(field, &root)) {
        walk_protobuf(&scope, &root);
        return;
    }
    switch (field->part) {
    case PART_PATH:
        walk_url(&scope);
        break;
    case PART_QUERY:
        walk_parameters(&scope);
        break;
    case PART_HEADER:
    case PART_TRAILER:
        walk_header(&scope, field);
        break;
    case PART_BODY:
        if (filter && byte_in(span_at(layer.text, 0), "{[")) {
            walker->filtered = &layer;
            walker->wanted_end = layer.text.ptr + name_filter_end(filter, layer.text);
        }
        walk_content(&scope, headers_find(&field->message->headers, SPAN("Content-Type")));
        break;
    default:
        walk_text(&scope);
    }
}

void walk_field_sparsely(const Field *field, NameFilter *filter, ValueVisitor visit,
                         void *context) {
    if (!filter || field->part == PART_BODY || holds_syntax(*field->bytes) ||
        (field->name.len && name_filter_wants(filter, field->name)))
        walk_from_start(
            &(Walker){.field = field, .filter = filter, .visit = visit, .context = context});
}

static void walk_each_field(const Field *field, void *context) {
    const Walker *walker = context;
    walk_field(field, walker->visit, walker->context);
}

void walk_message(Message *message, Role role, ValueVisitor visit, void *context) {
    fields_of_message(message, role, walk_each_field,
                      &(Walker){.visit = visit, .context = context});
}

void walk_transaction(Transaction *transaction, ValueVisitor visit, void *context) {
    fields_of_transaction(transaction, walk_each_field,
                          &(Walker){.visit = visit, .context = context});
}

static bool is_markup(const Value *value) {
    return value->kind >= VALUE_ELEMENT && value->kind <= VALUE_ELEMENT_TEXT;
}

static void append_steps(GString *out, const Value *value) {
    const Value *parent = value->parent;
    bool contained = parent && value_is_container(parent);
    if (parent && (value_is_json(value) ? value_is_json(parent) : contained))
        append_steps(out, parent);
    if (value->kind == VALUE_ATTRIBUTE)
        span_append(g_string_append(out, "/@"), value->name);
    else if (value->name.ptr && value->kind != VALUE_ELEMENT_TEXT)
        json_pointer_append(out, value->name);
    else if (value->protobuf && parent)
        g_string_append_printf(out, "/%u", value->protobuf->wire.number);
    else if (contained && parent->kind == VALUE_ARRAY)
        decimal_append(g_string_append_c(out, '/'), value->index);
}

void value_append_at(GString *out, const Value *value) {
    for (; value; value = value->parent) {
        if (value_is_json(value) || is_markup(value)) {
            append_steps(out, value);
            return;
        }
        if (value->name.len) {
            span_append(out, value->name);
            return;
        }
    }
}

void value_append_numbers(GString *out, const Value *value) {
    if (!value->parent)
        return;
    value_append_numbers(out, value->parent);
    g_string_append_printf(out, "/%u", value->protobuf->wire.number);
}

Span value_name_by_method(Arena *arena, const Value *value) {
    Span path = message_call(value->field->message);
    const char *slash = path.len ? memrchr(path.ptr, '/', path.len) : NULL;
    Span method = slash ? span_between(slash + 1, span_end(path)) : SPAN("");
    return arena_printf(arena, "%.*s%sfield%u", (int)method.len, method.ptr, method.len ? "_" : "",
                        value->protobuf->wire.number);
}

Span text_after_scheme(Span text) {
    static const char *const schemes[] = {"Bearer",    "Basic", "Digest", "Token",
                                          "Negotiate", "NTLM",  "OAuth",  "DPoP",
                                          "JWT",       "Bot",   "ApiKey", "Api-Key"};
    size_t space = span_find_byte(span_slice(text, 0, MIN(text.len, sizeof "Negotiate")), ' ');
    for (size_t i = 0; space != SPAN_NOT_FOUND && i < G_N_ELEMENTS(schemes); i++) {
        if (span_equal_nocase(span_slice(text, 0, space), span_of_string(schemes[i])))
            return span_from(text, span_skip(text, space, " "));
    }
    return text;
}
