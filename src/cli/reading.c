#include "cli/reading.h"

#include "core/base/error.h"
#include "core/base/terminal.h"

int reading_finish(const Input *input, uint64_t transactions, GError **error) {
    if (*error)
        return EXIT_TROUBLE;
    if (!transactions && !source_is_capture(input->source)) {
        (void)fail_with(error,
                        "%s is empty: it has no line 1; record a visit and run 'ofcap extract'",
                        input->path);
        return EXIT_TROUBLE;
    }
    if (!transactions)
        terminal_warn("%s holds no transactions", input->path);
    return source_report(input->source) ? EXIT_FINDING : EXIT_FINE;
}
