#include "core/message/made_up.h"
#include "decode/values/value_format.h"
#include "decode/values/walk.h"
#include "drive/explore/vary.h"
#include "drive/player/basic.h"

enum {
    MOST_OTHER_USERS = 3
};

// A near miss would give the secret away wherever it is not redacted, so none of it is used.
static Span spoilt(Catalogue *catalogue, const SurveyStep *step, const RequestPlace *place) {
    Arena *arena = &catalogue->arena;
    g_autoptr(GString) basic = place->is_header ? basic_decode(place->name, place->text) : NULL;
    if (basic) {
        g_string_append(g_string_truncate(basic, span_until(span_of_buffer(basic), 0, ":")),
                        ":" MADE_UP_PASSWORD);
        return arena_printf(arena, "Basic %s", basic_encode(arena, span_of_buffer(basic)).ptr);
    }
    if (place->kind == NODE_NUMBER || (place->is_bytes && place->text.len < SHORTEST_MADE_UP_TOKEN))
        return catalogue_invent_like(catalogue, place->text);
    Span token = place->is_header ? text_after_scheme(place->text) : place->text;
    GString *text = g_string_new_len(place->text.ptr, token.ptr - place->text.ptr);
    // With its claims, a JWT gets as far as the check of its signature.
    const char *dot = jwt_length(token) ? memrchr(token.ptr, '.', token.len) : NULL;
    if (dot) {
        span_append(text, span_between(token.ptr, dot + 1));
        token = span_between(dot + 1, span_end(token));
    }
    bool is_chosen = !dot && !place->is_bytes && place->part == PART_BODY &&
                     !survey_find_sent(step, place->text);
    span_append(text, is_chosen ? SPAN(MADE_UP_PASSWORD) : made_up_token(arena, token));
    return arena_adopt(arena, text);
}

static RequestEdit spoil(Catalogue *catalogue, const SurveyStep *step, const RequestPlace *place) {
    return edit_set_alike(&catalogue->arena, place, spoilt(catalogue, step, place));
}

// Takes over the edits.
static void add_edits(Catalogue *catalogue, Variation variation, GArray *edits) {
    variation.changes_credentials = true;
    variation.edits = (RequestEdit *)edits->data;
    variation.edit_count = edits->len;
    catalogue_add(catalogue, variation);
    g_array_unref(edits);
}

// Neighbours in one list share a separator, so such a field goes whole, or keeps an empty value.
static RequestEdit withdraw(const RequestPlace *place) {
    return place->part == PART_HEADER ? (RequestEdit){place->part, place->item, .text = SPAN_ABSENT}
                                      : edit_write(place, SPAN(""));
}

static void vary_all(Catalogue *catalogue, const SurveyStep *step) {
    GArray *absent = g_array_new(FALSE, FALSE, sizeof(RequestEdit));
    GArray *wrong = g_array_new(FALSE, FALSE, sizeof(RequestEdit));
    for (guint i = 0; i < step->places->len; i++) {
        const RequestPlace *place = survey_place(step, i);
        if (!place_is_credential(place))
            continue;
        RequestEdit edits[] = {withdraw(place), spoil(catalogue, step, place)};
        g_array_append_val(absent, edits[0]);
        g_array_append_val(wrong, edits[1]);
    }
    add_edits(catalogue, (Variation){step, .family = "no credentials"}, absent);
    add_edits(catalogue, (Variation){step, .family = "spoilt credentials"}, wrong);
}

static void vary_each(Catalogue *catalogue, const SurveyStep *step, const RequestPlace *place) {
    Variation one = {step, .place = place, .changes_credentials = place_is_credential(place)};
    one.family = "is wrong";
    catalogue_add_edit(catalogue, one, spoil(catalogue, step, place));
    one.family = "is absent";
    if (place->member.end)
        catalogue_add_edit(catalogue, one, edit_leave_out(place));
    one.round = ROUND_VALUES;
    one.family = "is empty";
    if (!place->is_typed || place->kind != NODE_NUMBER)
        catalogue_add_edit(catalogue, one, edit_set_text(&catalogue->arena, place, SPAN("")));
    one.family = "has no scheme";
    if (place->is_header && !span_starts_with_nocase(place->text, SPAN("Basic ")))
        catalogue_add_edit(catalogue, one, edit_write(place, text_after_scheme(place->text)));
}

static const RequestPlace *find_secret_of_same_name(const SurveyStep *step,
                                                    const RequestPlace *place) {
    for (guint i = 0; i < step->places->len; i++) {
        if (survey_place(step, i)->is_secret && places_have_same_name(survey_place(step, i), place))
            return survey_place(step, i);
    }
    return NULL;
}

// Only if the other step has other credentials under the same names.
static void borrow_credentials(Catalogue *catalogue, const SurveyStep *step,
                               const SurveyStep *other, GHashTable *users) {
    g_autoptr(GArray) edits = g_array_new(FALSE, FALSE, sizeof(RequestEdit));
    g_autoptr(GString) user = g_string_new(NULL);
    for (guint i = 0; i < step->places->len; i++) {
        const RequestPlace *own = survey_place(step, i);
        bool is_given =
            own->is_secret && (place_is_credential(own) || survey_find_sent(step, own->text));
        const RequestPlace *theirs = is_given ? find_secret_of_same_name(other, own) : NULL;
        if (!theirs || span_equal(own->text, theirs->text))
            continue;
        if (place_is_credential(own))
            span_append(user, theirs->text);
        RequestEdit edit = edit_set_alike(&catalogue->arena, own, theirs->text);
        g_array_append_val(edits, edit);
    }
    if (user->len && g_hash_table_add(users, span_dup(span_of_buffer(user))))
        add_edits(
            catalogue,
            (Variation){step, "the credentials of another user or session", .value_source = other},
            g_steal_pointer(&edits));
}

void vary_user(Catalogue *catalogue, const SurveyStep *step, const Survey *survey) {
    g_autoptr(GHashTable) users = span_table_new(g_free, NULL);
    for (size_t i = 0; i < survey->count && g_hash_table_size(users) < MOST_OTHER_USERS; i++) {
        if (status_is_success(survey->steps[i].status) && !survey->steps[i].obstacle)
            borrow_credentials(catalogue, step, &survey->steps[i], users);
    }
}

// A second session is another user to many servers, and needs no second recording.
static void vary_session(Catalogue *catalogue, const SurveyStep *step) {
    for (guint i = 0; step->sent->len > 1 && i < step->sent->len; i++) {
        const NeededValue *sent = survey_sent(step, i);
        if (sent->is_secret && sent->giver->step->is_write)
            catalogue_add(catalogue,
                          (Variation){step, "after another login", .again = sent->giver});
    }
    const Survey *survey = step->survey;
    for (size_t i = step->position + 1; i < survey->count; i++) {
        const SurveyStep *logout = &survey->steps[i];
        for (guint k = 0; logout->is_logout && !logout->obstacle && k < logout->sent->len; k++) {
            if (survey_sent(logout, k)->is_secret &&
                survey_find_sent(step, survey_sent(logout, k)->text)) {
                catalogue_add(catalogue, (Variation){step, "after the logout", .after = logout});
                return;
            }
        }
    }
}

void vary_credentials(Catalogue *catalogue, const SurveyStep *step) {
    vary_all(catalogue, step);
    for (guint i = 0; i < step->places->len; i++) {
        if (survey_place(step, i)->is_secret)
            vary_each(catalogue, step, survey_place(step, i));
    }
    vary_user(catalogue, step, step->survey);
    for (guint i = 0; i < MIN(catalogue->surveys->len - 1, MOST_OTHER_USERS); i++)
        vary_user(catalogue, step, catalogue->surveys->pdata[i]);
    vary_session(catalogue, step);
}
