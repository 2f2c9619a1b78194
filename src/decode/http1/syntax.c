#include "decode/http1/syntax.h"

#include "core/base/byte_vector.h"
#include "core/base/terminal.h"
#include "core/message/anomaly.h"

enum {
    LONGEST_METHOD = 64,
    LONGEST_STATUS = 9
};

static const bool token_bytes[256] = {
    ['!'] = true,         ['#' ... '\''] = true, ['*' ... '+'] = true,
    ['-' ... '.'] = true, ['0' ... '9'] = true,  ['A' ... 'Z'] = true,
    ['^' ... 'z'] = true, ['|'] = true,          ['~'] = true,
};

// A method that ends another comes after it.
static const char *const known_methods[] = {
    "GET",   "POST",      "PUT",   "HEAD",  "DELETE",   "OPTIONS", "CONNECT",
    "TRACE", "PROPPATCH", "PATCH", "QUERY", "PROPFIND", "PURGE",
};

static inline bool is_space(char byte) {
    return byte == ' ' || byte == '\t';
}

static size_t skip_spaces(Span text, size_t at) {
    while (at < text.len && is_space(text.ptr[at]))
        at++;
    return at;
}

static size_t skip_token(Span text, size_t at) {
    while (at < text.len && token_bytes[(uint8_t)text.ptr[at]])
        at++;
    return at;
}

bool request_line_may_begin(Span start) {
    Span text = span_slice(start, 0, MIN(start.len, LONGEST_METHOD));
    size_t method_start = skip_spaces(text, 0);
    size_t method_end = skip_token(text, method_start);
    if (method_end == text.len)
        return text.len < LONGEST_METHOD;
    return method_end > method_start && is_space(text.ptr[method_end]);
}

bool status_line_may_begin(Span start) {
    return span_same_letters(start.ptr, "HTTP/", MIN(start.len, sizeof "HTTP/" - 1));
}

// Without a version, only this tells "GET /" from a line of another protocol.
static bool reads_as_request(const StartLine *line) {
    for (size_t i = 0; i < line->method.len; i++) {
        if (g_ascii_islower(line->method.ptr[i]))
            return false;
    }
    return span_at(line->target, 0) == '/' || span_starts_with_nocase(line->target, SPAN("http"));
}

bool request_line_parse(Span line, StartLine *parsed) {
    Span untrimmed = line_text(line);
    Span text = span_trim(untrimmed);
    size_t method_end = skip_token(text, 0);
    if (!method_end || !is_space(span_at(text, method_end)))
        return false;
    Span rest = span_from(text, skip_spaces(text, method_end));
    size_t last_word = rest.len;
    while (last_word && !is_space(rest.ptr[last_word - 1]))
        last_word--;
    *parsed = (StartLine){.method = {text.ptr, method_end}, .target = rest, .status = NO_STATUS};
    size_t regular_len = method_end + 1 + rest.len;
    if (last_word) {
        parsed->target = span_trim(span_slice(rest, 0, last_word));
        parsed->version = span_from(rest, last_word);
        regular_len = method_end + 1 + parsed->target.len + 1 + parsed->version.len;
    }
    parsed->loosely_spaced = line_is_whole(line) && (untrimmed.len != regular_len ||
                                                     span_find_byte(text, '\t') != SPAN_NOT_FOUND);
    return span_starts_with_nocase(parsed->version, SPAN("HTTP/")) || reads_as_request(parsed);
}

bool status_line_parse(Span line, StartLine *parsed) {
    Span text = line_text(line);
    size_t version_end = 0;
    while (version_end < text.len && !is_space(text.ptr[version_end]))
        version_end++;
    size_t start = skip_spaces(text, version_end);
    size_t end = start;
    while (g_ascii_isdigit(span_at(text, end)))
        end++;
    uint64_t status = 0;
    bool digits_may_be_cut = !line_is_whole(line) && end == text.len && end - start < 3;
    if (!span_starts_with_nocase(text, SPAN("HTTP/")) || end - start > LONGEST_STATUS ||
        digits_may_be_cut || !span_to_uint64(span_slice(text, start, end), &status))
        return false;
    *parsed = (StartLine){
        .status = (int)status,
        .reason = span_from(text, end + is_space(span_at(text, end))),
        .version = {text.ptr, version_end},
        .loosely_spaced = start != version_end + 1 || text.ptr[version_end] != ' ' ||
                          (end < text.len && text.ptr[end] != ' '),
    };
    return true;
}

bool version_is_http1(Span version) {
    return span_equal(version, SPAN("HTTP/1.1")) || span_equal(version, SPAN("HTTP/1.0"));
}

bool begins_with_strict_status(Span bytes) {
    return bytes.len > 12 && version_is_http1(span_slice(bytes, 0, 8)) && bytes.ptr[8] == ' ' &&
           span_is_digits(span_slice(bytes, 9, 12)) && byte_in(bytes.ptr[12], " \r\n");
}

size_t known_method_suffix(Span text) {
    for (size_t i = 0; i < G_N_ELEMENTS(known_methods); i++) {
        Span method = span_of_string(known_methods[i]);
        if (span_ends_with(text, method))
            return method.len;
    }
    return 0;
}

bool begins_with_known_method(Span bytes) {
    Span word = span_slice(bytes, 0, skip_token(bytes, 0));
    return word.len && span_at(bytes, word.len) == ' ' && known_method_suffix(word) == word.len;
}

// A handshake or an alert record, of major version 3.
bool begins_like_tls(Span bytes) {
    return byte_in(span_at(bytes, 0), "\x15\x16") && span_at(bytes, 1) == 3;
}

static ByteVector unsafe_bytes(ByteVector bytes) {
    return (ByteVector)((bytes == '\0') | (bytes == '\r'));
}

bool has_unsafe_byte(Span text) {
    return bytes_hold(text.ptr, text.len, unsafe_bytes);
}

bool field_line_is_regular(Span line) {
    size_t name_end = skip_token(line, 0);
    return name_end ? span_at(line, name_end) == ':' : is_space(span_at(line, 0));
}

// Each line break, with the spaces around it, becomes one space.
static Span unfold(Arena *arena, Span value) {
    char *joined = arena_alloc(arena, value.len + 1);
    size_t len = 0;
    while (value.len) {
        Span piece = span_trim(take_line(&value));
        if (len && piece.len)
            joined[len++] = ' ';
        memcpy(joined + len, piece.ptr, piece.len);
        len += piece.len;
    }
    return (Span){joined, len};
}

typedef struct {
    size_t irregular;
    size_t folded;
    size_t unsafe;
    bool bare_lf;
} Irregularities;

static Span take_field_line(Span *lines, Irregularities *seen) {
    Span line = take_line(lines);
    Span text = line_text(line);
    seen->bare_lf |= line_is_whole(line) && text.len + 1 == line.len;
    seen->unsafe += line_is_whole(line) && has_unsafe_byte(text);
    return line;
}

static Header take_field(Arena *arena, Span *lines, Irregularities *seen) {
    Span line = take_field_line(lines, seen);
    Span text = line_text(line);
    size_t colon = skip_token(text, 0);
    if (!colon || span_at(text, colon) != ':') {
        // A colon in first place starts the name, as in HTTP/2's ":path".
        colon = span_until(text, MIN(1, text.len), ":");
        seen->irregular += line_is_whole(line);
    }
    Header field = {span_slice(text, 0, colon), span_from(text, MIN(colon + 1, text.len))};
    if (is_space(span_at(*lines, 0))) {
        while (is_space(span_at(*lines, 0)))
            take_field_line(lines, seen);
        field.value =
            unfold(arena, (Span){field.value.ptr, (size_t)(lines->ptr - field.value.ptr)});
        seen->folded++;
    }
    field.value = span_trim(field.value);
    return field;
}

bool fields_parse(Transaction *transaction, const char *role, Span lines, Headers *fields) {
    Irregularities seen = {0};
    while (lines.len) {
        Header field = take_field(&transaction->arena, &lines, &seen);
        if (field.name.len)
            transaction_add_header(transaction, fields, field);
    }
    if (seen.irregular)
        transaction_note(transaction, ANOMALY_BAD_HEADER,
                         "the %s has %zu line%s not of the form `Name: value`, kept as sent", role,
                         seen.irregular, plural(seen.irregular));
    if (seen.unsafe)
        transaction_note(transaction, ANOMALY_BAD_HEADER,
                         "the %s has %zu line%s with a NUL or a bare CR, kept as sent", role,
                         seen.unsafe, plural(seen.unsafe));
    if (seen.folded)
        transaction_note(transaction, ANOMALY_LOOSE_SYNTAX,
                         "the %s has %zu folded header%s, joined with a space", role, seen.folded,
                         plural(seen.folded));
    return seen.bare_lf;
}
