#include "drive/serve/clients.h"

#include "core/message/placeholder.h"
#include "drive/player/basic.h"

enum {
    MOST_CLIENTS = 2000,
    MOST_KEYS = 4096, // of one client
    SHORTEST_KEY = 6,
    SURE_KEY = 12
};

struct Clients {
    GQueue in_use;    // the latest first
    GHashTable *keys; // of GivenCredential, whose credential is NULL for a name
    uint64_t count;
};

ServedClient *client_ref(ServedClient *client) {
    return g_rc_box_acquire(client);
}

static void client_clear(void *item) {
    ServedClient *client = item;
    bindings_free(client->bindings);
    g_clear_pointer(&client->to_upstream, bindings_free);
    g_hash_table_unref(client->upstream_credentials);
    g_array_unref(client->writes);
    g_hash_table_unref(client->played);
    g_hash_table_unref(client->texts);
    g_ptr_array_unref(client->keys);
}

void client_unref(ServedClient *client) {
    g_rc_box_release_full(client, client_clear);
}

bool client_has_played(const ServedClient *client, const ServedStep *step) {
    return client && g_hash_table_contains(client->played, step);
}

void client_play(ServedClient *client, const ServedStep *step) {
    if (g_hash_table_add(client->played, (void *)step) && step->is_write)
        g_array_append_val(client->writes, step->position);
}

Span client_value(const ServedClient *client, Span recorded, const Meaning *meaning) {
    const Variable *variable = client && bindings_mention(client->bindings, recorded)
                                   ? bindings_find(client->bindings, recorded, meaning)
                                   : NULL;
    return variable ? variable->own : SPAN_ABSENT;
}

// bindings_bind would keep every value that a nonce has ever had.
static Span keep_value(ServedClient *client, Variable *variable, Span own) {
    if (!variable->own.ptr || !span_equal(variable->own, own)) {
        Span *copy = span_dup(own);
        g_hash_table_insert(client->texts, variable, copy);
        variable->own = *copy;
    }
    return variable->own;
}

Span client_bind(ServedClient *client, Span recorded, const Meaning *meaning, Span own) {
    return keep_value(client, bindings_enter(client->bindings, recorded, meaning), own);
}

void client_bind_upstream(ServedClient *client, Span held, Span wanted) {
    client->to_upstream = client->to_upstream ?: bindings_new();
    keep_value(client, bindings_enter(client->to_upstream, held, &(Meaning){0}), wanted);
}

Clients *clients_new(void) {
    Clients *clients = g_new0(Clients, 1);
    clients->keys = span_table_new(g_free, g_free);
    return clients;
}

static void remove_key(Clients *clients, const ServedClient *client, const Span *key) {
    const GivenCredential *given = g_hash_table_lookup(clients->keys, key);
    if (given && given->client == client)
        g_hash_table_remove(clients->keys, key);
}

static void forget_oldest(Clients *clients) {
    GList *link = g_queue_pop_tail_link(&clients->in_use);
    ServedClient *client = g_steal_pointer(&link->data);
    for (guint i = 0; i < client->keys->len; i++)
        remove_key(clients, client, client->keys->pdata[i]);
    client_unref(client);
}

void clients_free(Clients *clients) {
    while (clients->in_use.length)
        forget_oldest(clients);
    g_hash_table_unref(clients->keys);
    g_free(clients);
}

ServedClient *clients_add(Clients *clients) {
    if (clients->in_use.length == MOST_CLIENTS)
        forget_oldest(clients);
    ServedClient *client = g_rc_box_new(ServedClient);
    *client = (ServedClient){.bindings = bindings_new(),
                             .upstream_credentials = span_table_new(NULL, g_free),
                             .writes = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
                             .number = ++clients->count,
                             .played = g_hash_table_new(NULL, NULL),
                             .texts = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                             .keys = g_ptr_array_new_with_free_func(g_free),
                             .in_use = {.data = client}};
    g_queue_push_head_link(&clients->in_use, &client->in_use);
    return client;
}

static bool is_forgotten(const ServedClient *client) {
    return !client->in_use.data;
}

void clients_touch(Clients *clients, ServedClient *client) {
    if (is_forgotten(client))
        return;
    g_queue_unlink(&clients->in_use, &client->in_use);
    g_queue_push_head_link(&clients->in_use, &client->in_use);
}

static void add_key(Clients *clients, GivenCredential given, Span key) {
    const GivenCredential *earlier = g_hash_table_lookup(clients->keys, &key);
    GPtrArray *keys = given.client->keys;
    if (is_forgotten(given.client) || (earlier && earlier->client == given.client))
        return;
    if (keys->len == MOST_KEYS) {
        remove_key(clients, given.client, keys->pdata[0]);
        g_ptr_array_remove_index(keys, 0);
    }
    g_ptr_array_add(keys, span_dup(key));
    g_hash_table_replace(clients->keys, span_dup(key), g_memdup2(&given, sizeof given));
}

void clients_name(Clients *clients, ServedClient *client, Span name) {
    add_key(clients, (GivenCredential){client, NULL}, name);
}

ServedClient *clients_named(const Clients *clients, Span name) {
    const GivenCredential *given = g_hash_table_lookup(clients->keys, &name);
    return given && !given->credential ? given->client : NULL;
}

// Takes the next run of letters and digits off `text`. Those survive any escaping.
static bool take_run(Span *text, Span *run) {
    size_t start = 0;
    while (start < text->len && !g_ascii_isalnum(text->ptr[start]))
        start += text->ptr[start] == '%' && start + 2 < text->len ? strlen("%2F") : 1;
    *run = span_slice(*text, start, span_skip_alnum(*text, start, ""));
    *text = span_from(*text, start + run->len);
    return run->len > 0;
}

// The last long run is taken, since the first parts of two signed tokens may be the same.
void clients_give(Clients *clients, GivenCredential given, Span value) {
    Span key = SPAN_ABSENT;
    for (Span run; take_run(&value, &run);)
        key = run.len >= MIN(key.len, SURE_KEY) ? run : key;
    if (key.len >= SHORTEST_KEY)
        add_key(clients, given, key);
}

static const GivenCredential *credential_of_run(const Clients *clients, Span run) {
    const GivenCredential *given =
        run.len >= SHORTEST_KEY ? g_hash_table_lookup(clients->keys, &run) : NULL;
    return given && given->credential ? given : NULL;
}

const GivenCredential *clients_find_credential(const Clients *clients, const RequestValue *value) {
    g_autoptr(GString) basic =
        value->part == IN_HEADER ? basic_decode(value->name, value->text) : NULL;
    const GivenCredential *given = NULL;
    for (Span text = basic ? span_of_buffer(basic) : value->text, run;
         !given && take_run(&text, &run);)
        given = credential_of_run(clients, run);
    return given;
}

void clients_hide_credentials(const Clients *clients, GString *out, Span text) {
    for (Span rest = text, run; take_run(&rest, &run);) {
        if (!credential_of_run(clients, run))
            continue;
        span_append(out, span_between(text.ptr, run.ptr));
        g_string_append(out, HIDDEN);
        text = rest;
    }
    span_append(out, text);
}
