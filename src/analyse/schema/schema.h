// The merged shape of every value seen at one place. Each sample stays valid against it.
#pragma once

#include "analyse/schema/numbers.h"
#include "analyse/schema/scalars.h"
#include "core/json/json.h"

enum {
    SCHEMA_MAX_DEPTH = 32,       // below this, only a value's type is noted
    SCHEMA_MAX_PROPERTIES = 1000 // past this an object is a map, and a list takes no new names
};

// Zeroed, it is ready to use. It owns all that it points to.
typedef struct Schema {
    uint64_t samples;
    uint64_t type_samples[TYPE_COUNT];
    Scalars scalars;
    GPtrArray *properties; // of Property, in order of first appearance; or NULL
    GHashTable *by_name;
    guint expected;       // the position of the property that is likely to come next
    struct Schema *items; // of arrays; or NULL
    struct Schema *map;   // of the members whose keys are ids; or NULL
    bool only_map;        // every key is taken for an id
    bool is_list;         // of headers, parameters or the like, which is never a map
} Schema;

typedef struct {
    Span *name;
    Schema schema;
    guint position;       // among the parent's
    uint64_t seen;        // in how many of the parent's objects
    uint64_t last_object; // the latest of them
    bool repeated;        // one of them had it twice
    bool is_own_id;       // the name came again as the value's id
} Property;

// `json` is valid, and a part of `body`.
void schema_add_json(Schema *schema, Span json, Span body, const HiddenNumbers *hidden);

// Starts one sample of a list of named texts, and adds one to it. With `typed`, a text that reads
// as a number or a boolean counts as one.
void schema_begin_list(Schema *list);
void schema_add_named(Schema *list, Span name, Span text, bool typed);

void schema_add_scalar(Schema *schema, Type type, Span text);
void schema_merge(Schema *into, const Schema *from);

// Call after the last sample or merge. Turns into maps the objects that only all samples together
// show to be keyed by ids.
void schema_settle(Schema *schema);

// Whether to name this type: integers are not named beside other numbers.
bool schema_has_type(const Schema *schema, Type type);

// The strings, as Span *, if a few words keep coming back and nothing else but null; else NULL.
const GPtrArray *schema_likely_enum(const Schema *schema);

static inline size_t schema_property_count(const Schema *schema) {
    return schema->properties ? schema->properties->len : 0;
}

static inline const Property *schema_property(const Schema *schema, size_t index) {
    g_assert(schema->properties);
    return schema->properties->pdata[index];
}

static inline bool property_is_optional(const Property *property, const Schema *parent) {
    return property->seen < parent->type_samples[TYPE_OBJECT];
}

void schema_clear(Schema *schema);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Schema, schema_clear)
