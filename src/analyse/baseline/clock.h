// Whether a time was read from the server's clock: at which step, and how far ahead or behind.
// Steps count from 1 here, and the server's start is step 0.
#pragma once

#include "analyse/baseline/samples.h"

typedef struct {
    Notation notation;
    Reading reading;
    int64_t first_step; // it was read during one of these
    int64_t last_step;
    int64_t offset_s;
    int64_t months;  // the same offset by the calendar, if it is whole months; else 0
    int64_t slack_s; // beyond the usual 50 ms
    int64_t unit_s;  // that it is rounded to, if its notation is finer; else 0
} Clock;

// Steps that no sample paused between cannot be told apart by a clock, and are one stretch.
typedef struct {
    const Samples *samples;
    size_t *stretch_starts; // for each step, the first of its stretch
    int64_t tolerance_s;    // for hosts that ofcap did not start, whose clocks may be off; else 0
} Timeline;

Timeline *timeline_new(const Samples *samples, int64_t tolerance_s);
void timeline_free(Timeline *timeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Timeline, timeline_free)

// `position` is that of the step that shows the time, from 0.
bool clock_infer(Clock *clock, const Timeline *timeline, Observed times, size_t position);

// `slack_s` is the least that is allowed. `late_s`, if given, is set to how far off it is.
bool clock_holds(const Clock *clock, const Time *written, const Run *run, size_t position,
                 int64_t slack_s, int64_t *late_s);

// Whether `actual` is what a clock would give in `run`, though the samples gave just `expected`.
// Among enough samples only a coarse time can be a clock and stay the same.
bool clock_explains(const Timeline *timeline, bool coarse_only, Span expected, Span actual,
                    const Run *run, size_t position);

// Whether the text is a time within a day of that step.
bool clock_is_near(Span text, const Run *run, size_t position);
