// Lists whose length varies. One answer is only a sample of what their items can be, so the
// recording's and the reference's both count.
#include "analyse/compare/judge.h"

#include "model/endpoint/endpoint.h"

// Only a time's notation and an id's can be told from one sample to hold for every item.
Ruling judge_shape(Judge *judge, const Place *place, Span expected, Span actual) {
    Notation notation = reading_of(expected).notation;
    Notation other = reading_of(actual).notation;
    bool lost_time = notation && other && notation != other &&
                     !(notation_is_number(notation) && notation_is_number(other));
    bool lost_uuid = place_is_named_id(place) && text_is_uuid(expected) && !text_is_uuid(actual);
    if (lost_uuid && judge->learning)
        judge_learn(judge, place, TREAT_VOLATILE | TREAT_ANY_FORMAT, true);
    if ((!lost_time && !lost_uuid) ||
        noise_treatment(judge->court->noise, place, TREAT_IGNORED | TREAT_ANY_FORMAT) &
            (TREAT_IGNORED | TREAT_ANY_FORMAT))
        return (Ruling){0};
    return differs("format", arena_printf(judge->texts, "it may vary, but was %s",
                                          lost_time ? notation_name(notation) : "a UUID"));
}

static void on_values(void *judge, const Place *place, const JsonNode *expected,
                      const JsonNode *actual) {
    if (place->by_shape)
        judge_visitor.values(judge, place, expected, actual);
}

static void on_mismatch(void *judge, const Place *place, Mismatch mismatch,
                        const JsonNode *expected, const JsonNode *actual) {
    if (place->by_shape)
        judge_visitor.mismatch(judge, place, mismatch, expected, actual);
}

// The judge knows the reference's ids, and not the recording's.
static Standing on_standing(G_GNUC_UNUSED void *judge, G_GNUC_UNUSED const Place *place,
                            G_GNUC_UNUSED Span *text) {
    return STANDING_PLAIN;
}

static bool on_varies(void *context, const Place *place, G_GNUC_UNUSED bool lengths_differ) {
    const Judge *judge = context;
    return noise_treatment(judge->court->noise, place, 0) & TREAT_ANY_LENGTH;
}

void judge_recorded_shapes(Judge *judge, const Transaction *shown) {
    static const PairingVisitor visitor = {
        .values = on_values, .mismatch = on_mismatch, .standing = on_standing, .varies = on_varies};
    secrecy_clear(&judge->expected);
    judge->expected = (Secrecy){
        .redactor = judge->court->redactor, .transaction = judge->recorded, .sanitised = shown};
    pairing_answers(&(Pairing){.visitor = &visitor, .context = judge, .arena = &judge->scratch},
                    judge->recorded, judge->actual.transaction);
    judge_hide_strangers(judge);
}
