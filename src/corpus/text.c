#include "corpus/text.h"

#include <stdio.h>

enum {
    SLICE = 4096, // room is made for a slice at a time, so a huge body needs no huge reserve
    LONGEST_ESCAPE = sizeof "\\u0000" - 1
};

// What one byte becomes. It is stored whole and the cursor moves by `len`, so JSON bodies, which
// have a quote every few bytes, cost no mispredicted branches.
typedef struct {
    char text[7];
    uint8_t len;
} Spelling;

typedef signed char Block __attribute__((vector_size(16)));

static Spelling latin1_spellings[256];
static Spelling utf8_spellings[256];

static Spelling spell_code_point(unsigned code) {
    static const char named[] = "\"\\\b\f\n\r\t";
    static const char letters[] = "\"\\bfnrt";
    Spelling spelling = {0};
    int len = 0;
    if (byte_in((char)code, named))
        len = snprintf(spelling.text, sizeof spelling.text, "\\%c",
                       letters[strchr(named, (char)code) - named]);
    else if (code < 0x20 || (code >= 0x80 && code < 0xa0))
        len = snprintf(spelling.text, sizeof spelling.text, "\\u%04x", code);
    else
        len = g_unichar_to_utf8(code, spelling.text);
    spelling.len = (uint8_t)len;
    return spelling;
}

__attribute__((constructor)) static void fill_spellings(void) {
    for (unsigned byte = 0; byte < 256; byte++) {
        latin1_spellings[byte] = spell_code_point(byte);
        utf8_spellings[byte] = byte < 0x80 ? latin1_spellings[byte] : (Spelling){{(char)byte}, 1};
    }
}

static inline Block load_block(const char *bytes) {
    Block block;
    memcpy(&block, bytes, sizeof block);
    return block;
}

static inline uint64_t fold_block(Block block) {
    uint64_t halves[2];
    memcpy(halves, &block, sizeof halves);
    return halves[0] | halves[1];
}

static inline char *spell_bytes(char *to, const char *from, size_t len, const Spelling *table) {
#pragma GCC unroll 16
    for (size_t i = 0; i < len; i++) {
        const Spelling *spelling = &table[(uint8_t)from[i]];
        memcpy(to, spelling, sizeof *spelling);
        to += spelling->len;
    }
    return to;
}

static char *spell_slice(char *to, Span bytes, const Spelling *table) {
    size_t at = 0;
    for (; at + sizeof(Block) <= bytes.len; at += sizeof(Block)) {
        Block block = load_block(bytes.ptr + at);
        // The bytes are signed, so those past ASCII are below a space too.
        if (fold_block((block < ' ') | (block == '"') | (block == '\\'))) {
            to = spell_bytes(to, bytes.ptr + at, sizeof block, table);
        } else {
            memcpy(to, &block, sizeof block);
            to += sizeof block;
        }
    }
    return spell_bytes(to, bytes.ptr + at, bytes.len - at, table);
}

// Where to write at most `room` more bytes; finish with `written`.
static inline char *make_room(GString *out, size_t room) {
    size_t len = out->len;
    if (len + room >= out->allocated_len)
        g_string_truncate(g_string_set_size(out, len + room), len);
    return out->str + len;
}

static inline void written(GString *out, char *end) {
    *end = '\0';
    out->len = (size_t)(end - out->str);
}

static void append_spelt(GString *out, Span bytes, const Spelling *table) {
    for (size_t at = 0; at < bytes.len; at += SLICE) {
        Span slice = span_slice(bytes, at, MIN(at + SLICE, bytes.len));
        char *to = make_room(out, slice.len * LONGEST_ESCAPE + sizeof(Spelling));
        written(out, spell_slice(to, slice, table));
    }
}

void corpus_append_latin1(GString *out, Span bytes) {
    g_string_append_c(out, '"');
    append_spelt(out, bytes, latin1_spellings);
    g_string_append_c(out, '"');
}

static bool is_ascii(Span bytes) {
    Block seen = {0};
    size_t at = 0;
    for (; at + sizeof seen <= bytes.len; at += sizeof seen)
        seen |= load_block(bytes.ptr + at);
    uint64_t bits = fold_block(seen);
    for (; at < bytes.len; at++)
        bits |= (uint8_t)bytes.ptr[at];
    return (bits & 0x8080808080808080) == 0;
}

static void append_beyond_ascii(GString *out, Span text) {
    size_t start = 0;
    for (size_t at = 0; at < text.len; at++) {
        if (text.ptr[at] != '\xc2' && text.ptr[at] != '\xe2')
            continue;
        gunichar code = g_utf8_get_char(text.ptr + at);
        if (code != 0x85 && code != 0x2028 && code != 0x2029)
            continue;
        append_spelt(out, span_slice(text, start, at), utf8_spellings);
        g_string_append_printf(out, "\\u%04x", code);
        start = at + (size_t)g_unichar_to_utf8(code, NULL);
    }
    append_spelt(out, span_from(text, start), utf8_spellings);
}

bool corpus_append_utf8(GString *out, Span bytes) {
    bool ascii = is_ascii(bytes);
    if (!ascii && !span_is_utf8(bytes))
        return false;
    g_string_append_c(out, '"');
    if (ascii)
        append_spelt(out, bytes, utf8_spellings);
    else
        append_beyond_ascii(out, bytes);
    g_string_append_c(out, '"');
    return true;
}

void corpus_append_base64(GString *out, Span bytes) {
    int state = 0;
    int save = 0;
    char *to = make_room(out, (bytes.len / 3 + 2) * 4 + sizeof "\"\"");
    *to++ = '"';
    if (bytes.len)
        to += g_base64_encode_step((const guchar *)bytes.ptr, bytes.len, FALSE, to, &state, &save);
    to += g_base64_encode_close(FALSE, to, &state, &save);
    *to++ = '"';
    written(out, to);
}
