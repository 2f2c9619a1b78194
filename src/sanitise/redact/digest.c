#include "sanitise/redact/digest.h"

#include "decode/values/randomness.h"

static Span opaque_tag(Span value) {
    size_t start = span_starts_with_nocase(value, SPAN("W/")) ? 2 : 0;
    bool quoted = span_at(value, start) == '"';
    return span_slice(value, start + quoted,
                      quoted ? span_until(value, start + 1, "\"") : value.len);
}

Span digest_in(const Field *field) {
    static const Span endings[] = {SPAN_CONSTANT("Digest"),
                                   SPAN_CONSTANT("MD5"),
                                   SPAN_CONSTANT("SHA1"),
                                   SPAN_CONSTANT("SHA256"),
                                   SPAN_CONSTANT("SHA-256"),
                                   SPAN_CONSTANT("CRC32"),
                                   SPAN_CONSTANT("CRC32C"),
                                   SPAN_CONSTANT("Checksum"),
                                   SPAN_CONSTANT("X-Goog-Hash"),
                                   SPAN_CONSTANT("Content-Hash"),
                                   SPAN_CONSTANT("X-Hub-Signature"),
                                   SPAN_CONSTANT("X-Hub-Signature-256")};
    if (!field->name.len)
        return SPAN_ABSENT;
    if (span_equal_nocase(field->name, SPAN("ETag")))
        return opaque_tag(*field->bytes);
#pragma GCC unroll 16
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        if (span_ends_with_nocase(field->name, endings[i]))
            return span_starts_with_nocase(field->name, SPAN("Want-")) ? SPAN_ABSENT
                                                                       : *field->bytes;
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

void digest_learn(Secrets *secrets, Span digest) {
    secrets_add(secrets, digest, looks_random(digest))->is_digest = true;
}
