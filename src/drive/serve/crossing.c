#include "drive/serve/crossing.h"

#include "core/message/placeholder.h"
#include "decode/time/notation.h"
#include "drive/player/binder.h"

typedef struct {
    const Served *served;
    Clients *clients;
    ServedClient *client;
} Crossing;

static void learn_secret(const Crossing *crossing, const Variable *variable) {
    ServedClient *client = crossing->client;
    const IssuedCredential *credential = served_credential(crossing->served, variable->value);
    Span held = client_value(client, variable->value, NULL);
    if (held.ptr && credential)
        client_bind_upstream(client, held, variable->own);
    client_bind(client, variable->value, &(Meaning){0}, variable->own);
    if (!credential)
        return;
    clients_give(crossing->clients, (GivenCredential){client, credential}, variable->own);
    if (credential->secret->name.len)
        g_hash_table_insert(client->upstream_credentials, (void *)&credential->secret->name,
                            span_dup(variable->own));
}

static void learn_variable(const Variable *variable, void *context) {
    const Crossing *crossing = context;
    ServedClient *client = crossing->client;
    if (!variable->own.ptr)
        return;
    if (is_placeholder(variable->value)) {
        learn_secret(crossing, variable);
        return;
    }
    client_bind(client, variable->value, &variable->meaning, variable->own);
    if (span_equal(variable->value, variable->own))
        return;
    client->has_own_values = true;
    // The client may have the recorded one from an earlier answer. A number may as well be another
    // of the upstream's own.
    if (variable->value.len >= SHORT_VALUE && !span_is_digits(variable->value) &&
        !holds_placeholder(variable->value) && !time_of(variable->value).notation)
        client_bind_upstream(client, variable->value, variable->own);
}

void crossing_learn(const Served *served, Clients *clients, ServedClient *client,
                    const ServedStep *step, const Transaction *answer) {
    g_autoptr(Bindings) learnt = bindings_new();
    Binder binder = {learnt, served->script, .limit = served->limit};
    uint64_t index = step->step->index;
    binder_learn(&binder, index, step->recorded, answer);
    // The messages of a call that has ended stand for the recorded ones in their order.
    for (size_t i = 0, own = 0;
         message_is_grpc(answer->response) && i < step->recorded->message_count; i++) {
        while (own < answer->message_count && answer->messages[own].from != SENDER_SERVER)
            own++;
        if (step->recorded->messages[i].from == SENDER_SERVER && own < answer->message_count)
            binder_learn_message(&binder, index, step->recorded, i, &answer->messages[own++]);
    }
    bindings_visit(learnt, learn_variable, &(Crossing){served, clients, client});
}

void crossing_note_fresh(ServedClient *client, const RecordedSecret *secret, Span fresh) {
    const Span *latest = g_hash_table_lookup(client->upstream_credentials, &secret->name);
    Span wanted = latest ? *latest : secret->value;
    if (wanted.ptr && !span_equal(wanted, fresh))
        client_bind_upstream(client, fresh, wanted);
}
