#include "decode/values/randomness.h"

#include "core/base/byte_vector.h"
#include "core/base/words.h"

#define SHORT_WORDS "a as at by db id if in io ip is no of on or to ui up v x y"

enum {
    FEWEST_UNLIKE_WORDS = 3
};

typedef struct {
    size_t digits;
    size_t letters;
    size_t hex_letters;
    size_t vowels;
    size_t capitals;
    size_t rare_letters; // a quarter of random ones, and a twentieth of those in words
    size_t switches; // between digits, lower case and upper case, leaving aside Capitalised words
    size_t separators;
} CharacterCounts;

// Whether a byte is of each class, with one byte for each, so that one addition counts them all.
typedef union {
    struct {
        uint8_t digits, letters, hex_letters, vowels, capitals, rare_letters;
        uint8_t kind;    // a bit for a digit, one for lower case and one for a capital
        uint8_t follows; // the kinds that it is a switch from
    };
    uint64_t all;
} ByteClasses;

static ByteClasses byte_classes[UINT8_MAX + 1];

__attribute__((constructor)) static void fill_byte_classes(void) {
    enum {
        DIGIT = 1,
        LOWER = 2,
        CAPITAL = 4
    };
    for (int byte = '0'; byte <= '9'; byte++)
        byte_classes[byte] = (ByteClasses){.digits = 1, .kind = DIGIT, .follows = LOWER | CAPITAL};
    for (const char *next = G_CSET_a_2_z; *next; next++) {
        char byte = *next;
        ByteClasses letter = {
            .letters = 1, .hex_letters = byte <= 'f', .vowels = byte_in(byte, "aeiou")};
        ByteClasses *lower = &byte_classes[(uint8_t)byte];
        ByteClasses *capital = &byte_classes[(uint8_t)g_ascii_toupper(byte)];
        *lower = *capital = letter;
        lower->rare_letters = byte_in(byte, "jkqvwxz");
        lower->kind = LOWER;
        lower->follows = DIGIT;
        capital->capitals = 1;
        capital->kind = CAPITAL;
        capital->follows = DIGIT | LOWER;
    }
}

static CharacterCounts count_characters(Span text) {
    const size_t most_at_once = UINT8_MAX / 8; // so that no sum, even of kinds, passes a byte
    CharacterCounts counts = {0};
    uint8_t previous = 0;
    for (size_t at = 0; at < text.len;) {
        ByteClasses sums = {0};
        for (size_t end = MIN(at + most_at_once, text.len); at < end; at++) {
            const ByteClasses *classes = &byte_classes[(uint8_t)text.ptr[at]];
            sums.all += classes->all;
            counts.switches += (classes->follows & previous) != 0;
            previous = classes->kind;
        }
        counts.digits += sums.digits;
        counts.letters += sums.letters;
        counts.hex_letters += sums.hex_letters;
        counts.vowels += sums.vowels;
        counts.capitals += sums.capitals;
        counts.rare_letters += sums.rare_letters;
    }
    counts.separators = text.len - counts.digits - counts.letters;
    return counts;
}

static bool starts_with_date(Span text) {
    return span_at(text, 4) == '-' && span_at(text, 7) == '-' &&
           span_skip(text, 0, "0123456789-") == strlen("2000-01-01");
}

// One long word in lower case, with more digits or rare letters in it than a name would have.
static bool is_scrambled(CharacterCounts counts) {
    size_t count = counts.digits + counts.letters;
    return count >= 16 && !counts.capitals && !counts.separators &&
           (counts.switches >= 5 || (counts.rare_letters >= 4 && counts.rare_letters * 6 >= count));
}

static ByteVector spaces_and_openers(ByteVector bytes) {
    return (ByteVector)((bytes == ' ') | ((ByteVector)(bytes - '\t') <= '\n' - '\t') |
                        (bytes == '\r') | (bytes == '[') | (bytes == '('));
}

bool looks_random(Span text) {
    if (text.len < 8 || starts_with_date(text) ||
        bytes_hold(text.ptr, text.len, spaces_and_openers))
        return false;
    CharacterCounts counts = count_characters(text);
    size_t count = counts.digits + counts.letters;
    // Microseconds since the epoch have 16 digits.
    if (!counts.letters)
        return count >= 18 && !counts.separators;
    if (count >= 16 && counts.digits && counts.hex_letters == counts.letters)
        return true;
    if (is_scrambled(counts))
        return true;
    // Random text switches at about every second character; words and versions at few.
    // Base32 has few digits, but few vowels too.
    if (counts.digits)
        return (counts.switches >= 3 && counts.switches * 7 >= count) ||
               (count >= 16 && !counts.separators && counts.digits <= 4 &&
                counts.vowels * 4 < counts.letters);
    return count >= 16 && !counts.separators &&
           (counts.switches * 4 >= count || counts.vowels * 4 < count ||
            (counts.switches >= 3 && counts.capitals * 3 >= count));
}

// It has a vowel to every four letters, and no five consonants in a row.
static bool can_be_said(Span word) {
    size_t vowels = 0;
    size_t consonants = 0;
    for (size_t i = 0; i < word.len && consonants < 5; i++) {
        bool vowel = byte_in((char)(word.ptr[i] | 0x20), "aeiouy") || word.ptr[i] & 0x80;
        vowels += vowel;
        consonants = vowel ? 0 : consonants + 1;
    }
    return consonants < 5 && vowels * 4 + 3 >= word.len && vowels;
}

// What an identifier seldom has, and random letters do even where most of them can be said: a piece
// that is no word, or a pair of letters such as "qd" or "zh".
static size_t count_unlike_words(Span text) {
    size_t count = 0;
    for (Span word; name_take_word(&text, &word);) {
        bool is_acronym = word.len > 1 && g_ascii_isupper(word.ptr[1]);
        count +=
            word.len <= 2 ? !word_is_among(word, SHORT_WORDS) : !is_acronym && !can_be_said(word);
        for (size_t i = 1; i < word.len && !is_acronym; i++) {
            char before = (char)(word.ptr[i - 1] | 0x20);
            count += (byte_in(before, "jqvz") && !byte_in(word.ptr[i], "aeiou")) ||
                     (byte_in(word.ptr[i], "jqxz") && !byte_in(before, "aeiounrsb"));
        }
    }
    return count;
}

bool looks_generated(Span text) {
    // 20261227T094600Z
    bool is_time =
        span_at(text, strlen("20261227")) == 'T' && span_skip(text, 0, "0123456789TZ") == text.len;
    if (!looks_random(text) || span_is_digits(text) || is_time)
        return false;
    if (span_skip(text, 0, "0123456789abcdefABCDEF-") == text.len)
        return true;
    CharacterCounts counts = count_characters(text);
    if (is_scrambled(counts) ||
        (!counts.separators && count_unlike_words(text) >= FEWEST_UNLIKE_WORDS))
        return true;
    size_t in_words = 0;
    Span rest = text;
    for (Span word; name_take_word(&rest, &word);)
        in_words +=
            word.len >= 4 && g_ascii_islower(word.ptr[1]) && can_be_said(word) ? word.len : 0;
    return in_words * 5 < (counts.digits + counts.letters) * 3;
}

bool looks_like_words(Span text) {
    const size_t longest_word = 20;
    bool words = !has_digit(text);
    for (Span word; words && name_take_word(&text, &word);)
        words = word.len <= longest_word && (word.len == 1 || can_be_said(word) ||
                                             (word.len <= 4 && g_ascii_isupper(word.ptr[1])));
    return words;
}

bool looks_like_version_or_date(Span text) {
    const size_t longest = 36;
    size_t start = byte_in(span_at(text, 0), "vV^~");
    if (text.len > longest || !g_ascii_isdigit(span_at(text, start)))
        return false;
    size_t dot = span_skip(text, start, "0123456789");
    size_t end = span_skip(text, dot, "0123456789.");
    bool version = dot > start && dot - start <= 4 && end > dot + 1 && end <= 20 &&
                   (text.len - end <= strlen("beta10") || byte_in(text.ptr[end], "-+~ "));
    return version || starts_with_date(text);
}

bool has_digit(Span text) {
    return bytes_hold(text.ptr, text.len, byte_vector_digits);
}

bool looks_like_credential(Span text) {
    return (text.len >= 6 && has_digit(text) && span_find_byte(text, ' ') == SPAN_NOT_FOUND) ||
           looks_random(text);
}

bool bytes_look_random(Span bytes) {
    bool is_there[UINT8_MAX + 1] = {false};
    const size_t shortest = 12;
    const size_t sample_bytes = 32;
    size_t count = MIN(bytes.len, sample_bytes);
    size_t distinct = 0;
    size_t high = 0;
    for (size_t i = bytes.len - count; i < bytes.len; i++) {
        unsigned char byte = (unsigned char)bytes.ptr[i];
        distinct += !is_there[byte];
        high += byte >> 7;
        is_there[byte] = true;
    }
    return count >= shortest && distinct * 10 >= count * 7 && high > 0;
}
