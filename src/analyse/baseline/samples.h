// The runs that a baseline is learnt from. The recording is one of them.
#pragma once

#include "model/flow/run.h"

enum {
    MOST_SAMPLES = 64,
    // With fewer, a range says little and a constant may be chance. So margins are wide, and a
    // place that varied in one step may vary in every step of its operation.
    ENOUGH_SAMPLES = 4
};

typedef struct {
    const Run
        *runs[MOST_SAMPLES]; // the first is the expected side, to which the others are aligned
    size_t count;
    size_t recorded; // which of them is the recording
} Samples;

static inline bool samples_are_few(const Samples *samples) {
    return samples->count < ENOUGH_SAMPLES;
}

// One location's text in each sample; absent where a sample lacks it or it is a lost secret.
typedef struct {
    const Span *items;
    size_t count;
} Observed;

#define FOR_EACH_OBSERVED(value, observed)                                                         \
    for (const Span *(value) = (observed).items; (value) < (observed).items + (observed).count;    \
         (value)++)                                                                                \
        if ((value)->ptr)

static inline size_t observed_count(Observed observed) {
    size_t count = 0;
    FOR_EACH_OBSERVED(value, observed) {
        count++;
    }
    return count;
}

static inline size_t observed_times(Observed observed, Span text) {
    size_t count = 0;
    FOR_EACH_OBSERVED(value, observed) {
        count += span_equal(*value, text);
    }
    return count;
}

// Absent if there is none.
static inline Span observed_first(Observed observed) {
    FOR_EACH_OBSERVED(value, observed) {
        return *value;
    }
    return SPAN_ABSENT;
}
