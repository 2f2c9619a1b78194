// Bytes after a whole response, such as a body after HEAD, spoil a client's next exchange.
#include "analyse/compare/judge.h"

#include "core/base/terminal.h"

void judge_surplus(Judge *judge, uint64_t surplus) {
    // An import does not know of a surplus.
    bool is_known = judge->recorded->exact || judge->against_reference || judge->learning;
    if (!surplus || !is_known)
        return;
    // Rules name it as they do a header, and no header has such a name.
    Place body = {.kind = PLACE_PART, .key = SPAN("response.body"), .in_head = true};
    Place place = place_in(&body, PLACE_NAME, SPAN("(surplus)"), 0);
    if (judge->learning)
        judge_learn(judge, &place, TREAT_VOLATILE, true);
    unsigned waivers = TREAT_IGNORED | TREAT_VOLATILE;
    unsigned treatment = noise_treatment(judge->court->noise, &place, waivers);
    if (treatment & waivers)
        findings_mask(judge->findings, &place, treatment & TREAT_IGNORED ? "ignored" : "volatile");
    else
        findings_differ(judge->findings, &place,
                        (Difference){.kind = "added",
                                     .actual = arena_printf(judge->texts,
                                                            "%" G_GUINT64_FORMAT
                                                            " byte%s after the response's end",
                                                            surplus, plural(surplus))});
}
