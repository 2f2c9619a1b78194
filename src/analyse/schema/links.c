#include "analyse/schema/links.h"

#include "analyse/schema/carried.h"
#include "analyse/schema/ledger.h"
#include "model/endpoint/endpoint.h"
#include "model/operation/value_keys.h"

enum {
    LONGEST_LINK_EXAMPLE = 120,
    MAX_LINKED_PARAMETERS = 32
};

struct Links {
    Arena arena;
    Ledger *ledger;
    HeaderNames *names;
    GHashTable *origins; // both by place_key
    GHashTable *by_place;
    GPtrArray *found;
    GString *at; // scratch
    GString *key;
    const ShapedExchange *exchange; // the one being added
    // Event numbers can be compared from this index on.
    uint64_t comparable_from;
    uint64_t last_capture;
    uint64_t last_event;
};

static void link_clear(void *data) {
    Link *link = data;
    g_ptr_array_unref(link->uses);
    g_hash_table_unref(link->use_by_endpoint);
}

Links *links_new(HeaderNames *names) {
    Links *links = g_new(Links, 1);
    *links = (Links){.ledger = ledger_new(),
                     .names = names,
                     .origins = span_table_new(g_free, NULL),
                     .by_place = span_table_new(g_free, NULL),
                     .found = g_ptr_array_new_with_free_func(link_clear),
                     .at = g_string_new(NULL),
                     .key = g_string_new(NULL)};
    return links;
}

// The text if it is a list such as "7,8", for span_split; else absent.
static Span as_list(Span text) {
    bool is_list =
        span_find_byte(text, ',') != SPAN_NOT_FOUND && span_find_byte(text, ' ') == SPAN_NOT_FOUND;
    return is_list ? text : SPAN_ABSENT;
}

static void note_sent(Links *links, Span text) {
    ledger_note(links->ledger, ROLE_REQUEST, span_hash(text));
    for (Span rest = as_list(text), item; span_split(&rest, ',', &item);)
        ledger_note(links->ledger, ROLE_REQUEST, span_hash(item));
}

static void preview_sent(const Carried *carried, void *context) {
    note_sent(context, carried->text);
}

static void preview_given(const Carried *carried, void *context) {
    ledger_note(((Links *)context)->ledger, ROLE_RESPONSE, span_hash(carried->text));
}

static bool preview_segment(Span segment, void *context) {
    g_auto(Arena) arena = {0};
    note_sent(context, unescape(&arena, ESCAPING_PERCENT, segment));
    return false;
}

static void preview_parameter(G_GNUC_UNUSED Span name, Span value, void *context) {
    preview_segment(value, context);
}

void links_preview(Links *links, Transaction *transaction) {
    endpoint_append_template(g_string_truncate(links->at, 0), transaction->request,
                             &(TemplateHooks){.was_issued = preview_segment,
                                              .parameter = preview_parameter,
                                              .context = links});
    carried_walk(transaction, ROLE_REQUEST, preview_sent, links);
    carried_walk(transaction, ROLE_RESPONSE, preview_given, links);
}

bool links_issued(const Links *links, Span placeholder) {
    const LedgerEntry *entry = ledger_find(links->ledger, span_hash(placeholder));
    return entry && entry->origin;
}

static Span place_of(Links *links, const Carried *carried, bool general) {
    carried_append_at(g_string_truncate(links->at, 0), carried, general);
    Span at = span_of_buffer(links->at);
    return carried->where == WHERE_HEADERS ? header_names_spell(links->names, at) : at;
}

static Span place_key(Links *links, const void *owner, int status, Where where, Span at) {
    uintptr_t parts[] = {(uintptr_t)owner, (uintptr_t)status, where};
    span_append(g_string_truncate(links->key, 0), (Span){(const char *)parts, sizeof parts});
    span_append(links->key, at);
    return span_of_buffer(links->key);
}

static void count_use(Links *links, Link *link) {
    const ShapedExchange *exchange = links->exchange;
    LinkUse *use = g_hash_table_lookup(link->use_by_endpoint, exchange->endpoint);
    if (!use) {
        use = arena_new(&links->arena, LinkUse, 1);
        *use = (LinkUse){.endpoint = exchange->endpoint, .first_index = exchange->index};
        g_hash_table_insert(link->use_by_endpoint, (void *)exchange->endpoint, use);
        g_ptr_array_add(link->uses, use);
    }
    if (use->last_index != exchange->index) {
        use->last_index = exchange->index;
        use->samples++;
        link->samples++;
    }
}

static void follow(Links *links, const LedgerEntry *entry, const Carried *sent, Span at) {
    const Origin *origin =
        sent->where == WHERE_COOKIES && entry->cookie ? entry->cookie : entry->origin;
    Span key = place_key(links, origin, 0, sent->where, at);
    Link *link = g_hash_table_lookup(links->by_place, &key);
    if (!link) {
        Span example = span_slice(sent->text, 0, MIN(sent->text.len, LONGEST_LINK_EXAMPLE));
        link = arena_new(&links->arena, Link, 1);
        *link = (Link){.from = origin,
                       .where = sent->where,
                       .at = arena_copy(&links->arena, at),
                       .partial = sent->partial,
                       .example = arena_copy(&links->arena, example),
                       .from_index = entry->index,
                       .index = links->exchange->index,
                       .uses = g_ptr_array_new(),
                       .use_by_endpoint = g_hash_table_new(NULL, NULL)};
        g_hash_table_insert(links->by_place, span_dup(key), link);
        g_ptr_array_add(links->found, link);
    }
    count_use(links, link);
}

static bool had_arrived(const Links *links, const LedgerEntry *entry) {
    return entry->index < links->comparable_from ||
           entry->arrival <= links->exchange->transaction->request->last_event;
}

// `parameter` is NULL unless the value is in the path.
static void send_one(Links *links, const Carried *sent, const PathParameter *parameter) {
    const ShapedExchange *exchange = links->exchange;
    uint64_t hash = span_hash(sent->text);
    if (!ledger_may_have(links->ledger, ROLE_RESPONSE, hash))
        return;
    Meaning meaning = parameter ? segment_meaning(parameter->before)
                                : value_meaning(sent->value, exchange->endpoint->path);
    ValueKeys keys = value_keys_of_sent(sent->text, hash, meaning);
    for (size_t i = 0; i < keys.count; i++) {
        const LedgerEntry *entry = ledger_find(links->ledger, keys.keys[i]);
        if (entry && entry->origin) {
            if (had_arrived(links, entry))
                follow(links, entry, sent,
                       parameter ? parameter->name : place_of(links, sent, true));
            return;
        }
    }
    const Message *response = exchange->transaction->response;
    for (size_t i = 0; i < keys.count; i++) {
        LedgerEntry *entry = ledger_open(links->ledger, keys.keys[i]);
        entry->refused =
            response && response->status >= 400 && (entry->refused || !entry->clients_own);
        entry->clients_own = true;
        entry->index = exchange->index;
    }
}

static void send_all(Links *links, const Carried *sent, const PathParameter *parameter) {
    send_one(links, sent, parameter);
    Carried item = *sent;
    item.partial = true;
    for (Span rest = as_list(sent->text); span_split(&rest, ',', &item.text);)
        send_one(links, &item, parameter);
}

static void add_sent(const Carried *carried, void *context) {
    send_all(context, carried, NULL);
}

static const Origin *origin_of(Links *links, const Carried *given) {
    const ShapedExchange *exchange = links->exchange;
    int status = exchange->transaction->response->status;
    Span at = place_of(links, given, true);
    Span key = place_key(links, exchange->endpoint, status, given->where, at);
    Origin *origin = g_hash_table_lookup(links->origins, &key);
    if (!origin) {
        origin = arena_new(&links->arena, Origin, 1);
        *origin = (Origin){exchange->endpoint, status, given->where, arena_copy(&links->arena, at),
                           .partial = given->partial};
        origin->first_at = arena_copy(&links->arena, place_of(links, given, false));
        g_hash_table_insert(links->origins, span_dup(key), origin);
    }
    return origin;
}

// Of several places in one response, the one that a client would read.
static uint8_t rank_of(const Carried *given, bool called_id) {
    if (given->where == WHERE_COOKIES)
        return 1;
    return given->partial ? 2 : called_id ? 4 : 3;
}

static void issue(Links *links, LedgerEntry *entry, const Carried *given, bool called_id) {
    const ShapedExchange *exchange = links->exchange;
    bool same_exchange = entry->index == exchange->index;
    bool only_an_echo = entry->clients_own && (!entry->refused || same_exchange);
    if (entry->origin ? !same_exchange : only_an_echo)
        return;
    entry->index = exchange->index;
    entry->arrival = exchange->transaction->response->first_event;
    if (given->where == WHERE_COOKIES && !entry->cookie)
        entry->cookie = origin_of(links, given);
    if (rank_of(given, called_id) > entry->rank) {
        entry->rank = rank_of(given, called_id);
        entry->origin = origin_of(links, given);
    }
}

static void add_given(const Carried *given, void *context) {
    Links *links = context;
    uint64_t hash = span_hash(given->text);
    if (!ledger_may_have(links->ledger, ROLE_REQUEST, hash))
        return;
    // The words of a URL are its server's routes, not state.
    bool in_url = given->value && given->value->kind == VALUE_SEGMENT;
    if (in_url && !segment_looks_like_id(given->text) && !text_could_be_id(given->text))
        return;
    bool called_id = given->is_key || value_is_called_id(given->value);
    ValueKeys keys = {{hash}, text_stands_alone(given->text, called_id)};
    if (!keys.count)
        value_keys_add_named(&keys, hash,
                             value_meaning(given->value, links->exchange->endpoint->path));
    for (size_t i = 0; i < keys.count; i++)
        issue(links, ledger_open(links->ledger, keys.keys[i]), given, called_id);
}

void links_add(Links *links, const ShapedExchange *exchange) {
    Transaction *transaction = exchange->transaction;
    uint64_t capture = span_hash(transaction->capture);
    if (capture != links->last_capture || transaction->request->first_event <= links->last_event)
        links->comparable_from = exchange->index;
    links->last_capture = capture;
    links->last_event = transaction->request->first_event;

    links->exchange = exchange;
    for (guint i = 0; i < MIN(exchange->parameters->len, MAX_LINKED_PARAMETERS); i++) {
        const PathParameter *parameter = &g_array_index(exchange->parameters, PathParameter, i);
        send_all(links, &(Carried){.text = parameter->value, .where = WHERE_PATH}, parameter);
    }
    carried_walk(transaction, ROLE_REQUEST, add_sent, links);
    carried_walk(transaction, ROLE_RESPONSE, add_given, links);
    links->exchange = NULL;
}

const GPtrArray *links_found(const Links *links) {
    return links->found;
}

void links_free(Links *links) {
    g_ptr_array_unref(links->found);
    g_hash_table_unref(links->origins);
    g_hash_table_unref(links->by_place);
    g_string_free(links->at, TRUE);
    g_string_free(links->key, TRUE);
    ledger_free(links->ledger);
    arena_clear(&links->arena);
    g_free(links);
}
