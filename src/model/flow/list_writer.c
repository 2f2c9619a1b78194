#include "model/flow/list_writer.h"

#include "model/flow/list_format.h"

enum {
    LARGEST_LIST = 16 << 20,
    LIST_ALLOWANCE = 1024, // beyond so many times its body
    LIST_TIMES_BODY = 4,
    LONGEST_NUMBER = 10,
    NUMBERS_IN_ENTRY = 16 // at most
};

// All that a list says of a value around a candidate's own.
typedef struct {
    Span name;
    size_t index;
    ValueKind kind;
    bool is_comparable; // not if its name was unescaped, since that address may be used again
} OuterValue;

struct ListWriter {
    Span body;
    GString *entries;
    GString *hashes;
    size_t most; // bytes of both; 0 once the list is given up
    OuterValue
        listed[DEEPEST_FOLLOWED_PLACE + 1]; // by depth: the latest entries, up to `listed_count`
    size_t listed_count;
};

ListWriter *list_writer_new(void) {
    ListWriter *writer = g_new(ListWriter, 1);
    *writer = (ListWriter){.entries = g_string_new(NULL), .hashes = g_string_new(NULL)};
    return writer;
}

void list_writer_free(ListWriter *writer) {
    g_string_free(writer->entries, TRUE);
    g_string_free(writer->hashes, TRUE);
    g_free(writer);
}

void list_writer_begin(ListWriter *writer, Span body) {
    writer->body = body;
    writer->most = MIN(LIST_ALLOWANCE + LIST_TIMES_BODY * body.len, LARGEST_LIST);
    writer->listed_count = 0;
    g_string_truncate(writer->entries, 0);
    g_string_truncate(writer->hashes, 0);
}

static inline char *put_list_number(char *to, size_t number) {
    for (; number >= 0x80; number >>= 7)
        *to++ = (char)(number | 0x80);
    *to++ = (char)number;
    return to;
}

static inline char *put_list_text(const ListWriter *writer, char *to, Span text, Span whole) {
    if (!text.ptr)
        return put_list_number(to, STORED_NOWHERE);
    bool in_body = span_holds(writer->body, text);
    if (!in_body && !span_holds(whole, text))
        return mempcpy(put_list_number(to, text.len << 2 | STORED_IN_LIST), text.ptr, text.len);
    to = put_list_number(to, text.len << 2 | (in_body ? STORED_IN_BODY : STORED_IN_WHOLE));
    return put_list_number(to, (size_t)(text.ptr - (in_body ? writer->body : whole).ptr));
}

static inline size_t room_for_text(const ListWriter *writer, Span text) {
    return span_holds(writer->body, text) ? 0 : text.len;
}

// Where to write the numbers of an entry about `value`, which may be NULL. NULL if it is too large.
static inline char *begin_entry(ListWriter *writer, const Value *value, size_t texts) {
    GString *entries = writer->entries;
    size_t len = entries->len;
    size_t room = sizeof(EntryHead) + (size_t)NUMBERS_IN_ENTRY * LONGEST_NUMBER + texts +
                  (value ? value->name.len : 0);
    if (value && value->kind == VALUE_SEGMENT)
        room += room_for_text(writer, path_before_segment(value));
    if (room > LARGEST_ENTRY || len > writer->most) {
        writer->most = 0;
        return NULL;
    }
    if (len + room >= entries->allocated_len)
        g_string_truncate(g_string_set_size(entries, len + room), len);
    return entries->str + len + sizeof(EntryHead);
}

static inline void end_entry(const ListWriter *writer, EntryHead head, const char *end) {
    char *start = writer->entries->str + writer->entries->len;
    head.size = (size_t)(end - start) & LARGEST_ENTRY;
    memcpy(start, &head, sizeof head);
    writer->entries->len += head.size;
}

static inline EntryHead head_of_value(const Value *value) {
    g_assert(value->depth <= DEEPEST_FOLLOWED_PLACE);
    return (EntryHead){.depth = value->depth & 63U, .kind = value->kind & 31U};
}

static inline char *put_list_value(ListWriter *writer, char *to, const Value *value) {
    bool is_comparable =
        value->kind != VALUE_SEGMENT && (!value->name.ptr || span_holds(writer->body, value->name));
    writer->listed[value->depth] =
        (OuterValue){value->name, value->index, value->kind, is_comparable};
    writer->listed_count = (size_t)value->depth + 1;
    to = put_list_text(writer, put_list_number(to, value->index), value->name, SPAN_ABSENT);
    return value->kind == VALUE_SEGMENT
               ? put_list_text(writer, to, path_before_segment(value), SPAN_ABSENT)
               : to;
}

// The depth of the outermost, of this value and those around it, that needs an entry.
static inline size_t first_unlisted_depth(const ListWriter *writer, const Value *value) {
    size_t first = writer->listed_count;
    for (; value; value = value->parent) {
        const OuterValue *listed = &writer->listed[value->depth];
        if (listed->name.ptr != value->name.ptr || listed->index != value->index ||
            listed->name.len != value->name.len || listed->kind != value->kind ||
            !listed->is_comparable)
            first = MIN(first, value->depth);
    }
    return first;
}

static void put_outer_values(ListWriter *writer, const Value *value, size_t first_depth) {
    if (!value || value->depth < first_depth)
        return;
    put_outer_values(writer, value->parent, first_depth);
    char *to = begin_entry(writer, value, 0);
    if (to)
        end_entry(writer, head_of_value(value), put_list_value(writer, to, value));
}

void list_writer_add(ListWriter *writer, const Candidate *candidate, unsigned reasons) {
    const Use *use = candidate->use;
    const Value *value = use->value;
    if (value)
        put_outer_values(writer, value->parent, first_unlisted_depth(writer, value->parent));
    bool in_body = span_holds(writer->body, candidate->text);
    EntryHead head = value ? head_of_value(value) : (EntryHead){.kind = NO_VALUE};
    head.extent = candidate->extent & 3U;
    head.is_whole = in_body && use_is_all_of_value(use) && candidate->text.len == use->text.len;
    head.is_key = use->is_key;
    head.is_placeholder = use->is_placeholder;
    head.reasons = reasons & 7U;
    char *to = begin_entry(writer, value,
                           head.is_whole ? 0
                                         : (value ? room_for_text(writer, value->text) : 0) +
                                               room_for_text(writer, use->text) +
                                               room_for_text(writer, candidate->text));
    if (!to)
        return;
    to = put_list_text(writer, to, in_body ? candidate->text : SPAN_ABSENT, SPAN_ABSENT);
    to = value ? put_list_value(writer, to, value) : to;
    if (!head.is_whole) {
        to = put_list_text(writer, to, value ? value->text : SPAN_ABSENT, SPAN_ABSENT);
        to = put_list_text(writer, to, use->text, whole_of_use(use));
        to = put_list_text(writer, to, candidate->text, use->text);
        to = put_list_text(writer, to, candidate_written(candidate), SPAN_ABSENT);
    }
    end_entry(writer, head, to);
}

bool list_writer_add_hash(ListWriter *writer, uint64_t hash) {
    uint32_t low = (uint32_t)hash;
    if (writer->hashes->len > writer->most)
        return false;
    span_append(writer->hashes, (Span){(const char *)&low, sizeof low});
    return true;
}

GString *list_writer_hashes(const ListWriter *writer) {
    return writer->hashes;
}

Span list_writer_finish(ListWriter *writer, Arena *arena) {
    size_t entries_len = writer->entries->len;
    size_t len = entries_len + writer->hashes->len;
    if (!writer->most || len > writer->most)
        return SPAN_ABSENT;
    char *list = arena_take(arena, sizeof entries_len + len);
    char *to = mempcpy(list, &entries_len, sizeof entries_len);
    to = mempcpy(to, writer->entries->str, entries_len);
    return span_between(list, mempcpy(to, writer->hashes->str, writer->hashes->len));
}
