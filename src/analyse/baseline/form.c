#include "analyse/baseline/form.h"

#include "core/base/words.h"
#include "core/json/json.h"
#include "decode/values/randomness.h"

enum {
    LONGEST_PREFIX = 12,
    LONG_CODE = 24,
    SHORTEST_FILLER = 12,
    SHORTEST_HEX = 4,
    LONGEST_HEX_BY_CHANCE = 12 // one pair of six-digit hex ids in 300 has no letter
};

// As in a buffer that was never filled, or a mask of stars.
static bool is_filler(Span text) {
    return text.len >= SHORTEST_FILLER && memcmp(text.ptr, text.ptr + 1, text.len - 1) == 0;
}

bool text_is_blank(Span text) {
    return !text.len || is_filler(text) ||
           word_is_among(text, "undefined NaN null None nil Infinity") ||
           span_equal(text, SPAN("[object Object]")) ||
           span_equal(text, SPAN("00000000-0000-0000-0000-000000000000"));
}

static bool is_one_word(Span text) {
    return span_until(text, 0, " \t\r\n<>\"") == text.len;
}

// "5 seconds ago" becomes "a minute ago" by itself, so it has none.
static unsigned time_parts(Span text) {
    Time time = time_of(text);
    if (!time.notation || time.notation == NOTATION_RELATIVE)
        return 0;
    return (time.resolution_us < G_TIME_SPAN_DAY ? TIME_PART_HOUR : 0U) |
           (time.resolution_us <= G_TIME_SPAN_SECOND ? TIME_PART_SECONDS : 0U) |
           (time.resolution_us < G_TIME_SPAN_SECOND ? TIME_PART_FRACTION : 0U) |
           (time_has_zone(&time) ? TIME_PART_ZONE : 0U) |
           (time.resolution_us < G_TIME_SPAN_MILLISECOND && !notation_is_number(time.notation)
                ? TIME_PART_MICROSECONDS
                : 0U) |
           (time.notation == NOTATION_ISO && span_ends_with(text, SPAN("Z")) ? TIME_PART_Z : 0U);
}

static unsigned changed_parts(const TextForm *form, Span text) {
    unsigned parts = form->notation ? time_parts(text) : form->parts.always;
    return (form->parts.always & ~parts) | (form->parts.never & parts);
}

// Such as a made-up password, which is too short to show a format, or a token in an alphabet of its
// own. Escapes would make its length vary.
static bool are_random_codes(Observed texts) {
    bool is_shown = false;
    FOR_EACH_OBSERVED(text, texts) {
        if (text->len < LONG_CODE ? span_skip_alnum(*text, 0, "") < text->len
                                  : span_until(*text, 0, "% ") < text->len)
            return false;
        is_shown |= looks_random(*text);
    }
    return is_shown;
}

static Span prefix_of(Span text) {
    size_t len = span_skip(text, 0, G_CSET_a_2_z G_CSET_A_2_Z);
    bool is_prefix = len > 1 && len < LONGEST_PREFIX && byte_in(span_at(text, len), "_-.");
    return is_prefix ? span_slice(text, 0, len + 1) : SPAN_ABSENT;
}

// The narrowest that some sample shows by itself, and all fit.
static ValueFormat common_format(Observed texts, ValueFormat widest) {
    for (ValueFormat format = VALUE_FORMAT_NONE + 1; format <= widest; format++) {
        bool is_shown = false;
        bool all_fit = true;
        FOR_EACH_OBSERVED(text, texts) {
            is_shown |= value_format_of(*text) == format;
            all_fit &= value_fits_format(*text, format);
        }
        if (is_shown && all_fit)
            return format;
    }
    return VALUE_FORMAT_NONE;
}

static bool has_letters(Span hex, Letters letters) {
    return !letters ||
           span_until(hex, 0, letters == LETTERS_LOWER ? "ABCDEF" : "abcdef") == hex.len;
}

static Letters common_letters(Observed texts) {
    bool are_lower = true;
    bool are_upper = true;
    FOR_EACH_OBSERVED(text, texts) {
        are_lower &= has_letters(*text, LETTERS_LOWER);
        are_upper &= has_letters(*text, LETTERS_UPPER);
    }
    return are_lower == are_upper ? LETTERS_ANY : are_lower ? LETTERS_LOWER : LETTERS_UPPER;
}

TextForm form_infer(Observed texts, bool samples_are_few, bool is_word) {
    Span first = observed_first(texts);
    Notation notation = time_of(first).notation;
    TextForm form = {
        common_format(texts, samples_are_few ? VALUE_FORMAT_CRYPT : VALUE_FORMAT_BASE64),
        notation_is_number(notation) ? NOTATION_NONE : notation,
        .length = (int64_t)first.len,
        .prefix = samples_are_few ? SPAN_ABSENT : prefix_of(first),
        .parts = samples_are_few || !notation ? (TimeParts){0} : (TimeParts){~0U, ~0U},
        .is_one_word = is_word};
    FOR_EACH_OBSERVED(text, texts) {
        form.notation = time_of(*text).notation == form.notation ? form.notation : NOTATION_NONE;
        form.length = (int64_t)text->len == form.length ? form.length : 0;
        form.prefix = span_starts_with(*text, form.prefix) ? form.prefix : SPAN_ABSENT;
        form.parts.always &= time_parts(*text);
        form.parts.never &= ~time_parts(*text);
        form.is_one_word &= is_one_word(*text);
        form.may_be_blank |= text_is_blank(*text);
    }
    form.format = form.notation ? VALUE_FORMAT_NONE : form.format;
    bool has_length = form.format ? form.format >= VALUE_FORMAT_DIGITS
                                  : !samples_are_few && !form.notation && are_random_codes(texts);
    form.length = has_length ? form.length : 0;
    form.is_one_word &= !form.notation;
    if (!samples_are_few && (form.format == VALUE_FORMAT_UUID || form.format == VALUE_FORMAT_HEX))
        form.letters = common_letters(texts);
    return form;
}

FormCheck form_check(const TextForm *form, Span text) {
    if (text_is_blank(text) && !form->may_be_blank)
        return FORM_BLANK;
    if (form->is_one_word && !is_one_word(text))
        return FORM_MORE_WORDS;
    bool is_kept = (!form->format || value_fits_format(text, form->format)) &&
                   (!form->notation || time_of(text).notation == form->notation) &&
                   !changed_parts(form, text) && has_letters(text, form->letters) &&
                   (!form->length || (int64_t)text.len == form->length) &&
                   span_starts_with(text, form->prefix);
    return is_kept ? FORM_KEPT : FORM_LOST;
}

FormCheck form_check_volatile(VolatileValue value, Span actual, TextForm *form) {
    *form = form_infer((Observed){&value.expected, 1}, true, value.is_word);
    form->notation = value.is_clock ? time_of(value.expected).notation : form->notation;
    FormCheck check = form_check(form, actual);
    if (form->notation || !span_is_digits(value.expected))
        return check;
    form->format = VALUE_FORMAT_DIGITS;
    bool is_number = span_is_digits(actual) || form_could_be_hex(value.expected, actual) ||
                     (!value.is_id && json_is_number(actual));
    return check ?: is_number ? FORM_KEPT : FORM_LOST;
}

Span form_describe(Arena *arena, const TextForm *form, Span text) {
    static const char *const formats[VALUE_FORMAT_COUNT] = {
        "text",           "a UUID", "a JWT", "a bcrypt hash", "a password hash",
        "decimal digits", "hex",    "base64"};
    GString *out =
        g_string_new(form->notation ? notation_description(form->notation) : formats[form->format]);
    static const char *const parts[] = {"the hour", "seconds",      "a fraction of a second",
                                        "a zone",   "microseconds", "Z for its zone"};
    unsigned changed = time_of(text).notation == form->notation ? changed_parts(form, text) : 0;
    changed &= ~((changed & TIME_PART_FRACTION ? TIME_PART_MICROSECONDS : 0U) |
                 (changed & TIME_PART_ZONE ? TIME_PART_Z : 0U));
    for (unsigned i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (changed >> i & 1)
            g_string_append_printf(out, ", %s %s", form->parts.always >> i & 1 ? "with" : "without",
                                   parts[i]);
    }
    if (!has_letters(text, form->letters))
        g_string_append_printf(out, ", in %s case",
                               form->letters == LETTERS_LOWER ? "lower" : "upper");
    if (form->length)
        g_string_append_printf(out, ", %" G_GINT64_FORMAT " bytes long", form->length);
    if (form->prefix.len)
        span_append(g_string_append(out, ", beginning with "), form->prefix);
    return arena_adopt(arena, out);
}

bool form_could_be_hex(Span digits, Span text) {
    return digits.len == text.len && text.len >= SHORTEST_HEX &&
           text.len <= LONGEST_HEX_BY_CHANCE && span_is_digits(digits) && has_digit(text) &&
           span_skip(text, 0, "0123456789abcdefABCDEF") == text.len;
}

bool text_is_signed(Span text) {
    size_t dot = span_until(text, 1, ".:");
    return (span_starts_with(text, SPAN("eyJ")) || span_starts_with(text, SPAN(".eJ"))) &&
           dot < text.len && span_until(text, dot + 1, ".:") < text.len;
}
