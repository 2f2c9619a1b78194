// The form that a text which varies keeps.
#pragma once

#include "analyse/baseline/samples.h"
#include "decode/values/value_format.h"

// What a time may be written with, or without, within one notation.
enum {
    TIME_PART_HOUR = 1,
    TIME_PART_SECONDS = 2,
    TIME_PART_FRACTION = 4,
    TIME_PART_ZONE = 8,
    TIME_PART_MICROSECONDS = 16, // or finer
    TIME_PART_Z = 32             // for its zone
};

#define TIME_PART_NAMES "hour seconds fraction zone microseconds z"

typedef struct {
    unsigned always;
    unsigned never;
} TimeParts;

typedef enum {
    LETTERS_ANY,
    LETTERS_LOWER,
    LETTERS_UPPER
} Letters;

typedef struct {
    ValueFormat format;
    Notation notation; // of a time
    int64_t length;    // 0 for any
    Span prefix;       // a token's, such as "ghp_"; may be absent
    TimeParts parts;
    Letters letters;  // of hex or a UUID
    bool is_one_word; // no space and no markup
    bool may_be_blank;
} TextForm;

// Empty, or what a program writes for a value that it lacks.
bool text_is_blank(Span text);

// Few samples show only a form that cannot be chance: a UUID, a JWT, a password hash, a time.
TextForm form_infer(Observed texts, bool samples_are_few, bool is_word);

// Whether it says more than "not blank".
static inline bool form_is_known(const TextForm *form) {
    return form->format || form->notation || form->length || form->prefix.len;
}

typedef enum {
    FORM_KEPT,
    FORM_BLANK,
    FORM_MORE_WORDS,
    FORM_LOST
} FormCheck;

FormCheck form_check(const TextForm *form, Span text);

typedef struct {
    Span expected;
    bool is_word;
    bool is_id;
    bool is_clock; // a number that is near its step's time
} VolatileValue;

// For a value that a rule lets vary, of which one sample is all that is known. Sets `form` to what
// that sample had.
FormCheck form_check_volatile(VolatileValue value, Span actual, TextForm *form);

// For "it may vary, but was ...". Of a time's parts, it names those in which `text` differs.
Span form_describe(Arena *arena, const TextForm *form, Span text);

// Whether digits became hex of their length, which a short random id does now and then.
bool form_could_be_hex(Span digits, Span text);

// A signed token holds the second in which it was made, so whether two are equal is luck.
bool text_is_signed(Span text);
