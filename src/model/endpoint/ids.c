#include "model/endpoint/ids.h"

#include "core/base/byte_vector.h"

enum {
    SHORTEST_GENERATED = 6,
    SHORTEST_WITHOUT_DIGITS = 12
};

typedef struct {
    size_t runs; // of digits
    size_t longest_run;
    size_t upper;
    size_t lower;
    bool prose; // has a space or a control character
} SegmentTraits;

static SegmentTraits traits_of(Span text) {
    SegmentTraits traits = {0};
    for (size_t i = 0, run = 0; i < text.len; i++) {
        run = g_ascii_isdigit(text.ptr[i]) ? run + 1 : 0;
        traits.runs += run == 1;
        traits.longest_run = MAX(traits.longest_run, run);
        traits.upper += g_ascii_isupper(text.ptr[i]);
        traits.lower += g_ascii_islower(text.ptr[i]);
        traits.prose |= (unsigned char)text.ptr[i] <= ' ';
    }
    return traits;
}

bool text_is_version(Span text) {
    if (g_ascii_tolower(span_at(text, 0)) == 'v' && g_ascii_isdigit(span_at(text, 1))) {
        Span rest = span_from(text, span_skip(text, 1, "0123456789._"));
        return (!rest.len && text.len < SHORTEST_GENERATED + 2) ||
               span_starts_with(rest, SPAN("alpha")) || span_starts_with(rest, SPAN("beta"));
    }
    return span_skip(text, 0, "0123456789.") == text.len && !span_is_digits(text);
}

bool text_is_numbered_name(Span text) {
    size_t letters = 0;
    while (g_ascii_isalpha(span_at(text, letters)))
        letters++;
    Span number = span_from(text, letters);
    bool year = number.len == 4 &&
                (span_starts_with(number, SPAN("19")) || span_starts_with(number, SPAN("20")));
    return letters && span_is_digits(number) && (number.len <= 2 || year);
}

bool text_looks_generated(Span text) {
    if (text.len < SHORTEST_GENERATED)
        return false;
    SegmentTraits traits = traits_of(text);
    if (traits.prose || text_is_version(text) || text_is_numbered_name(text))
        return false;
    bool random_case =
        text.len >= SHORTEST_WITHOUT_DIGITS && MIN(traits.upper, traits.lower) * 3 >= text.len;
    return traits.runs >= 2 || traits.longest_run >= 4 || random_case;
}

// Two runs of digits, a run of four, or the four capitals that random letter case takes at least.
bool text_may_hold_generated(Span text) {
    char padded[64] = {0};
    if (text.len < SHORTEST_GENERATED || text.len > sizeof padded)
        return text.len >= SHORTEST_GENERATED;
    memcpy(padded, text.ptr, text.len);
    uint64_t digits = 0;
    uint64_t capitals = 0;
    for (size_t at = 0; at < text.len; at += sizeof(ByteVector)) {
        ByteVector block = byte_vector_load(padded + at);
        digits |= byte_vector_bits(byte_vector_digits(block)) << at;
        capitals |= byte_vector_bits((ByteVector)((ByteVector)(block - 'A') <= 'Z' - 'A')) << at;
    }
    uint64_t run_starts = digits & ~(digits << 1);
    // `bits & (bits - 1)` takes one bit away.
    for (int i = 1; i < SHORTEST_WITHOUT_DIGITS / 3; i++)
        capitals &= capitals - 1;
    return run_starts & (run_starts - 1) || digits & digits << 1 & digits << 2 & digits << 3 ||
           capitals;
}

bool text_could_be_id(Span text) {
    if (text.len < SHORTEST_POSSIBLE_ID)
        return false;
    if (!bytes_hold(text.ptr, text.len, byte_vector_digits))
        return text.len >= SHORTEST_WITHOUT_DIGITS && span_find_byte(text, '.') == SPAN_NOT_FOUND &&
               text_looks_generated(text);
    if (span_is_digits(text))
        return true;
    return span_find_byte(text, '.') == SPAN_NOT_FOUND && !traits_of(text).prose &&
           !text_is_version(text) && !text_is_numbered_name(text);
}

bool text_is_date(Span text) {
    uint64_t year, month, day;
    return text.len == strlen("2000-01-01") && text.ptr[4] == '-' && text.ptr[7] == '-' &&
           span_to_uint64(span_slice(text, 0, 4), &year) &&
           span_to_uint64(span_slice(text, 5, 7), &month) &&
           span_to_uint64(span_slice(text, 8, 10), &day) &&
           g_date_valid_dmy((GDateDay)day, (GDateMonth)month, (GDateYear)year);
}
