// One way to ask a recorded step wrongly, and what came of it.
#pragma once

#include "drive/explore/survey.h"

typedef struct {
    Part part;
    int64_t item; // NO_ITEM with PART_HEADER adds a header
    FieldRange extent;
    Span text;      // as it is to be written; absent takes the header or the message away
    Span name;      // of an added header
    size_t message; // of a stream, from 1; else 0
    bool is_typed;  // as its place is
    bool repeats;   // that message is sent twice, and has no other edit
} RequestEdit;

// Which variations are asked first.
typedef enum {
    ROUND_CHEAP,
    ROUND_VALUES,
    ROUND_RARE
} Round;

// What a variation makes larger or smaller, so that a limit can be looked for.
typedef enum {
    MEASURE_NONE,
    MEASURE_NUMBER,
    MEASURE_LENGTH
} Measure;

typedef struct Variation {
    const SurveyStep *step;
    const char *family;        // a literal such as "is negative", which follows the place's label
    const RequestPlace *place; // NULL if it is about the whole request
    Span description;          // may hold a secret
    unsigned round;
    uint32_t order; // within its round
    RequestEdit *edits;
    size_t edit_count;
    const char *endpoint; // interned; NULL unless the edits make it another than the step's
    bool is_write;
    bool changes_credentials;
    const SurveyStep *value_source; // that sends a value which the edits put in
    const SurveyStep *after;        // it is asked after this step
    const SurveyStep *without;      // or before this one
    const SurveyStep *again;        // or after this one has been played once more
    unsigned serial;                // goes after each name that the request gives, unless it is 0
    struct Variation *parts[2];     // that it is made of, or NULL
    Measure measure;
    int64_t amount;
    // What came of it:
    bool is_done;
    bool was_asked;
    unsigned retries;
    int status;         // the old server's
    int64_t elapsed_us; // likewise
    bool is_worth_saving;
    bool has_differed;
    bool breaks_hosts; // one failed, or their states diverged
} Variation;

Span *request_field(Transaction *transaction, const RequestEdit *edit);

// The step's transaction with the edits made. `variation` may be NULL. The caller owns it.
Transaction *variation_apply(const SurveyStep *step, const Variation *variation);

// Whether it is what the step calls the thing that it makes.
bool place_is_name(const SurveyStep *step, const RequestPlace *place);

// The issued values that a request may send: the step's own, and then those of the variation's
// `value_source`. NULL past the last. `variation` may be NULL.
const NeededValue *variation_sent(const SurveyStep *step, const Variation *variation, guint at);

// Adds to that set what the varied request still needs, and all that those steps need.
void variation_add_needs(GPtrArray *steps, const Variation *variation);

// The position in its survey before which it is asked. It may be one past the last.
size_t variation_anchor(const Variation *variation);

// Whether both can be made to one request.
bool variations_combine(const Variation *a, const Variation *b);

// Has it asked again later, unless that has been tried `most` times. Returns whether it will be.
bool variation_retry(Variation *variation, unsigned most);
