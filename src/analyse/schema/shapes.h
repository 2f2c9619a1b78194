// What the traffic shows of a protocol: its endpoints, what each takes and gives, and the state
// that links them. model.h has the results.
//
// It reads sanitised transactions three times. The first reading finds which values and requests
// come back, so that the others need look only at those. The second finds the endpoints.
#pragma once

#include "analyse/schema/model.h"
#include "model/flow/origins.h"
#include "model/rules/rules.h"

typedef struct Shapes Shapes;

typedef enum {
    SHAPES_BY_HOST,      // as the next, and so is each host's, if there are several
    SHAPES_BY_OPERATION, // each action is an Endpoint of its own
    SHAPES_BY_ENDPOINT   // the actions of a method and path are merged, as OpenAPI needs
} ShapeGrouping;

// `rules` may be NULL, and must outlive it.
Shapes *shapes_new(const Rules *rules, ShapeGrouping grouping);

// Give every transaction to shapes_preview, then each again, in the same order, to shapes_learn,
// and again to shapes_add. Then call shapes_finish. None changes or keeps the transaction.
void shapes_preview(Shapes *shapes, Transaction *transaction);

// A list must hold the candidates that are among origins_sent; it may be absent.
void shapes_learn(Shapes *shapes, Transaction *transaction, Span answer_list);

// `index` is its INDEX.
void shapes_add(Shapes *shapes, Transaction *transaction, uint64_t index);

void shapes_finish(Shapes *shapes);

// The halves of two of those, for two threads. The first half of a transaction goes before its
// second, and may be far ahead of it. What the one gives the other is in the transaction's arena.
void shapes_preview_sent(Shapes *shapes, Transaction *transaction);
void shapes_preview_repeats(Shapes *shapes, Transaction *transaction);

typedef struct {
    RoutedTransaction routed; // the caller may give it a list
    Span name;                // of its endpoint; absent without a request
    Endpoint *endpoint;       // NULL without a request
    GArray parameters;        // in the arena, so not for GLib's functions
} ShapeSample;

ShapeSample *shapes_add_messages(Shapes *shapes, Transaction *transaction, uint64_t index,
                                 JsonCheck answer_check);
void shapes_add_state(Shapes *shapes, const ShapeSample *sample);

const ShapeModel *shapes_findings(const Shapes *shapes);

// The variables behind the links. The Shapes own it.
const Origins *shapes_origins(const Shapes *shapes);

// For any transaction, after the second reading. `name` becomes that of its endpoint, such as
// "GET /trade/{id}", or absent if it has no request. Both are valid until the next call.
RoutedTransaction shapes_route(Shapes *shapes, Transaction *transaction, uint64_t index,
                               Span *name);

// The same, but it lasts as long as the transaction, in whose arena it is. It has no `endpoint`.
ShapeSample *shapes_keep_route(Shapes *shapes, Transaction *transaction, uint64_t index);

void shapes_free(Shapes *shapes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Shapes, shapes_free)
