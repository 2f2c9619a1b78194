// Writes a request's path as a template.
#include "model/endpoint/endpoint.h"

#include "core/base/decimal.h"

enum {
    UUID_LENGTH = 36,
    LONGEST_EXTENSION = 5,
    LONG_NUMBER = 6 // digits; a shorter one inside a word is more often a size, a version or a year
};

static void append_literal(GString *out, Span text) {
    size_t start = 0;
    for (size_t i = 0; i < text.len; i++) {
        if (!endpoint_encodes(text.ptr[i]))
            continue;
        span_append(out, span_slice(text, start, i));
        g_string_append_printf(out, "%%%02X", (unsigned char)text.ptr[i]);
        start = i + 1;
    }
    span_append(out, span_from(text, start));
}

static bool is_parameter(Span text, const TemplateHooks *hooks) {
    return text.len && (segment_looks_like_id(text) ||
                        (hooks->was_issued && hooks->was_issued(text, hooks->context)));
}

// What stands before ".json" or ":cancel"; else all of the segment.
static Span stem_of(Span segment) {
    Span stem = span_slice(segment, 0, span_until(segment, 0, ".:"));
    if (stem.len == segment.len)
        return segment;
    Span suffix = span_from(segment, stem.len + 1);
    bool plausible = segment.ptr[stem.len] == ':' || suffix.len <= LONGEST_EXTENSION;
    bool is_word = g_ascii_isalpha(span_at(suffix, 0)) &&
                   span_skip(suffix, 0, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS) == suffix.len;
    return plausible && is_word ? stem : segment;
}

// The segment, or its stem, if that is a parameter; else empty.
static Span parameter_in(Span segment, const TemplateHooks *hooks) {
    Span stem = stem_of(segment);
    if (stem.len < segment.len && is_parameter(stem, hooks))
        return stem;
    return span_slice(segment, 0, is_parameter(segment, hooks) ? segment.len : 0);
}

typedef struct {
    GString *out;
    const TemplateHooks *hooks;
    size_t parameters;
} Template;

static void append_parameter(Template *template, Span value) {
    const TemplateHooks *hooks = template->hooks;
    GString *out = template->out;
    size_t start = out->len;
    do {
        span_append(g_string_truncate(out, start), SPAN("{id"));
        if (++template->parameters > 1)
            decimal_append(out, template->parameters);
        g_string_append_c(out, '}');
    } while (hooks->start.len &&
             span_find(hooks->start, span_from(span_of_buffer(out), start)) != SPAN_NOT_FOUND);
    if (hooks->parameter)
        hooks->parameter(span_slice(span_of_buffer(out), start + 1, out->len - 1), value,
                         hooks->context);
}

// The offset of `mark` or its escape from `start` on, or the text's length. `width` becomes its
// own.
static size_t find_mark(Span text, size_t start, char mark, Span escape, size_t *width) {
    for (; start < text.len; start++) {
        *width = text.ptr[start] == mark ? 1 : escape.len;
        if (*width == 1 || span_starts_with_nocase(span_from(text, start), escape))
            return start;
    }
    *width = 0;
    return text.len;
}

// One key of OData's: 7, 'ALFKI', OrderID=7 or guid'...'. Whatever is quoted is a parameter.
static void append_key(Template *template, Span key) {
    size_t width;
    size_t start = find_mark(key, 0, '\'', SPAN("%27"), &width) + width;
    bool quoted = width > 0;
    if (!quoted)
        start = span_find_byte(key, '=') + 1; // 0 if there is none
    Span value = span_slice(key, start, key.len - MIN(width, key.len - start));
    append_literal(template->out, span_slice(key, 0, start));
    if (quoted ? value.len > 0 : is_parameter(value, template->hooks))
        append_parameter(template, value);
    else
        append_literal(template->out, value);
    append_literal(template->out, span_from(key, start + value.len));
}

// The keys of Orders(7) or Lines(order=7,line=2). False if the piece has no such form.
static bool append_keyed(Template *template, Span piece) {
    size_t width;
    size_t start = find_mark(piece, 0, '(', SPAN("%28"), &width) + width;
    size_t end = piece.len - MIN(width, piece.len);
    if (start >= end || !span_equal(span_from(piece, end), width == 1 ? SPAN(")") : SPAN("%29")))
        return false;
    append_literal(template->out, span_slice(piece, 0, start));
    Span keys = span_slice(piece, start, end);
    if (span_find_byte(keys, '=') < span_until(keys, 0, "'%")) {
        for (Span key; span_split(&keys, ',', &key);) {
            append_key(template, key);
            g_string_append(template->out, keys.ptr ? "," : "");
        }
    } else {
        append_key(template, keys);
    }
    append_literal(template->out, span_from(piece, end));
    return true;
}

// A UUID or a long number between delimiters, as in invoice-513653999.pdf.
static void append_words(Template *template, Span piece) {
    for (size_t start = 0; start < piece.len;) {
        Span rest = span_from(piece, start);
        bool is_uuid = text_is_uuid(span_slice(rest, 0, MIN(UUID_LENGTH, rest.len)));
        Span word = span_slice(rest, 0, is_uuid ? UUID_LENGTH : span_until(rest, 0, "-_.:=@~"));
        if (is_uuid || (word.len >= LONG_NUMBER && span_is_digits(word)))
            append_parameter(template, word);
        else
            append_literal(template->out, word);
        append_literal(template->out, span_slice(rest, word.len, MIN(word.len + 1, rest.len)));
        start += word.len + 1;
    }
}

// What append_piece comes to for letters and digits alone, as most pieces are. That asks twice, and
// a hook that learns may give another answer the second time.
static void append_plain_piece(Template *template, Span piece) {
    const TemplateHooks *hooks = template->hooks;
    if (hooks->was_issued && !hooks->answers_alike && piece.len)
        hooks->was_issued(piece, hooks->context);
    if (is_parameter(piece, hooks))
        append_parameter(template, piece);
    else
        span_append(template->out, piece);
}

static void append_piece(Template *template, Span piece) {
    // Notes('7f3a…') is long and has digits, as an id does; a title such as Java_(island) is
    // issued.
    const TemplateHooks *hooks = template->hooks;
    if (!(hooks->was_issued && piece.len && hooks->was_issued(piece, hooks->context) &&
          span_until(piece, 0, "'=") == piece.len) &&
        append_keyed(template, piece))
        return;
    Span value = parameter_in(piece, hooks);
    if (value.len) {
        append_parameter(template, value);
        append_literal(template->out, span_from(piece, value.len));
    } else {
        append_words(template, piece);
    }
}

// The word and the value of "cart;jsessionid=7" are judged apart.
static void append_segment(Template *template, Span segment) {
    if (span_skip_alnum(segment, 0, "") == segment.len) {
        append_plain_piece(template, segment);
        return;
    }
    size_t end = span_until(segment, 0, ";");
    append_piece(template, span_slice(segment, 0, end));
    while (end < segment.len) {
        size_t start = end;
        size_t value = span_until(segment, start + 1, "=;");
        value = span_at(segment, value) == '=' ? value + 1 : start + 1;
        end = span_until(segment, value, ";");
        append_literal(template->out, span_slice(segment, start, value));
        append_piece(template, span_slice(segment, value, end));
    }
}

// Tells of the parameters in one segment of the given start. Each runs to the text that follows it.
static void visit_given(const TemplateHooks *hooks, Span given, Span segment) {
    for (size_t at = 0, open; (open = span_until(given, 0, "{")) < given.len;) {
        size_t close = span_until(given, open, "}");
        Span name = span_slice(given, open + 1, close);
        given = span_from(given, MIN(close + 1, given.len));
        Span following = span_slice(given, 0, span_until(given, 0, "{"));
        Span rest = span_from(segment, MIN(at + open, segment.len));
        size_t end = following.len == given.len ? rest.len - MIN(given.len, rest.len)
                                                : MIN(span_find_nocase(rest, following), rest.len);
        hooks->parameter(name, span_slice(rest, 0, end), hooks->context);
        at += open + end;
    }
}

void endpoint_append_template(GString *out, const Message *request, const TemplateHooks *hooks) {
    static const TemplateHooks none;
    Template template = {out, hooks ? hooks : &none, 0};
    Span rest = endpoint_path(request);
    Span segment;
    Span start = template.hooks->start;
    span_append(out, start);
    if (!start.ptr && span_split(&rest, '/', &segment))
        append_literal(out, segment);
    for (Span given; span_split(&start, '/', &given) && span_split(&rest, '/', &segment);) {
        if (template.hooks->parameter)
            visit_given(template.hooks, given, segment);
    }
    while (span_split(&rest, '/', &segment)) {
        g_string_append_c(out, '/');
        append_segment(&template, segment);
    }
}

void endpoint_append_method(GString *out, const Message *request) {
    append_literal(out, endpoint_method(request));
}

void endpoint_append_name(GString *out, const Message *request, const TemplateHooks *hooks) {
    endpoint_append_method(out, request);
    g_string_append_c(out, ' ');
    endpoint_append_template(out, request, hooks);
}
