#include "analyse/schema/routes.h"

#include "analyse/schema/ids.h"
#include "model/endpoint/endpoint.h"

// How many different segments at one place make them parameters.
enum {
    CROWD_OF_IDS = 50,
    CROWD_OF_WORDS = 5000
};

// One place in a path: what follows one template.
typedef struct {
    uint32_t segments; // distinct ones
    uint32_t id_like;
    bool takes_ids;   // an issued id has stood here,
    bool takes_words; // and one that had no digits
} PathPosition;

struct Routes {
    Links *links;
    Arena places_arena;
    GHashTable *places;  // by the hash of the template before it
    GHashTable *counted; // hashes of a place and a segment; for the first reading
    // The request in hand:
    Arena arena;
    GString *name;
    GArray *parameters;
    size_t hashed; // how much of `name` is in `hash`
    uint64_t hash;
    Span path;
    bool not_found;
};

Routes *routes_new(Links *links) {
    Routes *routes = g_new(Routes, 1);
    *routes = (Routes){.links = links,
                       .places = g_hash_table_new(NULL, NULL),
                       .counted = g_hash_table_new(NULL, NULL),
                       .name = g_string_new(NULL),
                       .parameters = g_array_new(FALSE, FALSE, sizeof(PathParameter))};
    return routes;
}

// The place that the template has reached. Hashed piece by piece, so that a long path is read once.
static PathPosition *current_place(Routes *routes) {
    while (routes->hashed < routes->name->len) {
        Span rest = span_from(span_of_buffer(routes->name), routes->hashed);
        Span piece = span_slice(rest, 0, MIN(span_until(rest, 0, "/") + 1, rest.len));
        routes->hash = routes->hash * 31 + span_hash(piece);
        routes->hashed += piece.len;
    }
    PathPosition *place = g_hash_table_lookup(routes->places, GSIZE_TO_POINTER(routes->hash));
    if (!place) {
        place = arena_new(&routes->places_arena, PathPosition, 1);
        g_hash_table_insert(routes->places, GSIZE_TO_POINTER(routes->hash), place);
    }
    return place;
}

static bool is_last(const Routes *routes, Span segment) {
    return segment.ptr + segment.len == routes->path.ptr + routes->path.len;
}

// A date that has routes below it may be the version of an API.
static bool place_takes(const Routes *routes, const PathPosition *place, Span segment) {
    return place->segments >= CROWD_OF_WORDS ||
           (is_last(routes, segment) && text_is_date(segment)) ||
           ((place->takes_ids || place->id_like >= CROWD_OF_IDS) && text_could_be_id(segment));
}

static bool count_segment(Span segment, void *context) {
    Routes *routes = context;
    PathPosition *place = current_place(routes);
    if (place_takes(routes, place, segment))
        return true;
    if (g_hash_table_add(routes->counted,
                         GSIZE_TO_POINTER(routes->hash * 31 + span_hash(segment)))) {
        place->segments++;
        place->id_like += text_could_be_id(segment);
    }
    return false;
}

static void begin(Routes *routes, const Message *request) {
    arena_clear(&routes->arena);
    g_string_truncate(routes->name, 0);
    g_array_set_size(routes->parameters, 0);
    routes->hashed = 0;
    routes->hash = 0;
    routes->path = endpoint_path(request);
}

void routes_preview(Routes *routes, const Message *request) {
    begin(routes, request);
    endpoint_append_template(routes->name, request,
                             &(TemplateHooks){.was_issued = count_segment, .context = routes});
}

static Span path_before(const Routes *routes, Span segment) {
    return span_slice(routes->path, 0, (size_t)(segment.ptr - routes->path.ptr));
}

// The fifa14 of /game/fifa14/item is a prefix of routes, even where some answer calls it an id.
static bool is_title(const Routes *routes, const PathPosition *place, Span segment) {
    return !is_last(routes, segment) && !place->takes_ids && place->segments == 1 &&
           text_is_numbered_name(segment);
}

static bool is_parameter(Span segment, void *context) {
    Routes *routes = context;
    PathPosition *place = current_place(routes);
    if (place_takes(routes, place, segment))
        return true;
    // Among slugs, a word that is not found is one more slug.
    if (place->takes_words && routes->not_found && is_last(routes, segment))
        return true;
    if (is_title(routes, place, segment))
        return false;
    bool issued =
        links_issued_as_id(routes->links, unescape(&routes->arena, ESCAPING_PERCENT, segment),
                           path_before(routes, segment), place->takes_ids);
    place->takes_ids |= issued;
    place->takes_words |= issued && span_until(segment, 0, G_CSET_DIGITS) == segment.len &&
                          !text_looks_generated(segment);
    return issued;
}

static void add_parameter(Span name, Span value, void *context) {
    Routes *routes = context;
    PathParameter parameter = {arena_copy(&routes->arena, name),
                               unescape(&routes->arena, ESCAPING_PERCENT, value),
                               path_before(routes, value)};
    g_array_append_val(routes->parameters, parameter);
}

RouteMatch routes_find(Routes *routes, const Transaction *transaction) {
    const Message *request = transaction->request;
    routes->not_found = transaction->response && transaction->response->status == 404;
    g_clear_pointer(&routes->counted, g_hash_table_unref);
    begin(routes, request);
    // Places are shared by all methods.
    endpoint_append_method(routes->name, request);
    routes->hashed = g_string_append_c(routes->name, ' ')->len;
    endpoint_append_template(routes->name, request,
                             &(TemplateHooks){is_parameter, add_parameter, routes});
    return (RouteMatch){span_of_buffer(routes->name), routes->parameters};
}

void routes_free(Routes *routes) {
    g_clear_pointer(&routes->counted, g_hash_table_unref);
    g_hash_table_unref(routes->places);
    g_string_free(routes->name, TRUE);
    g_array_unref(routes->parameters);
    arena_clear(&routes->arena);
    arena_clear(&routes->places_arena);
    g_free(routes);
}
