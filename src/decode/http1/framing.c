#include "decode/http1/framing.h"

#include "decode/http1/syntax.h"

typedef struct {
    bool has_coding;
    bool chunked;
    bool has_length;
    uint64_t length;
    const char *length_fault;
} FramingHeaders;

static void read_length(FramingHeaders *stated, Span value) {
    for (Span listed; span_split(&value, ',', &listed);) {
        listed = span_trim(listed);
        bool has_sign = span_at(listed, 0) == '+';
        uint64_t length = 0;
        if (!span_to_uint64(span_from(listed, has_sign), &length)) {
            stated->length_fault = "a Content-Length that is no length, which was ignored";
        } else if (!stated->has_length) {
            stated->has_length = true;
            stated->length = length;
            if (has_sign)
                stated->length_fault = "a Content-Length with a sign, which was accepted";
        } else if (length != stated->length) {
            stated->length_fault = "Content-Lengths that disagree, of which the first was used";
        }
    }
}

static void read_codings(FramingHeaders *stated, Span value) {
    for (Span listed; span_split(&value, ',', &listed);) {
        listed = span_trim(listed);
        if (!listed.len || span_equal_nocase(listed, SPAN("identity")))
            continue;
        stated->has_coding = true;
        stated->chunked = span_equal_nocase(listed, SPAN("chunked"));
    }
}

static FramingHeaders read_framing_headers(const Headers *headers) {
    FramingHeaders stated = {0};
    for (size_t i = 0; i < headers->count; i++) {
        if (headers->items[i].name.len < sizeof "Content-Length" - 1)
            continue;
        // "Content-Length : 5" still says how many bytes its sender wrote.
        Span name = span_trim(headers->items[i].name);
        if (span_equal_nocase(name, SPAN("Content-Length")))
            read_length(&stated, headers->items[i].value);
        else if (span_equal_nocase(name, SPAN("Transfer-Encoding")))
            read_codings(&stated, headers->items[i].value);
    }
    return stated;
}

DeclaredBody declared_body(const Headers *headers, bool is_request) {
    FramingHeaders stated = read_framing_headers(headers);
    DeclaredBody body = {stated.has_length ? FRAMING_LENGTH : FRAMING_NONE, stated.length,
                         stated.length_fault};
    if (stated.has_coding && !stated.chunked && is_request) {
        body.fault = "a Transfer-Encoding that does not end in chunked, which was ignored";
    } else if (stated.has_coding) {
        body.framing = stated.chunked ? FRAMING_CHUNKED : FRAMING_CLOSE;
        if (stated.has_length)
            body.fault = "both Transfer-Encoding and Content-Length, and the length was ignored";
    }
    return body;
}

bool chunk_size_parse(Span line, uint64_t *size) {
    Span text = span_trim(line);
    size_t at = 0;
    for (*size = 0; g_ascii_isxdigit(span_at(text, at)); at++) {
        if (*size >> 60)
            return false;
        *size = *size << 4 | (uint64_t)g_ascii_xdigit_value(text.ptr[at]);
    }
    return at && (at == text.len || span_at(text, span_skip(text, at, " \t")) == ';');
}

bool field_line_describes_body(Span line) {
    return span_starts_with_nocase(line, SPAN("Content-Length:")) ||
           span_starts_with_nocase(line, SPAN("Content-Encoding:")) ||
           span_starts_with_nocase(line, SPAN("Content-Type:")) ||
           span_starts_with_nocase(line, SPAN("Transfer-Encoding:"));
}
