#include "drive/explore/survey.h"

#include "core/base/words.h"
#include "core/message/placeholder.h"
#include "decode/values/walk.h"
#include "drive/check/needs.h"
#include "model/endpoint/endpoint.h"

enum {
    LONG_POLL_US = 500 * 1000,
    SHORTEST_NAME = 3,
    STEPS_TO_A_MAKER = 200
};

static bool is_asset(const Message *response) {
    Span type = response ? message_media_type(response) : SPAN_ABSENT;
    return name_has_word(type, "javascript css image font wasm");
}

static bool is_logout(Span path) {
    return span_find_nocase(path, SPAN("logout")) != SPAN_NOT_FOUND ||
           name_has_word(path, "signout logoff revoke") ||
           (name_has_word(path, "log sign") && name_has_word(path, "out"));
}

// RPC sends everything as POST.
static bool is_called_read(const Step *step, const Message *request) {
    const char *slash = memrchr(request->path.ptr, '/', request->path.len);
    Span name = message_is_grpc(request) && slash ? span_between(slash, span_end(request->path))
                                                  : step_action(step);
    Span verb;
    return name_take_word(&name, &verb) &&
           word_is_among(verb,
                         "get list search find query read describe fetch lookup count watch range");
}

// A sequence sends one request at a time, so whatever ended a long poll would never come.
static const char *obstacle_of(const Recording *recording, size_t position) {
    const Step *step = &recording->steps[position];
    Period time = recording->answers->results[position].time;
    if (!step->was_answered)
        return "it got no answer";
    bool has_waited = position + 1 < recording->count && time.to_us - time.from_us > LONG_POLL_US &&
                      step[1].request_events[0] < step->response_events[0];
    return has_waited ? "its answer waits for other requests" : NULL;
}

static bool is_known_secret(Redactor *redactor, const RequestPlace *place) {
    return place->text.len &&
           !(place->is_json && place->kind != NODE_STRING && place->kind != NODE_NUMBER) &&
           (redactor_knows(redactor, place->text) ||
            (place->is_header && (word_is_among(place->name, "Authorization") ||
                                  redactor_knows(redactor, text_after_scheme(place->text)))));
}

// A short secret is one only where the corpus would replace it.
static bool has_record(const Transaction *sanitised, const RequestPlace *place) {
    g_autoptr(GString) where = g_string_new(NULL);
    field_append_where(
        where, &(Field){ROLE_REQUEST, place->message, .part = place->part, .item = place->item});
    for (size_t i = 0; i < sanitised->redaction_count; i++) {
        if (span_equal(sanitised->redactions[i].where, span_of_buffer(where)) &&
            sanitised->redactions[i].item == place->item)
            return true;
    }
    return false;
}

static void read_step(Survey *survey, size_t position) {
    const Recording *recording = survey->recording;
    g_autoptr(Transaction) original = recording_original(recording, position);
    g_autoptr(Transaction) sanitised = run_transaction(recording->answers, position);
    Span path = arena_copy(&survey->arena, endpoint_path(original->request));
    SurveyStep *step = &survey->steps[position];
    *step =
        (SurveyStep){survey,
                     position,
                     &recording->steps[position],
                     arena_copy(&survey->arena, endpoint_method(original->request)),
                     path,
                     recording->answers->results[position].status,
                     .size = original->request->body.len +
                             (original->response ? original->response->body.len : 0),
                     .took_us = MAX(original->elapsed_us, 0),
                     .sent = g_array_new(FALSE, FALSE, sizeof(NeededValue)),
                     .places = places_of_request(&survey->arena, original),
                     .obstacle = obstacle_of(recording, position),
                     .is_write = recording->steps[position].is_write &&
                                 !is_called_read(&recording->steps[position], original->request),
                     .is_asset = is_asset(original->response),
                     .is_logout = is_logout(path)};
    for (guint i = 0; i < step->places->len; i++) {
        RequestPlace *place = &g_array_index(step->places, RequestPlace, i);
        place->is_secret =
            is_known_secret(survey->script->redactor, place) && has_record(sanitised, place);
    }
}

static void read_needs(Survey *survey, const Rules *rules) {
    g_autoptr(GArray) needs = needs_find(&survey->arena, survey->recording, rules);
    for (guint i = 0; i < needs->len; i++) {
        const Need *need = &g_array_index(needs, Need, i);
        bool is_secret = is_placeholder(need->text);
        Span text = is_secret ? redactor_value(survey->script->redactor, need->text) : need->text;
        SurveyStep *taker = &survey->steps[need->taker];
        if (need->giver >= need->taker || !text.len || survey_find_sent(taker, text))
            continue;
        survey->steps[need->giver].is_giver = true;
        g_array_append_val(taker->sent, ((NeededValue){&survey->steps[need->giver],
                                                       arena_copy(&survey->arena, text),
                                                       need->meaning, is_secret}));
    }
}

// PUT /files/a makes /files/a, and POST /repos {"name": "b"} makes /repos/b/issues.
static bool makes(const SurveyStep *write, const SurveyStep *step) {
    if (span_equal(write->method, SPAN("PUT")) && span_starts_with(step->path, write->path) &&
        (step->path.len == write->path.len || step->path.ptr[write->path.len] == '/'))
        return true;
    for (guint i = 0; i < write->places->len; i++) {
        const RequestPlace *name = survey_place(write, i);
        if (name->part != PART_BODY || name->kind != NODE_STRING || name->text.len < SHORTEST_NAME)
            continue;
        for (Span rest = step->path, segment; span_split(&rest, '/', &segment);) {
            if (span_equal(segment, name->text) &&
                span_find(write->path, segment) == SPAN_NOT_FOUND)
                return true;
        }
    }
    return false;
}

static const SurveyStep *find_maker(const SurveyStep *step) {
    for (size_t back = 1; back <= MIN(step->position, STEPS_TO_A_MAKER); back++) {
        const SurveyStep *write = step - back;
        if (write->is_write && status_is_success(write->status) && makes(write, step))
            return write;
    }
    return NULL;
}

Survey *survey_new(Script *script, const Rules *rules) {
    const Recording *recording = script->recordings->pdata[0];
    Survey *survey = g_new(Survey, 1);
    *survey = (Survey){.script = script,
                       .recording = recording,
                       .steps = g_new(SurveyStep, recording->count),
                       .count = recording->count};
    for (size_t i = 0; i < survey->count; i++) {
        read_step(survey, i);
        survey->steps[i].maker = find_maker(&survey->steps[i]);
    }
    read_needs(survey, rules);
    return survey;
}

void survey_free(Survey *survey) {
    for (size_t i = 0; i < survey->count; i++) {
        g_array_unref(survey->steps[i].sent);
        g_array_unref(survey->steps[i].places);
    }
    g_free(survey->steps);
    redactor_free(survey->script->redactor);
    script_free(survey->script);
    arena_clear(&survey->arena);
    g_free(survey);
}

const NeededValue *survey_find_sent(const SurveyStep *step, Span text) {
    for (guint i = 0; i < step->sent->len; i++) {
        if (span_equal(survey_sent(step, i)->text, text))
            return survey_sent(step, i);
    }
    return NULL;
}

void steps_add_with_needs(GPtrArray *steps, const SurveyStep *step) {
    if (!step || step->obstacle || g_ptr_array_find(steps, step, NULL))
        return;
    guint at = steps->len;
    while (at && ((const SurveyStep *)steps->pdata[at - 1])->step->index > step->step->index)
        at--;
    g_ptr_array_insert(steps, (gint)at, (void *)step);
    steps_add_with_needs(steps, step->maker);
    for (guint i = 0; i < step->sent->len; i++)
        steps_add_with_needs(steps, survey_sent(step, i)->giver);
}
