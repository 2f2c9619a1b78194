// The places of one part of a transaction, such as the request's headers, on their way to the page.
// page_values.h describes the JSON.
#pragma once

#include "core/json/writer.h"

typedef struct {
    Span value;
    Span at;
    uint64_t hash;     // of the value
    uint64_t variable; // 0 if the value is the same anywhere
    bool is_issued;
    size_t start; // in markup, of a value that is not the same anywhere; in UTF-16 units
    size_t end;
} ValuePlace;

typedef struct PagePlaces PagePlaces;

PagePlaces *page_places_new(void);

// Keeps a copy, unless the value's latest place is the same one. With `any_name`, that may be so
// under another `at`.
void page_places_add(PagePlaces *places, ValuePlace place, bool any_name);

bool page_places_are_empty(const PagePlaces *places);

// A buffer for the caller, which no other function here touches.
GString *page_places_scratch(const PagePlaces *places);

// Writes them as a list, and forgets them. Variables are numbered in the order of the whole page,
// so each is written as a NUL and its eight bytes.
void page_places_write(PagePlaces *places, JsonWriter *json, const char *key);

void page_places_free(PagePlaces *places);
