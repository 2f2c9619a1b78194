// Reads an object's members while they stand just as the writer writes them, and leaves anything
// else to members.c. All of it is inlined and unrolled, so that a constant table becomes straight
// code with literal keys.
#pragma once

#include "sanitise/corpus/members.h"

// Each take_ function takes nothing unless it succeeds.

// A string of ASCII without an escape, as nearly all but bodies are.
ALWAYS_INLINE bool take_plain_text(MemberReader *reader, Span *text) {
    typedef int8_t SignedVector __attribute__((vector_size(sizeof(ByteVector))));
    Span rest = {reader->cursor.text.ptr + reader->cursor.at,
                 reader->cursor.text.len - reader->cursor.at};
    char *to = reader->texts;
    for (size_t len = 0; len + sizeof(ByteVector) < rest.len; len += sizeof(ByteVector)) {
        ByteVector block = byte_vector_load(rest.ptr + 1 + len);
        memcpy(to + len, &block, sizeof block);
        uint64_t marks = byte_vector_bits(
            (ByteVector)(((SignedVector)block < ' ') | (block == '"') | (block == '\\')));
        if (!marks)
            continue;
        len += (size_t)__builtin_ctzll(marks);
        if (rest.ptr[0] != '"' || rest.ptr[1 + len] != '"')
            return false;
        reader->cursor.at += len + strlen("\"\"");
        reader->texts = to + len + 1;
        to[len] = '\0';
        *text = (Span){to, len};
        return true;
    }
    return false;
}

// Returns where they end, or 0 if there are none, too many to add up safely, or a needless zero.
ALWAYS_INLINE size_t scan_written_digits(Span text, size_t start, uint64_t *number) {
    size_t at = start;
    uint64_t sum = 0;
    for (uint8_t digit; at < text.len && (digit = (uint8_t)(text.ptr[at] - '0')) <= 9; at++)
        sum = sum * 10 + digit;
    *number = sum;
    return at == start + 1 || (at > start && at - start <= 18 && text.ptr[start] != '0') ? at : 0;
}

ALWAYS_INLINE bool take_written_count(JsonCursor *cursor, uint64_t most, uint64_t *count) {
    size_t end = scan_written_digits(cursor->text, cursor->at, count);
    if (!end || *count > most || !byte_in(span_at(cursor->text, end), ",}"))
        return false;
    cursor->at = end;
    return true;
}

bool take_written_milliseconds(JsonCursor *cursor, int64_t *microseconds);
bool take_written_time(JsonCursor *cursor, int64_t *time_us);

ALWAYS_INLINE bool take_written_choice(JsonCursor *cursor, const char *const *words, int *choice) {
    Span rest = span_from(cursor->text, cursor->at);
    for (*choice = 0; words[*choice]; ++*choice) {
        const char *letter = words[*choice];
        size_t at = 1;
        for (; *letter && *letter == span_at(rest, at); letter++)
            at++;
        if (!*letter && rest.ptr[0] == '"' && span_at(rest, at) == '"') {
            cursor->at += at + 1;
            return true;
        }
    }
    return false;
}

// The rest return false after a fault.

// The string at the cursor, which is a part of `member`, as bytes of Latin-1.
ALWAYS_INLINE bool read_written_latin1(MemberReader *reader, const Member *member, Span *bytes) {
    return take_plain_text(reader, bytes) ||
           (members_peek(reader) == '"' && members_read_latin1(reader, member, bytes));
}

ALWAYS_INLINE bool read_written_value(MemberReader *reader, const Member *member, void *outer) {
    void *into = (char *)outer + member->offset;
    JsonCursor *cursor = &reader->cursor;
    if (member->flags & NULLABLE && members_take_word(reader, SPAN("null"))) {
        member_set_null(member, into);
        reader->needs_rewriting |= (member->flags & OMITTED_IF_EMPTY) != 0;
        return true;
    }
    bool is_taken = false;
    switch (member->type) {
    case MEMBER_TEXT:
    case MEMBER_LATIN1:
        is_taken = take_plain_text(reader, into);
        if (!is_taken && span_at(cursor->text, cursor->at) == '"')
            return member->type == MEMBER_TEXT ? members_read_text(reader, into)
                                               : members_read_latin1(reader, member, into);
        break;
    case MEMBER_CHOICE:
        is_taken = take_written_choice(cursor, member->words, into);
        break;
    case MEMBER_TIME:
        is_taken = take_written_time(cursor, into);
        break;
    case MEMBER_BOOL:
        *(bool *)into = members_take_word(reader, SPAN("true"));
        is_taken = *(bool *)into || members_take_word(reader, SPAN("false"));
        break;
    case MEMBER_COUNT:
    case MEMBER_SMALL_COUNT:
        is_taken =
            take_written_count(cursor, member->type == MEMBER_COUNT ? UINT64_MAX : INT32_MAX, into);
        break;
    case MEMBER_MICROSECONDS:
        is_taken = take_written_milliseconds(cursor, into);
        break;
    case MEMBER_OBJECT:
        if (span_at(cursor->text, cursor->at) == '{')
            return member->read(reader, member, outer);
        break;
    case MEMBER_LIST:
        return members_read_list(reader, member, outer);
    case MEMBER_BASE64:
        break;
    }
    return is_taken || members_read_value(reader, member, outer);
}

// Reads the object at the cursor, which `prefix` names.
ALWAYS_INLINE bool members_read(MemberReader *reader, const char *prefix, MemberTable table,
                                void *into) {
    size_t start = reader->cursor.at;
    const char *outer = reader->prefix;
    reader->prefix = prefix;
    uint32_t present = 0;
    bool is_as_written = members_take_word(reader, SPAN("{"));
#pragma GCC unroll 31
    for (size_t i = 0; i < table.count; i++) {
        const Member *member = &table.members[i];
        if (is_as_written && members_take_word(reader, span_from(member->written, i == 0))) {
            if (!read_written_value(reader, member, into))
                return false;
            present |= 1U << i;
        } else if (member->flags & OPTIONAL) {
            reader->needs_rewriting = true;
        } else if (!(member->flags & OMITTED_IF_EMPTY)) {
            is_as_written = false;
        }
    }
    reader->prefix = outer;
    if (is_as_written && members_take_word(reader, SPAN("}")))
        return true;
    reader->cursor.at = present ? reader->cursor.at : start;
    return members_read_rest(reader, prefix, table, into, present);
}
