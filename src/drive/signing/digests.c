#include "drive/signing/digests.h"

#include "core/base/base64.h"
#include "core/message/placeholder.h"

#include <zlib.h>

typedef enum {
    DIGEST_MD5,
    DIGEST_SHA1,
    DIGEST_SHA256,
    DIGEST_SHA512,
    DIGEST_CRC32,
    DIGEST_ALGORITHMS
} DigestAlgorithm;

typedef enum {
    DIGEST_HEX,
    DIGEST_CAPITAL_HEX,
    DIGEST_BASE64,
    DIGEST_BASE64_URL,
    DIGEST_ENCODINGS
} DigestEncoding;

enum {
    LONGEST_DIGEST = 64
};

static const struct {
    size_t size;
    GChecksumType type;
    Span label; // in Digest and Content-Digest
} ALGORITHMS[DIGEST_ALGORITHMS] = {{16, G_CHECKSUM_MD5, SPAN_CONSTANT("md5")},
                                   {20, G_CHECKSUM_SHA1, SPAN_CONSTANT("sha")},
                                   {32, G_CHECKSUM_SHA256, SPAN_CONSTANT("sha-256")},
                                   {64, G_CHECKSUM_SHA512, SPAN_CONSTANT("sha-512")},
                                   {.size = 4}};

typedef struct {
    const char *name;
    DigestAlgorithm algorithm; // unless a label says otherwise
    DigestEncoding encoding;
    const char *before, *after; // around the digest, where the whole value was redacted
} DigestHeader;

static const DigestHeader STANDARD_HEADERS[] = {
    {"Content-MD5", DIGEST_MD5, DIGEST_BASE64, "", ""},
    {"Digest", DIGEST_SHA256, DIGEST_BASE64, "SHA-256=", ""},
    {"Content-Digest", DIGEST_SHA256, DIGEST_BASE64, "sha-256=:", ":"},
    {"Repr-Digest", DIGEST_SHA256, DIGEST_BASE64, "sha-256=:", ":"},
    {"X-Amz-Content-Sha256", DIGEST_SHA256, DIGEST_HEX, "", ""},
    {"X-Amz-Checksum-Crc32", DIGEST_CRC32, DIGEST_BASE64, "", ""},
    {"X-Amz-Checksum-Sha1", DIGEST_SHA1, DIGEST_BASE64, "", ""},
    {"X-Amz-Checksum-Sha256", DIGEST_SHA256, DIGEST_BASE64, "", ""}};

// A body, and those of its digests that have been asked for.
typedef struct {
    Span bytes;
    bool known[DIGEST_ALGORITHMS];
    guint8 digests[DIGEST_ALGORITHMS][LONGEST_DIGEST];
} DigestedBody;

static const guint8 *digest_of(DigestedBody *body, DigestAlgorithm algorithm) {
    guint8 *digest = body->digests[algorithm];
    const guint8 *bytes = (const guint8 *)body->bytes.ptr;
    if (body->known[algorithm])
        return digest;
    body->known[algorithm] = true;
    if (algorithm == DIGEST_CRC32) {
        guint32 sum = g_htonl((guint32)crc32_z(0, bytes, body->bytes.len));
        return memcpy(digest, &sum, sizeof sum);
    }
    g_autoptr(GChecksum) sum = g_checksum_new(ALGORITHMS[algorithm].type);
    g_checksum_update(sum, bytes, (gssize)body->bytes.len);
    g_checksum_get_digest(sum, digest, &(gsize){LONGEST_DIGEST});
    return digest;
}

// For g_free. Base64 has its padding.
static char *encode(DigestedBody *body, DigestAlgorithm algorithm, DigestEncoding encoding) {
    const guint8 *digest = digest_of(body, algorithm);
    size_t size = ALGORITHMS[algorithm].size;
    if (encoding == DIGEST_BASE64)
        return g_base64_encode(digest, size);
    if (encoding == DIGEST_BASE64_URL)
        return base64url_encode((Span){(const char *)digest, size});
    GString *hex = g_string_new(NULL);
    for (size_t i = 0; i < size; i++)
        g_string_append_printf(hex, encoding == DIGEST_HEX ? "%02x" : "%02X", digest[i]);
    return g_string_free(hex, FALSE);
}

static size_t unpadded_length(DigestAlgorithm algorithm, DigestEncoding encoding) {
    size_t size = ALGORITHMS[algorithm].size;
    return encoding < DIGEST_BASE64 ? size * 2 : (size * 4 + 2) / 3;
}

static bool is_in_alphabet(char byte, DigestEncoding encoding) {
    if (encoding < DIGEST_BASE64)
        return g_ascii_isxdigit(byte);
    return g_ascii_isalnum(byte) ||
           (encoding == DIGEST_BASE64 ? byte_in(byte, "+/") : byte_in(byte, "-_"));
}

// The digest of `now` to put in place of `word`, for g_free; NULL unless that is one of `then`.
static char *replacement_for(Span word, DigestEncoding encoding, bool may_be_crc,
                             DigestedBody *then, DigestedBody *now) {
    for (DigestAlgorithm algorithm = 0; algorithm < DIGEST_ALGORITHMS; algorithm++) {
        if (word.len != unpadded_length(algorithm, encoding) ||
            (algorithm == DIGEST_CRC32 && !may_be_crc))
            continue;
        g_autofree char *recorded = encode(then, algorithm, encoding);
        if (memcmp(recorded, word.ptr, word.len) == 0)
            return encode(now, algorithm, encoding);
    }
    return NULL;
}

// A body is hashed only if some word is exactly as long as a digest.
static Span with_new_digests(Arena *arena, Header header, DigestedBody *then, DigestedBody *now) {
    Span value = header.value;
    bool may_be_crc = span_ends_with_nocase(header.name, SPAN("crc32"));
    char *copy = NULL;
    for (DigestEncoding encoding = 0; encoding < DIGEST_ENCODINGS; encoding++) {
        for (size_t start = 0, end = 0; start < value.len; start = ++end) {
            while (end < value.len && is_in_alphabet(value.ptr[end], encoding))
                end++;
            g_autofree char *digest =
                replacement_for(span_slice(value, start, end), encoding, may_be_crc, then, now);
            // A digest without + or / fits both alphabets, and is then in the usual one.
            if (!digest || (copy && memcmp(copy + start, value.ptr + start, end - start) != 0))
                continue;
            copy = copy ?: (char *)arena_copy(arena, value).ptr;
            memcpy(copy + start, digest, end - start);
        }
    }
    return copy ? (Span){copy, value.len} : value;
}

static const DigestHeader *standard_header(Span name) {
    for (size_t i = 0; i < G_N_ELEMENTS(STANDARD_HEADERS); i++) {
        if (span_equal_nocase(name, span_of_string(STANDARD_HEADERS[i].name)))
            return &STANDARD_HEADERS[i];
    }
    return NULL;
}

bool digest_header_is_standard(Span name) {
    return standard_header(name) != NULL;
}

// One member of a list, such as sha-512=:__REDACTED_1__:. An unknown algorithm stays as it is.
static void append_member(GString *out, Span member, const DigestHeader *header,
                          DigestedBody *body) {
    Span hole = placeholder_find(member);
    Span label = span_trim(span_slice(member, 0, span_until(member, 0, "=")));
    bool is_whole = is_placeholder(label);
    DigestAlgorithm algorithm = is_whole ? header->algorithm : DIGEST_ALGORITHMS;
    for (DigestAlgorithm each = 0; each < DIGEST_CRC32; each++)
        algorithm = span_equal_nocase(label, ALGORITHMS[each].label) ? each : algorithm;
    if (!hole.ptr || algorithm == DIGEST_ALGORITHMS) {
        span_append(out, member);
        return;
    }
    size_t start = (size_t)(hole.ptr - member.ptr);
    g_autofree char *digest = encode(body, algorithm, header->encoding);
    span_append(out, span_slice(member, 0, start));
    g_string_append_printf(out, "%s%s%s", is_whole ? header->before : "", digest,
                           is_whole ? header->after : "");
    span_append(out, span_from(member, span_skip(member, start + hole.len, "=")));
}

static Span with_placeholders_filled(Arena *arena, Header header, DigestedBody *body) {
    const DigestHeader *standard = standard_header(header.name);
    if (!standard || !placeholder_find(header.value).ptr)
        return header.value;
    GString *filled = g_string_new(NULL);
    for (Span rest = header.value, member; span_split(&rest, ',', &member);) {
        append_member(filled, member, standard, body);
        g_string_append(filled, rest.ptr ? "," : "");
    }
    return arena_adopt(arena, filled);
}

void digests_update(Arena *arena, Message *edited, Span recorded_content, Span content) {
    DigestedBody then = {.bytes = recorded_content};
    DigestedBody now = {.bytes = content};
    bool changed = !span_equal(recorded_content, content);
    for (size_t i = 0; i < edited->headers.count; i++) {
        Header header = edited->headers.items[i];
        if (changed)
            header.value = with_new_digests(arena, header, &then, &now);
        header.value = with_placeholders_filled(arena, header, &now);
        if (!span_equal(header.value, edited->headers.items[i].value))
            edited->headers.items[i].value = header.value;
    }
}
