#include "decode/http1/framing.h"

#include "decode/http1/syntax.h"

typedef struct {
    bool has_coding;
    bool chunked;
    bool has_length;
    uint64_t length;
    const char *length_fault;
} FramingHeaders;

static void read_length(FramingHeaders *claims, Span value) {
    for (Span listed; span_split(&value, ',', &listed);) {
        listed = span_trim(listed);
        bool has_sign = span_at(listed, 0) == '+';
        uint64_t length = 0;
        if (!span_to_uint64(span_from(listed, has_sign), &length)) {
            claims->length_fault = "a Content-Length that is no length, which was ignored";
        } else if (!claims->has_length) {
            claims->has_length = true;
            claims->length = length;
            if (has_sign)
                claims->length_fault = "a Content-Length with a sign, which was accepted";
        } else if (length != claims->length) {
            claims->length_fault = "Content-Lengths that disagree, of which the first was used";
        }
    }
}

static void read_codings(FramingHeaders *claims, Span value) {
    for (Span listed; span_split(&value, ',', &listed);) {
        listed = span_trim(listed);
        if (!listed.len || span_equal_nocase(listed, SPAN("identity")))
            continue;
        claims->has_coding = true;
        claims->chunked = span_equal_nocase(listed, SPAN("chunked"));
    }
}

static FramingHeaders read_claims(const Headers *headers) {
    FramingHeaders claims = {0};
    for (size_t i = 0; i < headers->count; i++) {
        if (headers->items[i].name.len < sizeof "Content-Length" - 1)
            continue;
        // "Content-Length : 5" still says how many bytes its sender wrote.
        Span name = span_trim(headers->items[i].name);
        if (span_equal_nocase(name, SPAN("Content-Length")))
            read_length(&claims, headers->items[i].value);
        else if (span_equal_nocase(name, SPAN("Transfer-Encoding")))
            read_codings(&claims, headers->items[i].value);
    }
    return claims;
}

DeclaredBody declared_body(const Headers *headers, bool is_request) {
    FramingHeaders claims = read_claims(headers);
    DeclaredBody body = {claims.has_length ? FRAMING_LENGTH : FRAMING_NONE, claims.length,
                         claims.length_fault};
    if (claims.has_coding && !claims.chunked && is_request) {
        body.fault = "a Transfer-Encoding that does not end in chunked, which was ignored";
    } else if (claims.has_coding) {
        body.framing = claims.chunked ? FRAMING_CHUNKED : FRAMING_CLOSE;
        if (claims.has_length)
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
