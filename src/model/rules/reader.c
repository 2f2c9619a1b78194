// inih is fed one line at a time, and only that line's start: as distributions build it, it cuts
// long lines and section names, and does not tell which line it is on.
#include "model/rules/reader.h"

#include "core/base/error.h"
#include "core/base/text_file.h"

#include <ini.h>

#define CSS_OPENING SPAN("css(")

struct RulesReader {
    const char *path;
    Arena *arena;
    const RulesHandlers *handlers;
    Span unread;
    Span whole_line;
    Span line;  // the part of it without the comment
    Span value; // the part of that
    unsigned line_number;
    const char *line_buffer; // inih's copy of the line's start
    bool awaits_pair;        // inih has been given a line that must reach on_pair
    GError *error;
};

G_GNUC_PRINTF(3, 0)
static void refuse(RulesReader *reader, unsigned line, const char *format, va_list arguments) {
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    if (!reader->error)
        (void)fail_with(&reader->error, "%s, line %u: %s", reader->path, line, cause);
}

bool reader_refuse(RulesReader *reader, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    refuse(reader, reader->line_number, format, arguments);
    va_end(arguments);
    return false;
}

bool reader_refuse_line(RulesReader *reader, unsigned line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    refuse(reader, line, format, arguments);
    va_end(arguments);
    return false;
}

unsigned reader_line(const RulesReader *reader) {
    return reader->line_number;
}

bool reader_continues(const RulesReader *reader) {
    return reader->value.ptr == span_trim(reader->line).ptr;
}

Span reader_keep(RulesReader *reader, Span text) {
    return arena_copy(reader->arena, text);
}

size_t until_unescaped(Span text, size_t at, const char *set) {
    while (at < text.len && !byte_in(text.ptr[at], set))
        at += text.ptr[at] == '\\' ? 2 : 1;
    return MIN(at, text.len);
}

size_t css_item_length(Span text) {
    if (!span_starts_with_nocase(text, CSS_OPENING))
        return 0;
    size_t depth = 0;
    for (size_t at = 0; (at = until_unescaped(text, at, "()\"'")) < text.len; at++) {
        char byte = text.ptr[at];
        if (byte == '(')
            depth++;
        else if (byte != ')')
            at = until_unescaped(text, at + 1, byte == '"' ? "\"" : "'");
        else if (--depth == 0)
            return at + 1;
    }
    return 0;
}

Span unquoted(Span text) {
    bool quoted =
        text.len >= 2 && byte_in(text.ptr[0], "\"'") && text.ptr[text.len - 1] == text.ptr[0];
    return quoted ? span_slice(text, 1, text.len - 1) : text;
}

Span list_begin(Span value) {
    bool quoted_whole =
        value.len >= 2 && span_find_byte(unquoted(value), value.ptr[0]) == SPAN_NOT_FOUND;
    return quoted_whole ? unquoted(value) : value;
}

bool list_take_item(Span *list, Span *item) {
    while ((*list = span_trim(*list)).len) {
        size_t quote = byte_in(list->ptr[0], "\"'");
        size_t end = until_unescaped(*list, quote + css_item_length(span_from(*list, quote)), ",");
        *item = unquoted(span_trim(span_slice(*list, 0, end)));
        *list = span_from(*list, MIN(end + 1, list->len));
        if (item->len)
            return true;
    }
    return false;
}

static Span without_comment(Span line) {
    bool seeks_css = true;
    for (size_t at = 0; at < line.len; at += line.ptr[at] == '\\' ? 2 : 1) {
        if (byte_in(line.ptr[at], ";#") && (at == 0 || byte_in(line.ptr[at - 1], " \t]")))
            return span_slice(line, 0, at);
        if (seeks_css && span_starts_with_nocase(span_from(line, at), CSS_OPENING)) {
            size_t length = css_item_length(span_from(line, at));
            seeks_css = length > 0; // or a line of many that never close is read as many times
            at += length ? length - 1 : 0;
        }
    }
    return line;
}

static Span take_whole_line(RulesReader *reader) {
    Span unread = reader->unread;
    size_t end = span_until(unread, 0, "\r\n");
    size_t line_end = span_starts_with(span_from(unread, end), SPAN("\r\n")) ? 2 : 1;
    reader->unread = span_from(unread, MIN(end + line_end, unread.len));
    reader->line_number++;
    return span_slice(unread, 0, end);
}

static bool check_encoding(RulesReader *reader, Span text) {
    return g_utf8_validate_len(text.ptr, text.len, NULL) ||
           reader_refuse(reader, "this is not UTF-8 text; save the file as UTF-8");
}

static bool ends_with_lone_backslash(Span text) {
    size_t count = 0;
    while (count < text.len && text.ptr[text.len - 1 - count] == '\\')
        count++;
    return count % 2;
}

const char *reader_take_command(RulesReader *reader) {
    g_autoptr(GString) command = g_string_new(NULL);
    Span line = span_from(reader->whole_line, (size_t)(reader->value.ptr - reader->whole_line.ptr));
    for (;;) {
        if (!check_encoding(reader, line))
            return NULL;
        Span trimmed = span_trim(line);
        if (!ends_with_lone_backslash(trimmed))
            break;
        span_append(command,
                    span_slice(line, 0, (size_t)(trimmed.ptr - line.ptr) + trimmed.len - 1));
        line = take_whole_line(reader);
    }
    span_append(command, line);
    return reader_keep(reader, span_trim(span_of_buffer(command))).ptr;
}

static bool read_section(RulesReader *reader, Span line) {
    if (!span_ends_with(line, SPAN("]")))
        return reader_refuse(reader, "a section's name must end with ]");
    return reader->handlers->section(reader, span_trim(span_slice(line, 1, line.len - 1)),
                                     reader->handlers->context);
}

static bool is_pair(Span line) {
    size_t at = 0;
    while (g_ascii_isalpha(span_at(line, at)) || span_at(line, at) == '_')
        at++;
    size_t sign = span_skip(line, at, " \t");
    // Not a name such as wsse:Nonce.
    return at > 0 && (span_at(line, sign) == '=' ||
                      (span_at(line, sign) == ':' && !g_ascii_isalpha(span_at(line, sign + 1))));
}

static bool take_line(RulesReader *reader) {
    reader->whole_line = take_whole_line(reader);
    Span line = without_comment(reader->whole_line);
    if (!check_encoding(reader, line))
        return false;
    Span trimmed = span_trim(line);
    // To inih, any indented line goes on with the list above it.
    bool starts_anew = !trimmed.len || trimmed.ptr[0] == '[' || is_pair(trimmed);
    reader->line = starts_anew ? trimmed : line;
    reader->awaits_pair = trimmed.len && trimmed.ptr[0] != '[';
    return span_at(trimmed, 0) != '[' || read_section(reader, trimmed);
}

static char *next_line(char *buffer, int size, void *stream) {
    RulesReader *reader = stream;
    if (reader->awaits_pair)
        reader_refuse(reader,
                      "expected [section] or key = value; indent a line to go on with a list");
    if (reader->error || !reader->unread.len || !take_line(reader))
        return NULL;
    Span shown = span_at(reader->line, 0) == '[' ? SPAN("[section]") : reader->line;
    size_t len = MIN(shown.len, (size_t)size - 3);
    memcpy(mempcpy(buffer, shown.ptr, len), "\n", sizeof "\n");
    reader->line_buffer = buffer;
    return buffer;
}

static int on_pair(void *user, const char *section G_GNUC_UNUSED, const char *key,
                   const char *value) {
    RulesReader *reader = user;
    reader->awaits_pair = false;
    size_t start = MIN((size_t)(value - reader->line_buffer), reader->line.len);
    reader->value = span_trim(span_from(reader->line, start));
    return reader->handlers->pair(reader, key, reader->value, reader->handlers->context);
}

bool reader_run(const char *path, Span text, Arena *arena, const RulesHandlers *handlers,
                GError **error) {
    g_autoptr(GString) spaced = text_file_decode(path, text, error);
    if (!spaced)
        return false;
    // Rules that were pasted from a web page have no-break spaces.
    g_string_replace(spaced, "\xc2\xa0", " ", 0);
    RulesReader reader = {
        .path = path, .arena = arena, .handlers = handlers, .unread = span_of_buffer(spaced)};
    if (ini_parse_stream(next_line, &reader, on_pair, &reader) != 0)
        reader_refuse(&reader, "cannot read this line");
    if (!reader.error)
        handlers->section(&reader, SPAN_ABSENT, handlers->context);
    if (!reader.error)
        return true;
    g_propagate_error(error, reader.error);
    return false;
}
