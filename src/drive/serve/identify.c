#include "drive/serve/identify.h"

#include "drive/serve/nonces.h"

// Of several, the newest: a browser keeps some cookies over a new login. Headers and cookies come
// last in the list and count first, since a body may speak of someone else's token.
static ServedClient *find_by_credential(const Question *question) {
    ServedClient *found = NULL;
    for (size_t i = question->values.count; i-- > 0;) {
        const RequestValue *value = &question->values.items[i];
        if (found && value->part < IN_HEADER)
            break;
        const GivenCredential *given = clients_find_credential(question->clients, value);
        if (given && (!found || given->client->number > found->number))
            found = given->client;
    }
    return found;
}

static Span name_of(Span given, const ClientPeer *peer, Arena *arena) {
    return given.ptr ? arena_printf(arena, "named %.*s", (int)given.len, given.ptr)
                     : span_of_string(peer->address);
}

// What a client with an API key is known by; absent if it has none.
static Span name_by_key(const Question *question, Arena *arena) {
    for (size_t i = 0; i < question->values.count; i++) {
        const RequestValue *value = &question->values.items[i];
        if (value_is_api_key(question->served, value))
            return arena_printf(arena, "key %.*s", (int)value->text.len, value->text.ptr);
    }
    return SPAN_ABSENT;
}

static bool is_last_of_capture(const Served *served, const ServedStep *step) {
    return step->position + 1 == served->recording->count || step[1].step->begins_capture;
}

// Whether a request that a new client would begin with is the next of this one all the same.
static bool goes_on(const Question *question, const ClientPeer *peer, const ServedClient *client,
                    const Choice *choice, const ServedStep *beginning) {
    if (beginning->is_login)
        return !choice->is_played && (!choice->history || !client->has_logged_in);
    if (!beginning->step->begins_capture || peer->requests ||
        (!choice->is_played && !choice->history && choice->step->opens_connection))
        return true;
    // One that connects for each request is told from the next only by having come to the end.
    return !client->keeps_connection && (!is_last_of_capture(question->served, client->latest) ||
                                         choice->step == client->latest);
}

static bool starts_again(const Question *question, const ClientPeer *peer,
                         const ServedClient *client, bool is_certain, const GArray *choices) {
    if (!choices->len || !client->latest)
        return false;
    const Choice *choice = &g_array_index(choices, Choice, 0);
    if (is_certain)
        return choice->is_played && choice->step->is_login && choice->step->has_password;
    bool may_begin = false;
    for (guint i = 0; i < choices->len; i++) {
        const ServedStep *step = g_array_index(choices, Choice, i).step;
        may_begin |= step->is_login || (step->step->begins_capture && !peer->requests);
    }
    if (!may_begin && choices->len < MATCHES_EACH_WAY)
        return false;
    g_autoptr(GArray) afresh = g_array_new(FALSE, FALSE, sizeof(Choice));
    choices_find(question, NULL, afresh);
    return afresh->len &&
           !goes_on(question, peer, client, choice, g_array_index(afresh, Choice, 0).step);
}

static void hold_client(ClientPeer *peer, ServedClient *client, const Message *request) {
    client->connection = peer->number;
    client->keeps_connection =
        peer->requests || !headers_list_has(&request->headers, SPAN("Connection"), SPAN("close"));
    peer->requests++;
    if (peer->client == client)
        return;
    g_clear_pointer(&peer->client, client_unref);
    peer->client = client_ref(client);
}

ServedClient *identify_client(const Question *question, ClientPeer *peer, GArray *choices) {
    Clients *clients = question->clients;
    g_auto(Arena) arena = {0};
    Span given = headers_find(&question->live->request->headers, SPAN(CLIENT_HEADER));
    Span name = name_of(given, peer, &arena);
    ServedClient *client = given.ptr ? clients_named(clients, name) : find_by_credential(question);
    bool is_certain = client || given.ptr;
    Span key = is_certain ? SPAN_ABSENT : name_by_key(question, &arena);
    ServedClient *holder = key.ptr ? clients_named(clients, key) : NULL;
    if (holder && !holder->has_successor)
        client = holder;
    else if (!is_certain)
        client = peer->client ?: clients_named(clients, name);
    if (client)
        choices_find(question, client, choices);
    bool is_another = !client || (key.ptr && client != holder && choices->len &&
                                  g_array_index(choices, Choice, 0).likeness.has_other_key);
    if (is_another || starts_again(question, peer, client, is_certain, choices)) {
        if (!is_another)
            client->has_successor = true;
        client = clients_add(clients);
        choices_find(question, client, choices);
    }
    if (key.ptr && client != holder)
        clients_name(clients, client, key);
    if (peer->client != client || given.ptr)
        clients_name(clients, client, name);
    clients_touch(clients, client);
    hold_client(peer, client, question->live->request);
    return client;
}

ServedClient *identify_afresh(const Question *question, ClientPeer *peer) {
    g_auto(Arena) arena = {0};
    const Message *request = question->live->request;
    ServedClient *client = clients_add(question->clients);
    clients_name(question->clients, client,
                 name_of(headers_find(&request->headers, SPAN(CLIENT_HEADER)), peer, &arena));
    peer->client->has_successor = true;
    hold_client(peer, client, request);
    return client;
}

void peer_close(ClientPeer *peer) {
    if (peer->client && peer->client->connection == peer->number)
        peer->client->keeps_connection = peer->requests > 1;
    g_clear_pointer(&peer->client, client_unref);
}
