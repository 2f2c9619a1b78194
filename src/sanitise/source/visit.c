#include "sanitise/source/visit.h"

#include "core/base/terminal.h"

typedef struct {
    SourceVisit *visit;
    const char *doing;
    SourceVisitor as_read;
    void *context;
    uint64_t read;
    uint64_t chosen;
    GError *error;
} VisitReader;

typedef struct {
    SourceVisitor visitor;
    void *context;
} VisitStage;

static Produced read_chosen(void *context) {
    VisitReader *reader = context;
    const SourceVisit *visit = reader->visit;
    while (!visit->has_read || reader->read < visit->read) {
        Span line = SPAN_ABSENT;
        g_autoptr(Transaction) transaction =
            source_next_with_line(visit->source, visit->wants_lines ? &line : NULL, &reader->error);
        if (!transaction)
            break;
        if (visit->has_read)
            terminal_progress(reader->doing, reader->read, visit->read);
        reader->read++;
        uint64_t index = source_index(visit->source);
        if (visit->chooses && !visit->chooses(visit->filter, transaction, index))
            continue;
        reader->chosen++;
        SourceItem *item = arena_new(&transaction->arena, SourceItem, 1);
        *item = (SourceItem){transaction, .index = index, .line = line};
        if (reader->as_read)
            reader->as_read(item, reader->context);
        return (Produced){g_steal_pointer(&transaction), .note = item};
    }
    return (Produced){0};
}

static bool visit_batch(Batch *batch, void *context) {
    const VisitStage *stage = context;
    for (guint i = 0; i < batch->notes->len; i++) {
        SourceItem *item = batch->notes->pdata[i];
        item->thread = batch->thread;
        if (!stage->visitor(item, stage->context))
            return false;
    }
    return true;
}

bool source_visit_with(SourceVisit *visit, const char *doing, SourceVisitors visitors,
                       void *context, GError **error) {
    if (visit->has_read && !source_rewind(visit->source, error))
        return false;
    if (!visit->has_read)
        source_show_progress(visit->source, doing);
    VisitReader reader = {visit, doing, visitors.as_read, .context = context};
    const Stage stages[] = {{visit_batch, &(VisitStage){visitors.first, context}},
                            {visit_batch, &(VisitStage){visitors.second, context}}};
    Stage prepare = {visitors.prepare ? visit_batch : NULL,
                     &(VisitStage){visitors.prepare, context}};
    pipeline_run(read_chosen, &reader, prepare, stages, visitors.second ? 2 : 1);
    terminal_clear_status();
    if (!visit->has_read) {
        visit->read = reader.read;
        visit->chosen = reader.chosen;
    }
    visit->has_read = true;
    // A visitor that failed did so on an earlier transaction.
    if (reader.error)
        g_propagate_error(*error ? NULL : error, reader.error);
    return !reader.error;
}

bool source_visit(SourceVisit *visit, const char *doing, SourceVisitor first, SourceVisitor second,
                  void *context, GError **error) {
    return source_visit_with(visit, doing, (SourceVisitors){.first = first, .second = second},
                             context, error);
}
