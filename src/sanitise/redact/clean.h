// Most headers are the same as in the message before. This remembers, for each position in a head,
// the last field there that held nothing, so that it need not be searched again.
#pragma once

#include "decode/values/field.h"

enum {
    CLEAN_ITEMS = 32,
    CLEAN_BYTES = 179
};

typedef struct {
    uint64_t stamp; // what was searched for
    uint16_t name_len;
    uint16_t len;
    bool has_clean_name;
    char bytes[CLEAN_BYTES]; // the name, and then the field's own
} CleanField;

// Zeroed, it is empty.
typedef struct {
    CleanField slots[ROLE_RESPONSE + 1][PART_HEADER + 1][CLEAN_ITEMS];
} CleanFields;

static inline CleanField *clean_slot(CleanFields *clean, const Field *field) {
    bool fits = field->role <= ROLE_RESPONSE && field->part <= PART_HEADER &&
                field->name.len + field->bytes->len <= CLEAN_BYTES;
    return fits ? &clean->slots[field->role][field->part][(size_t)field->item % CLEAN_ITEMS] : NULL;
}

static inline bool clean_slot_is(const CleanField *slot, Span name, Span bytes, uint64_t stamp) {
    return slot->stamp == stamp &&
           span_equal_short(bytes, (Span){slot->bytes + slot->name_len, slot->len}) &&
           span_equal_short(name, (Span){slot->bytes, slot->name_len});
}

static inline bool clean_has(CleanFields *clean, const Field *field, uint64_t stamp) {
    const CleanField *slot = clean_slot(clean, field);
    return slot && clean_slot_is(slot, field->name, *field->bytes, stamp);
}

// Whether both of a header's fields are clean. `place` is as for a HeaderTest.
static inline bool clean_has_header(const CleanFields *clean, const Field *place,
                                    const Header *header, uint64_t stamp) {
    if (place->role > ROLE_RESPONSE)
        return false;
    const CleanField *slot = &clean->slots[place->role][PART_HEADER][place->item % CLEAN_ITEMS];
    return slot->has_clean_name && clean_slot_is(slot, header->name, header->value, stamp);
}

static inline void clean_add(CleanFields *clean, const Field *field, uint64_t stamp) {
    CleanField *slot = clean_slot(clean, field);
    if (!slot)
        return;
    slot->stamp = stamp;
    slot->name_len = (uint16_t)field->name.len;
    slot->len = (uint16_t)field->bytes->len;
    slot->has_clean_name =
        field->part == PART_HEADER &&
        clean_slot_is(&clean->slots[field->role][PART_HEADER_NAME][field->item % CLEAN_ITEMS],
                      SPAN_ABSENT, field->name, stamp);
    if (field->name.len)
        memcpy(slot->bytes, field->name.ptr, field->name.len);
    memcpy(slot->bytes + slot->name_len, field->bytes->ptr, field->bytes->len);
}
