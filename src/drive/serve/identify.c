#include "drive/serve/identify.h"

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

static void hold_client(ClientPeer *peer, ServedClient *client) {
    client->connection = peer->number;
    client->keeps_connection = true;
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
    Span name = given.ptr ? arena_printf(&arena, "named %.*s", (int)given.len, given.ptr)
                          : span_of_string(peer->address);
    ServedClient *client = given.ptr ? clients_named(clients, name) : find_by_credential(question);
    bool is_certain = client || given.ptr;
    if (!is_certain)
        client = peer->client ?: clients_named(clients, name);
    if (client)
        choices_find(question, client, choices);
    if (!client || starts_again(question, peer, client, is_certain, choices)) {
        client = clients_add(clients);
        choices_find(question, client, choices);
    }
    if (peer->client != client || given.ptr)
        clients_name(clients, client, name);
    clients_touch(clients, client);
    hold_client(peer, client);
    return client;
}

void peer_close(ClientPeer *peer) {
    if (peer->client && peer->client->connection == peer->number)
        peer->client->keeps_connection = peer->requests > 1;
    g_clear_pointer(&peer->client, client_unref);
}
