#include "analyse/schema/links.h"

#include "model/flow/location.h"

struct Links {
    Arena arena;
    Origins *origins;
    HeaderNames *names;
    GHashTable *issuing_places; // Origin by place_key
    GHashTable *by_place;       // Link likewise
    GPtrArray *found;
    GString *at; // scratch
    GString *key;
    const Endpoint *endpoint; // of the transaction being added
};

static void link_clear(void *data) {
    Link *link = data;
    g_array_unref(link->cases);
    g_ptr_array_unref(link->uses);
    g_hash_table_unref(link->use_by_endpoint);
}

Where candidate_where(const Candidate *candidate) {
    switch (candidate->use->field->part) {
    case PART_PATH:
        return WHERE_PATH;
    case PART_QUERY:
        return WHERE_QUERY;
    case PART_BODY:
        return field_is_streamed(candidate->use->field) ? WHERE_MESSAGES : WHERE_BODY;
    default:
        return candidate_place(candidate)->kind == VALUE_COOKIE ? WHERE_COOKIES : WHERE_HEADERS;
    }
}

static void append_general_pointer(GString *out, const Value *value) {
    if (!value_is_in_json(value))
        return;
    append_general_pointer(out, value->parent);
    if (value->protobuf && !value->name.ptr)
        g_string_append_printf(out, "/%u", value->protobuf->wire.number);
    else if (value->parent->kind == VALUE_ARRAY || key_looks_like_id(value->name))
        g_string_append(out, "/*");
    else
        json_pointer_append(out, value->name);
}

// With `general`, array positions and keys that are ids are written *.
static Span place_of(Links *links, const Candidate *candidate, bool general) {
    const Value *place = candidate_place(candidate);
    Where where = candidate_where(candidate);
    if (!place)
        return candidate->parameter ? candidate->parameter->name : SPAN("");
    if (where < WHERE_BODY)
        return where == WHERE_HEADERS ? header_names_first_form(links->names, place->name)
                                      : place->name;
    g_string_truncate(links->at, 0);
    if (general && value_is_in_json(place))
        append_general_pointer(links->at, place);
    else
        value_append_at(links->at, place);
    return span_of_buffer(links->at);
}

static Span place_key(Links *links, const void *owner, int status, Where where, Span at) {
    uintptr_t parts[] = {(uintptr_t)owner, (uintptr_t)status, where};
    span_append(g_string_truncate(links->key, 0), (Span){(const char *)parts, sizeof parts});
    span_append(links->key, at);
    return span_of_buffer(links->key);
}

static void count_use(Links *links, Link *link, uint64_t index) {
    LinkUse *use = g_hash_table_lookup(link->use_by_endpoint, links->endpoint);
    if (!use) {
        use = arena_new(&links->arena, LinkUse, 1);
        *use = (LinkUse){.endpoint = links->endpoint, .first_index = index};
        g_hash_table_insert(link->use_by_endpoint, (void *)links->endpoint, use);
        g_ptr_array_add(link->uses, use);
    }
    if (use->last_index != index) {
        use->last_index = index;
        use->samples++;
        link->samples++;
    }
}

static void add_case(Links *links, Link *link, const Candidate *sent, uint64_t from_index) {
    if (link->cases->len == MAX_LINK_CASES)
        return;
    for (guint i = 0; i < link->cases->len; i++) {
        if (span_equal(g_array_index(link->cases, LinkCase, i).value, sent->text))
            return;
    }
    LinkCase added = {arena_copy(&links->arena, sent->text), from_index, sent->routed->index,
                      origins_match(links->origins, sent).key};
    g_array_append_val(link->cases, added);
}

static void add_sent(const Candidate *sent, const void *origin, uint64_t from_index,
                     void *context) {
    Links *links = context;
    Where where = candidate_where(sent);
    Span at = place_of(links, sent, true);
    Span key = place_key(links, origin, 0, where, at);
    Link *link = g_hash_table_lookup(links->by_place, &key);
    if (!link) {

        link = arena_new(&links->arena, Link, 1);
        *link = (Link){.from = origin,
                       .where = where,
                       .at = arena_copy(&links->arena, at),
                       .partial = candidate_is_partial(sent),
                       .value = arena_copy(&links->arena, sent->text),
                       .cases = g_array_new(FALSE, FALSE, sizeof(LinkCase)),
                       .from_index = from_index,
                       .index = sent->routed->index,
                       .uses = g_ptr_array_new(),
                       .use_by_endpoint = g_hash_table_new(NULL, NULL)};
        g_hash_table_insert(links->by_place, span_dup(key), link);
        g_ptr_array_add(links->found, link);
    }
    count_use(links, link, sent->routed->index);
    add_case(links, link, sent, from_index);
}

static const void *origin_of(const Candidate *given, void *context) {
    Links *links = context;
    int status = message_status(given->routed->transaction->response);
    Where where = candidate_where(given);
    Span at = place_of(links, given, true);
    Span key = place_key(links, links->endpoint, status, where, at);
    Origin *origin = g_hash_table_lookup(links->issuing_places, &key);
    if (!origin) {
        origin = arena_new(&links->arena, Origin, 1);
        *origin = (Origin){links->endpoint, status, where, arena_copy(&links->arena, at),
                           .partial = candidate_is_partial(given)};
        origin->first_at = arena_copy(&links->arena, place_of(links, given, false));
        g_hash_table_insert(links->issuing_places, span_dup(key), origin);
    }
    return origin;
}

Links *links_new(HeaderNames *names) {
    Links *links = g_new(Links, 1);
    *links = (Links){.origins = origins_new((OriginHooks){origin_of, add_sent, links}),
                     .names = names,
                     .issuing_places = span_table_new(g_free, NULL),
                     .by_place = span_table_new(g_free, NULL),
                     .found = g_ptr_array_new_with_free_func(link_clear),
                     .at = g_string_new(NULL),
                     .key = g_string_new(NULL)};
    return links;
}

Origins *links_origins(const Links *links) {
    return links->origins;
}

void links_add(Links *links, const RoutedTransaction *routed, const Endpoint *endpoint) {
    links->endpoint = endpoint;
    origins_add(links->origins, routed);
}

const GPtrArray *links_found(const Links *links) {
    return links->found;
}

void links_free(Links *links) {
    g_ptr_array_unref(links->found);
    g_hash_table_unref(links->issuing_places);
    g_hash_table_unref(links->by_place);
    g_string_free(links->at, TRUE);
    g_string_free(links->key, TRUE);
    origins_free(links->origins);
    arena_clear(&links->arena);
    g_free(links);
}
