// What the commands that read a whole source have in common.
#pragma once

#include "analyse/schema/shapes.h"
#include "cli/filter.h"
#include "cli/input.h"
#include "sanitise/source/visit.h"

// Call once it has been read. An empty corpus is an error; a capture may just have seen no traffic
// yet, which is a warning. Returns the exit status.
int reading_finish(const Input *input, uint64_t transactions, GError **error);

// The two readings that Shapes need, of the transactions that pass a filter.
typedef struct {
    SourceVisit visit;
    Shapes *shapes;
    // If set, it is shown each transaction of the second reading, and may use shapes_route.
    void (*observe)(void *context, Transaction *transaction);
    void *context;
} ShapeReading;

// The first. Returns the exit status, as reading_finish does.
int reading_preview_shapes(ShapeReading *reading, const Input *input, const Filter *filter,
                           Shapes *shapes, GError **error);
bool reading_find_shapes(ShapeReading *reading, GError **error);
