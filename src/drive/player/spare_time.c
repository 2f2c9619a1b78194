#include "drive/player/spare_time.h"

// An answer that comes during the work is taken to be in time, and the next request waits. So the
// work should be short, and the timeout far longer.
enum {
    LARGEST_HELD = 512 * 1024, // of a step's two transactions
    LARGEST_OBSERVED = 4 * 1024 * 1024,
    SHORTEST_TIMEOUT_MS = 5000
};

// The verdict grows with each step. That of any more waits until the schedule has been freed.
enum {
    MOST_OBSERVED = 250000
};

// A pace is kept to the millisecond, and a conversation is not over when its step is.
static bool has_spare_time(const PlayOptions *options, const Playing *playing) {
    for (size_t i = 0; playing->observer.take && i < playing->recording->count; i++) {
        if (playing->recording->steps[i].is_conversation)
            return false;
    }
    return playing->observer.take && options->speed <= 0 &&
           options->timeout_ms >= SHORTEST_TIMEOUT_MS;
}

void spare_time_init(SpareTime *spare, const PlayOptions *options, const Playing *playing,
                     Run *run) {
    *spare = (SpareTime){playing, run,
                         .observable =
                             has_spare_time(options, playing) ? MIN(run->count, MOST_OBSERVED) : 0};
    run->recorded = spare->observable ? playing->recording->answers : NULL;
}

static void store(const SpareTime *spare, const HeldStep *held) {
    if (held->recorded.is_sanitised)
        run_store_beside(spare->run, held->position, held->answer, held->recorded.original);
    else
        transaction_store(spare->run->store, held->position, held->answer);
}

static void release(HeldStep *held) {
    parsed_answers_clear(&held->parsed);
    g_clear_pointer(&held->answer, transaction_free);
    g_clear_pointer(&held->recorded.original, transaction_free);
}

static void make_room(const SpareTime *spare, HeldStep *held) {
    if (held->answer)
        store(spare, held);
    release(held);
}

HeldStep *spare_time_hold(SpareTime *spare, size_t position, LoadedStep *recorded,
                          Transaction *answer) {
    size_t size = recorded->original->arena.size + (answer ? answer->arena.size : 0);
    if (size > LARGEST_OBSERVED)
        spare->observable = MIN(spare->observable, position);
    if (!answer || position >= spare->observable || size > LARGEST_HELD)
        return NULL;
    HeldStep *held = &spare->held[position % HELD_STEPS];
    make_room(spare, held);
    held->position = position;
    held->recorded = *recorded;
    held->answer = answer;
    recorded->original = NULL;
    return held;
}

bool spare_time_observe(SpareTime *spare) {
    size_t position = spare->observed;
    if (position >= spare->observable)
        return false;
    HeldStep *held = &spare->held[position % HELD_STEPS];
    bool is_held = held->answer && held->position == position;
    g_autoptr(Transaction) recorded =
        is_held && held->recorded.is_sanitised
            ? NULL
            : run_transaction(spare->playing->recording->answers, position);
    g_autoptr(Transaction) answer = is_held ? NULL : run_transaction(spare->run, position);
    EndedStep step = {position, recorded ?: held->recorded.original, answer, NULL};
    if (is_held) {
        store(spare, held);
        step.answer = held->answer;
        step.parsed = &held->parsed;
    }
    spare->playing->observer.take(spare->run, &step, spare->playing->observer.context);
    if (is_held)
        release(held);
    spare->observed++;
    return true;
}

void spare_time_finish(SpareTime *spare) {
    for (size_t i = 0; i < HELD_STEPS; i++)
        make_room(spare, &spare->held[i]);
}
