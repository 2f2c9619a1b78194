// The recorded steps as `serve` needs them: where to look for a request, which steps change state,
// and whose they are. A step's transaction is read when it is first wanted, and then kept.
#pragma once

#include "drive/player/script.h"
#include "drive/serve/header_use.h"
#include "drive/serve/request_values.h"

// A secret that the server issued and a client sent back.
typedef struct IssuedCredential {
    const RecordedSecret *secret;
    uint32_t capture;
    bool is_from_write;
    // Those that were issued together, or one in exchange for another, are one user's.
    struct IssuedCredential *same_user;
} IssuedCredential;

typedef struct {
    const Step *step;
    uint32_t position;
    uint32_t capture;             // counted from 0
    const IssuedCredential *user; // the same for all of one user's steps; NULL if it has none
    uint32_t writes_before;       // that it follows in its capture: see step_follows_from
    bool is_write;
    bool has_failed;
    bool is_login;     // by its name, or it issues a credential and needs none or a password
    bool has_password; // or is called a login
    bool opens_connection;
    bool was_asked;
    // From served_step:
    Transaction *recorded; // sanitised
    RequestValues values;
    struct AnswerHoles *holes; // holes.h fills it
} ServedStep;

typedef struct {
    Arena arena;
    Script *script;
    const Recording *recording;
    ServedStep *steps;
    size_t limit;            // of what a body may unpack to
    char *const *ignored;    // names and places that stop no match; may be NULL
    GHashTable *credentials; // by placeholder
    HeaderUses *header_uses;
    // Private:
    GHashTable *issued;       // values that an answer gave and a request sent back
    GHashTable *routes;       // GArray of positions, by the hash of a method and a path
    GHashTable *taking_turns; // the paths of gRPC calls that are answered before they have ended
} Served;

// The script has one recording, and outlives it.
Served *served_new(Script *script, size_t limit, char *const *ignored);
void served_free(Served *served);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Served, served_free)

ServedStep *served_step(Served *served, size_t position);

typedef enum {
    ROUTE_EXACT,   // its method and its very path
    ROUTE_VARYING, // as many segments, of which one may differ from run to run
    ROUTE_ANY      // as many segments
} RouteKind;

// The positions, as uint32_t and in order, of the steps that have that in common with the request.
// NULL if there are none.
const GArray *served_route(const Served *served, const Message *request, RouteKind kind);

// Whether the request is matched by its head, and then message by message.
bool served_takes_turns(const Served *served, const Message *request);

static inline bool served_issued(const Served *served, Span value) {
    return g_hash_table_contains(served->issued, &value);
}

// NULL for any other placeholder.
static inline const IssuedCredential *served_credential(const Served *served, Span placeholder) {
    return g_hash_table_lookup(served->credentials, &placeholder);
}

// The same for all the credentials of one user.
static inline const IssuedCredential *credential_user(const IssuedCredential *credential) {
    return credential->same_user;
}

// Whether a client that asks for `step` is expected to have made that earlier write. Another user's
// writes are not, nor those that failed.
static inline bool step_follows_from(const ServedStep *step, const ServedStep *write) {
    return write->is_write && !write->has_failed &&
           (step->is_login || !step->user || !write->user || step->user == write->user);
}

// When its answer ended, since the epoch; for a conversation, when it began.
static inline int64_t step_answered_us(const ServedStep *step) {
    const Transaction *recorded = step->recorded;
    return recorded->time_us + (step->step->is_conversation ? 0 : MAX(recorded->elapsed_us, 0));
}
