#include "model/flow/candidate_list.h"

#include "model/flow/list_format.h"

ALWAYS_INLINE size_t take_list_number(const char **from) {
    size_t number = (uint8_t) * (*from)++;
    if (number < 0x80)
        return number;
    number &= 0x7f;
    for (unsigned shift = 7; (uint8_t)(*from)[-1] >= 0x80; shift += 7)
        number |= (size_t)(*(*from)++ & 0x7f) << shift;
    return number;
}

ALWAYS_INLINE Span take_list_text(const char **from, Span body, Span whole) {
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

static Span entries_of_list(Span list) {
    size_t len;
    memcpy(&len, list.ptr, sizeof len);
    return span_slice(list, sizeof len, sizeof len + len);
}

bool candidate_list_left_out(Span list, const HashMap *short_hashes) {
    if (!list.ptr || !short_hashes->count)
        return false;
    uint32_t hash = 0;
    for (const char *at = span_end(entries_of_list(list)); at < span_end(list); at += sizeof hash) {
        memcpy(&hash, at, sizeof hash);
        if (hash_map_has(short_hashes, hash))
            return true;
    }
    return false;
}

// A value as a list gives it back. The layers are those that path_before_segment reads.
typedef struct {
    const char *entry;
    Value value;
    Layer segment;
    Layer url;
} ListedValue;

// A value is read only when a candidate in it is visited.
typedef struct {
    const Field *field;
    const CandidateSearch *search;
    size_t read_count; // of `by_depth`, from the first
    ListedValue by_depth[DEEPEST_FOLLOWED_PLACE + 1];
} ListReader;

// Returns where its numbers end.
static inline const char *read_list_value(ListReader *reader, size_t depth) {
    Span body = *reader->field->bytes;
    ListedValue *listed = &reader->by_depth[depth];
    EntryHead head;
    const char *from = listed->entry + sizeof head;
    memcpy(&head, listed->entry, sizeof head);
    if (head.reasons)
        take_list_text(&from, body, SPAN_ABSENT);
    size_t index = take_list_number(&from);
    listed->value = (Value){.kind = (ValueKind)head.kind,
                            .field = reader->field,
                            .parent = depth ? &reader->by_depth[depth - 1].value : NULL,
                            .name = take_list_text(&from, body, SPAN_ABSENT),
                            .index = index,
                            .text = SPAN(""),
                            .depth = (uint16_t)depth};
    if (head.kind == VALUE_SEGMENT) {
        Span before = take_list_text(&from, body, SPAN_ABSENT);
        listed->url = layer_plain(NULL, before, ESCAPING_NONE);
        listed->segment = layer_plain(&listed->url, span_from(before, before.len), ESCAPING_NONE);
        listed->value.layer = &listed->segment;
    }
    return from;
}

// `from` is past the head.
__attribute__((noinline)) static void visit_entry(ListReader *reader, EntryHead head,
                                                  const char *from) {
    const CandidateSearch *search = reader->search;
    Span body = *reader->field->bytes;
    Span text = take_list_text(&from, body, SPAN_ABSENT);
    if (text.ptr && search->may_want && !search->may_want(text, head.reasons, search->context))
        return;
    bool has_value = head.kind != NO_VALUE;
    while (has_value && reader->read_count <= head.depth)
        from = read_list_value(reader, reader->read_count++);
    Value *value = has_value ? &reader->by_depth[head.depth].value : NULL;
    Span value_text = head.is_whole ? text : take_list_text(&from, body, SPAN_ABSENT);
    if (value)
        value->text = value_text;
    Use use = {reader->field, value, text, .is_key = head.is_key,
               .is_placeholder = head.is_placeholder};
    Candidate candidate = {text,
                           (CandidateExtent)head.extent,
                           &use,
                           .routed = search->routed,
                           .written = text,
                           .reasons = head.reasons};
    if (!head.is_whole) {
        use.text = take_list_text(&from, body, whole_of_use(&use));
        candidate.text = take_list_text(&from, body, use.text);
        candidate.written = take_list_text(&from, body, SPAN_ABSENT);
    }
    candidate.hash = span_hash(candidate.text);
    search->visit(&candidate, search->context);
}

static void search_list(Span list, const Field *field, const CandidateSearch *search) {
    ListReader reader;
    reader.field = field;
    reader.search = search;
    reader.read_count = 0;
    unsigned reasons = search->reasons ?: ~0U;
    EntryHead head;
    Span entries = entries_of_list(list);
    for (const char *entry = entries.ptr; entry < span_end(entries); entry += head.size) {
        memcpy(&head, entry, sizeof head);
        if (head.kind != NO_VALUE) {
            reader.by_depth[head.depth].entry = entry;
            reader.read_count = MIN(reader.read_count, (size_t)head.depth);
        }
        if (head.reasons & reasons &&
            (search->splits || head.extent == EXTENT_WHOLE || head.is_placeholder))
            visit_entry(&reader, head, entry + sizeof head);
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
