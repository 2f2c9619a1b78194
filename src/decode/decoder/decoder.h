// The two byte streams of one connection to transactions, whichever version of HTTP it speaks. It
// does no I/O: push what happened, in the order in which it happened, then take what is ready.
// http1/connection.h says what each push means.
//
// A transaction gets a slot when it begins, and slots are numbered from 1. They may end in any
// order.
#pragma once

#include "decode/http1/connection.h"
#include "decode/http2/connection.h"

typedef struct Decoder Decoder;

Decoder *decoder_new(bool exact);
void decoder_free(Decoder *decoder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Decoder, decoder_free)

// Gives those of the bytes that are HTTP/2's: all, none, or what follows a 101.
Span decoder_data(Decoder *decoder, HttpSide from, Span bytes, HttpEvent event);
void decoder_gap(Decoder *decoder, HttpSide from, uint64_t lost, HttpEvent event);
void decoder_fin(Decoder *decoder, HttpSide from);
void decoder_reset(Decoder *decoder, HttpSide from);
void decoder_note(Decoder *decoder, Anomaly anomaly);
void decoder_end(Decoder *decoder);
bool decoder_ended(const Decoder *decoder);

uint64_t decoder_slots(const Decoder *decoder);

// The number of a slot that is ready, else 0. The caller then owns `*transaction`, which is NULL if
// the slot's bytes began none after all.
uint64_t decoder_take_slot(Decoder *decoder, HttpReadiness readiness, Transaction **transaction);

// Any transaction that is ready, else NULL. The caller owns it.
Transaction *decoder_take(Decoder *decoder, HttpReadiness readiness);

// As http_connection_idle, for either version.
Transaction *decoder_idle(const Decoder *decoder);

// For what only one version can tell. The first is empty, and the second no longer NULL, once the
// connection has turned out to be HTTP/2 or has been upgraded to it.
HttpConnection *decoder_http1(const Decoder *decoder);
Http2Connection *decoder_http2(const Decoder *decoder);
