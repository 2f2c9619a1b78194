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
    uint64_t read;
    uint64_t chosen;
    GError *error;
    uint64_t index;  // of the latest that came from the copy
    uint64_t copied; // bytes, at most
    uint64_t allowed;
} VisitReader;

typedef struct {
    SourceVisitor visitor;
    void *context;
} VisitStage;

static Transaction *with_item(Transaction *transaction, uint64_t index, void **note) {
    SourceItem *item = *note = arena_new(&transaction->arena, SourceItem, 1);
    *item = (SourceItem){transaction, .index = index};
    return transaction;
}

// A store that the disk refuses would grow in memory.
static void add_to_copy(VisitReader *reader, const Transaction *transaction, uint64_t index) {
    Store **copy = &reader->visit->copy;
    reader->copied += sizeof *transaction + transaction->arena.size;
    if (reader->copied > reader->allowed &&
        !scratch_space_allows(reader->allowed = reader->copied + COPY_STEP))
        g_clear_pointer(copy, store_unref);
    else
        transaction_store(*copy, index, transaction);
}

static Transaction *read_copy(void *context, void **note) {
    VisitReader *reader = context;
    const SourceVisit *visit = reader->visit;
    while (reader->chosen < visit->chosen) {
        Transaction *transaction = transaction_load(visit->copy, ++reader->index);
        if (transaction) {
            terminal_progress(reader->doing, reader->chosen++, visit->chosen);
            return with_item(transaction, reader->index, note);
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
        if (visit->copy)
            add_to_copy(reader, transaction, index);
        return with_item(g_steal_pointer(&transaction), index, note);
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

static bool run_visit(SourceVisit *visit, const char *doing, Stage prepare, const Stage *stages,
                      size_t count, GError **error) {
    if (visit->has_read && !source_rewind(visit->source, error))
        return false;
    if (!visit->has_read)
        source_show_progress(visit->source, doing);
    VisitReader reader = {.visit = visit, .doing = doing};
    pipeline_run_prepared(visit->has_read && visit->copy ? read_copy : read_chosen, &reader,
                          prepare, stages, count);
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
    const Stage stages[] = {{visit_batch, &(VisitStage){first, context}},
                            {visit_batch, &(VisitStage){second, context}}};
    return run_visit(visit, doing, (Stage){0}, stages, second ? 2 : 1, error);
}

bool source_visit_prepared(SourceVisit *visit, const char *doing, SourceVisitor prepare,
                           SourceVisitor visitor, void *context, GError **error) {
    return run_visit(visit, doing, (Stage){visit_batch, &(VisitStage){prepare, context}},
                     &(Stage){visit_batch, &(VisitStage){visitor, context}}, 1, error);
}
