#include "sanitise/corpus/members.h"

#include "core/base/error.h"
#include "core/json/unquote.h"

#include <math.h>

bool members_refuse(MemberReader *reader, Span key, const char *expected) {
    return fail_with(reader->fault, "`%s%.*s` should be %s", reader->prefix, (int)key.len, key.ptr,
                     expected);
}

static bool refuse(MemberReader *reader, const Member *member, const char *expected) {
    return members_refuse(reader, member_key(member), expected);
}

bool members_read_text(MemberReader *reader, Span *text) {
    JsonCursor *cursor = &reader->cursor;
    JsonUnescaping done = json_unescape_from(cursor->text, cursor->at + 1, reader->texts);
    if (span_at(cursor->text, done.at) != '"')
        return false;
    *text = span_between(reader->texts, done.to);
    *done.to = '\0';
    reader->texts = done.to + 1;
    reader->needs_rewriting |= done.has_unusual_escape;
    cursor->at = done.at + 1;
    return true;
}

bool members_read_latin1(MemberReader *reader, const Member *member, Span *bytes) {
    Span text;
    if (!members_read_text(reader, &text))
        return false;
    char *to = (char *)text.ptr + span_skip_ascii(text, 0);
    for (size_t at = (size_t)(to - text.ptr); at < text.len; at++) {
        unsigned code = (uint8_t)text.ptr[at];
        if (code == 0xc2 || code == 0xc3)
            code = (code & 3) << 6 | ((uint8_t)span_at(text, ++at) & 0x3fU);
        else if (code >= 0x80)
            return refuse(reader, member, "Latin-1 text, with no character past U+00FF");
        *to++ = (char)code;
    }
    *to = '\0';
    *bytes = span_between(text.ptr, to);
    return true;
}

bool members_decode_base64(MemberReader *reader, Span key, Span *text) {
    char *bytes = (char *)text->ptr;
    int state = 0;
    unsigned save = 0;
    size_t len = g_base64_decode_step(bytes, text->len, (guchar *)bytes, &state, &save);
    // GLib passes over what is not base64, which shows in the length.
    if (state || (len + 2) / 3 * 4 != text->len)
        return members_refuse(reader, key, "base64");
    bytes[len] = '\0';
    text->len = len;
    return true;
}

static bool read_choice(MemberReader *reader, const Member *member, int *choice) {
    Span text;
    if (!json_unquote(reader->arena, &reader->cursor, &text))
        return false;
    for (*choice = 0; member->words[*choice]; ++*choice) {
        if (span_equal_short(text, span_of_string(member->words[*choice])))
            return true;
    }
    g_autofree char *list = g_strjoinv(", ", (char **)member->words);
    g_autofree char *expected = g_strconcat("one of: ", list, NULL);
    return refuse(reader, member, expected);
}

static bool read_time(MemberReader *reader, const Member *member, int64_t *time_us) {
    Span text;
    if (!members_read_text(reader, &text))
        return false;
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(text.ptr, NULL);
    if (!time)
        return refuse(reader, member, "an RFC 3339 time");
    *time_us = g_date_time_to_unix(time) * G_USEC_PER_SEC + g_date_time_get_microsecond(time);
    return true;
}

static bool read_microseconds(MemberReader *reader, const Member *member, Span number,
                              int64_t *microseconds) {
    // As written, the digits are exact where a double would round.
    size_t point = number.len - MIN(number.len, sizeof ".000" - 1);
    uint64_t whole = 0;
    uint64_t fraction = 0;
    if (number.ptr[point] == '.' && span_to_uint64(span_slice(number, 0, point), &whole) &&
        span_to_uint64(span_from(number, point + 1), &fraction) && whole <= MOST_MILLISECONDS) {
        *microseconds = (int64_t)(whole * 1000 + fraction);
        return true;
    }
    double milliseconds = g_ascii_strtod(arena_copy(reader->arena, number).ptr, NULL);
    if (milliseconds < 0 || milliseconds > (double)MOST_MILLISECONDS)
        return refuse(reader, member, "a number of milliseconds, from 0");
    *microseconds = llround(milliseconds * 1000);
    return true;
}

static bool read_number(MemberReader *reader, const Member *member, void *into) {
    JsonCursor *cursor = &reader->cursor;
    bool is_number = false;
    Span number = span_slice(cursor->text, cursor->at,
                             json_scan_number(cursor->text, cursor->at, &is_number));
    cursor->at += number.len;
    if (!is_number)
        return refuse(reader, member, "a number");
    if (member->type == MEMBER_MICROSECONDS)
        return read_microseconds(reader, member, number, into);
    uint64_t *count = into;
    if (!span_to_uint64(number, count))
        return refuse(reader, member, "a whole number");
    return member->type == MEMBER_COUNT || *count <= INT32_MAX ||
           refuse(reader, member, "a smaller number");
}

static bool read_string(MemberReader *reader, const Member *member, void *into) {
    switch (member->type) {
    case MEMBER_LATIN1:
        return members_read_latin1(reader, member, into);
    case MEMBER_BASE64:
        return members_read_text(reader, into) &&
               members_decode_base64(reader, member_key(member), into);
    case MEMBER_CHOICE:
        return read_choice(reader, member, into);
    case MEMBER_TIME:
        return read_time(reader, member, into);
    default:
        return members_read_text(reader, into);
    }
}

bool members_read_value(MemberReader *reader, const Member *member, void *outer) {
    void *into = (char *)outer + member->offset;
    reader->needs_rewriting = true;
    char first = json_peek(&reader->cursor);
    if (first == 'n' && member->flags & NULLABLE) {
        member_set_null(member, into);
        return members_take_word(reader, SPAN("null"));
    }
    switch (member->type) {
    case MEMBER_BOOL:
        *(bool *)into = members_take_word(reader, SPAN("true"));
        return *(bool *)into || members_take_word(reader, SPAN("false")) ||
               refuse(reader, member, "true or false");
    case MEMBER_COUNT:
    case MEMBER_SMALL_COUNT:
    case MEMBER_MICROSECONDS:
        return read_number(reader, member, into);
    case MEMBER_OBJECT:
        return member->read(reader, member, outer);
    case MEMBER_LIST:
        return members_read_list(reader, member, outer);
    default:
        return first == '"' ? read_string(reader, member, into)
                            : refuse(reader, member, "a string");
    }
}

// Takes a key and its colon. `*position` is that of the member that is expected, and becomes that
// of the key's own, or the table's length.
static inline bool take_key(MemberReader *reader, MemberTable table, size_t *position) {
    for (; *position < table.count; ++*position) {
        if (members_take_word(reader, span_from(table.members[*position].written, 1)))
            return true;
    }
    Span key;
    if (json_peek(&reader->cursor) != '"' || !json_unquote(reader->arena, &reader->cursor, &key))
        return false;
    for (*position = 0; *position < table.count; ++*position) {
        if (span_equal_short(key, member_key(&table.members[*position])))
            break;
    }
    return json_take(&reader->cursor, ':');
}

static bool pass_over_value(JsonCursor *cursor) {
    g_auto(Arena) tree = {0};
    return json_parse_next(&tree, cursor) != NULL;
}

static bool check_presence(MemberReader *reader, MemberTable table, uint32_t present) {
    for (uint32_t absent = ~present & ((1U << table.count) - 1); absent; absent &= absent - 1) {
        const Member *member = &table.members[__builtin_ctz(absent)];
        Span key = member_key(member);
        if (!(member->flags & (OPTIONAL | OMITTED_IF_EMPTY)))
            return fail_with(reader->fault, "the field `%s%.*s` is missing", reader->prefix,
                             (int)key.len, key.ptr);
    }
    return true;
}

bool members_read_rest(MemberReader *reader, const char *prefix, MemberTable table, void *into,
                       uint32_t present) {
    JsonCursor *cursor = &reader->cursor;
    reader->needs_rewriting = true;
    if (!present && !json_take(cursor, '{'))
        return members_refuse(reader, (Span){prefix, strlen(prefix) - (*prefix != '\0')},
                              "an object");
    const char *outer = reader->prefix;
    reader->prefix = prefix;
    bool has_more = present ? json_take(cursor, ',') : json_peek(cursor) != '}';
    for (size_t next = 0; has_more; next++) {
        if (!take_key(reader, table, &next))
            return false;
        if (next < table.count ? !members_read_value(reader, &table.members[next], into)
                               : !pass_over_value(cursor))
            return false;
        present |= 1U << next;
        has_more = json_take(cursor, ',');
    }
    bool is_whole = json_take(cursor, '}') && check_presence(reader, table, present);
    reader->prefix = outer;
    return is_whole;
}
