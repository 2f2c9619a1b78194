#include "drive/explore/vary.h"

#define WHOLE ((FieldRange){0, SIZE_MAX})

static int64_t find_header(const Message *request, Span name) {
    for (size_t i = 0; i < request->headers.count; i++) {
        if (span_equal_nocase(request->headers.items[i].name, name))
            return (int64_t)i;
    }
    return NO_ITEM;
}

static RequestEdit set_header(const Message *request, Span name, Span value) {
    return (RequestEdit){PART_HEADER, find_header(request, name), WHOLE, value, .name = name};
}

static bool is_recorded(const Survey *survey, const char *endpoint) {
    for (size_t i = 0; i < survey->count; i++) {
        if (survey->steps[i].step->endpoint == endpoint)
            return true;
    }
    return false;
}

static void vary_method(Catalogue *catalogue, const SurveyStep *step, const Message *request) {
    static const struct {
        const char *name;
        const char *family;
        bool is_write;
    } methods[] = {{"GET", "sent as GET", false},        {"POST", "sent as POST", true},
                   {"DELETE", "sent as DELETE", true},   {"PUT", "sent as PUT", true},
                   {"PATCH", "sent as PATCH", true},     {"HEAD", "sent as HEAD", false},
                   {"OPTIONS", "sent as OPTIONS", false}};
    int64_t override = find_header(request, SPAN("X-HTTP-Method-Override"));
    for (size_t i = 0, added = 0; i < G_N_ELEMENTS(methods); i++) {
        g_autofree char *name =
            g_strconcat(methods[i].name, strchr(step->step->endpoint, ' '), NULL);
        const char *endpoint = g_intern_string(name);
        if (is_recorded(step->survey, endpoint))
            continue;
        catalogue_add_edit(catalogue,
                           (Variation){step, methods[i].family,
                                       .round = added++ ? ROUND_RARE : ROUND_CHEAP,
                                       .endpoint = endpoint, .is_write = methods[i].is_write},
                           (RequestEdit){override == NO_ITEM ? PART_METHOD : PART_HEADER, override,
                                         WHOLE, .text = span_of_string(methods[i].name)});
    }
}

static void vary_slash(Catalogue *catalogue, const SurveyStep *step, const Message *request) {
    const char *endpoint = step->step->endpoint;
    size_t end = request->path.len;
    bool has_slash = span_ends_with(request->path, SPAN("/"));
    g_autofree char *name =
        has_slash ? g_strndup(endpoint, strlen(endpoint) - (bool)g_str_has_suffix(endpoint, "/"))
                  : g_strconcat(endpoint, "/", NULL);
    if (end > 1)
        catalogue_add_edit(catalogue,
                           (Variation){step, has_slash ? "no trailing slash" : "a trailing slash",
                                       .endpoint = g_intern_string(name)},
                           (RequestEdit){PART_PATH,
                                         NO_ITEM,
                                         {end - has_slash, end},
                                         .text = has_slash ? SPAN("") : SPAN("/")});
}

// A server may quote the bytes around a syntax error, which could be a piece of a secret. So
// nothing of the recorded body is in a broken one.
static void vary_body(Catalogue *catalogue, const SurveyStep *step, const Message *request) {
    char first = span_at(span_trim(request->body), 0);
    bool is_json = byte_in(first, "{[");
    RequestEdit body = {PART_BODY, NO_ITEM, WHOLE,
                        .text = is_json        ? SPAN("{\"broken\":")
                                : first == '<' ? SPAN("<broken")
                                               : SPAN("%broken")};
    catalogue_add_edit(catalogue, (Variation){step, .family = "a broken body"}, body);
    body.text = SPAN("");
    catalogue_add_edit(catalogue, (Variation){step, .family = "an empty body"}, body);
    Span name = SPAN("Content-Type");
    catalogue_add_edit(catalogue, (Variation){step, .family = "Content-Type is text/plain"},
                       set_header(request, name, SPAN("text/plain")));
    catalogue_add_edit(
        catalogue, (Variation){step, "Content-Type is that of another format", .round = ROUND_RARE},
        set_header(request, name, is_json ? SPAN("application/xml") : SPAN("application/json")));
    if (find_header(request, name) != NO_ITEM)
        catalogue_add_edit(catalogue, (Variation){step, "no Content-Type", .round = ROUND_VALUES},
                           set_header(request, name, SPAN_ABSENT));
    if (span_equal_nocase(message_media_type(request), SPAN("application/x-www-form-urlencoded")))
        catalogue_add_edit(catalogue, (Variation){step, "an unknown field", .round = ROUND_VALUES},
                           (RequestEdit){PART_BODY,
                                         NO_ITEM,
                                         {request->body.len, request->body.len},
                                         .text = SPAN("&unknown=1")});
}

void vary_request(Catalogue *catalogue, const SurveyStep *step) {
    Transaction *recorded = catalogue_transaction(catalogue, step);
    const Message *request = recorded->request;
    // The rest of such a request is its library's work, and no client gets that wrong.
    if (message_is_grpc(request) || transaction_is_websocket(recorded))
        return;
    vary_method(catalogue, step, request);
    vary_slash(catalogue, step, request);
    if (request->body.len)
        vary_body(catalogue, step, request);
    size_t end = request->query.len;
    catalogue_add_edit(
        catalogue, (Variation){step, "an unknown parameter", .round = ROUND_VALUES},
        (RequestEdit){
            PART_QUERY, NO_ITEM, {end, end}, .text = end ? SPAN("&unknown=1") : SPAN("unknown=1")});
    catalogue_add_edit(catalogue, (Variation){step, "an unknown header", .round = ROUND_RARE},
                       set_header(request, SPAN("X-Unknown"), SPAN("1")));
    catalogue_add_edit(catalogue,
                       (Variation){step, "Accept names an unknown type", .round = ROUND_RARE},
                       set_header(request, SPAN("Accept"), SPAN("application/x-unknown")));
}
