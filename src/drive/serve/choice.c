#include "drive/serve/choice.h"

#include "core/base/words.h"
#include "model/endpoint/endpoint.h"

enum {
    MOST_TRIED_FOR_A_MISS = 2000,
    FURTHEST_COUNTED = 256, // steps
    WRITE_COST = 2,
    FAILED_WRITE_COST = 1
};

static Matching matching_of(const Question *question, ServedClient *client,
                            const ServedStep *step) {
    const Transaction *recorded = step->recorded;
    return (Matching){
        question->served,
        question->clients,
        client,
        step,
        question->live,
        {{recorded->time_us, recorded->time_us}, transaction_capture_start_us(recorded)},
        .now_us = question->now_us};
}

// Of the writes that `step` follows from, those from that position on.
static uint32_t count_writes_from(const Served *served, const ServedStep *step, uint32_t from,
                                  uint32_t most) {
    uint32_t count = 0;
    for (uint32_t i = from; step->position - from <= FURTHEST_COUNTED && i < step->position; i++)
        count += step_follows_from(step, &served->steps[i]);
    return step->position - from <= FURTHEST_COUNTED ? count : most;
}

// A write that the client has passed over is no longer awaited.
static void weigh_history(const Served *served, const ServedClient *client, Choice *choice) {
    const ServedStep *step = choice->step;
    uint32_t in_capture = 0;
    uint32_t later = 0;
    uint32_t reached = 0;
    choice->missing = step->writes_before;
    for (guint i = 0; client && i < client->writes->len; i++) {
        const ServedStep *write = &served->steps[g_array_index(client->writes, uint32_t, i)];
        if (write->capture != step->capture)
            continue;
        in_capture++;
        reached = MAX(reached, MIN(write->position + 1, step->position));
        if (write->position >= step->position)
            later += write->has_failed ? FAILED_WRITE_COST : WRITE_COST;
        else
            choice->missing -= step_follows_from(step, write);
    }
    uint32_t elsewhere = client ? client->write_count - MIN(client->write_count, in_capture) : 0;
    uint32_t awaited = reached && choice->missing
                           ? count_writes_from(served, step, reached, choice->missing)
                           : choice->missing;
    choice->history = (awaited + elsewhere) * WRITE_COST + later;
    choice->is_played = client_has_played(client, step);
    choice->is_elsewhere = client && client->latest && client->latest->capture != step->capture;
}

static Choice try_step(const Question *question, ServedClient *client, size_t position,
                       bool counts_all) {
    Choice choice = {.step = served_step(question->served, position)};
    const Transaction *recorded = choice.step->recorded;
    Matching matching = matching_of(question, client, choice.step);
    matching.counts_all = counts_all;
    choice.likeness = values_match(&matching, &choice.step->values, &question->values);
    choice.likeness.distance += transaction_is_websocket(recorded) && !question->is_websocket;
    // An answer that the recorded client did not wait for is the last resort.
    choice.likeness.doubts +=
        !choice.step->step->is_conversation && !choice.step->step->was_dropped &&
        (!recorded->response || !recorded->response->complete || !recorded->response->body.ptr);
    if (counts_all || !choice.likeness.distance)
        weigh_history(question->served, client, &choice);
    return choice;
}

// Answers with the same history are given in their order, as for polling, and then the last again.
static int best_first(const void *left, const void *right) {
    const Choice *a = left;
    const Choice *b = right;
    uint32_t keys[][2] = {
        {a->likeness.distance, b->likeness.distance},
        {a->likeness.doubts, b->likeness.doubts},
        {a->history, b->history},
        {a->missing, b->missing},
        {a->is_elsewhere, b->is_elsewhere},
        {a->likeness.minor_doubts, b->likeness.minor_doubts},
        {a->is_played, b->is_played},
        {a->is_played ? 0 : a->likeness.hints, b->is_played ? 0 : b->likeness.hints},
        {a->is_played ? b->step->position : a->step->position,
         a->is_played ? a->step->position : b->step->position}};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? -1 : 1;
    }
    return 0;
}

// The first of `positions` that is past the client's latest step.
static guint client_place(const GArray *positions, const ServedClient *client) {
    guint low = 0;
    for (guint high = client && client->latest ? positions->len : 0; low < high;) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(positions, uint32_t, middle) <= client->latest->position)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool add_if_matches(const Question *question, ServedClient *client, uint32_t position,
                           GArray *choices) {
    Choice choice = try_step(question, client, position, false);
    if (!choice.likeness.distance)
        g_array_append_val(choices, choice);
    return !choice.likeness.distance;
}

static void find_on_route(const Question *question, ServedClient *client, RouteKind kind,
                          GArray *choices) {
    const GArray *positions = served_route(question->served, question->live->request, kind);
    if (!positions)
        return;
    guint place = client_place(positions, client);
    for (guint i = place, found = 0; i < positions->len && found < MATCHES_EACH_WAY; i++)
        found += add_if_matches(question, client, g_array_index(positions, uint32_t, i), choices);
    for (guint i = place, found = 0; i-- > 0 && found < MATCHES_EACH_WAY;)
        found += add_if_matches(question, client, g_array_index(positions, uint32_t, i), choices);
}

void choices_find(const Question *question, ServedClient *client, GArray *choices) {
    g_array_set_size(choices, 0);
    if (client && client->has_own_values) {
        find_on_route(question, client, ROUTE_ANY, choices);
    } else {
        find_on_route(question, client, ROUTE_EXACT, choices);
        find_on_route(question, client, ROUTE_VARYING, choices);
    }
    if (choices->len > 1)
        g_array_sort(choices, best_first);
}

// Recordings often begin alike, so a write counts in each that has it.
static void play_elsewhere(ServedClient *client, const GArray *choices) {
    for (guint i = 1; i < choices->len; i++) {
        const Choice *choice = &g_array_index(choices, Choice, i);
        bool is_first = !choice->is_played;
        for (guint j = 0; j < i && is_first; j++)
            is_first = g_array_index(choices, Choice, j).step->capture != choice->step->capture;
        if (is_first)
            client_play(client, choice->step);
    }
}

void choices_play(const Question *question, ServedClient *client, const GArray *choices,
                  Arena *arena, GArray *call_ids) {
    const Choice *best = &g_array_index(choices, Choice, 0);
    ServedStep *step = best->step;
    Matching matching = matching_of(question, client, step);
    matching.counts_all = true;
    matching.arena = arena;
    matching.call_ids = call_ids;
    values_match(&matching, &step->values, &question->values);
    if (step->is_write && !best->is_played) {
        client->write_count++;
        play_elsewhere(client, choices);
    }
    client_play(client, step);
    client->latest = step;
    client->has_logged_in |= step->is_login;
    step->was_asked = true;
}

static void keep_nearer(const Question *question, ServedClient *client, size_t position,
                        Choice *nearest) {
    Choice choice = try_step(question, client, position, true);
    if (choice.likeness.distance && (!nearest->step || best_first(&choice, nearest) < 0))
        *nearest = choice;
}

static Choice nearest_on_route(const Question *question, ServedClient *client) {
    Choice nearest = {0};
    for (RouteKind kind = ROUTE_EXACT; kind <= ROUTE_ANY; kind++) {
        const GArray *positions = served_route(question->served, question->live->request, kind);
        for (guint i = 0; positions && i < MIN(positions->len, MOST_TRIED_FOR_A_MISS); i++)
            keep_nearer(question, client, g_array_index(positions, uint32_t, i), &nearest);
    }
    return nearest;
}

Choice choice_similar_write(const Question *question, ServedClient *client) {
    if (endpoint_method_only_reads(question->live->request))
        return (Choice){0};
    Choice nearest = nearest_on_route(question, client);
    return nearest.step && nearest.step->is_write && !nearest.step->has_failed &&
                   nearest.likeness.distance < FAR_ID
               ? nearest
               : (Choice){0};
}

Choice choice_nearest(const Question *question, ServedClient *client) {
    const Served *served = question->served;
    Choice nearest = nearest_on_route(question, client);
    g_autoptr(GHashTable) operations = g_hash_table_new(NULL, NULL);
    for (size_t i = 0;
         i < served->recording->count && g_hash_table_size(operations) < MOST_TRIED_FOR_A_MISS;
         i++) {
        if (g_hash_table_add(operations, (void *)served->steps[i].step->operation))
            keep_nearer(question, client, i, &nearest);
    }
    return nearest;
}
