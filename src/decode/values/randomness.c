#include "decode/values/randomness.h"

typedef struct {
    size_t digits;
    size_t letters;
    size_t hex_letters;
    size_t vowels;
    size_t switches; // between digits, lower case and upper case, leaving aside Capitalised words
    size_t separators;
} Census;

static Census take_census(Span text) {
    Census census = {0};
    char previous = '\0';
    for (size_t i = 0; i < text.len; i++) {
        char byte = text.ptr[i];
        bool letter = g_ascii_isalpha(byte);
        census.digits += g_ascii_isdigit(byte) ? 1 : 0;
        census.letters += letter;
        census.hex_letters += letter && g_ascii_isxdigit(byte);
        census.vowels += byte_in(byte, "aeiouAEIOU");
        census.separators += !g_ascii_isalnum(byte);
        if (g_ascii_isalnum(byte) && g_ascii_isalnum(previous))
            census.switches += letter != g_ascii_isalpha(previous) ||
                               (g_ascii_isupper(byte) && g_ascii_islower(previous));
        previous = byte;
    }
    return census;
}

static bool starts_with_date(Span text) {
    return span_at(text, 4) == '-' && span_at(text, 7) == '-' &&
           span_skip(text, 0, "0123456789-") == strlen("2000-01-01");
}

bool looks_random(Span text) {
    if (text.len < 8 || starts_with_date(text) || span_until(text, 0, " \t\r\n[(") < text.len)
        return false;
    Census census = take_census(text);
    size_t count = census.digits + census.letters;
    // Microseconds since the epoch have 16 digits.
    if (!census.letters)
        return count >= 18 && !census.separators;
    if (count >= 16 && census.digits && census.hex_letters == census.letters)
        return true;
    // Random text switches at about every second character; words and versions at few.
    if (census.digits)
        return census.switches >= 3 && census.switches * 7 >= count;
    return count >= 16 && !census.separators &&
           (census.switches * 4 >= count || census.vowels * 4 < count);
}

bool has_digit(Span text) {
    for (size_t i = 0; i < text.len; i++) {
        if (g_ascii_isdigit(text.ptr[i]))
            return true;
    }
    return false;
}

bool looks_like_credential(Span text) {
    return (text.len >= 6 && has_digit(text) && span_find_byte(text, ' ') == SPAN_NOT_FOUND) ||
           looks_random(text);
}
