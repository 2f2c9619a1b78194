// A recording as the old server has just answered it, with what each step needs and where it can be
// varied. Whether it came from a capture or the corpus, it now has real values throughout.
#pragma once

#include "drive/explore/places.h"
#include "drive/player/script.h"

typedef struct Survey Survey;
typedef struct SurveyStep SurveyStep;

// A value that a request sends, and an earlier answer gave.
typedef struct {
    const SurveyStep *giver;
    Span text;
    Meaning meaning;
    bool is_secret;
} NeededValue;

struct SurveyStep {
    Survey *survey;
    size_t position;
    const Step *step;
    Span method; // as endpoint_method gives it
    Span path;
    int status;
    size_t size; // of both its bodies
    int64_t took_us;
    int64_t pause_us;        // without which the old server answers otherwise
    GArray *sent;            // of NeededValue
    GArray *places;          // of RequestPlace
    const SurveyStep *maker; // the write that made what its path names, if no answer gave that
    const char *obstacle;    // why it is left out of every sequence; or NULL
    bool is_write;           // by its method, unless its action is called a read
    bool is_giver;
    bool is_asset; // a script, a style sheet, a picture or a font
    bool is_logout;
    bool is_unsteady; // its status has changed for no known reason
    // It can be done once under a name, and again under another. Its variations then get names of
    // their own, or all but the first that is accepted would only be told that the name is taken.
    bool is_once;
    bool takes_other_name;
    bool spoils; // a variation of it has made later steps fail
};

struct Survey {
    Arena arena;
    Script *script;
    const Recording *recording;
    SurveyStep *steps;
    size_t count;
    unsigned last_serial;
};

// Takes over the script, which is from script_of_run, and its redactor.
Survey *survey_new(Script *script, const Rules *rules);
void survey_free(Survey *survey);

// With its secrets. The caller owns it.
static inline Transaction *survey_transaction(const SurveyStep *step) {
    return recording_original(step->survey->recording, step->position);
}

static inline const RequestPlace *survey_place(const SurveyStep *step, size_t position) {
    return &g_array_index(step->places, RequestPlace, position);
}

static inline const NeededValue *survey_sent(const SurveyStep *step, size_t position) {
    return &g_array_index(step->sent, NeededValue, position);
}

// What the step sends with just that text, or NULL.
const NeededValue *survey_find_sent(const SurveyStep *step, Span text);

// Adds the step and all that it needs to a set of steps, which stays in their order.
void steps_add_with_needs(GPtrArray *steps, const SurveyStep *step);

static inline bool status_is_success(int status) {
    return status > 0 && status_as_http(status) < 400;
}
