#include "redact/digest.h"

static Span opaque_tag(Span value) {
    size_t start = span_starts_with_nocase(value, SPAN("W/")) ? 2 : 0;
    bool quoted = span_at(value, start) == '"';
    return span_slice(value, start + quoted,
                      quoted ? span_until(value, start + 1, "\"") : value.len);
}

Span digest_in(const Field *field) {
    static const char *const endings[] = {"Digest",
                                          "MD5",
                                          "SHA1",
                                          "SHA256",
                                          "SHA-256",
                                          "CRC32",
                                          "CRC32C",
                                          "Checksum",
                                          "X-Goog-Hash",
                                          "Content-Hash",
                                          "X-Hub-Signature",
                                          "X-Hub-Signature-256"};
    if (field->part != PART_HEADER && field->part != PART_TRAILER)
        return SPAN_ABSENT;
    if (span_equal_nocase(field->name, SPAN("ETag")))
        return opaque_tag(*field->bytes);
    if (span_starts_with_nocase(field->name, SPAN("Want-")))
        return SPAN_ABSENT;
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        if (span_ends_with_nocase(field->name, span_of_string(endings[i])))
            return *field->bytes;
    }
    return SPAN_ABSENT;
}

Span digest_sent_back(const Field *field) {
    bool conditional =
        field->part == PART_HEADER && span_starts_with_nocase(field->name, SPAN("If-"));
    return conditional && span_find_byte(*field->bytes, '"') != SPAN_NOT_FOUND
               ? opaque_tag(*field->bytes)
               : SPAN_ABSENT;
}
