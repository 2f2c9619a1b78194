// Reads the objects of a corpus line into structs, as a table of their members says. Members may
// come in any order, and unknown ones are passed over. Each of a repeated name must be valid, and
// the last counts.
#pragma once

#include "core/json/json.h"

// Far past any recording, and small enough that sums of times cannot overflow.
#define MOST_MILLISECONDS UINT64_C(1000000000000000)

typedef struct {
    JsonCursor cursor;
    Arena *arena;
    char *texts;          // gets the strings that are read; it has room for the rest of the line
    const char *prefix;   // names the object at hand in a message, as in "request."
    GError **fault;       // left unset where the JSON itself is broken
    bool needs_rewriting; // something so far is not as the writer would write it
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
    OPTIONAL = 2,        // earlier releases did not write it
    OMITTED_IF_EMPTY = 4 // by the writer, so it is optional too
};

typedef struct Member {
    Span written; // a comma, the key with its quotes, and the colon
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
        SPAN_CONSTANT(",\"" key "\":"), offsetof(Struct, field), __VA_ARGS__,                      \
            .size = sizeof(((Struct *)NULL)->field)                                                \
    }

// Up to 31, in the order in which they are written, which is the quickest to read.
typedef struct {
    const Member *members;
    size_t count;
} MemberTable;

#define MEMBER_TABLE(members) ((MemberTable){members, G_N_ELEMENTS(members)})

static inline Span member_key(const Member *member) {
    return span_slice(member->written, strlen(",\""), member->written.len - strlen("\":"));
}

// These return false after a fault.

// Goes on with an object whose members so far have these bits in `present`, and are followed by no
// comma yet; or reads it all, if there are none. members_read (written_members.h) ends with this.
bool members_read_rest(MemberReader *reader, const char *prefix, MemberTable table, void *into,
                       uint32_t present);

// Reads the value at the cursor into the struct that the member is of.
bool members_read_value(MemberReader *reader, const Member *member, void *outer);

// Reads the string at the cursor.
bool members_read_text(MemberReader *reader, Span *text);

// The same for one that is a part of `member`, to bytes of Latin-1.
bool members_read_latin1(MemberReader *reader, const Member *member, Span *bytes);

// Decodes the `text` that was found under `key`, in place.
bool members_decode_base64(MemberReader *reader, Span key, Span *text);

// Records that the member `key` should have been `expected`.
bool members_refuse(MemberReader *reader, Span key, const char *expected);

ALWAYS_INLINE bool members_take_word(MemberReader *reader, Span word) {
    JsonCursor *cursor = &reader->cursor;
    if (cursor->text.len - cursor->at < word.len)
        return false;
    const char *there = cursor->text.ptr + cursor->at;
    if (word.len == 1 ? *there != *word.ptr : !span_equal_short((Span){there, word.len}, word))
        return false;
    cursor->at += word.len;
    return true;
}

// As json_peek and json_take.
static inline char members_peek(MemberReader *reader) {
    size_t at = reader->cursor.at;
    char next = json_peek(&reader->cursor);
    reader->needs_rewriting |= reader->cursor.at > at;
    return next;
}

static inline bool members_take(MemberReader *reader, char byte) {
    bool is_there =
        span_at(reader->cursor.text, reader->cursor.at) == byte || members_peek(reader) == byte;
    reader->cursor.at += is_there;
    return is_there;
}

ALWAYS_INLINE bool members_read_list(MemberReader *reader, const Member *member, void *outer) {
    memset((char *)outer + member->offset, 0, member->size);
    if (!members_take(reader, '['))
        return members_refuse(reader, member_key(member), "an array");
    if (members_take(reader, ']'))
        return true;
    do {
        if (!member->read(reader, member, outer))
            return false;
    } while (members_take(reader, ','));
    return members_take(reader, ']');
}

static inline void member_set_null(const Member *member, void *into) {
    bool is_index = member->type == MEMBER_CHOICE || member->type == MEMBER_SMALL_COUNT ||
                    member->type == MEMBER_MICROSECONDS;
    memset(into, is_index ? 0xff : 0, member->size);
}
