// A list is a ListHead, the entries, and the short hashes. An entry is a value that later ones are
// inside, or a candidate with its own value. It is an EntryHead and then numbers, which take seven
// bits of each byte.
#include "model/flow/candidate_list.h"

enum {
    LARGEST_LIST = 16 << 20,
    LIST_ALLOWANCE = 1024, // beyond so many times its body
    LIST_TIMES_BODY = 4,
    LARGEST_ENTRY = (1 << 13) - 1,
    LONGEST_NUMBER = 10,
    NUMBERS_IN_ENTRY = 16 // at most
};

typedef struct {
    unsigned size : 13; // with this head
    unsigned depth : 6;
    unsigned kind : 5;
    unsigned extent : 2;
    bool has_value : 1;
    bool is_candidate : 1;
    bool is_whole : 1; // the candidate is its value's text, and that stands in the body
    bool is_key : 1;
    bool is_placeholder : 1;
    bool was_chosen : 1;
} EntryHead;

// Where a text's bytes are. It is written below the length.
typedef enum {
    STORED_NOWHERE,
    STORED_IN_BODY,
    STORED_IN_WHOLE, // the text that it is a part of, since a search goes by their addresses
    STORED_IN_LIST
} StoredText;

typedef struct {
    uint64_t key;
    size_t entries_len;
} ListHead;

// All that a list says of a value around a candidate's own.
typedef struct {
    Span name;
    size_t index;
    ValueKind kind;
    bool is_comparable; // not if its name was unescaped, since that address may be used again
} OuterValue;

typedef struct {
    const CandidateChoice *choice;
    Span body;
    GString *entries;
    GString *hashes;
    size_t most;                          // bytes of both; 0 once the list is given up
    OuterValue listed[DEEPEST_PLACE + 1]; // by depth: the latest entries, up to `listed_count`
    size_t listed_count;
} ListWriter;

static inline char *put_list_number(char *to, size_t number) {
    for (; number >= 0x80; number >>= 7)
        *to++ = (char)(number | 0x80);
    *to++ = (char)number;
    return to;
}

static inline size_t take_list_number(const char **from) {
    size_t number = (uint8_t) * (*from)++;
    if (number < 0x80)
        return number;
    number &= 0x7f;
    for (unsigned shift = 7; (uint8_t)(*from)[-1] >= 0x80; shift += 7)
        number |= (size_t)(*(*from)++ & 0x7f) << shift;
    return number;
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

static inline Span take_list_text(const char **from, Span body, Span whole) {
    size_t number = take_list_number(from);
    size_t len = number >> 2;
    switch ((StoredText)(number & 3)) {
    case STORED_IN_BODY:
        return (Span){body.ptr + take_list_number(from), len};
    case STORED_IN_WHOLE:
        return (Span){whole.ptr + take_list_number(from), len};
    case STORED_IN_LIST:
        *from += len;
        return (Span){*from - len, len};
    default:
        return SPAN_ABSENT;
    }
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
    g_assert(value->depth <= DEEPEST_PLACE);
    return (EntryHead){.has_value = true, .depth = value->depth & 63U, .kind = value->kind & 31U};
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

static Span whole_of_use(const Use *use) {
    return !use->value ? SPAN_ABSENT : use->is_key ? use->value->name : use->value->text;
}

// A candidate's text comes first if it stands in the body, so that a search can judge it at once.
static void put_candidate(ListWriter *writer, const Candidate *candidate, bool was_chosen) {
    const Use *use = candidate->use;
    const Value *value = use->value;
    if (value)
        put_outer_values(writer, value->parent, first_unlisted_depth(writer, value->parent));
    bool in_body = span_holds(writer->body, candidate->text);
    EntryHead head = value ? head_of_value(value) : (EntryHead){0};
    head.extent = candidate->extent & 3U;
    head.is_candidate = true;
    head.is_whole = in_body && use_is_all_of_value(use) && candidate->text.len == use->text.len;
    head.is_key = use->is_key;
    head.is_placeholder = use->is_placeholder;
    head.was_chosen = was_chosen;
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

static void consider_candidate(const Candidate *candidate, void *context) {
    ListWriter *writer = context;
    const CandidateChoice *choice = writer->choice;
    CandidateKeeping keeping = choice->also ? choice->also(candidate) : KEEP_NOTHING;
    if (keeping == KEEP_CANDIDATE || hash_filter_may_hold(choice->hashes, candidate->hash)) {
        put_candidate(writer, candidate, keeping == KEEP_CANDIDATE);
    } else if (keeping == KEEP_HASH && writer->hashes->len <= writer->most) {
        uint32_t hash = GPOINTER_TO_UINT(short_hash(candidate->hash));
        span_append(writer->hashes, (Span){(const char *)&hash, sizeof hash});
    }
}

static Field answer_body_field(Message *response) {
    return (Field){ROLE_RESPONSE, .part = PART_BODY, .item = NO_ITEM, .message = response,
                   .bytes = &response->body};
}

uint64_t candidate_list_key(Transaction *transaction) {
    Message *response = transaction->response;
    if (!response || !response->body.len)
        return 0;
    Field body = answer_body_field(response);
    if (field_is_protobuf(&body))
        return 0;
    uint64_t key = span_hash(response->body) * 31 +
                   span_hash(headers_find(&response->headers, SPAN("Content-Type")));
    for (size_t i = 0; i < transaction->redaction_count; i++) {
        const Redaction *record = &transaction->redactions[i];
        if (record->item != NO_ITEM || !span_equal(record->where, SPAN("response.body")))
            continue;
        uint64_t parts[] = {key, record->offset, record->length, span_hash(record->placeholder)};
        key = span_hash((Span){(const char *)parts, sizeof parts});
    }
    return key;
}

Span candidate_list_make(Transaction *transaction, uint64_t key, const CandidateChoice *choice) {
    Field body = answer_body_field(transaction->response);
    g_autoptr(GString) entries = g_string_sized_new(LIST_ALLOWANCE);
    g_autoptr(GString) hashes = g_string_sized_new(LIST_ALLOWANCE);
    ListWriter writer = {choice, *body.bytes, entries, hashes,
                         .most =
                             MIN(LIST_ALLOWANCE + LIST_TIMES_BODY * body.bytes->len, LARGEST_LIST)};
    candidates_of_field(&body, &(CandidateSearch){&(RoutedTransaction){.transaction = transaction},
                                                  true, consider_candidate, .context = &writer});
    if (!writer.most || entries->len + hashes->len > writer.most)
        return SPAN_ABSENT;
    ListHead head = {key, entries->len};
    char *list = arena_take(&transaction->arena, sizeof head + entries->len + hashes->len);
    char *to = mempcpy(mempcpy(list, &head, sizeof head), entries->str, entries->len);
    return span_between(list, mempcpy(to, hashes->str, hashes->len));
}

static ListHead head_of_list(Span list) {
    ListHead head;
    memcpy(&head, list.ptr, sizeof head);
    return head;
}

bool candidate_list_fits(Span list, uint64_t key) {
    return list.ptr && head_of_list(list).key == key;
}

bool candidate_list_left_out(Span list, GHashTable *short_hashes) {
    if (!list.ptr || !g_hash_table_size(short_hashes))
        return false;
    uint32_t hash = 0;
    for (size_t at = sizeof(ListHead) + head_of_list(list).entries_len; at < list.len;
         at += sizeof hash) {
        memcpy(&hash, list.ptr + at, sizeof hash);
        if (g_hash_table_contains(short_hashes, short_hash(hash)))
            return true;
    }
    return false;
}

// A value as a list gives it back. The layers are those that path_before_segment reads.
typedef struct {
    const char *numbers; // in its entry, from its index on
    ValueKind kind;
    Value value;
    Layer segment;
    Layer url;
} ListedValue;

// A value is read only when a candidate in it is visited.
typedef struct {
    const Field *field;
    const CandidateSearch *search;
    size_t read_count; // of `by_depth`, from the first
    ListedValue by_depth[DEEPEST_PLACE + 1];
} ListReader;

// Returns where its numbers end.
static inline const char *read_list_value(ListReader *reader, size_t depth) {
    Span body = *reader->field->bytes;
    ListedValue *listed = &reader->by_depth[depth];
    const char *from = listed->numbers;
    size_t index = take_list_number(&from);
    listed->value = (Value){.kind = listed->kind,
                            .field = reader->field,
                            .parent = depth ? &reader->by_depth[depth - 1].value : NULL,
                            .name = take_list_text(&from, body, SPAN_ABSENT),
                            .index = index,
                            .text = SPAN(""),
                            .depth = (uint16_t)depth};
    if (listed->kind == VALUE_SEGMENT) {
        Span before = take_list_text(&from, body, SPAN_ABSENT);
        listed->url = layer_plain(NULL, before, ESCAPING_NONE);
        listed->segment = layer_plain(&listed->url, span_from(before, before.len), ESCAPING_NONE);
        listed->value.layer = &listed->segment;
    }
    return from;
}

// `from` is past the `text` that the entry begins with.
static void visit_entry(ListReader *reader, EntryHead head, Span text, const char *from) {
    Span body = *reader->field->bytes;
    while (head.has_value && reader->read_count <= head.depth)
        from = read_list_value(reader, reader->read_count++);
    Value *value = head.has_value ? &reader->by_depth[head.depth].value : NULL;
    Span value_text = head.is_whole ? text : take_list_text(&from, body, SPAN_ABSENT);
    if (value)
        value->text = value_text;
    Use use = {reader->field, value, text, .is_key = head.is_key,
               .is_placeholder = head.is_placeholder};
    Candidate candidate = {text, (CandidateExtent)head.extent, &use,
                           .routed = reader->search->routed, .written = text};
    if (!head.is_whole) {
        use.text = take_list_text(&from, body, whole_of_use(&use));
        candidate.text = take_list_text(&from, body, use.text);
        candidate.written = take_list_text(&from, body, SPAN_ABSENT);
    }
    candidate.hash = span_hash(candidate.text);
    reader->search->visit(&candidate, reader->search->context);
}

static void search_list(Span list, const Field *field, const CandidateSearch *search) {
    ListReader reader;
    reader.field = field;
    reader.search = search;
    reader.read_count = 0;
    EntryHead head;
    const char *entry = list.ptr + sizeof(ListHead);
    for (const char *end = entry + head_of_list(list).entries_len; entry < end;
         entry += head.size) {
        memcpy(&head, entry, sizeof head);
        const char *from = entry + sizeof head;
        Span text =
            head.is_candidate ? take_list_text(&from, *field->bytes, SPAN_ABSENT) : SPAN_ABSENT;
        if (head.has_value) {
            reader.by_depth[head.depth].numbers = from;
            reader.by_depth[head.depth].kind = (ValueKind)head.kind;
            reader.read_count = MIN(reader.read_count, (size_t)head.depth);
        }
        if (head.is_candidate &&
            (search->splits || head.extent == EXTENT_WHOLE || head.is_placeholder) &&
            (!text.ptr || !search->may_want ||
             search->may_want(text, head.was_chosen, search->context)))
            visit_entry(&reader, head, text, from);
    }
}

void listed_candidates_of_field(const Field *field, void *context) {
    const CandidateSearch *search = context;
    const RoutedTransaction *routed = search->routed;
    if (routed->answer_list.ptr && field->bytes == &routed->transaction->response->body)
        search_list(routed->answer_list, field, search);
    else
        candidates_of_field(field, context);
}
