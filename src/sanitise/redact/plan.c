#include "sanitise/redact/plan.h"

#include "core/json/json.h"
#include "sanitise/redact/built_in.h"
#include "sanitise/redact/echo.h"
#include "sanitise/redact/embedded.h"
#include "sanitise/redact/short_echo.h"

enum {
    SHORTEST_WHOLE_ECHO = 6
};

typedef struct {
    Planner *planner;
    const Field *field;
    guint first;              // of this field's changes
    guint settled;            // the end of those that are in order
    const Embedded *embedded; // that is being searched
    bool must_withhold;
} Draft;

static Replacement *change_at(const Draft *draft, guint index) {
    return &g_array_index(draft->planner->changes, Replacement, index);
}

static size_t end_of(Spot spot) {
    return spot.offset + spot.length;
}

static Span place_of(Draft *draft, const Value *value) {
    if (draft->field->name.ptr)
        return draft->field->name;
    GString *at = g_string_truncate(draft->planner->text, 0);
    value_append_at(at, value);
    return at->len ? arena_copy(draft->planner->arena, span_of_buffer(at)) : SPAN_ABSENT;
}

static void add_change(Draft *draft, Replacement change) {
    change.field = *draft->field;
    change.secret =
        change.known ? change.known->value : arena_copy(draft->planner->arena, change.secret);
    g_array_append_val(draft->planner->changes, change);
}

static bool is_numeric(const Value *value) {
    return value->kind == VALUE_NUMBER ||
           recoding_is_numeric(recoding_of_escaping(value->layer->escaping));
}

static void add_find(const Find *find, void *context) {
    Draft *draft = context;
    const Secrets *secrets = draft->planner->secrets;
    const Layer *layer = find->value->layer;
    Replacement change = {.spot = value_spot(find->value, find->secret),
                          .secret = find->secret,
                          .rule = find->rule,
                          .at = place_of(draft, find->value),
                          .is_number = is_numeric(find->value)};
    // Clients put a token with a + or a % into a URL or a cookie without escaping it.
    bool url_escaped = layer->escaping == ESCAPING_FORM || layer->escaping == ESCAPING_PERCENT;
    if (url_escaped && layer->buffer && find->secret.len == layer->text.len)
        change.known = secrets_lookup(secrets, layer->raw);
    if (change.known)
        change.spot = layer_spot(layer->outer, layer->raw);
    else
        change.known = secrets_lookup(secrets, find->secret);
    add_change(draft, change);
    Secret *sent = change.known && change.known->inner ? change.known->inner : change.known;
    if (sent && sent->is_short && draft->field->role == ROLE_REQUEST) {
        sent->sent_in = draft->planner->serial;
        draft->planner->sent_short = true;
    }
}

static bool takes_short(const Secret *secret, Span text, size_t at, void *context) {
    const Draft *draft = context;
    const Planner *planner = draft->planner;
    if (!planner->serial)
        return short_echo_counts(secret, text, at, secret->was_quoted);
    return secret->sent_in == planner->serial &&
           short_echo_counts(secret, text, at,
                             planner->in_error && draft->field->role != ROLE_REQUEST);
}

// Hex, base64 or a broken line that cannot be written again from the secret is a secret of its own.
static void add_echo_as(Draft *draft, Secret *secret, Spot spot, Span written) {
    Replacement change = {.spot = spot,
                          .secret = written,
                          .known = secret,
                          .rule = &ECHO_RULE,
                          .at = draft->field->name};
    if (!span_equal(written, secret->value)) {
        Secret *own = secrets_lookup(draft->planner->secrets, written);
        change.recoding = own ? RECODING_NONE : recoding_between(secret->value, written);
        change.known = change.recoding ? secret : own;
    }
    // The commonest echo is the secret that has just been found by its name.
    guint count = draft->planner->changes->len;
    const Replacement *last = count > draft->first ? change_at(draft, count - 1) : NULL;
    if (!last || last->spot.offset != spot.offset || last->spot.length != spot.length)
        add_change(draft, change);
}

static void add_echo(const Echo *echo, void *draft) {
    add_echo_as(draft, echo->secret, echo->spot, echo->text);
}

// The search for echoes sees no number's digits, and takes a short password only in its own call.
static const void *add_whole_echo(const Value *value, void *context) {
    Draft *draft = context;
    Secret *secret =
        value->protobuf && value->kind != VALUE_LITERAL && value->text.len >= SHORTEST_WHOLE_ECHO
            ? secrets_lookup(draft->planner->secrets, value->text)
            : NULL;
    if (secret && (secret->echoes || (secret->is_password && !value_is_recoded(value))))
        add_change(draft, (Replacement){.spot = value_spot(value, value->text),
                                        .known = secret,
                                        .rule = &ECHO_RULE,
                                        .at = place_of(draft, value),
                                        .is_number = is_numeric(value)});
    return NULL;
}

// Random bytes can look like a message, whose tags the field's layer leaves out.
static void plan_protobuf_echoes(Draft *draft) {
    Layer raw = layer_plain(NULL, *draft->field->bytes, ESCAPING_NONE);
    walk_field(draft->field, add_whole_echo, draft);
    echo_search(&(EchoSearch){draft->planner->secrets, NULL, add_echo, draft}, &raw);
}

static void add_embedded_echo(const Echo *echo, void *context) {
    Draft *draft = context;
    const Decoding *carrier = draft->embedded->carrier;
    draft->must_withhold |= !carrier;
    if (!carrier)
        return;
    Span written = carrier->written;
    // Part of binary metadata would be no base64 any more.
    if (!carrier->is_readable && !span_ends_with_nocase(draft->field->name, SPAN("-bin")))
        written = decoding_around(
            carrier, span_slice(carrier->bytes, echo->spot.offset, end_of(echo->spot)));
    add_echo_as(draft, echo->secret, layer_spot(carrier->layer, written), written);
}

static void note_unreachable(const Find *find G_GNUC_UNUSED, void *draft) {
    ((Draft *)draft)->must_withhold = true;
}

// A secret that has a name inside base64 was learnt with it, and is an echo by now.
static void plan_embedded(const Embedded *embedded, void *context) {
    Draft *draft = context;
    draft->embedded = embedded;
    if (!embedded->carrier && embedded->is_readable) {
        finder_search(draft->planner->finder, embedded->field, note_unreachable, draft);
        finder_search_formats(draft->planner->finder, embedded->field, true, note_unreachable,
                              draft);
    }
    g_auto(Layer) layer = embedded->is_readable
                              ? field_open_layer(embedded->field)
                              : layer_plain(NULL, *embedded->field->bytes, ESCAPING_NONE);
    echo_search(&(EchoSearch){draft->planner->secrets, NULL, add_embedded_echo, draft}, &layer);
}

static gint by_place(gconstpointer a, gconstpointer b, gpointer unused G_GNUC_UNUSED) {
    Spot first = ((const Replacement *)a)->spot;
    Spot second = ((const Replacement *)b)->spot;
    if (first.offset != second.offset)
        return first.offset < second.offset ? -1 : 1;
    return (first.length < second.length) - (first.length > second.length);
}

static bool in_order(const Draft *draft) {
    for (guint i = draft->first + 1; i < draft->planner->changes->len; i++) {
        if (by_place(change_at(draft, i - 1), change_at(draft, i), NULL) > 0)
            return false;
    }
    return true;
}

// Makes a change of just these bytes, which then count as a secret of their own.
static Replacement piece_of(const Draft *draft, Replacement whole, size_t start, size_t end) {
    whole.spot.offset = start;
    whole.spot.length = end - start;
    whole.secret = span_slice(*draft->field->bytes, start, end);
    whole.known = NULL;
    whole.recoding = RECODING_NONE;
    return whole;
}

// The outermost change wins. The sort is stable, so a named secret wins over its own echo.
static void settle(Draft *draft) {
    GArray *changes = draft->planner->changes;
    if (!in_order(draft))
        g_qsort_with_data(change_at(draft, draft->first), (gint)(changes->len - draft->first),
                          sizeof(Replacement), by_place, NULL);
    size_t covered = 0;
    draft->settled = draft->first;
    for (guint i = draft->first; i < changes->len; i++) {
        Replacement change = *change_at(draft, i);
        if (!change.rule || end_of(change.spot) <= covered)
            continue;
        if (change.spot.offset < covered)
            change = piece_of(draft, change, covered, end_of(change.spot));
        covered = end_of(change.spot);
        *change_at(draft, draft->settled++) = change;
    }
    g_array_set_size(changes, draft->settled);
}

static guint first_ending_after(const Draft *draft, size_t offset) {
    guint low = draft->first;
    for (guint high = draft->settled; low < high;) {
        guint middle = low + (high - low) / 2;
        if (end_of(change_at(draft, middle)->spot) <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// Moves an echo's ends out of the escapes of a JSON string: "tok" starts inside one in "\tok".
static void take_whole_escapes(Span string, size_t *start, size_t *end, size_t *scanned) {
    Escape escape;
    Span near = span_slice(string, 0, MIN(string.len, *end + strlen("u0000\\u0000")));
    for (; escape_find(ESCAPING_JSON, near, *scanned, &escape) && escape.start < *end;
         *scanned = escape.end) {
        if (escape.end > *start) {
            *start = MIN(*start, escape.start);
            *end = MAX(*end, escape.end);
        }
    }
    *scanned = MAX(*scanned, *end);
}

static bool may_span_json(const Draft *draft, const Replacement *change) {
    size_t offset = change->spot.offset;
    Span bytes = span_slice(*draft->field->bytes, 0, end_of(change->spot));
    return change->rule == &ECHO_RULE &&
           (span_until(bytes, offset, "\",:[]{} \t\r\n") < bytes.len ||
            span_until(bytes, offset - MIN(offset, strlen("\\u000")), "\\") < bytes.len);
}

// Adds the part of each withdrawn echo that lies in this key, string or number.
static void add_pieces(Draft *draft, Span token, bool is_number) {
    size_t base = (size_t)(token.ptr - draft->field->bytes->ptr);
    size_t scanned = 0;
    for (guint i = first_ending_after(draft, base);
         token.len && i < draft->settled && change_at(draft, i)->spot.offset < base + token.len;
         i++) {
        Replacement echo = *change_at(draft, i);
        if (echo.rule)
            continue;
        size_t start = is_number ? 0 : MAX(base, echo.spot.offset) - base;
        size_t end = is_number ? token.len : MIN(token.len, end_of(echo.spot) - base);
        take_whole_escapes(token, &start, &end, &scanned);
        if (is_number && end - start > echo.spot.length)
            continue;
        if (base + start != echo.spot.offset || end - start != echo.spot.length)
            echo = piece_of(draft, echo, base + start, base + end);
        echo.rule = &ECHO_RULE;
        add_change(draft, echo);
    }
}

static void add_pieces_within(Draft *draft, const JsonNode *node) {
    if (node->raw_key.ptr)
        add_pieces(draft, node->raw_key, false);
    if (node->kind == JSON_KIND_STRING)
        add_pieces(draft, span_slice(node->raw, 1, node->raw.len - 1), false);
    else if (node->kind == JSON_KIND_NUMBER)
        add_pieces(draft, node->raw, true);
    for (const JsonNode *child = node->first; child; child = child->next)
        add_pieces_within(draft, child);
}

// An echo may span JSON's own punctuation, which must stay, or split an escape. Such echoes are
// withdrawn, and put back piece by piece.
static void keep_json_whole(Draft *draft) {
    g_auto(Arena) arena = {0};
    const JsonNode *root = NULL;
    for (guint i = draft->first; i < draft->settled; i++) {
        if (!may_span_json(draft, change_at(draft, i)))
            continue;
        root = root ? root : json_parse(&arena, *draft->field->bytes, NULL);
        if (!root)
            return;
        change_at(draft, i)->rule = NULL;
    }
    if (root) {
        add_pieces_within(draft, root);
        settle(draft);
    }
}

static void fit_echo(Draft *draft, Replacement *echo, const Value *value, Spot spot) {
    if (echo->spot.offset < spot.offset || end_of(echo->spot) > end_of(spot))
        return;
    echo->at = place_of(draft, value);
    echo->is_number = value->protobuf ? echo->is_number : value->kind == VALUE_NUMBER;
    if (echo->is_number && spot.length > echo->spot.length)
        echo->rule = NULL;
}

// An echo is found without regard to structure. This tells it which value it stands in.
static const void *fit_echoes(const Value *value, void *context) {
    Draft *draft = context;
    if (!value->text.len || value->kind == VALUE_TOO_DEEP || value->doubtful)
        return NULL;
    Spot spot = value_spot(value, value->text);
    for (guint i = first_ending_after(draft, spot.offset);
         i < draft->settled && change_at(draft, i)->spot.offset < end_of(spot); i++) {
        if (change_at(draft, i)->rule == &ECHO_RULE)
            fit_echo(draft, change_at(draft, i), value, spot);
    }
    return NULL;
}

static bool has_echo(const Draft *draft) {
    for (guint i = draft->first; i < draft->settled; i++) {
        if (change_at(draft, i)->rule == &ECHO_RULE)
            return true;
    }
    return false;
}

// But for a scheme, such as "Bearer ".
static bool is_all_taken(const Draft *draft) {
    return draft->planner->changes->len > draft->first && draft->field->part != PART_BODY &&
           change_at(draft, draft->first)->spot.length ==
               text_after_scheme(*draft->field->bytes).len;
}

// Returns why the field cannot be checked, or NULL.
static const char *plan_unnamed(Draft *draft, Layer *layer, BodyRuns runs) {
    const Planner *planner = draft->planner;
    bool has_long_run = runs != RUNS_NONE && holds_unknown_run(planner->secrets, draft->field);
    if (runs == RUNS_UNCHECKED)
        finder_search_formats(planner->finder, draft->field, has_long_run, add_find, draft);
    bool shorts = planner->sent_short || !planner->serial;
    echo_search(&(EchoSearch){planner->secrets, shorts ? takes_short : NULL, add_echo, draft},
                layer);
    if (layer->buffer && field_is_protobuf(draft->field))
        plan_protobuf_echoes(draft);
    if (!has_long_run && draft->field->part != PART_BODY)
        return NULL;
    return embedded_search(
        draft->field, (EmbeddedOptions){planner->limit, has_long_run, false, plan_embedded, draft});
}

void plan_ahead(const Field *field, void *context) {
    Planner *planner = context;
    Draft draft = {.planner = planner, .field = field, .first = planner->changes->len};
    if (field->role == ROLE_REQUEST)
        finder_search(planner->finder, field, add_find, &draft);
    g_array_set_size(planner->changes, draft.first);
}

const char *plan_field(Planner *planner, const Field *field, Span digest, BodyFinds finds) {
    Draft draft = {.planner = planner, .field = field, .first = planner->changes->len};
    planner->too_deep |= !body_finds_visit(finds, planner->finder, field, add_find, &draft);
    g_auto(Layer) layer = field_open_layer(field);
    if (digest.len)
        add_change(&draft, (Replacement){.spot = layer_spot(&layer, digest),
                                         .secret = digest,
                                         .rule = &DIGEST_RULE,
                                         .at = field->name});
    const char *fault = is_all_taken(&draft) ? NULL : plan_unnamed(&draft, &layer, finds.runs);
    if (planner->changes->len > draft.first)
        settle(&draft);
    if (has_echo(&draft)) {
        keep_json_whole(&draft);
        walk_field(field, fit_echoes, &draft);
        settle(&draft);
    }
    return draft.must_withhold ? "with a secret in it" : fault;
}
