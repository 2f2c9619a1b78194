#include "formats/har/har_bytes.h"

#include "core/base/base64.h"

Span har_bytes_of_base64(Arena *arena, Span text) {
    size_t end = span_until(text, 0, "=");
    bool sound = span_skip(text, end, "= \r\n") == text.len;
    size_t digits = 0;
    for (size_t at = 0; at < end; at++) {
        if (g_ascii_isalnum(text.ptr[at]) || byte_in(text.ptr[at], "+/"))
            digits++;
        else
            sound &= g_ascii_isspace(text.ptr[at]);
    }
    return sound && digits % 4 != 1 ? arena_adopt(arena, base64_decode(text)) : SPAN_ABSENT;
}

Span har_bytes_of_latin1(Arena *arena, Span text) {
    if (!text.len)
        return SPAN("");
    char *bytes = arena_alloc(arena, text.len);
    size_t len = 0;
    for (size_t at = 0; at < text.len; at++) {
        unsigned char lead = (unsigned char)text.ptr[at];
        unsigned char next = (unsigned char)span_at(text, at + 1);
        if (lead >= 0x80 && ((lead & 0xfe) != 0xc2 || (next & 0xc0) != 0x80))
            return SPAN_ABSENT;
        bytes[len++] = (char)(lead < 0x80 ? lead : lead << 6 | (next & 0x3f));
        at += lead >= 0x80;
    }
    return (Span){bytes, len};
}

Span har_bytes_of_utf8(Arena *arena, Span text) {
    if (!text.len || span_is_utf8(text))
        return text;
    char *bytes = arena_alloc(arena, text.len);
    size_t len = 0;
    for (size_t at = 0; at < text.len; at++) {
        unsigned char second = (unsigned char)span_at(text, at + 1);
        unsigned char third = (unsigned char)span_at(text, at + 2);
        bool kept = text.ptr[at] == '\xed' && (second & 0xfe) == 0xb2 && (third & 0xc0) == 0x80;
        bytes[len++] = (char)(kept ? second << 6 | (third & 0x3f) : text.ptr[at]);
        at += kept ? 2 : 0;
    }
    return (Span){bytes, len};
}
