// Counts the variables of flow/origins.h by where they were issued and where they were sent back.
#pragma once

#include "analyse/schema/model.h"
#include "model/flow/origins.h"

typedef struct Links Links;

// `names` must outlive it.
Links *links_new(HeaderNames *names);

// The Links own it. Give it the first reading.
Origins *links_origins(const Links *links);

// The second reading.
void links_add(Links *links, const RoutedTransaction *routed, const Endpoint *endpoint);

// Of Link. The Links own it.
const GPtrArray *links_found(const Links *links);

Where candidate_where(const Candidate *candidate);

void links_free(Links *links);
