#include "drive/explore/read_back.h"

enum {
    MOST_READ_BACKS = 4,
    REACH = 200, // steps on either side
    SCORE_NEXT = 8,
    SCORE_SAME_THING = 6,
    SCORE_READ_AGAIN = 3
};

typedef struct {
    const SurveyStep *step;
    unsigned score;
} ScoredRead;

static bool can_read(const SurveyStep *read, const SurveyStep *write, size_t anchor) {
    if (read->is_write || read->obstacle || read->is_asset || read->is_logout)
        return false;
    for (guint i = 0; i < read->sent->len; i++) {
        const SurveyStep *giver = survey_sent(read, i)->giver;
        if (giver != write && giver->position >= anchor)
            return false;
    }
    return true;
}

static unsigned score_of(const SurveyStep *read, const SurveyStep *write,
                         const SurveyStep *next_write) {
    unsigned score = read > write && read < next_write ? SCORE_NEXT : 0;
    bool is_same_thing = read->maker && (read->maker == write || read->maker == write->maker);
    for (guint i = 0; i < read->sent->len; i++) {
        const NeededValue *sent = survey_sent(read, i);
        is_same_thing |=
            sent->giver == write || (!sent->is_secret && survey_find_sent(write, sent->text));
    }
    for (size_t i = 0;
         i < MIN(read->path.len, write->path.len) && read->path.ptr[i] == write->path.ptr[i]; i++)
        score += read->path.ptr[i] == '/' || i + 1 == MIN(read->path.len, write->path.len);
    return score + is_same_thing * SCORE_SAME_THING;
}

static int highest_score_first(const void *a, const void *b) {
    return (int)((const ScoredRead *)b)->score - (int)((const ScoredRead *)a)->score;
}

GPtrArray *read_backs_of(const SurveyStep *write, size_t anchor) {
    const Survey *survey = write->survey;
    const SurveyStep *end = survey->steps + MIN(survey->count, write->position + REACH);
    const SurveyStep *next_write = write + 1;
    while (next_write < end && !next_write->is_write)
        next_write++;
    g_autoptr(GArray) reads = g_array_new(FALSE, FALSE, sizeof(ScoredRead));
    for (const SurveyStep *read = write - MIN(write->position, REACH); read < end; read++) {
        if (!can_read(read, write, anchor))
            continue;
        ScoredRead scored = {read, score_of(read, write, next_write)};
        ScoredRead *same = (ScoredRead *)reads->data;
        while (same < (ScoredRead *)reads->data + reads->len &&
               same->step->step->operation != read->step->operation)
            same++;
        if (same == (ScoredRead *)reads->data + reads->len)
            g_array_append_val(reads, scored);
        else if (scored.score + SCORE_READ_AGAIN > same->score) // a client reads again what changes
            *same = (ScoredRead){read, scored.score + SCORE_READ_AGAIN};
    }
    g_array_sort(reads, highest_score_first);
    GPtrArray *chosen = g_ptr_array_new();
    for (guint i = 0; i < MIN(reads->len, MOST_READ_BACKS); i++)
        g_ptr_array_add(chosen, (void *)g_array_index(reads, ScoredRead, i).step);
    return chosen;
}
