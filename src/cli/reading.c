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

static bool passes(const void *filter, const Transaction *transaction, uint64_t index) {
    return filter_matches(filter, transaction, index);
}

static bool preview_endpoint(SourceItem *item, void *shapes) {
    shapes_preview_endpoint(shapes, item->transaction);
    return true;
}

static bool preview_state(SourceItem *item, void *shapes) {
    shapes_preview_state(shapes, item->transaction);
    return true;
}

int reading_preview_shapes(ShapeReading *reading, const Input *input, const Filter *filter,
                           Shapes *shapes, GError **error) {
    *reading = (ShapeReading){{input->source, passes, .filter = filter}, .shapes = shapes};
    source_visit(&reading->visit, "finding endpoints", preview_endpoint, preview_state, shapes,
                 error);
    return reading_finish(input, reading->visit.read, error);
}

static bool add_messages(SourceItem *item, void *context) {
    const ShapeReading *reading = context;
    item->note = shapes_add_messages(reading->shapes, item->transaction, item->index);
    if (reading->observe)
        reading->observe(reading->context, item->transaction);
    return true;
}

static bool add_state(SourceItem *item, void *reading) {
    shapes_add_state(((ShapeReading *)reading)->shapes, item->note);
    return true;
}

bool reading_find_shapes(ShapeReading *reading, GError **error) {
    if (!source_visit(&reading->visit, "finding shapes", add_messages, add_state, reading, error))
        return false;
    shapes_finish(reading->shapes);
    return true;
}
