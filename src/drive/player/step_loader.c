#include "drive/player/step_loader.h"

#include "drive/player/client_time.h"
#include "drive/player/script.h"

enum {
    LARGEST_SEARCHED_AHEAD = 512 * 1024 // an answer may be waiting meanwhile
};

static LoadedStep load(const Recording *recording, size_t position) {
    Transaction *own = recording_own_original(recording, position);
    return (LoadedStep){own ?: run_transaction(recording->answers, position), !own, false};
}

LoadedStep step_loader_take(StepLoader *loader, size_t position) {
    LoadedStep upcoming = loader->upcoming;
    if (!upcoming.original || loader->upcoming_position != position)
        return load(loader->recording, position);
    loader->upcoming.original = NULL;
    return upcoming;
}

void step_loader_read_ahead(StepLoader *loader, size_t position) {
    LoadedStep *upcoming = &loader->upcoming;
    if (position == loader->recording->count ||
        (upcoming->original && loader->upcoming_position == position))
        return;
    transaction_free(upcoming->original);
    *upcoming = load(loader->recording, loader->upcoming_position = position);
    upcoming->lacks_times = upcoming->original->arena.size <= LARGEST_SEARCHED_AHEAD &&
                            request_lacks_times(upcoming->original, &loader->timeless);
}

void step_loader_clear(StepLoader *loader) {
    g_clear_pointer(&loader->upcoming.original, transaction_free);
}
