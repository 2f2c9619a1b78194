// The range that a number which varies stays in.
#pragma once

#include "analyse/baseline/samples.h"
#include "decode/document/document.h"

// Bounds are round, so that they stay the same from one learning to the next.
typedef struct {
    double low; // both inclusive, and perhaps infinite
    double high;
    bool is_whole;
} NumberRange;

// What is known of a number besides its samples.
typedef struct {
    bool is_id;
    bool is_duration;
    bool samples_are_few;
    bool only_grew;     // from each run to the next, as a pid or an uptime does
    const Node *object; // that it is a member of, or NULL
} NumberFacts;

// A decimal number, or a duration such as 4.2ms, which is given in seconds. `has_unit` may be NULL.
bool number_read(Span text, double *number, bool *has_unit);

// False unless every sample is a number. `seen` is set to their range, without a margin.
bool number_infer(NumberRange *range, NumberRange *seen, Observed numbers, NumberFacts facts);

bool number_is_within(const NumberRange *range, double number);

// Such as took_ms, or elapsed.
bool name_is_duration(Span name);

// Whether both are the time that their exchanges took, at most, in one unit. A slower host may
// report that it was slower.
bool durations_fit(Span expected, Period expected_time, Span actual, Period actual_time);
