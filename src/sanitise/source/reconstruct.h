// The transactions of one capture, as decoder/ frames them: dechunked, but neither decompressed nor
// sanitised.
#pragma once

#include "core/message/transaction.h"
#include "sanitise/source/order.h"

typedef struct Reconstruction Reconstruction;

Reconstruction *reconstruct_open(const char *path, ReconstructOrder order, GError **error);

// Starts again in another order, over the same bytes even if the file has grown since it was
// opened.
void reconstruct_rewind(Reconstruction *reconstruction, ReconstructOrder order);

// The caller owns the transaction. NULL at the end, or with `error` set. With RECONSTRUCT_LIVE,
// NULL also means "nothing yet" until reconstruct_ended.
Transaction *reconstruct_next(Reconstruction *reconstruction, GError **error);
bool reconstruct_ended(const Reconstruction *reconstruction);

// When the oldest WebSocket or event stream of HTTP/1 began that is still open, of those that began
// since then; INT64_MAX for none. Both count from the capture's start.
int64_t reconstruct_open_stream_us(const Reconstruction *reconstruction, int64_t since_us);

// Call at the end. Whether the capture has its end, and lacks nothing before it.
bool reconstruct_is_whole(const Reconstruction *reconstruction);

// Bytes of the file: read so far, and in all.
uint64_t reconstruct_position(const Reconstruction *reconstruction);
uint64_t reconstruct_size(const Reconstruction *reconstruction);

// Call once, at the end. Warns of what the user should know about this capture: loss, damage, a
// missing end, TLS, HTTP/2, an advertised upstream. Returns whether data was lost or damaged.
// RECONSTRUCT_BY_FINISH is for a first look, and does not search for the last three.
bool reconstruct_report(const Reconstruction *reconstruction);

void reconstruct_free(Reconstruction *reconstruction);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reconstruction, reconstruct_free)
