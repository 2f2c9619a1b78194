#include "drive/player/step_names.h"

#include "core/base/terminal.h"

void name_step(Operations *operations, Step *step, Transaction *recorded) {
    g_autoptr(GString) name = g_string_new(NULL);
    g_autoptr(GString) action = g_string_new(NULL);
    operations_name(operations, recorded, name, action);
    step->endpoint = g_intern_string(name->str);
    if (action->len)
        span_append(g_string_append_c(name, ' '), span_of_buffer(action));
    step->operation = action->len ? g_intern_string(name->str) : step->endpoint;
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
