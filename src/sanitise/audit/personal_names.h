// Names that speak of personal data, such as first_name and X-Forwarded-For.
#pragma once

#include "decode/values/name_filter.h"

typedef struct {
    NameFilter filter;        // wants just those names
    uint64_t impersonal[256]; // the hashes of recent others
} PersonalNames;

// For g_free. Each thread needs its own.
PersonalNames *personal_names_new(void);

bool names_personal_data(Span name);

// The same, but quick for a name that was asked about before.
bool personal_names_has(PersonalNames *names, Span name);
