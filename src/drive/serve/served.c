#include "drive/serve/served.h"

#include "core/base/terminal.h"
#include "core/base/words.h"
#include "core/message/placeholder.h"
#include "decode/time/notation.h"
#include "decode/values/randomness.h"
#include "model/endpoint/endpoint.h"
#include "model/flow/origins.h"

#define READING_WORDS "get list read search query find fetch describe stats status watch subscribe"

static uint64_t route_key(const Message *request, RouteKind kind) {
    Span path = endpoint_path(request);
    g_auto(Arena) arena = {0};
    uint64_t key = kind;
    if (kind == ROUTE_EXACT)
        key = span_hash(unescape(&arena, ESCAPING_PERCENT, path));
    for (size_t i = 0; kind != ROUTE_EXACT && i < path.len; i++)
        key += path.ptr[i] == '/' ? ROUTE_ANY + 1 : 0;
    return key * 31 + span_hash(endpoint_method(request));
}

const GArray *served_route(const Served *served, const Message *request, RouteKind kind) {
    return g_hash_table_lookup(served->routes, GSIZE_TO_POINTER(route_key(request, kind)));
}

static void add_route(Served *served, const Message *request, RouteKind kind, uint32_t position) {
    void *key = GSIZE_TO_POINTER(route_key(request, kind));
    GArray *positions = g_hash_table_lookup(served->routes, key);
    if (!positions)
        g_hash_table_insert(served->routes, key,
                            positions = g_array_new(FALSE, FALSE, sizeof position));
    g_array_append_val(positions, position);
}

static bool path_may_vary(Span path) {
    for (Span segment; span_split(&path, '/', &segment);) {
        if (holds_placeholder(segment) || looks_random(segment) || time_of(segment).notation)
            return true;
    }
    return false;
}

static bool call_takes_turns(const Transaction *recorded) {
    const Message *request = recorded->request;
    if (!message_is_grpc(request) || message_is_grpc_web(request) || !recorded->response)
        return false;
    for (size_t i = 0; i < recorded->message_count; i++) {
        if (recorded->messages[i].from == SENDER_SERVER &&
            recorded->messages[i].event < request->last_event)
            return true;
    }
    return !request->complete;
}

bool served_takes_turns(const Served *served, const Message *request) {
    return message_is_grpc(request) && g_hash_table_contains(served->taking_turns, &request->path);
}

static bool is_graphql(const Message *request, Span body) {
    size_t at = span_find(body, SPAN("\"query\""));
    if (at == SPAN_NOT_FOUND)
        return false;
    at = span_skip(body, at + strlen("\"query\""), ": \t\r\n");
    Span query = span_trim(span_from(body, MIN(at + 1, body.len)));
    return span_find_nocase(request->path, SPAN("graphql")) != SPAN_NOT_FOUND ||
           (span_at(body, at) == '"' &&
            (span_starts_with(query, SPAN("{")) || span_starts_with(query, SPAN("query")) ||
             span_starts_with(query, SPAN("mutation"))));
}

// An RPC sends its reads as POST too.
static bool is_reading_call(const Step *step, const Message *request) {
    Span name = step_action(step);
    if (message_is_grpc(request))
        name = span_from(request->path, span_until(request->path, 1, "/"));
    g_auto(Arena) arena = {0};
    Span body = name.len ? unescape(&arena, ESCAPING_JSON, request->body) : SPAN_ABSENT;
    if (is_graphql(request, body))
        return span_find(body, SPAN("mutation")) == SPAN_NOT_FOUND;
    return name_has_word(name, READING_WORDS) && !name_has_word(name, "set add update create");
}

static void index_step(Served *served, ServedStep *step, const Transaction *recorded,
                       GHashTable *connections) {
    const Message *request = recorded->request;
    step->is_write = step->step->is_write && !is_reading_call(step->step, request);
    step->has_failed = !recorded->response || transaction_is_error(recorded);
    step->opens_connection = g_hash_table_add(connections, GSIZE_TO_POINTER(recorded->conn));
    header_uses_add(served->header_uses, &request->headers, step->step->begins_capture);
    if (step->step->is_failed_attempt)
        return;
    add_route(served, request, ROUTE_ANY, step->position);
    add_route(served, request, path_may_vary(endpoint_path(request)) ? ROUTE_VARYING : ROUTE_EXACT,
              step->position);
    if (call_takes_turns(recorded))
        g_hash_table_add(served->taking_turns, span_dup(request->path));
}

static void note_credentials(Served *served, const ServedStep *step, const Transaction *recorded) {
    for (size_t i = 0; i < recorded->redaction_count; i++) {
        const Redaction *record = &recorded->redactions[i];
        const RecordedSecret *secret = recording_secret(served->recording, record->placeholder);
        if (!secret || secret->is_chosen || !where_is_sent(recorded, record->where) ||
            served_credential(served, secret->placeholder))
            continue;
        IssuedCredential *credential = arena_new(&served->arena, IssuedCredential, 1);
        *credential = (IssuedCredential){secret, step->capture, .same_user = credential};
        g_hash_table_insert(served->credentials, (void *)&secret->placeholder, credential);
    }
}

static IssuedCredential *find_user(IssuedCredential *credential) {
    while (credential->same_user != credential)
        credential = credential->same_user = credential->same_user->same_user;
    return credential;
}

static void join_users(Served *served, ServedStep *step, const Transaction *recorded) {
    IssuedCredential *user = NULL;
    bool issues = false;
    bool sends = false;
    for (size_t i = 0; i < recorded->redaction_count; i++) {
        const Redaction *record = &recorded->redactions[i];
        IssuedCredential *credential =
            g_hash_table_lookup(served->credentials, &record->placeholder);
        bool is_sent = where_is_sent(recorded, record->where);
        step->has_password |= is_sent && !credential && step->is_write &&
                              span_equal(record->where, SPAN("request.body"));
        if (!credential || (!is_sent && credential->secret->index != step->step->index))
            continue;
        sends |= is_sent;
        issues |= !is_sent;
        credential->is_from_write |= !is_sent && step->is_write;
        user = user ?: find_user(credential);
        find_user(credential)->same_user = user;
    }
    step->user = user;
    bool is_named =
        step->is_write && !step->has_failed &&
        name_ends_with_word(span_of_string(step->step->operation), "login logon signin");
    step->has_password |= is_named;
    step->is_login = is_named || (issues && (!sends || step->has_password));
}

static const void *anywhere(const Candidate *issued G_GNUC_UNUSED, void *served) {
    return served;
}

static void note_issued(const Candidate *sent, const void *place G_GNUC_UNUSED,
                        uint64_t index G_GNUC_UNUSED, void *context) {
    Served *served = context;
    if (sent->text.len >= SHORT_VALUE)
        g_hash_table_add(served->issued, span_dup(sent->text));
}

static void find_issued(Origins *origins, const ServedStep *step, Transaction *recorded) {
    g_auto(Arena) arena = {0};
    g_autoptr(GArray) segments = g_array_new(FALSE, FALSE, sizeof(PathParameter));
    Span path = endpoint_path(recorded->request);
    for (Span rest = path, segment; span_split(&rest, '/', &segment);) {
        PathParameter parameter = {SPAN("id"), unescape(&arena, ESCAPING_PERCENT, segment),
                                   span_between(path.ptr, segment.ptr)};
        if (segment.len >= SHORT_VALUE)
            g_array_append_val(segments, parameter);
    }
    origins_add(origins,
                &(RoutedTransaction){recorded, step->step->index, path, .parameters = segments});
}

// Gives each step its user for good, and counts what step_follows_from holds for.
static void count_writes(Served *served) {
    GHashTableIter all;
    g_hash_table_iter_init(&all, served->credentials);
    for (IssuedCredential *credential; g_hash_table_iter_next(&all, NULL, (void **)&credential);)
        credential->same_user = find_user(credential);
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL); // by user, and by NULL
    uint32_t total = 0;
    for (size_t i = 0; i < served->recording->count; i++) {
        ServedStep *step = &served->steps[i];
        if (step->step->begins_capture) {
            g_hash_table_remove_all(counts);
            total = 0;
        }
        step->user = step->user ? credential_user(step->user) : NULL;
        uint32_t own = GPOINTER_TO_UINT(g_hash_table_lookup(counts, step->user));
        step->writes_before = step->is_login || !step->user
                                  ? total
                                  : own + GPOINTER_TO_UINT(g_hash_table_lookup(counts, NULL));
        if (step_follows_from(step, step)) {
            g_hash_table_insert(counts, (void *)step->user, GUINT_TO_POINTER(own + 1));
            total++;
        }
    }
}

static void read_steps(Served *served) {
    const Recording *recording = served->recording;
    Origins *origins = origins_new((OriginHooks){anywhere, note_issued, served});
    g_autoptr(GHashTable) connections = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0, capture = 0; i < recording->count; i++) {
        g_autoptr(Transaction) recorded = run_transaction(recording->answers, i);
        if (i && recording->steps[i].begins_capture) {
            g_hash_table_remove_all(connections);
            capture++;
        }
        served->steps[i] = (ServedStep){&recording->steps[i], i, .capture = capture};
        index_step(served, &served->steps[i], recorded, connections);
        note_credentials(served, &served->steps[i], recorded);
        origins_preview(origins, recorded);
        terminal_progress("preparing", i, 2 * recording->count);
    }
    for (size_t i = 0; i < recording->count; i++) {
        g_autoptr(Transaction) recorded = run_transaction(recording->answers, i);
        join_users(served, &served->steps[i], recorded);
        find_issued(origins, &served->steps[i], recorded);
        terminal_progress("preparing", recording->count + i, 2 * recording->count);
    }
    origins_free(origins);
}

Served *served_new(Script *script, size_t limit, char *const *ignored) {
    Served *served = g_new(Served, 1);
    const Recording *recording = script->recordings->pdata[0];
    *served =
        (Served){.script = script,
                 .recording = recording,
                 .steps = g_new(ServedStep, recording->count),
                 .limit = limit,
                 .ignored = ignored,
                 .credentials = span_table_new(NULL, NULL),
                 .header_uses = header_uses_new(),
                 .issued = span_table_new(g_free, NULL),
                 .routes = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
                 .taking_turns = span_table_new(g_free, NULL)};
    read_steps(served);
    count_writes(served);
    return served;
}

// Redaction withholds a body that it cannot search, but a capture still has it.
static void restore_withheld(const Served *served, size_t position, Transaction *recorded) {
    Message *response = recorded->response;
    if (!response || response->body.ptr)
        return;
    g_autoptr(Transaction) original = recording_original(served->recording, position);
    response->body = arena_copy(&recorded->arena, original->response->body);
}

ServedStep *served_step(Served *served, size_t position) {
    ServedStep *step = &served->steps[position];
    if (step->recorded)
        return step;
    Transaction *recorded = step->recorded = run_transaction(served->recording->answers, position);
    restore_withheld(served, position, recorded);
    step->values = request_values(&recorded->arena, recorded,
                                  !served_takes_turns(served, recorded->request), served->limit);
    return step;
}

void served_free(Served *served) {
    for (size_t i = 0; i < served->recording->count; i++)
        g_clear_pointer(&served->steps[i].recorded, transaction_free);
    g_free(served->steps);
    g_hash_table_unref(served->credentials);
    header_uses_free(served->header_uses);
    g_hash_table_unref(served->issued);
    g_hash_table_unref(served->routes);
    g_hash_table_unref(served->taking_turns);
    arena_clear(&served->arena);
    g_free(served);
}
