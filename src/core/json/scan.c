#include "core/json/scan.h"

const uint8_t json_byte_classes[256] = {
    [0 ... 0x1f] = HOLDS_CONTROL, ['\\'] = HOLDS_ESCAPE | HOLDS_SYNTAX,
    ['='] = HOLDS_SYNTAX,         [':'] = HOLDS_SYNTAX,
    ['{'] = HOLDS_SYNTAX,         ['['] = HOLDS_SYNTAX,
    ['<'] = HOLDS_SYNTAX,         ['%'] = HOLDS_SYNTAX,
    ['&'] = HOLDS_SYNTAX,         ['\''] = HOLDS_SYNTAX,
    ['@'] = HOLDS_SYNTAX};

const bool json_word_bytes[256] = {
    ['+'] = true,         ['-' ... '.'] = true, ['0' ... '9'] = true,
    ['A' ... 'Z'] = true, ['_'] = true,         ['a' ... 'z'] = true};

static inline bool skip_digits(Span text, size_t *at) {
    size_t start = *at;
    while (*at < text.len && (uint8_t)(text.ptr[*at] - '0') <= 9)
        (*at)++;
    return *at > start;
}

bool json_is_number(Span text) {
    size_t at = span_at(text, 0) == '-';
    if (span_at(text, at) == '0')
        at++;
    else if (!skip_digits(text, &at))
        return false;
    if (at == text.len)
        return true;
    if (span_at(text, at) == '.') {
        at++;
        if (!skip_digits(text, &at))
            return false;
    }
    if (span_at(text, at) == 'e' || span_at(text, at) == 'E') {
        at += byte_in(span_at(text, at + 1), "+-") ? 2 : 1;
        if (!skip_digits(text, &at))
            return false;
    }
    return at == text.len;
}
