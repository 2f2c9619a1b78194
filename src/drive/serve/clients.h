// The clients of `serve`. Each has its own place in the recording, which is the steps that it has
// played, and its own values for the recorded ones.
#pragma once

#include "drive/serve/served.h"
#include "model/flow/bindings.h"

// It is shared by counting its owners.
typedef struct {
    Bindings *bindings;  // what it knows each recorded value as
    bool has_own_values; // some of those are neither secrets nor times, and so must be searched for
    Bindings *to_upstream;            // what --upstream knows the client's values as; may be NULL
    GHashTable *upstream_credentials; // the latest that it gave, as a Span, by their name
    GArray *writes;                   // the positions of those that it has played, as uint32_t
    uint32_t write_count;             // less than that where a request stands in several captures
    const ServedStep *latest;
    bool has_logged_in;
    bool has_successor; // a later client has taken its place
    uint64_t number;    // the newest has the highest
    // Of the connection that it used last:
    uint64_t connection;
    bool keeps_connection; // that is still open, or has carried several requests
    // Private:
    GHashTable *played;
    GHashTable *texts; // of its variables, by Variable
    GPtrArray *keys;   // under which it is found
    GList in_use;      // its link in Clients
} ServedClient;

ServedClient *client_ref(ServedClient *client);
void client_unref(ServedClient *client);

// `client` may be NULL, here and in client_value: one that has done nothing yet.
bool client_has_played(const ServedClient *client, const ServedStep *step);
void client_play(ServedClient *client, const ServedStep *step);

// Absent if it has none. `meaning` is as for bindings_find.
Span client_value(const ServedClient *client, Span recorded, const Meaning *meaning);

// Replaces any earlier one, and returns the client's copy.
Span client_bind(ServedClient *client, Span recorded, const Meaning *meaning, Span own);

// Notes that the client's `held` is `wanted` to --upstream.
void client_bind_upstream(ServedClient *client, Span held, Span wanted);

// A credential as it was given to one client.
typedef struct {
    ServedClient *client;
    const IssuedCredential *credential;
} GivenCredential;

typedef struct Clients Clients;

Clients *clients_new(void);
void clients_free(Clients *clients);

// The list owns it. Past a limit, the one that has been silent longest is forgotten.
ServedClient *clients_add(Clients *clients);
void clients_touch(Clients *clients, ServedClient *client);

// An address, or a name that a client gave itself.
void clients_name(Clients *clients, ServedClient *client, Span name);
ServedClient *clients_named(const Clients *clients, Span name);

void clients_give(Clients *clients, GivenCredential given, Span value);

// The credential that stands in the value, whole or as a part; NULL if there is none.
const GivenCredential *clients_find_credential(const Clients *clients, const RequestValue *value);

// Appends `text` with HIDDEN for each credential.
void clients_hide_credentials(const Clients *clients, GString *out, Span text);
