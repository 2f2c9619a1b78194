// What the commands that read a whole source have in common.
#pragma once

#include "analyse/schema/shapes.h"
#include "cli/filter.h"
#include "cli/input.h"
#include "model/flow/answer_lists.h"
#include "sanitise/source/visit.h"

// Call once it has been read. An empty corpus is an error; a capture may just have seen no traffic
// yet, which is a warning. Returns the exit status.
int reading_finish(const Input *input, uint64_t transactions, GError **error);

// The three readings that Shapes need, of the transactions that pass a filter.
typedef struct {
    SourceVisit visit;
    Shapes *shapes;
    AnswerLists *lists; // made in the second
    // If set, it is shown each transaction of the third, and says what else the lists must hold.
    void (*observe)(void *context, const RoutedTransaction *routed);
    CandidateKeeping (*also_listed)(const Candidate *candidate);
    void *context;
} ShapeReading;

// The first. Returns the exit status, as reading_finish does.
int reading_preview_shapes(ShapeReading *reading, const Input *input, const Filter *filter,
                           Shapes *shapes, GError **error);

// The other two.
bool reading_find_shapes(ShapeReading *reading, GError **error);

void reading_clear(ShapeReading *reading);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ShapeReading, reading_clear)
