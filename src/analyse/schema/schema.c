#include "analyse/schema/schema.h"

#include "core/base/words.h"
#include "core/json/unquote.h"
#include "model/endpoint/endpoint.h"
#include "model/endpoint/ids.h"
#include "model/flow/meaning.h"

enum {
    FEWEST_ENUM_SAMPLES = 4,
    FEWEST_RARE_KEYS = 24
};

static Schema *made(Schema **schema) {
    if (!*schema)
        *schema = g_new0(Schema, 1);
    return *schema;
}

static void property_free(void *data) {
    Property *property = data;
    schema_clear(&property->schema);
    g_free(property->name);
    g_free(property);
}

static void drop_properties(Schema *schema) {
    g_clear_pointer(&schema->by_name, g_hash_table_unref);
    g_clear_pointer(&schema->properties, g_ptr_array_unref);
}

static void fold_into_map(Schema *schema) {
    schema->only_map = true;
    for (size_t i = 0; i < schema_property_count(schema); i++)
        schema_merge(made(&schema->map), &schema_property(schema, i)->schema);
    drop_properties(schema);
}

// A key that is not text, or has half of a surrogate pair, cannot be named in a JSON schema.
static bool belongs_to_map(Span key) {
    return segment_looks_like_id(key) || !span_is_utf8(key);
}

// NULL if the member belongs to the map, or a list is full. A name gets the same answer every time
// until all are folded into the map, which is what keeps earlier samples valid.
__attribute__((noinline)) static Property *property_named(Schema *schema, Span name) {
    Property *property = schema->by_name ? g_hash_table_lookup(schema->by_name, &name) : NULL;
    if (property || schema->only_map || (!schema->is_list && belongs_to_map(name)))
        return property;
    if (schema_property_count(schema) == SCHEMA_MAX_PROPERTIES) {
        if (!schema->is_list)
            fold_into_map(schema);
        return NULL;
    }
    if (!schema->properties) {
        schema->properties = g_ptr_array_new_with_free_func(property_free);
        schema->by_name = span_table_new(NULL, NULL);
    }
    property = g_new0(Property, 1);
    property->name = span_dup(name);
    property->position = schema->properties->len;
    // The same few come again when a list is polled, which does not make them all that there are.
    property->schema.scalars.open_ended = name_ends_with_word(name, "id slug name username title");
    g_ptr_array_add(schema->properties, property);
    g_hash_table_insert(schema->by_name, property->name, property);
    return property;
}

ALWAYS_INLINE Property *see_property(Schema *schema, Span name) {
    Property *property = schema->properties && schema->expected < schema->properties->len
                             ? schema->properties->pdata[schema->expected]
                             : NULL;
    if (!property || !span_equal_short(*property->name, name))
        property = property_named(schema, name);
    if (!property)
        return NULL;
    schema->expected =
        property->position + 1 < schema_property_count(schema) ? property->position + 1 : 0;
    bool again = property->last_object == schema->type_samples[TYPE_OBJECT];
    property->repeated |= again;
    property->seen += !again;
    property->last_object = schema->type_samples[TYPE_OBJECT];
    return property;
}

static void count_sample(Schema *schema, Type type) {
    schema->samples++;
    schema->type_samples[type]++;
}

void schema_add_scalar(Schema *schema, Type type, Span text) {
    count_sample(schema, type);
    scalars_add(&schema->scalars, type, text);
}

// JSON that is known to be valid, so that it can be added as it is read.
typedef struct {
    Span text;
    Span body;
    const HiddenNumbers *hidden;
    Arena unescaped;
} SampledBody;

// These three take what is at the cursor.

ALWAYS_INLINE Span take_string(SampledBody *sample, JsonCursor *cursor) {
    Span text = SPAN("");
    json_peek(cursor);
    json_unquote(&sample->unescaped, cursor, &text);
    return text;
}

ALWAYS_INLINE Span take_key(SampledBody *sample, JsonCursor *cursor) {
    Span key = take_string(sample, cursor);
    json_take(cursor, ':');
    return key;
}

// A string unescaped, and anything else as written.
static Span take_text(SampledBody *sample, JsonCursor *cursor) {
    if (json_peek(cursor) == '"')
        return take_string(sample, cursor);
    size_t start = cursor->at;
    json_skip_value(cursor);
    return span_slice(cursor->text, start, cursor->at);
}

// The member's value is at `at`.
__attribute__((noinline)) static bool key_is_own_id(SampledBody *sample, Span key, size_t at) {
    JsonCursor cursor = {sample->text, at};
    for (bool more = json_take(&cursor, '{') && json_peek(&cursor) != '}'; more;
         more = json_take(&cursor, ',')) {
        Span inner_key = take_key(sample, &cursor);
        if (span_equal(take_text(sample, &cursor), key) && name_is_id(inner_key))
            return true;
    }
    return false;
}

// These three return the end of the value that they add.

ALWAYS_INLINE size_t add_number(Schema *schema, const SampledBody *sample, size_t start) {
    Span text = sample->text;
    size_t digits_end = start + 1;
    while (digits_end < text.len && (uint8_t)(text.ptr[digits_end] - '0') <= 9)
        digits_end++;
    size_t end = json_scan_word(text, digits_end);
    if (hidden_number_at(sample->hidden, (size_t)(text.ptr + start - sample->body.ptr)).ptr) {
        count_sample(schema, TYPE_INTEGER);
        schema->scalars.secret = true;
    } else {
        schema_add_scalar(schema, end == digits_end ? TYPE_INTEGER : TYPE_NUMBER,
                          (Span){text.ptr + start, end - start});
    }
    return end;
}

static size_t add_container(Schema *schema, SampledBody *sample, size_t at, unsigned depth);

ALWAYS_INLINE size_t add_value(Schema *schema, SampledBody *sample, JsonCursor cursor,
                               unsigned depth) {
    char first = json_peek(&cursor);
    Span word = first == 't' ? SPAN("true") : SPAN("false");
    switch (first) {
    case '"':
        schema_add_scalar(schema, TYPE_STRING, take_string(sample, &cursor));
        return cursor.at;
    case '{':
    case '[':
        return add_container(schema, sample, cursor.at, depth);
    case 'n':
        count_sample(schema, TYPE_NULL);
        return cursor.at + strlen("null");
    case 't':
    case 'f':
        schema_add_scalar(schema, TYPE_BOOLEAN, word);
        return cursor.at + word.len;
    default:
        return add_number(schema, sample, cursor.at);
    }
}

static size_t add_container(Schema *schema, SampledBody *sample, size_t at, unsigned depth) {
    JsonCursor cursor = {sample->text, at};
    bool object = cursor.text.ptr[at] == '{';
    count_sample(schema, object ? TYPE_OBJECT : TYPE_ARRAY);
    if (depth == SCHEMA_MAX_DEPTH) {
        JsonCursor past = cursor;
        json_skip_value(&past);
        return past.at;
    }
    cursor.at++;
    for (bool more = !byte_in(json_peek(&cursor), "}]"); more; more = json_take(&cursor, ',')) {
        Property *property = object ? see_property(schema, take_key(sample, &cursor)) : NULL;
        if (property && !property->schema.samples)
            property->is_own_id = key_is_own_id(sample, *property->name, cursor.at);
        Schema *place = property ? &property->schema : made(object ? &schema->map : &schema->items);
        cursor.at = add_value(place, sample, cursor, depth + 1);
    }
    return cursor.at + 1;
}

void schema_add_json(Schema *schema, Span json, Span body, const HiddenNumbers *hidden) {
    SampledBody sample = {json, body, .hidden = hidden};
    add_value(schema, &sample, json_cursor(json), 0);
    arena_clear(&sample.unescaped);
}

void schema_begin_list(Schema *list) {
    list->is_list = true;
    count_sample(list, TYPE_OBJECT);
}

static Type type_of_text(Span text) {
    if (span_equal(text, SPAN("true")) || span_equal(text, SPAN("false")))
        return TYPE_BOOLEAN;
    // With an exponent, it is more likely to be hex.
    bool number = json_is_number(text) && span_until(text, 0, "eE") == text.len;
    return number ? type_of_number(text) : TYPE_STRING;
}

void schema_add_named(Schema *list, Span name, Span text, bool typed) {
    Property *property = see_property(list, name);
    if (property)
        schema_add_scalar(&property->schema, typed ? type_of_text(text) : TYPE_STRING, text);
}

void schema_merge(Schema *into, const Schema *from) {
    into->samples += from->samples;
    into->is_list |= from->is_list;
    for (size_t type = 0; type < TYPE_COUNT; type++)
        into->type_samples[type] += from->type_samples[type];
    scalars_merge(&into->scalars, &from->scalars);
    if (from->items)
        schema_merge(made(&into->items), from->items);
    if (from->map)
        schema_merge(made(&into->map), from->map);
    if (from->only_map)
        fold_into_map(into);
    for (size_t i = 0; i < schema_property_count(from); i++) {
        const Property *theirs = schema_property(from, i);
        Property *ours = property_named(into, *theirs->name);
        if (ours) {
            ours->seen += theirs->seen;
            ours->repeated |= theirs->repeated;
            ours->is_own_id |= theirs->is_own_id;
            schema_merge(&ours->schema, &theirs->schema);
        } else if (!into->is_list) {
            schema_merge(made(&into->map), &theirs->schema);
        }
    }
}

static Type first_type(const Schema *schema) {
    Type type = 0;
    while (type < TYPE_NULL && !schema->type_samples[type])
        type++;
    return type;
}

// Most keys look like ids; or there are many, each is rare, and their values are alike.
static bool is_keyed_by_ids(const Schema *schema) {
    size_t count = schema_property_count(schema);
    if (!count || schema->is_list)
        return false;
    size_t ids = 0;
    uint64_t seen = 0;
    bool alike = true;
    for (size_t i = 0; i < count; i++) {
        const Property *property = schema_property(schema, i);
        ids += property->is_own_id || text_looks_generated(*property->name);
        seen += property->seen;
        alike &= first_type(&property->schema) == first_type(&schema_property(schema, 0)->schema);
    }
    bool are_rare =
        count >= FEWEST_RARE_KEYS && seen * 8 <= count * schema->type_samples[TYPE_OBJECT];
    return ids * 3 >= count * 2 || (are_rare && alike);
}

void schema_settle(Schema *schema) {
    if (is_keyed_by_ids(schema))
        fold_into_map(schema);
    for (size_t i = 0; i < schema_property_count(schema); i++)
        schema_settle(&((Property *)schema->properties->pdata[i])->schema);
    if (schema->items)
        schema_settle(schema->items);
    if (schema->map)
        schema_settle(schema->map);
}

bool schema_has_type(const Schema *schema, Type type) {
    return schema->type_samples[type] &&
           !(type == TYPE_INTEGER && schema->type_samples[TYPE_NUMBER]);
}

const GPtrArray *schema_likely_enum(const Schema *schema) {
    const GPtrArray *choices = schema->scalars.choices;
    uint64_t strings = schema->type_samples[TYPE_STRING];
    bool likely = choices && choices->len >= 2 && strings >= FEWEST_ENUM_SAMPLES &&
                  strings >= 2 * (uint64_t)choices->len &&
                  strings + schema->type_samples[TYPE_NULL] == schema->samples;
    return likely ? choices : NULL;
}

static void schema_free(Schema *schema) {
    schema_clear(schema);
    g_free(schema);
}

void schema_clear(Schema *schema) {
    scalars_clear(&schema->scalars);
    drop_properties(schema);
    g_clear_pointer(&schema->items, schema_free);
    g_clear_pointer(&schema->map, schema_free);
}
