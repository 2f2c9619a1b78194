// Reads the objects of a corpus line into structs, as a table of their members says. Members may
// come in any order, and unknown ones are passed over. Each of a repeated name must be valid, and
// the last counts.
#pragma once

#include "core/json/json.h"

typedef struct {
    JsonCursor cursor;
    Arena *arena;       // gets the text that is read
    const char *prefix; // names the object at hand in a message, as in "request."
    GError **fault;     // left unset where the JSON itself is broken
} MemberReader;

// Each with the C type that it is read into, and what null gives.
typedef enum {
    MEMBER_TEXT,         // Span; absent
    MEMBER_LATIN1,       // Span; absent
    MEMBER_BASE64,       // Span; absent
    MEMBER_CHOICE,       // int, an index in `words`; -1
    MEMBER_TIME,         // int64_t, microseconds since the epoch
    MEMBER_BOOL,         // bool
    MEMBER_COUNT,        // uint64_t
    MEMBER_SMALL_COUNT,  // int64_t, up to INT32_MAX; -1
    MEMBER_MICROSECONDS, // int64_t, from milliseconds; -1
    MEMBER_OBJECT,       // whatever `read` sets; zeroes
    MEMBER_LIST          // what counts the items that `read` adds; it is zeroed first
} MemberType;

enum {
    NULLABLE = 1,
    OPTIONAL = 2 // earlier releases did not write it
};

typedef struct Member {
    Span written; // the key, with its quotes and the colon
    size_t offset;
    MemberType type;
    unsigned flags;
    const char *const *words; // NULL-terminated
    // Reads the object, or one item of the list, into the struct that the member is of.
    bool (*read)(MemberReader *reader, const struct Member *member, void *outer);
    size_t size; // of its field
} Member;

#define MEMBER(key, Struct, field, ...)                                                            \
    {                                                                                              \
        SPAN_CONSTANT("\"" key "\":"), offsetof(Struct, field), __VA_ARGS__,                       \
            .size = sizeof(((Struct *)NULL)->field)                                                \
    }

// Up to 31, in the order in which they are written, which is the quickest to read.
typedef struct {
    const Member *members;
    size_t count;
} MemberTable;

#define MEMBER_TABLE(members) ((MemberTable){members, G_N_ELEMENTS(members)})

// These return false after a fault.

// Reads the object at the cursor, which `prefix` names.
bool members_read(MemberReader *reader, const char *prefix, MemberTable table, void *into);

// Reads the string at the cursor, which is a part of `member`, to bytes of Latin-1.
bool members_read_latin1(MemberReader *reader, const Member *member, Span *bytes);

// Decodes the `text` that was found under `key`, in place.
bool members_decode_base64(MemberReader *reader, Span key, Span *text);

// Records that the member `key` should have been `expected`.
bool members_refuse(MemberReader *reader, Span key, const char *expected);

static inline Span member_key(const Member *member) {
    return span_slice(member->written, strlen("\""), member->written.len - strlen("\":"));
}
