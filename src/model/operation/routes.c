#include "model/operation/routes.h"

#include "core/base/words.h"
#include "model/endpoint/endpoint.h"
#include "model/endpoint/ids.h"
#include "model/flow/value_keys.h"
#include "model/operation/path_rules.h"

// How many different segments at one place make them parameters.
enum {
    MANY_IDS = 50,
    MANY_WORDS = 5000
};

// What one segment has been at one place.
enum {
    SEGMENT_SEEN = 1 << 0,
    SEGMENT_ANSWERED = 1 << 1 // as a route, and not with an error
};

// One place in a path: what follows one template.
typedef struct {
    SegmentContext context;
    uint32_t segments; // distinct ones
    uint32_t id_like;
    bool takes_words; // an issued id that had no digits has stood here
    bool takes_names;
} PathPosition;

// A hash of a text that grows. It is taken piece by piece, so that a long path is read once.
typedef struct {
    size_t length;
    uint64_t hash;
} PrefixHash;

struct Routes {
    KnownValues *known;
    GPtrArray *path_rules;
    Arena lasting;
    HashMap places;   // by the hash of the template before it
    HashMap segments; // SEGMENT_ flags, by the hash of a place and a segment
    // By the hash of the path before a segment, and the segment: the time from which it is a
    // parameter. Not by place, since a template may change as more is learnt.
    HashMap parameters_since;
    GHashTable *parameter_names; // a set, so that most requests need no arena
    size_t most;                 // entries in each of those two

    // The request in hand:
    const Transaction *transaction;
    Span path;
    Arena arena;
    GString *name;
    size_t template_start; // in `name`
    GArray *parameters;
    PrefixHash template_hash;
    PrefixHash path_hash;
    size_t segment_end;  // in `path`, of the segment that follows what is hashed
    PathPosition *place; // what current_place gave last
    const PathPosition *place_before;
    Span known_route;  // the latest segment, if it was found to be a route that had been answered
    const char *owned; // the segment after one that was taken for its owner
};

Routes *routes_new(const Rules *rules, KnownValues *known) {
    Routes *routes = g_new(Routes, 1);
    *routes = (Routes){.known = known,
                       .path_rules = path_rules_new(rules),
                       .most = SIZE_MAX,
                       .parameter_names = span_table_new(g_free, NULL),
                       .name = g_string_new(NULL),
                       .parameters = g_array_new(FALSE, FALSE, sizeof(PathParameter))};
    return routes;
}

void routes_limit(Routes *routes, size_t most) {
    routes->most = most;
}

static uint64_t combined(uint64_t hash, Span piece) {
    return hash * 31 + span_hash(piece);
}

// `text` must begin with all that the hash has taken in so far.
static uint64_t hash_of(PrefixHash *prefix, Span text) {
    while (prefix->length < text.len) {
        Span rest = span_from(text, prefix->length);
        Span piece = span_slice(rest, 0, MIN(span_until(rest, 0, "/") + 1, rest.len));
        prefix->hash = combined(prefix->hash, piece);
        prefix->length += piece.len;
    }
    return prefix->hash;
}

static uint64_t segment_key(const PathPosition *place, Span segment) {
    return combined(GPOINTER_TO_SIZE(place), segment);
}

static unsigned flags_of(const Routes *routes, const PathPosition *place, Span segment) {
    return (unsigned)hash_map_get(&routes->segments, segment_key(place, segment));
}

static Span path_before(const Routes *routes, Span segment) {
    return span_slice(routes->path, 0, (size_t)(segment.ptr - routes->path.ptr));
}

static Span path_after(const Routes *routes, Span segment) {
    return span_from(routes->path, path_before(routes, segment).len + segment.len);
}

// Only whole segments go before, so that the key is the same whichever pieces were asked about.
static uint64_t path_key(Routes *routes, Span segment) {
    while (routes->segment_end < path_before(routes, segment).len) {
        hash_of(&routes->path_hash, span_slice(routes->path, 0, routes->segment_end + 1));
        routes->segment_end = span_until(routes->path, routes->segment_end + 1, "/");
    }
    return combined(routes->path_hash.hash, segment);
}

// The place that the template has reached. Places are shared by all methods.
static PathPosition *current_place(Routes *routes) {
    Span template = span_from(span_of_buffer(routes->name), routes->template_start);
    if (routes->place && template.len == routes->template_hash.length)
        return routes->place;
    uint64_t key = hash_of(&routes->template_hash, template);
    PathPosition *place = hash_map_pointer(&routes->places, key);
    if (!place) {
        place = arena_new(&routes->lasting, PathPosition, 1);
        place->context = (SegmentContext){segment_meaning(template), .is_first = template.len <= 1,
                                          .in_collection = span_ends_with(template, SPAN("s/"))};
        *hash_map_at(&routes->places, key) = (uintptr_t)place;
    }
    return routes->place = place;
}

static bool is_last(const Routes *routes, Span segment) {
    return !path_after(routes, segment).len;
}

// A date that has routes below it may be the version of an API.
static bool place_takes(const Routes *routes, const PathPosition *place, Span segment) {
    bool has_no_room = routes->segments.count >= routes->most && !flags_of(routes, place, segment);
    return has_no_room || place->segments >= MANY_WORDS ||
           (is_last(routes, segment) && text_is_date(segment)) ||
           ((place->context.takes_ids || place->id_like >= MANY_IDS) && text_could_be_id(segment));
}

static int status_of(const Routes *routes) {
    return routes->transaction->response ? routes->transaction->response->status : NO_STATUS;
}

static bool is_issued(Routes *routes, PathPosition *place, Span segment, Span text) {
    // Among slugs, a word that is not found is one more slug.
    if (place->takes_words && status_of(routes) == 404 && is_last(routes, segment))
        return true;
    // The fifa14 of /game/fifa14/item is a prefix of routes, even where some answer calls it an id.
    if (!is_last(routes, segment) && !place->context.takes_ids && place->segments == 1 &&
        text_is_numbered_name(segment))
        return false;
    if (!known_values_issued(routes->known, text, &place->context))
        return false;
    place->context.takes_ids = true;
    place->takes_words |= text_is_plain_words(segment);
    return true;
}

// RFC 9110 and RFC 4918: these answer 201 if they made their target.
static bool creates_target(const Routes *routes, Span segment) {
    Span rest = path_after(routes, segment);
    return status_of(routes) == 201 && (!rest.len || span_equal(rest, SPAN("/"))) &&
           word_is_among(endpoint_method(routes->transaction->request), "PUT MKCOL");
}

// The `reader` of /repos/reader/notes, where `notes` was chosen as a name or is being made. Not the
// `anna` of /users/anna/avatar, who is herself one of the collection.
static bool is_owner(Routes *routes, const PathPosition *place, Span segment, Span text) {
    const KnownValues *known = routes->known;
    const Meaning *meaning = &place->context.meaning;
    bool is_user = known_values_has(known, KNOWN_USER, text, NULL);
    Span rest = path_after(routes, segment);
    if (span_at(rest, 0) != '/' || !(is_user || known_values_has(known, KNOWN_CHOSEN, text, NULL)))
        return false;
    bool is_member = is_user ? meaning_is_of_users(meaning)
                             : known_values_has(known, KNOWN_CHOSEN, text, meaning);
    Span next = span_slice(rest, 1, span_until(rest, 1, "/"));
    bool owns =
        known_values_has(known, KNOWN_CHOSEN, unescape(&routes->arena, ESCAPING_PERCENT, next),
                         is_user ? NULL : meaning) ||
        (place->context.in_collection && !is_member && creates_target(routes, next));
    routes->owned = owns ? next.ptr : routes->owned;
    return owns;
}

// Any word can be chosen as a name, so the path must also speak of the thing that it was for: just
// before it, or before its owner.
static bool is_named_by_path(const Routes *routes, const PathPosition *place, Span text) {
    const KnownValues *known = routes->known;
    const PathPosition *before = routes->place_before;
    if (place->context.is_first)
        return false;
    return known_values_has(known, KNOWN_CHOSEN, text, &place->context.meaning) ||
           (before && before->context.in_collection &&
            known_values_has(known, KNOWN_CHOSEN, text, &before->context.meaning)) ||
           (place->context.in_collection && known_values_has(known, KNOWN_NEW_USER, text, NULL)) ||
           (place->takes_names && known_values_has(known, KNOWN_USER, text, NULL));
}

static bool is_chosen_name(Routes *routes, PathPosition *place, Span segment, Span text) {
    if (text_is_version(text))
        return false;
    bool created = creates_target(routes, segment);
    bool is_name = segment.ptr == routes->owned || (created && place->context.in_collection) ||
                   is_owner(routes, place, segment, text) || is_named_by_path(routes, place, text);
    if (is_name && created)
        known_values_add_chosen(routes->known, text, &place->context.meaning);
    place->takes_names |= is_name;
    return is_name;
}

// `earlier` is what flags_of gives.
static void note_segment(Routes *routes, PathPosition *place, Span segment, unsigned earlier,
                         unsigned flags) {
    if ((earlier | flags) == earlier)
        return;
    *hash_map_at(&routes->segments, segment_key(place, segment)) = earlier | flags;
    place->segments += !earlier;
    place->id_like += !earlier && text_could_be_id(segment);
}

static bool learn_in_place(Routes *routes, PathPosition *place, Span segment) {
    if (place_takes(routes, place, segment))
        return true;
    Span text = unescape(&routes->arena, ESCAPING_PERCENT, segment);
    unsigned earlier = flags_of(routes, place, segment);
    note_segment(routes, place, segment, earlier, SEGMENT_SEEN);
    bool issued = is_issued(routes, place, segment, text);
    bool chosen = !(earlier & SEGMENT_ANSWERED) && is_chosen_name(routes, place, segment, text);
    if (!issued && !chosen) {
        if (earlier & SEGMENT_ANSWERED)
            routes->known_route = segment;
        if (status_of(routes) >= 0 && status_of(routes) < 400)
            note_segment(routes, place, segment, earlier | SEGMENT_SEEN, SEGMENT_ANSWERED);
        return false;
    }
    // What the client asked for before it was issued, it knew by itself.
    uint64_t key = path_key(routes, segment);
    if (routes->parameters_since.count < routes->most &&
        !hash_map_has(&routes->parameters_since, key)) {
        int64_t *since = arena_new(&routes->lasting, int64_t, 1);
        *since = !chosen && earlier ? routes->transaction->time_us : INT64_MIN;
        *hash_map_at(&routes->parameters_since, key) = (uintptr_t)since;
    }
    return true;
}

static bool learn_segment(Span segment, void *context) {
    Routes *routes = context;
    PathPosition *place = current_place(routes);
    // A template asks twice, and the first time has changed nothing that bears on such a segment.
    if (place == routes->place_before && segment.ptr == routes->known_route.ptr &&
        segment.len == routes->known_route.len)
        return false;
    routes->known_route = SPAN_ABSENT;
    bool is_parameter = learn_in_place(routes, place, segment);
    routes->place_before = place;
    return is_parameter;
}

static bool was_learnt(Span segment, void *context) {
    Routes *routes = context;
    const int64_t *since =
        routes->parameters_since.count
            ? hash_map_pointer(&routes->parameters_since, path_key(routes, segment))
            : NULL;
    return (since && *since <= routes->transaction->time_us) ||
           place_takes(routes, current_place(routes), segment);
}

static void add_parameter(Span name, Span value, void *context) {
    Routes *routes = context;
    Span *kept = g_hash_table_lookup(routes->parameter_names, &name);
    if (!kept)
        g_hash_table_add(routes->parameter_names, kept = span_dup(name));
    PathParameter parameter = {*kept, unescape(&routes->arena, ESCAPING_PERCENT, value),
                               path_before(routes, value)};
    g_array_append_val(routes->parameters, parameter);
}

static Span name_with(Routes *routes, const Transaction *transaction, TemplateHooks hooks) {
    const Message *request = transaction->request;
    arena_clear(&routes->arena);
    g_array_set_size(routes->parameters, 0);
    routes->transaction = transaction;
    routes->path = endpoint_path(request);
    routes->template_hash = routes->path_hash = (PrefixHash){0};
    routes->segment_end = span_until(routes->path, 0, "/");
    routes->place_before = routes->place = NULL;
    routes->owned = NULL;
    routes->known_route = SPAN_ABSENT;
    endpoint_append_method(g_string_truncate(routes->name, 0), request);
    routes->template_start = g_string_append_c(routes->name, ' ')->len;
    hooks.context = routes;
    hooks.start = path_rules_find(routes->path_rules, request);
    endpoint_append_template(routes->name, request, &hooks);
    return span_of_buffer(routes->name);
}

Span routes_learn(Routes *routes, const Transaction *transaction) {
    return name_with(routes, transaction, (TemplateHooks){.was_issued = learn_segment});
}

Span routes_name(Routes *routes, const Transaction *transaction, bool lists_parameters) {
    return name_with(routes, transaction,
                     (TemplateHooks){.was_issued = was_learnt,
                                     .parameter = lists_parameters ? add_parameter : NULL,
                                     .answers_alike = true});
}

const GArray *routes_parameters(const Routes *routes) {
    return routes->parameters;
}

void routes_free(Routes *routes) {
    g_ptr_array_unref(routes->path_rules);
    hash_map_clear(&routes->places);
    hash_map_clear(&routes->segments);
    hash_map_clear(&routes->parameters_since);
    g_hash_table_unref(routes->parameter_names);
    g_string_free(routes->name, TRUE);
    g_array_unref(routes->parameters);
    arena_clear(&routes->arena);
    arena_clear(&routes->lasting);
    g_free(routes);
}
