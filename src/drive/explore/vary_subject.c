#include "drive/explore/vary.h"
#include "model/endpoint/endpoint.h"

enum {
    MOST_OTHERS = 2 // ids of the same kind, and of other kinds
};

static bool is_id(const SurveyStep *step, const RequestPlace *place) {
    bool is_scalar = place->kind == NODE_STRING || place->kind == NODE_NUMBER;
    return is_scalar && place->text.len && !place->is_secret &&
           (survey_find_sent(step, place->text) ||
            (place->part == PART_PATH ? segment_looks_like_id(place->text)
                                      : name_is_id(place->name)));
}

static Span unknown_id(Catalogue *catalogue, Span id) {
    return span_is_digits(id) && id.len < SHORT_VALUE ? SPAN("987654")
                                                      : catalogue_invent_like(catalogue, id);
}

static bool deletes(const SurveyStep *step) {
    return step->is_write && status_is_success(step->status) &&
           (span_equal(step->method, SPAN("DELETE")) ||
            span_find_nocase(span_of_string(step->step->operation), SPAN("delete")) !=
                SPAN_NOT_FOUND);
}

static bool are_of_one_kind(const NeededValue *a, const NeededValue *b) {
    return a->giver->step->operation == b->giver->step->operation ||
           meaning_likeness(&a->meaning, &b->meaning);
}

static bool has_same_credentials(const SurveyStep *step, const SurveyStep *other) {
    for (guint i = 0; i < other->sent->len; i++) {
        if (survey_sent(other, i)->is_secret &&
            !survey_find_sent(step, survey_sent(other, i)->text))
            return false;
    }
    return true;
}

// Each id that another step of the recording sends stands in for this one.
static void vary_id(Catalogue *catalogue, const SurveyStep *step, const RequestPlace *place) {
    Arena *arena = &catalogue->arena;
    const NeededValue *own = survey_find_sent(step, place->text);
    catalogue_add_edit(catalogue, (Variation){step, "is an unknown id", .place = place},
                       edit_set_alike(arena, place, unknown_id(catalogue, place->text)));
    unsigned deleted = 0;
    unsigned foreign = 0;
    unsigned unlike = 0;
    for (const SurveyStep *other = step->survey->steps;
         own && other < step->survey->steps + step->survey->count; other++) {
        for (guint i = 0; !other->obstacle && i < other->sent->len; i++) {
            const NeededValue *theirs = survey_sent(other, i);
            bool fits =
                !place->is_typed ||
                (place->kind == NODE_NUMBER ? span_is_digits(theirs->text) : !place->is_bytes);
            if (theirs->is_secret || !fits)
                continue;
            Variation variation = {step, .place = place, .value_source = other};
            bool is_alike = are_of_one_kind(own, theirs);
            unsigned *count = !is_alike                            ? &unlike
                              : deletes(other)                     ? &deleted
                              : !has_same_credentials(step, other) ? &foreign
                                                                   : NULL;
            if (!count || *count >= MOST_OTHERS)
                continue;
            variation.family = count == &unlike    ? "is an id of another kind"
                               : count == &deleted ? "is the id of something deleted"
                                                   : "is another user's id";
            variation.after = count == &deleted && other >= step ? other : NULL;
            *count += catalogue_add_edit(catalogue, variation,
                                         edit_set_alike(arena, place, theirs->text)) != NULL;
        }
    }
}

static void vary_order(Catalogue *catalogue, const SurveyStep *step) {
    const SurveyStep *maker = step->maker;
    for (guint i = 0; i < step->sent->len; i++) {
        const NeededValue *sent = survey_sent(step, i);
        if (!sent->is_secret && sent->giver->is_write && (!maker || sent->giver > maker))
            maker = sent->giver;
    }
    if (step->is_write)
        catalogue_add(catalogue, (Variation){step, "sent twice", .after = step});
    for (guint i = 0; maker && i < step->sent->len; i++)
        maker =
            survey_sent(step, i)->is_secret && survey_sent(step, i)->giver >= maker ? NULL : maker;
    if (maker && !maker->obstacle)
        catalogue_add(catalogue,
                      (Variation){step, "before what it names is made", .without = maker});
    for (const SurveyStep *later = step + 1; later < step->survey->steps + step->survey->count;
         later++) {
        if (deletes(later) && !later->obstacle && span_starts_with(step->path, later->path) &&
            span_equal(later->method, SPAN("DELETE"))) {
            catalogue_add(catalogue, (Variation){step, "after the delete", .after = later});
            break;
        }
    }
}

void vary_subject(Catalogue *catalogue, const SurveyStep *step) {
    for (guint i = 0; i < step->places->len; i++) {
        if (step->is_write && place_is_name(step, survey_place(step, i)))
            catalogue_add(catalogue, (Variation){step, "under another name", .serial = 1});
        if (is_id(step, survey_place(step, i)))
            vary_id(catalogue, step, survey_place(step, i));
    }
    vary_order(catalogue, step);
}
