// The values that a reader can follow, and the places where they stand: the variables that flow
// found, placeholders and ids. page/scripts/places.js reads what this writes.
#pragma once

#include "analyse/schema/shapes.h"
#include "core/json/writer.h"
#include "model/flow/list_maker.h"
#include "report/html/page_places.h"

typedef struct PageValues PageValues;

// `shapes` must outlive it.
PageValues *page_values_new(Shapes *shapes);

// What an answer's list must hold for the next two, besides the values of origins_sent.
CandidateKeeping page_values_keeping(const Candidate *candidate);

// Give it every transaction before any is written, so that an id is also found where nothing calls
// it one.
void page_values_learn(PageValues *values, const RoutedTransaction *routed);

// Writes "values": for each part such as "response.body", a list of {value, at}. A place may have:
//   variable    a number, where the text alone does not say which thing it is
//   issued      true where an answer first gave a value that was sent back
//   start, end  where such a value stands in a body of markup, in UTF-16 units
// `shown` lacks the bodies that the page leaves out; of those, only the variables are written.
// Several threads may do it at once, each with its own `places` and `without_places`.
void page_values_write(const PageValues *values, PagePlaces *places, SeenFields *without_places,
                       JsonWriter *json, const RoutedTransaction *routed, const Transaction *shown);

// Appends what that wrote, with numbers for its variables. Give it the transactions in order.
void page_values_append(PageValues *values, GString *out, Span written);

// Writes "link_values": for each of the shapes' links, its first few {value, variable, from_index,
// index}.
void page_values_write_links(PageValues *values, JsonWriter *json);

void page_values_free(PageValues *values);
