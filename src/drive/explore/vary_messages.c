#include "drive/explore/vary.h"

void vary_messages(Catalogue *catalogue, const SurveyStep *step) {
    Transaction *recorded = catalogue_transaction(catalogue, step);
    for (guint i = 0; i < step->places->len; i++) {
        const RequestPlace *place = survey_place(step, i);
        if (!place->is_message)
            continue;
        const StreamMessage *message = &recorded->messages[place->message - 1];
        Variation variation = {step, .place = place};
        RequestEdit edit = edit_write(place, SPAN_ABSENT);
        variation.family = "is left out";
        catalogue_add_edit(catalogue, variation, edit);
        // What stands before JSON tells a library what the message is, and stays.
        size_t json = span_until(message->body, 0, "{[");
        bool is_json = message->type == MESSAGE_TEXT && json < message->body.len;
        edit.extent.start = is_json ? json : 0;
        edit.text = is_json                         ? SPAN("{\"broken\":")
                    : message->type == MESSAGE_TEXT ? SPAN("unknown")
                                                    : SPAN("\xff");
        variation.family = "is broken";
        catalogue_add_edit(catalogue, variation, edit);
        edit = edit_write(place, SPAN(""));
        variation.family = "is empty";
        catalogue_add_edit(catalogue, variation, edit);
        edit.repeats = true;
        variation.family = "is sent twice";
        catalogue_add_edit(catalogue, variation, edit);
    }
}
