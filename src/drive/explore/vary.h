// The ways in which a step is asked wrongly. docs/explore.md lists them.
#pragma once

#include "drive/explore/catalogue.h"

#define UNKNOWN_WORD "is an unknown word"

// Who asks. Other users come from the step's own survey, which is the latest, and from the first
// few.
void vary_credentials(Catalogue *catalogue, const SurveyStep *step);

// Just the other users of that survey.
void vary_user(Catalogue *catalogue, const SurveyStep *step, const Survey *survey);

// What about: ids, and the order of the steps that make and delete things.
void vary_subject(Catalogue *catalogue, const SurveyStep *step);

// The method, the path's end, the body as a whole, and what is added to the request.
void vary_request(Catalogue *catalogue, const SurveyStep *step);

// Each kind of message that a client sends in a stream, as a whole.
void vary_messages(Catalogue *catalogue, const SurveyStep *step);

// One field, parameter or header.
void vary_value(Catalogue *catalogue, const SurveyStep *step, const RequestPlace *place);

// Sets the place's number, or the length of its text.
Variation *vary_amount(Catalogue *catalogue, Variation variation);

// Whether the place says who asks, apart from the body.
static inline bool place_is_credential(const RequestPlace *place) {
    return place->is_secret && (place->part == PART_HEADER || place->part == PART_QUERY);
}
