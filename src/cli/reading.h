// What the commands that read a whole source have in common.
#pragma once

#include "analyse/schema/shapes.h"
#include "cli/filter.h"
#include "cli/input.h"
#include "core/base/scratch_file.h"
#include "model/flow/list_maker.h"
#include "sanitise/source/visit.h"

// Call once it has been read. An empty corpus is an error; a capture may just have seen no traffic
// yet, which is a warning. Returns the exit status.
int reading_finish(const Input *input, uint64_t transactions, GError **error);

// The three readings that Shapes need, of the transactions that pass a filter.
typedef struct {
    SourceVisit visit;
    Shapes *shapes;
    ListMaker *makers[PIPELINE_MAX_THREADS];
    ScratchFile lists;            // one for each answer, made in the second reading
    CandidateChooser also_listed; // what else they must hold; may be NULL
    // If set, it is shown each transaction of the third reading.
    void (*observe)(void *context, const RoutedTransaction *routed);
    void *context;
} ShapeReading;

// The first. Returns the exit status, as reading_finish does.
int reading_preview_shapes(ShapeReading *reading, const Input *input, const Filter *filter,
                           Shapes *shapes, GError **error);

// The other two. One more visit may follow.
bool reading_find_shapes(ShapeReading *reading, GError **error);

// For each transaction of a later visit, in order: its answer's list, or absent.
Span reading_next_list(ShapeReading *reading, Transaction *transaction);

void reading_clear(ShapeReading *reading);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ShapeReading, reading_clear)
