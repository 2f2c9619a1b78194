#include "formats/curl/request_values.h"

bool candidate_is_cookie(const Candidate *candidate) {
    return use_is_cookie(candidate->use) && candidate->text.len == candidate->use->text.len;
}

static Spot spot_in_path(const Candidate *sent) {
    const PathParameter *parameter = sent->parameter;
    Span path = *sent->use->field->bytes;
    Layer whole = layer_plain(NULL, path, ESCAPING_NONE);
    g_auto(Layer) rest = layer_open(
        &whole, span_between(span_end(parameter->before), span_end(path)), ESCAPING_PERCENT);
    size_t start = (size_t)(sent->text.ptr - parameter->value.ptr);
    return layer_spot(&rest, span_slice(rest.text, start, start + sent->text.len));
}

static Spot spot_of_candidate(const Candidate *sent) {
    if (sent->parameter)
        return spot_in_path(sent);
    Use use = *sent->use;
    use.text = sent->text;
    Spot spot = use_spot(&use);
    Escapings all = escapings_beyond(use.record, spot.escapings);
    for (size_t i = 0; i < spot.escapings.count && all.count < MAX_LAYERS; i++)
        all.kinds[all.count++] = spot.escapings.kinds[i];
    spot.escapings = all;
    return spot;
}

SentValue sent_value_of_candidate(const Candidate *sent, bool was_set_as_cookie) {
    const Use *use = sent->use;
    SentValue value = {use->field->bytes, spot_of_candidate(sent), use->field->part == PART_BODY,
                       .is_number = use->value && use->value->kind == VALUE_NUMBER && !use->is_key,
                       .is_verbatim = was_set_as_cookie && candidate_is_cookie(sent)};
    value.in_cookie = use->value && use->value->kind == VALUE_COOKIE &&
                      span_equal(sent_value_bytes(&value), sent->text) &&
                      (!use->record || span_equal(use->record->spelling, SPAN("plain")));
    Spot *spot = &value.spot;
    if (value.is_verbatim && span_at(*value.field, spot->offset - 1) == '"' &&
        span_at(*value.field, spot->offset + spot->length) == '"')
        *spot = (Spot){.offset = spot->offset - 1, .length = spot->length + 2};
    return value;
}

SentValue sent_value_of_secret(const SecretPlace *place) {
    const Redaction *record = place->record;
    return (SentValue){place->field,
                       {record->offset, record->length, place->escapings},
                       .in_body = span_equal(record->where, SPAN("request.body")),
                       .is_number = span_equal(record->spelling, SPAN("json-number")),
                       .secret = place};
}

typedef struct {
    GArray *values;
    Span addresses[3];
} AddressSearch;

static bool is_own_address(const AddressSearch *search, Span authority) {
    for (size_t i = 0; authority.len && i < G_N_ELEMENTS(search->addresses); i++) {
        if (span_equal_nocase(authority, search->addresses[i]))
            return true;
    }
    return false;
}

static void add_urls(const Use *use, void *context) {
    const AddressSearch *search = context;
    for (Span rest = use->text;;) {
        size_t slashes = span_find(rest, SPAN("://"));
        if (slashes == SPAN_NOT_FOUND)
            return;
        Span before = span_slice(rest, 0, slashes);
        rest = span_from(rest, slashes + strlen("://"));
        Span part = span_slice(rest, 0, span_skip_alnum(rest, 0, "-._:[]"));
        if (!is_own_address(search, part))
            continue;
        size_t scheme = span_ends_with(before, SPAN("https"))  ? strlen("https")
                        : span_ends_with(before, SPAN("http")) ? strlen("http")
                                                               : 0;
        part = scheme ? span_between(span_end(before) - scheme, span_end(part)) : part;
        SentValue value = {use->field->bytes, layer_spot(use->layer, part),
                           use->field->part == PART_BODY,
                           .address = scheme ? SPAN("origin") : SPAN("host")};
        g_array_append_val(search->values, value);
    }
}

void sent_values_add_addresses(GArray *values, Transaction *transaction) {
    const Headers *headers = &transaction->request->headers;
    AddressSearch search = {
        values, {headers_find(headers, SPAN("Host")), transaction->listen, transaction->upstream}};
    texts_of_message(transaction, ROLE_REQUEST, add_urls, &search);
    for (size_t i = 0; i < headers->count; i++) {
        const Header *header = &headers->items[i];
        SentValue host = {&header->value, {.length = header->value.len}, .address = SPAN("host")};
        if (span_equal_nocase(header->name, SPAN("Host")) && is_own_address(&search, header->value))
            g_array_append_val(values, host);
    }
}

// Fields stay mixed: an order by their addresses would change from run to run.
static int by_place(const void *a, const void *b) {
    const Spot *left = &((const SentValue *)a)->spot;
    const Spot *right = &((const SentValue *)b)->spot;
    if (left->offset != right->offset)
        return left->offset < right->offset ? -1 : 1;
    return (left->length < right->length) - (left->length > right->length);
}

void sent_values_drop_overlaps(GArray *values) {
    g_array_sort(values, by_place);                              // which is stable
    g_autoptr(GHashTable) latest = g_hash_table_new(NULL, NULL); // by field
    SentValue *all = (SentValue *)values->data;
    guint kept = 0;
    for (guint i = 0; i < values->len; i++) {
        SentValue *last = g_hash_table_lookup(latest, all[i].field);
        if (last && by_place(last, &all[i]) == 0) {
            *last = all[i];
        } else if (!last || all[i].spot.offset >= last->spot.offset + last->spot.length) {
            g_hash_table_insert(latest, (void *)all[i].field, &all[kept]);
            all[kept++] = all[i];
        }
    }
    g_array_set_size(values, kept);
}

Insertion sent_value_insertion(const SentValue *value, Span variable, Arena *arena) {
    GString *filters = g_string_new(value->is_number ? " | escape number" : NULL);
    const Escapings *escapings = &value->spot.escapings;
    for (size_t i = 0; !value->is_verbatim && i < escapings->count; i++) {
        // A fresh value may hold what the recorded one did not, so it gets the full encoding.
        const char *filter = value->in_cookie && i == 0
                                 ? "escape cookie"
                                 : secret_filter(escapings->kinds[i], SPAN("percent"));
        g_string_append_printf(filters, " | %s", filter);
    }
    // What a server answered must not be able to end a line of the next request's head.
    if (!filters->len && !value->in_body && value->issued)
        g_string_append(filters, " | escape header");
    return (Insertion){value->field, value->spot.offset, value->spot.length, variable,
                       arena_adopt(arena, filters)};
}
