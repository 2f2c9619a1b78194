// Passes over the markup in which a sparse walk would visit nothing of use; private to values/.
//
// A page is mostly that, but what is of use needs the elements around it. So a skim reads on until
// it meets such a thing, and then leads the walk to it through just the elements that are open.
#pragma once

#include "decode/values/tag.h"
#include "decode/values/walker.h"

enum {
    MAX_SKIMMED_DEPTH = 40
};

typedef struct {
    size_t from;     // where an element's content starts
    size_t to;       // where the walk is to go on within it
    size_t name_len; // of the element, unless it is the outermost
} SkippedRange;

// Set `count` and `taken` to 0.
typedef struct {
    SkippedRange ranges[MAX_SKIMMED_DEPTH + 1]; // outermost first
    size_t count;
    size_t taken;
} MarkupSkim;

// Whether the content of an element that hands nothing down may be skimmed.
bool markup_may_skim(const Scope *scope, const Tag *tag);

// Where to read on from `at`, which is in such an element. It enters at most `levels` others.
size_t markup_skim(MarkupSkim *skim, const Scope *scope, size_t at, size_t levels);
