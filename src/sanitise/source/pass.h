// One reading of a capture from its start: its events, sorted into connections and framed.
#pragma once

#include "decode/decoder/decoder.h"
#include "sanitise/source/idle.h"
#include "sanitise/source/order.h"
#include "wire/capture/reader.h"

typedef struct {
    uint64_t id;
    Decoder *decoder;
    CaptureEndpoints endpoints; // its text is the pass's
    uint64_t offsets[2];        // of the next byte, by direction
    uint64_t last_event;        // the latest applied, which may lie ahead of the reader
    bool closed;
    bool was_cut_by_server; // in TLS
    Moment closed_at;       // by the first side to do so
    uint64_t slots;
    GQueue unsettled; // of Slot, oldest first
    GQueue ahead;     // those begun by events that the reader has yet to reach
} PassConnection;

// A transaction's position in the order, from its first byte on.
typedef struct {
    GList in_pass;
    GList in_connection;
    PassConnection *connection; // NULL once it is settled
    Transaction *transaction;   // set then, unless its bytes began none after all
    uint64_t number;            // on its connection
    uint64_t event;
    uint64_t weight;       // the pass's, when it began
    bool is_overtaken;     // a later one on its connection was settled first
    IdleTransaction *idle; // or NULL
} Slot;

typedef struct {
    CaptureReader *reader; // borrowed
    ReconstructOrder order;
    GHashTable *connections;
    GHashTable *addresses;
    GQueue slots; // of Slot, in the order asked for
    uint64_t last_event;
    uint64_t last_loss; // the number of the first event that the latest loss took, or 0
    uint64_t weight;    // roughly the memory that all read so far would take
    size_t held;        // by settled transactions that have not been taken
    IdleList idle;
    bool ended;
} Pass;

void pass_init(Pass *pass, CaptureReader *reader, ReconstructOrder order);
void pass_clear(Pass *pass);

PassConnection *pass_find_connection(const Pass *pass, uint64_t id);

// Give it each event of its reader in turn, and then the end.
void pass_advance(Pass *pass, const CaptureEvent *event);
void pass_end(Pass *pass);

// The same for one connection, ahead of the reader. `last_loss` is that of the whole capture.
void pass_apply(Pass *pass, PassConnection *connection, const CaptureEvent *event);
void pass_end_connection(Pass *pass, PassConnection *connection, uint64_t last_loss);

// Settles a slot with what another pass read for it, which it takes over.
void pass_settle(Pass *pass, Slot *slot, Transaction *transaction);

// Takes the next slot in order if it is settled, else gives NULL. The caller owns its transaction,
// and frees it with g_free.
Slot *pass_take_slot(Pass *pass);

// The next transaction in order if it is settled, else NULL. The caller owns it.
Transaction *pass_take(Pass *pass);
