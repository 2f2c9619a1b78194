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

static bool preview_sent(SourceItem *item, void *shapes) {
    shapes_preview_sent(shapes, item->transaction);
    return true;
}

static bool preview_repeats(SourceItem *item, void *shapes) {
    shapes_preview_repeats(shapes, item->transaction);
    return true;
}

int reading_preview_shapes(ShapeReading *reading, const Input *input, const Filter *filter,
                           Shapes *shapes, GError **error) {
    *reading = (ShapeReading){{input->source, passes, .filter = filter}, .shapes = shapes};
    source_visit(&reading->visit, "reading requests", preview_sent, preview_repeats, shapes, error);
    return reading_finish(input, reading->visit.read, error);
}

static bool list_answer(SourceItem *item, void *context) {
    const ShapeReading *reading = context;
    Span *list = item->note = arena_new(&item->transaction->arena, Span, 1);
    *list = list_maker_make(reading->makers[item->thread], item->transaction);
    return true;
}

// A list points into its body, and a later reading may find that the source has been replaced.
static uint64_t list_key(const Transaction *transaction) {
    return transaction->response ? span_hash(transaction->response->body) : 0;
}

static bool learn_endpoint(SourceItem *item, void *context) {
    ShapeReading *reading = context;
    const Span *list = item->note;
    shapes_learn(reading->shapes, item->transaction, *list);
    scratch_file_put(&reading->lists, list_key(item->transaction), *list);
    return true;
}

static bool check_answer(SourceItem *item, void *context G_GNUC_UNUSED) {
    item->note = GUINT_TO_POINTER(message_check_json(item->transaction->response));
    return true;
}

static bool add_messages(SourceItem *item, void *context) {
    const ShapeReading *reading = context;
    item->note = shapes_add_messages(reading->shapes, item->transaction, item->index,
                                     (JsonCheck)GPOINTER_TO_UINT(item->note));
    return true;
}

Span reading_next_list(ShapeReading *reading, Transaction *transaction) {
    return scratch_file_next(&reading->lists, list_key(transaction), &transaction->arena);
}

static bool add_state(SourceItem *item, void *context) {
    ShapeReading *reading = context;
    ShapeSample *sample = item->note;
    sample->routed.answer_list = reading_next_list(reading, item->transaction);
    shapes_add_state(reading->shapes, sample);
    if (reading->observe)
        reading->observe(reading->context, &sample->routed);
    return true;
}

bool reading_find_shapes(ShapeReading *reading, GError **error) {
    for (size_t i = 0; i < PIPELINE_MAX_THREADS; i++)
        reading->makers[i] =
            list_maker_new(origins_sent(shapes_origins(reading->shapes)), reading->also_listed);
    if (!source_visit_with(&reading->visit, "finding endpoints",
                           (SourceVisitors){.prepare = list_answer, .first = learn_endpoint},
                           reading, error))
        return false;
    scratch_file_rewind(&reading->lists);
    if (!source_visit_with(
            &reading->visit, "finding shapes",
            (SourceVisitors){.prepare = check_answer, .first = add_messages, .second = add_state},
            reading, error))
        return false;
    scratch_file_rewind(&reading->lists);
    shapes_finish(reading->shapes);
    return true;
}

void reading_clear(ShapeReading *reading) {
    for (size_t i = 0; i < PIPELINE_MAX_THREADS; i++)
        g_clear_pointer(&reading->makers[i], list_maker_free);
    scratch_file_clear(&reading->lists);
}
