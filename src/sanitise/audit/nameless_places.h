// Text that clients sent in fields without a name. Nothing can tell whether a person chose it as a
// password, so audit says where it is.
#pragma once

#include "sanitise/audit/audit.h"
#include "sanitise/redact/finder.h"

typedef struct NamelessPlaces NamelessPlaces;

// `finder` must outlive it.
NamelessPlaces *nameless_places_new(Finder *finder);
void nameless_places_free(NamelessPlaces *places);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NamelessPlaces, nameless_places_free)

void nameless_places_observe(NamelessPlaces *places, const Value *value);
void nameless_places_report(const NamelessPlaces *places, Audit *audit);
