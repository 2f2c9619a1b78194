#include "model/flow/list_maker.h"

#include "model/flow/field_records.h"
#include "model/flow/list_writer.h"
#include "model/flow/seen_answers.h"
#include "model/flow/value_keys.h"

enum {
    EARLIER_SLOTS = 1 << 13,
    MOST_LEFT_HASHES = 4,
    LARGEST_WITH_REPEATS =
        2 << 20, // of a body; what repeats add to a list is not held to its limit
    RECENT_LIST_BYTES = 1 << 20,
    RECENT_LIST_OVERHEAD = 64
};

// A value under one name, none of whose candidates needs listing when it comes again.
typedef struct {
    uint64_t key;
    uint32_t answer; // the number of the one that had it
    uint32_t hash_count;
    uint32_t hashes[MOST_LEFT_HASHES]; // that stand for its candidates then
} EarlierValue;

struct ListMaker {
    const HashFilter *sent;
    CandidateChooser also;
    ListWriter *writer;
    Repeats *repeats;   // pieces in which each value was an earlier one
    GHashTable *recent; // of Span: the lists of long answers, by body_hash
    size_t recent_bytes;
    EarlierValue earlier[EARLIER_SLOTS];

    // The answer in hand:
    uint32_t answer;
    uint64_t type_hash;
    bool has_succeeded; // one that failed may only echo its request, and is not remembered
    CandidateSearch search;
    EarlierValue value; // in hand; its key is 0 if it is not to be remembered
};

ListMaker *list_maker_new(const HashFilter *sent, CandidateChooser also) {
    ListMaker *maker = g_new0(ListMaker, 1);
    maker->sent = sent;
    maker->also = also;
    maker->writer = list_writer_new();
    maker->repeats = repeats_new(list_writer_hashes(maker->writer));
    maker->recent = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return maker;
}

void list_maker_free(ListMaker *maker) {
    repeats_free(maker->repeats);
    list_writer_free(maker->writer);
    g_hash_table_unref(maker->recent);
    g_free(maker);
}

static void note_left_hash(EarlierValue *value, uint64_t hash) {
    if (value->hash_count == MOST_LEFT_HASHES)
        value->key = 0;
    else
        value->hashes[value->hash_count++] = (uint32_t)hash;
}

// A later answer can leave it out only if its keys come from nothing but its name.
static void note_listed(ListMaker *maker, const Candidate *candidate) {
    const Meaning *meaning =
        text_is_long_enough(candidate->text) ? NULL : candidate_meaning_by_name(candidate);
    ValueKeys keys = {.count = 0};
    if (!meaning)
        maker->value.key = 0;
    else if (maker->also)
        value_keys_add_named(&keys, candidate->hash, *meaning);
    for (size_t i = 0; i < keys.count; i++)
        note_left_hash(&maker->value, keys.keys[i]);
}

static void consider_candidate(const Candidate *candidate, void *context) {
    ListMaker *maker = context;
    CandidateKeeping keeping = maker->also ? maker->also(candidate) : KEEP_NOTHING;
    bool is_sent = hash_filter_may_hold(maker->sent, candidate->hash);
    if (keeping > KEEP_HASH) {
        list_writer_add(maker->writer, candidate, keeping | (is_sent ? LISTED_AS_SENT : 0U));
        maker->value.key = 0;
    } else if (is_sent) {
        list_writer_add(maker->writer, candidate, LISTED_AS_SENT);
        note_listed(maker, candidate);
    } else if (keeping == KEEP_HASH) {
        list_writer_add_hash(maker->writer, candidate->hash);
        note_left_hash(&maker->value, candidate->hash);
    }
}

// Stands for all that decides what is listed of the value. 0 if that takes more than its own name,
// or its array's.
static uint64_t value_key(const ListMaker *maker, const Use *use) {
    const Value *value = use->value;
    if (!value || use->is_key || use->is_placeholder || value_is_out_of_reach(value))
        return 0;
    bool is_item = value->parent && value->parent->kind == VALUE_ARRAY;
    Span name = is_item ? value->parent->name : value->name;
    if (!name.len && value->kind != VALUE_SEGMENT)
        return 0;
    uint64_t hash = span_hash(use->text);
    hash_filter_prefetch(maker->sent, hash);
    return (hash * 31 + span_hash(name)) * 31 + maker->type_hash + (uint64_t)value->kind * 2 +
           is_item;
}

static void consider_use(const Use *use, void *context) {
    ListMaker *maker = context;
    uint64_t key = value_key(maker, use);
    EarlierValue *earlier = &maker->earlier[key % EARLIER_SLOTS];
    // Within one answer, a later place may still rank higher.
    if (key && earlier->key == key && earlier->answer != maker->answer) {
        for (uint32_t i = 0; i < earlier->hash_count; i++) {
            if (!list_writer_add_hash(maker->writer, earlier->hashes[i]))
                repeats_need_again(maker->repeats);
        }
        return;
    }
    repeats_need_again(maker->repeats);
    maker->value = (EarlierValue){key, .answer = maker->answer};
    candidates_of_use(use, &maker->search);
    if (maker->value.key && maker->has_succeeded)
        *earlier = maker->value;
}

static Span walk_into_list(ListMaker *maker, Transaction *transaction, const Field *body) {
    RoutedTransaction routed = {.transaction = transaction};
    maker->answer++;
    maker->type_hash =
        span_hash(headers_find(&transaction->response->headers, SPAN("Content-Type")));
    maker->has_succeeded = transaction->request && transaction->response->status < 400 &&
                           !transaction_is_error(transaction);
    maker->search = (CandidateSearch){&routed, true, consider_candidate, .context = maker};
    list_writer_begin(maker->writer, *body->bytes);
    repeats_set_stamp(maker->repeats, maker->type_hash);
    Repeats *repeats = body->bytes->len <= LARGEST_WITH_REPEATS ? maker->repeats : NULL;
    texts_and_placeholders_of_field(transaction, body, repeats, consider_use, maker);
    maker->search.routed = NULL;
    return list_writer_finish(maker->writer, &transaction->arena);
}

static void remember_list(ListMaker *maker, gpointer key, Span list) {
    if (!list.ptr || list.len > RECENT_LIST_BYTES / 2)
        return;
    if (maker->recent_bytes > RECENT_LIST_BYTES) {
        g_hash_table_remove_all(maker->recent);
        maker->recent_bytes = 0;
    }
    g_hash_table_insert(maker->recent, key, span_dup(list));
    maker->recent_bytes += list.len + RECENT_LIST_OVERHEAD;
}

Span list_maker_make(ListMaker *maker, Transaction *transaction) {
    Message *response = transaction->response;
    if (!response || !response->body.len)
        return SPAN_ABSENT;
    Field body = {ROLE_RESPONSE, .part = PART_BODY, .item = NO_ITEM, .message = response,
                  .bytes = &response->body};
    if (field_is_protobuf(&body))
        return SPAN_ABSENT;
    if (response->body.len < SHORTEST_SEEN_ANSWER)
        return walk_into_list(maker, transaction, &body);
    gpointer key = GSIZE_TO_POINTER(body_hash(response, records_hash(transaction, &body)));
    const Span *recent = g_hash_table_lookup(maker->recent, key);
    if (recent)
        return arena_copy(&transaction->arena, *recent);
    Span list = walk_into_list(maker, transaction, &body);
    remember_list(maker, key, list);
    return list;
}
