#include "sanitise/source/visit.h"

#include "core/base/scratch_file.h"
#include "core/base/terminal.h"
#include "core/message/stored.h"

enum {
    COPY_STEP = 16 << 20 // bytes between two looks at the disk
};

typedef struct {
    SourceVisit *visit;
    const char *doing;
    SourceVisitor as_read;
    void *context;
    uint64_t read;
    uint64_t chosen;
    GError *error;
    uint64_t index; // of the latest that came from the copy
} VisitReader;

typedef struct {
    Store *copy;
    uint64_t size; // in bytes, at most
    uint64_t allowed;
} CopyWriter;

typedef struct {
    SourceVisitor visitor;
    void *context;
} VisitStage;

static Transaction *with_item(const VisitReader *reader, Transaction *transaction, uint64_t index,
                              void **note) {
    SourceItem *item = *note = arena_new(&transaction->arena, SourceItem, 1);
    *item = (SourceItem){transaction, .index = index};
    if (reader->as_read)
        reader->as_read(item, reader->context);
    return transaction;
}

// A store that the disk refuses would grow in memory.
static bool add_to_copy(SourceItem *item, void *context) {
    CopyWriter *writer = context;
    writer->size += sizeof(Transaction) + item->transaction->arena.size;
    if (writer->copy && writer->size > writer->allowed &&
        !scratch_space_allows(writer->allowed = writer->size + COPY_STEP))
        g_clear_pointer(&writer->copy, store_unref);
    if (writer->copy)
        transaction_store(writer->copy, item->index, item->transaction);
    return true;
}

static Transaction *read_copy(void *context, void **note) {
    VisitReader *reader = context;
    const SourceVisit *visit = reader->visit;
    while (reader->chosen < visit->chosen) {
        Transaction *transaction = transaction_load(visit->copy, ++reader->index);
        if (transaction) {
            terminal_progress(reader->doing, reader->chosen++, visit->chosen);
            return with_item(reader, transaction, reader->index, note);
        }
    }
    return NULL;
}

static Transaction *read_chosen(void *context, void **note) {
    VisitReader *reader = context;
    const SourceVisit *visit = reader->visit;
    while (!visit->has_read || reader->read < visit->read) {
        g_autoptr(Transaction) transaction = source_next(visit->source, &reader->error);
        if (!transaction)
            break;
        if (visit->has_read)
            terminal_progress(reader->doing, reader->read, visit->read);
        reader->read++;
        uint64_t index = source_index(visit->source);
        if (visit->chooses && !visit->chooses(visit->filter, transaction, index))
            continue;
        reader->chosen++;
        return with_item(reader, g_steal_pointer(&transaction), index, note);
    }
    return NULL;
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
    CopyWriter writer = {.copy = visit->copy};
    const Stage stages[] = {{visit_batch, &(VisitStage){add_to_copy, &writer}},
                            {visit_batch, &(VisitStage){visitors.first, context}},
                            {visit_batch, &(VisitStage){visitors.second, context}}};
    const Stage *start = stages + (visit->has_read || !visit->copy);
    const Stage *end = stages + G_N_ELEMENTS(stages) - !visitors.second;
    Stage prepare = {visitors.prepare ? visit_batch : NULL,
                     &(VisitStage){visitors.prepare, context}};
    pipeline_run_prepared(visit->has_read && visit->copy ? read_copy : read_chosen, &reader,
                          prepare, start, (size_t)(end - start));
    visit->copy = writer.copy;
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
