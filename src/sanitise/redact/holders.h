// Searches the text of each value of a field, and tells which value holds each find most closely.
#pragma once

#include "decode/values/walk.h"

// The first find in `text`, or absent. `kind` is the searcher's own.
typedef Span (*TextSearch)(Span text, int *kind, void *context);

// `found` is a part of the text of `value`. In free text, that is a nameless mention of the field.
typedef void (*HolderVisitor)(const Value *value, Span found, int kind, void *context);

void holders_search(const Field *field, TextSearch search, HolderVisitor visit, void *context);
