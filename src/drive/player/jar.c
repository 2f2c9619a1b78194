#include "drive/player/jar.h"

#include "decode/document/head.h"
#include "decode/time/notation.h"
#include "model/endpoint/endpoint.h"
#include "model/flow/location.h"

enum {
    USUAL_SIZE = 256, // of a client, in bytes
    CONNECTION_SIZE = 32
};

// One recorded cookie, and what stands for it. It stays as it is once the recording sets that name
// again, since a client may go on to send the old value on purpose.
typedef struct Cookie {
    Span recorded_name; // absent for one that only the host set
    Span recorded;      // "name=value"
    Span own_name;
    JarCookie own;
    Span path;
    JarClient *client;
    bool is_shared; // another client was given the same
    struct Cookie *next;
} Cookie;

struct JarClient {
    Cookie *cookies; // the latest of each name
    uint64_t index;  // of its latest answer
    uint64_t conn;   // of that
};

struct Jar {
    Arena arena;
    GHashTable *cookies; // by the recorded "name=value"
    GHashTable *clients; // by connection: the latest on it
    size_t trimmed_size;
};

Jar *jar_new(void) {
    Jar *jar = g_new(Jar, 1);
    *jar = (Jar){.cookies = span_table_new(NULL, NULL), .clients = g_hash_table_new(NULL, NULL)};
    return jar;
}

void jar_free(Jar *jar) {
    g_hash_table_unref(jar->cookies);
    g_hash_table_unref(jar->clients);
    arena_clear(&jar->arena);
    g_free(jar);
}

static bool has_recorded_cookies(const JarClient *client) {
    const Cookie *cookie = client->cookies;
    while (cookie && !cookie->recorded_name.ptr)
        cookie = cookie->next;
    return cookie != NULL;
}

JarClient *jar_client_of(const Jar *jar, const Transaction *recorded) {
    JarClient *latest = g_hash_table_lookup(jar->clients, GSIZE_TO_POINTER(recorded->conn));
    JarClient *likely = NULL;
    const Headers *headers = &recorded->request->headers;
    size_t count = g_hash_table_size(jar->cookies) ? headers->count : 0;
    for (size_t i = 0; i < count; i++) {
        Span rest = span_equal_nocase(headers->items[i].name, SPAN("Cookie"))
                        ? headers->items[i].value
                        : SPAN_ABSENT;
        for (Span pair; span_split(&rest, ';', &pair);) {
            pair = span_trim(pair);
            const Cookie *cookie = g_hash_table_lookup(jar->cookies, &pair);
            if (cookie && !cookie->is_shared)
                return cookie->client;
            likely = cookie ? latest ?: cookie->client : likely;
        }
    }
    return likely ?: latest && !has_recorded_cookies(latest) ? latest : NULL;
}

static Span attribute(const Node *cookie, Span key) {
    const Node *node = cookie->first;
    while (node && !span_equal(node->key, key))
        node = node->next;
    return node ? node->text : SPAN_ABSENT;
}

static bool is_deleted(const Node *cookie, int64_t now_us) {
    Span age = attribute(cookie, SPAN("max-age"));
    Time time = time_of(attribute(cookie, SPAN("expires")));
    Period period;
    return age.len ? span_skip(age, 0, "0") == age.len || age.ptr[0] == '-'
                   : time.notation && time_period(&time, READING_UTC, now_us, &period) &&
                         period.to_us < now_us;
}

static Span pair_of(Arena *arena, const Node *cookie) {
    return arena_copy(arena,
                      span_trim(span_slice(cookie->raw, 0, span_until(cookie->raw, 0, ";"))));
}

static Cookie **find_link(JarClient *client, Span name, bool by_own_name) {
    Cookie **link = &client->cookies;
    while (*link && !((by_own_name ? (*link)->own_name : (*link)->recorded_name).ptr &&
                      span_equal(by_own_name ? (*link)->own_name : (*link)->recorded_name, name)))
        link = &(*link)->next;
    return link;
}

// The new cookie stands for what the old one did, until the host sets that again.
static Cookie *set_recorded(Jar *jar, JarClient *client, const Node *set, int64_t now_us) {
    Cookie **link = find_link(client, set->name, false);
    link = *link ? link : find_link(client, set->name, true);
    Cookie *cookie = arena_new(&jar->arena, Cookie, 1);
    *cookie = *link ? **link : (Cookie){.client = client};
    *link = cookie;
    cookie->recorded_name =
        is_deleted(set, now_us) ? SPAN_ABSENT : arena_copy(&jar->arena, set->name);
    cookie->recorded = pair_of(&jar->arena, set);
    const Cookie *same = g_hash_table_lookup(jar->cookies, &cookie->recorded);
    cookie->is_shared = same && (same->is_shared || same->client != client);
    g_hash_table_replace(jar->cookies, &cookie->recorded, cookie);
    return cookie;
}

static void set_own(Jar *jar, Cookie *cookie, const Node *set, uint64_t index, int64_t now_us) {
    cookie->own_name = arena_copy(&jar->arena, set->name);
    cookie->own =
        (JarCookie){is_deleted(set, now_us) ? SPAN("") : pair_of(&jar->arena, set), index};
    cookie->path = arena_copy(&jar->arena, attribute(set, SPAN("path")));
}

static const Node *cookies_set(Arena *arena, const Transaction *transaction) {
    Node *cookies = node_add(arena, NULL, NODE_OBJECT, CONTENT_HEAD, SPAN_ABSENT);
    const Message *response = transaction ? transaction->response : NULL;
    for (size_t i = 0; response && i < response->headers.count; i++) {
        if (span_equal_nocase(response->headers.items[i].name, SPAN("Set-Cookie")))
            cookie_parse(arena, cookies, response->headers.items[i].value);
    }
    return cookies;
}

static bool sets_cookie(const Transaction *transaction) {
    return transaction && transaction->response &&
           headers_find(&transaction->response->headers, SPAN("Set-Cookie")).ptr;
}

void jar_learn(Jar *jar, uint64_t index, const Transaction *recorded, const Transaction *answer) {
    JarClient *client = jar_client_of(jar, recorded);
    if (!client && !sets_cookie(recorded) && !sets_cookie(answer))
        return;
    g_auto(Arena) arena = {0};
    const Node *sides[] = {cookies_set(&arena, recorded), cookies_set(&arena, answer)};
    client = client ?: arena_new(&jar->arena, JarClient, 1);
    client->index = index;
    client->conn = recorded->conn;
    g_hash_table_insert(jar->clients, GSIZE_TO_POINTER(recorded->conn), client);
    g_autoptr(GPtrArray) unpaired = g_ptr_array_new();
    bool *is_paired = arena_new(&arena, bool, sides[1]->count);
    for (const Node *set = sides[0]->first; set; set = set->next) {
        Cookie *cookie = set_recorded(jar, client, set, recorded->time_us);
        const Node *own = sides[1]->first;
        // A name may be set twice, for two paths.
        while (own && (is_paired[own->position] || !span_equal(own->name, set->name)))
            own = own->next;
        if (own) {
            is_paired[own->position] = true;
            set_own(jar, cookie, own, index, answer->time_us);
        } else if (!cookie->own_name.ptr && cookie->recorded_name.ptr) {
            g_ptr_array_add(unpaired, cookie);
        }
    }
    // Names that are new on both sides pair in order: a name may hold a hash of the port.
    guint next = 0;
    for (const Node *set = sides[1]->first; set; set = set->next) {
        if (is_paired[set->position])
            continue;
        Cookie **link = find_link(client, set->name, true);
        bool is_gone = is_deleted(set, answer->time_us);
        Cookie *cookie = *link ?: next < unpaired->len && !is_gone ? unpaired->pdata[next++] : NULL;
        if (!cookie)
            *(cookie = *link = arena_new(&jar->arena, Cookie, 1)) = (Cookie){.client = client};
        set_own(jar, cookie, set, index, answer->time_us);
    }
}

JarCookie jar_find(Jar *jar, const Transaction *recorded, Span pair) {
    const Cookie *cookie = g_hash_table_lookup(jar->cookies, &pair);
    const JarClient *client = cookie && cookie->is_shared ? jar_client_of(jar, recorded) : NULL;
    for (const Cookie *own = client ? client->cookies : NULL; own; own = own->next)
        cookie = span_equal(own->recorded, pair) ? own : cookie;
    return cookie && cookie->recorded_name.ptr ? cookie->own : (JarCookie){0};
}

Span jar_rename_header(const JarClient *client, Span name, Arena *arena) {
    for (const Cookie *cookie = client->cookies; cookie; cookie = cookie->next) {
        Span old = cookie->recorded_name;
        if (old.len < SHORT_VALUE || !span_ends_with_nocase(name, old) ||
            span_equal(old, cookie->own_name) || !cookie->own_name.len ||
            span_skip_alnum(cookie->own_name, 0, "-_.") < cookie->own_name.len)
            continue;
        GString *own = g_string_new_len(name.ptr, (gssize)(name.len - old.len));
        span_append(own, cookie->own_name);
        return arena_adopt(arena, own);
    }
    return SPAN_ABSENT;
}

void jar_append_others(const JarClient *client, const Transaction *recorded, GString *out) {
    Span path = endpoint_path(recorded->request);
    for (const Cookie *cookie = client->cookies; cookie; cookie = cookie->next) {
        if (!cookie->recorded_name.ptr && cookie->own.pair.len &&
            span_starts_with(path, cookie->path))
            span_append(g_string_append(out, "; "), cookie->own.pair);
    }
}

static size_t size_of(const Jar *jar) {
    return jar->arena.size + (size_t)g_hash_table_size(jar->clients) * CONNECTION_SIZE;
}

static int latest_first(const void *a, const void *b) {
    uint64_t left = ((const JarClient *)a)->index;
    uint64_t right = ((const JarClient *)b)->index;
    return (left < right) - (left > right);
}

static void copy_client(Jar *to, const JarClient *old) {
    JarClient *client = arena_new(&to->arena, JarClient, 1);
    *client = (JarClient){NULL, old->index, old->conn};
    if (!g_hash_table_contains(to->clients, GSIZE_TO_POINTER(old->conn)))
        g_hash_table_insert(to->clients, GSIZE_TO_POINTER(old->conn), client);
    Cookie **link = &client->cookies;
    for (const Cookie *one = old->cookies; one; one = one->next, link = &(*link)->next) {
        Cookie *cookie = *link = arena_new(&to->arena, Cookie, 1);
        *cookie = *one;
        cookie->client = client;
        cookie->next = NULL;
        Span *texts[] = {&cookie->recorded_name, &cookie->recorded, &cookie->own_name,
                         &cookie->own.pair, &cookie->path};
        for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
            *texts[i] = arena_copy(&to->arena, *texts[i]);
        if (cookie->recorded.ptr && !g_hash_table_contains(to->cookies, &cookie->recorded))
            g_hash_table_insert(to->cookies, &cookie->recorded, cookie);
    }
}

void jar_trim(Jar *jar, size_t most) {
    if (size_of(jar) <= jar->trimmed_size + MAX(jar->trimmed_size / 2, most * USUAL_SIZE))
        return;
    g_autoptr(GHashTable) clients = g_hash_table_new(NULL, NULL);
    GHashTableIter all;
    g_hash_table_iter_init(&all, jar->clients);
    for (void *client; g_hash_table_iter_next(&all, NULL, &client);)
        g_hash_table_add(clients, client);
    g_hash_table_iter_init(&all, jar->cookies);
    for (void *cookie; g_hash_table_iter_next(&all, NULL, &cookie);)
        g_hash_table_add(clients, ((Cookie *)cookie)->client);
    g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_keys(clients), latest_first);
    g_autoptr(Jar) kept = jar_new();
    for (const GList *node = sorted; node && most; node = node->next, most--)
        copy_client(kept, node->data);
    Jar old = *jar;
    *jar = *kept;
    *kept = old;
    jar->trimmed_size = size_of(jar);
}
