#include "cli/filter.h"

#include "core/base/error.h"
#include "core/base/layout.h"
#include "decode/values/escape.h"
#include "model/endpoint/endpoint.h"

typedef struct {
    char **methods, **paths, **statuses, **conns, **captures, **indexes, **texts, **kinds;
    gboolean any_anomaly;
} FilterFlags;

static FilterFlags only, never;

const GOptionEntry filter_options[] = {
    {"method", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &only.methods,
     "Only this method, sent or overridden: GET, or PUT,DELETE", "METHOD"},
    {"path", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &only.paths,
     "Only paths like /trade/{id} or /ut/*, or that hold a word", "PATTERN"},
    {"status", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &only.statuses,
     "Only this status: 404, 4xx, 400-599, none, or gRPC's NOT_FOUND", "STATUS"},
    {"conn", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &only.conns, "Only these connections: 2, or 2-5,9",
     "N"},
    {"capture", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &only.captures, "Only this capture", "NAME"},
    {"index", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &only.indexes,
     "Only these indexes: 7, or 1-20,35-", "RANGE"},
    {"grep", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &only.texts,
     "Only those with this text in the request's or response's body, or in a message", "TEXT"},
    {"anomalies", 0, 0, G_OPTION_ARG_NONE, &only.any_anomaly, "Only those with an anomaly", NULL},
    {"anomaly", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &only.kinds,
     "Only those with an anomaly of this kind", "KIND"},
    {"not-method", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &never.methods, "Not this method", "METHOD"},
    {"not-path", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &never.paths, "Not such paths", "PATTERN"},
    {"not-status", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &never.statuses, "Not this status", "STATUS"},
    {"not-conn", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &never.conns, "Not these connections", "N"},
    {"not-capture", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &never.captures, "Not this capture", "NAME"},
    {"not-index", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &never.indexes, "Not these indexes", "RANGE"},
    {"not-grep", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &never.texts, "Not those with this text",
     "TEXT"},
    {"not-anomalies", 0, 0, G_OPTION_ARG_NONE, &never.any_anomaly, "Only those with no anomaly",
     NULL},
    {"not-anomaly", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &never.kinds,
     "Not those with an anomaly of this kind", "KIND"},
    {0}};

typedef struct {
    int64_t first;
    int64_t last;
} FilterRange;

// An empty list asks for nothing.
struct Filter {
    Arena arena;
    GArray *methods, *captures, *texts, *kinds; // of Span
    GArray *statuses, *conns, *indexes;         // of FilterRange
    GPtrArray *paths;                           // of GRegex
    bool any_anomaly;
    Filter *negations; // what the --not- options ask for; NULL in that one
};

// Each piece of each comma-separated value.
static GArray *split_values(char **values) {
    GArray *pieces = g_array_new(FALSE, FALSE, sizeof(Span));
    for (; values && *values; values++) {
        for (Span rest = span_of_string(*values), piece; span_split(&rest, ',', &piece);) {
            piece = span_trim(piece);
            g_array_append_val(pieces, piece);
        }
    }
    return pieces;
}

static bool read_number(Span text, int64_t *number) {
    uint64_t value = 0;
    if (!span_to_uint64(text, &value) || value > INT64_MAX)
        return false;
    *number = (int64_t)value;
    return true;
}

// "7", "2-5" or "35-".
static bool read_range(Span text, FilterRange *range) {
    Span first;
    span_split(&text, '-', &first);
    Span last = text.ptr ? text : first;
    range->last = INT64_MAX;
    return read_number(first, &range->first) && (!last.len || read_number(last, &range->last)) &&
           range->first <= range->last;
}

static bool read_status(Span text, FilterRange *range) {
    if (span_equal_nocase(text, SPAN("none"))) {
        *range = (FilterRange){NO_STATUS, NO_STATUS};
    } else if (status_named(text) != NO_STATUS) {
        *range = (FilterRange){status_named(text), status_named(text)};
    } else if (text.len == 3 && g_ascii_isdigit(text.ptr[0]) &&
               span_ends_with_nocase(text, SPAN("xx"))) {
        int hundreds = g_ascii_digit_value(text.ptr[0]) * 100;
        *range = (FilterRange){hundreds, hundreds + 99};
    } else {
        return read_range(text, range);
    }
    return true;
}

static bool read_ranges(GArray *ranges, char **values, bool (*read)(Span, FilterRange *),
                        const char *usage, GError **error) {
    g_autoptr(GArray) pieces = split_values(values);
    for (guint i = 0; i < pieces->len; i++) {
        Span piece = g_array_index(pieces, Span, i);
        FilterRange range;
        if (!read(piece, &range))
            return fail_with(error, "%s, not '%.*s'", usage, (int)piece.len, piece.ptr);
        g_array_append_val(ranges, range);
    }
    return true;
}

// It is matched against the path, "?" and the query.
static GRegex *compile_path(const char *pattern, GError **error) {
    bool anchored = pattern[0] == '/' || pattern[0] == '*';
    bool with_query = strchr(pattern, '?') != NULL;
    const char *anything = with_query ? ".*" : "[^?]*";
    g_autoptr(GString) regex = g_string_new("^");
    g_string_append(regex, anchored ? "" : anything);
    for (const char *at = pattern; *at; at++) {
        const char *close = *at == '{' ? strchr(at, '}') : NULL;
        if (close) {
            g_string_append(regex, "[^/?]+");
            at = close;
        } else if (*at == '*') {
            g_string_append(regex, anything);
        } else {
            g_string_append_printf(regex, "\\x%02x", (unsigned char)*at);
        }
    }
    g_string_append(regex, !anchored ? "" : with_query ? "\\z" : "(\\?|\\z)");
    return g_regex_new(regex->str, G_REGEX_RAW | G_REGEX_DOTALL | G_REGEX_CASELESS, 0, error);
}

// JSON writers often escape quotes and whatever is past ASCII, so look for that spelling too.
static void add_text(Filter *filter, Span text) {
    g_array_append_val(filter->texts, text);
    GString *buffer = g_string_new(NULL);
    escape_append(buffer, ESCAPING_JSON, STYLE_ASCII, text);
    Span escaped = arena_adopt(&filter->arena, buffer);
    if (!span_equal(escaped, text))
        g_array_append_val(filter->texts, escaped);
}

static Filter *read_flags(const FilterFlags *flags, GError **error) {
    g_autoptr(Filter) filter = g_new(Filter, 1);
    *filter = (Filter){.any_anomaly = flags->any_anomaly,
                       .methods = split_values(flags->methods),
                       .captures = g_array_new(FALSE, FALSE, sizeof(Span)),
                       .texts = g_array_new(FALSE, FALSE, sizeof(Span)),
                       .kinds = split_values(flags->kinds),
                       .statuses = g_array_new(FALSE, FALSE, sizeof(FilterRange)),
                       .conns = g_array_new(FALSE, FALSE, sizeof(FilterRange)),
                       .indexes = g_array_new(FALSE, FALSE, sizeof(FilterRange)),
                       .paths = g_ptr_array_new_with_free_func((GDestroyNotify)g_regex_unref)};
    for (char **name = flags->captures; name && *name; name++) {
        Span capture = span_of_string(*name);
        g_array_append_val(filter->captures, capture);
    }
    for (char **text = flags->texts; text && *text; text++)
        add_text(filter, span_of_string(*text));
    for (char **path = flags->paths; path && *path; path++) {
        GRegex *regex = compile_path(*path, error);
        if (!regex)
            return NULL;
        g_ptr_array_add(filter->paths, regex);
    }
    bool understood =
        read_ranges(filter->statuses, flags->statuses, read_status,
                    "--status takes 404, 4xx, 400-599 or none, or a gRPC status such as NOT_FOUND",
                    error) &&
        read_ranges(filter->conns, flags->conns, read_range,
                    "--conn takes a number or a range such as 2-5", error) &&
        read_ranges(filter->indexes, flags->indexes, read_range,
                    "--index takes a number or a range such as 2-5", error);
    return understood ? g_steal_pointer(&filter) : NULL;
}

Filter *filter_from_options(GError **error) {
    g_autoptr(Filter) filter = read_flags(&only, error);
    return filter && (filter->negations = read_flags(&never, error)) ? g_steal_pointer(&filter)
                                                                     : NULL;
}

bool filter_is_empty(const Filter *filter) {
    return !(filter->methods->len || filter->captures->len || filter->texts->len ||
             filter->kinds->len || filter->statuses->len || filter->conns->len ||
             filter->indexes->len || filter->paths->len || filter->any_anomaly) &&
           (!filter->negations || filter_is_empty(filter->negations));
}

static bool in_ranges(const GArray *ranges, int64_t number) {
    for (guint i = 0; i < ranges->len; i++) {
        FilterRange range = g_array_index(ranges, FilterRange, i);
        if (range.first <= number && number <= range.last)
            return true;
    }
    return false;
}

static bool any_fits(const GArray *wanted, bool (*fits)(const Transaction *, Span),
                     const Transaction *transaction) {
    for (guint i = 0; i < wanted->len; i++) {
        if (fits(transaction, g_array_index(wanted, Span, i)))
            return true;
    }
    return false;
}

static bool has_method(const Transaction *transaction, Span method) {
    const Message *request = transaction->request;
    return request && (span_equal_nocase(method, request->method) ||
                       span_equal_nocase(method, endpoint_method(request)));
}

static bool is_from_capture(const Transaction *transaction, Span name) {
    Span own = transaction->capture;
    return span_starts_with(name, own) &&
           (name.len == own.len ||
            span_equal(span_from(name, own.len), SPAN(LAYOUT_CAPTURE_SUFFIX)));
}

// A gRPC status also goes by its code, and by the HTTP status that means the same.
static bool has_status(const GArray *ranges, int status) {
    return in_ranges(ranges, status) ||
           (status_is_grpc(status) && (in_ranges(ranges, status - GRPC_STATUS_OK) ||
                                       in_ranges(ranges, status_as_http(status))));
}

static bool body_holds(const Message *message, Span text) {
    return message && message->body.len && span_find(message->body, text) != SPAN_NOT_FOUND;
}

static bool has_text(const Transaction *transaction, Span text) {
    for (size_t i = 0; i < transaction->message_count; i++) {
        Span body = transaction->messages[i].body;
        if (body.len && span_find(body, text) != SPAN_NOT_FOUND)
            return true;
    }
    return body_holds(transaction->request, text) || body_holds(transaction->response, text);
}

static bool path_fits(const GPtrArray *patterns, const Message *request) {
    if (!request)
        return false;
    g_autoptr(GString) target = g_string_new(NULL);
    span_append(target, endpoint_path(request));
    if (request->query.ptr)
        span_append(g_string_append_c(target, '?'), request->query);
    for (guint i = 0; i < patterns->len; i++) {
        if (g_regex_match_full(patterns->pdata[i], target->str, (gssize)target->len, 0, 0, NULL,
                               NULL))
            return true;
    }
    return false;
}

// Whether each option that was given comes out as `wanted`.
static bool all_give(bool wanted, const Filter *filter, const Transaction *transaction,
                     uint64_t index) {
    int status = transaction->response ? message_status(transaction->response) : NO_STATUS;
    return (!filter->indexes->len || in_ranges(filter->indexes, (int64_t)index) == wanted) &&
           (!filter->conns->len ||
            in_ranges(filter->conns, (int64_t)transaction->conn) == wanted) &&
           (!filter->statuses->len || has_status(filter->statuses, status) == wanted) &&
           (!filter->any_anomaly || (transaction->anomaly_count > 0) == wanted) &&
           (!filter->kinds->len ||
            any_fits(filter->kinds, transaction_has_anomaly, transaction) == wanted) &&
           (!filter->captures->len ||
            any_fits(filter->captures, is_from_capture, transaction) == wanted) &&
           (!filter->methods->len ||
            any_fits(filter->methods, has_method, transaction) == wanted) &&
           (!filter->paths->len || path_fits(filter->paths, transaction->request) == wanted) &&
           (!filter->texts->len || any_fits(filter->texts, has_text, transaction) == wanted);
}

bool filter_matches(const Filter *filter, const Transaction *transaction, uint64_t index) {
    return all_give(true, filter, transaction, index) &&
           all_give(false, filter->negations, transaction, index);
}

void filter_free(Filter *filter) {
    GArray *lists[] = {filter->methods,  filter->captures, filter->texts,  filter->kinds,
                       filter->statuses, filter->conns,    filter->indexes};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_array_unref(lists[i]);
    g_ptr_array_unref(filter->paths);
    g_clear_pointer(&filter->negations, filter_free);
    arena_clear(&filter->arena);
    g_free(filter);
}
