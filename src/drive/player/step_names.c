#include "drive/player/step_names.h"

#include "core/base/terminal.h"

void name_step(Operations *operations, Step *step, Transaction *recorded) {
    OperationNames names = operations_intern(operations, recorded);
    step->endpoint = names.endpoint;
    step->operation = names.operation;
}

void name_steps(Operations *operations, const Recording *recording) {
    for (size_t i = 0; i < recording->count; i++) {
        if (recording->steps[i].endpoint)
            continue;
        g_autoptr(Transaction) recorded = run_transaction(recording->answers, i);
        name_step(operations, &recording->steps[i], recorded);
        terminal_progress("finding endpoints", i, recording->count);
    }
}
