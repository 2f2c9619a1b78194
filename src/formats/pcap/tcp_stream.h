// The bytes of one direction of a TCP connection that wait to be put in order. A position is a
// sequence number made 64 bits wide, so that it does not wrap; it is never 0.
#pragma once

#include "core/base/span.h"

typedef struct {
    int64_t start;
    int64_t time_us;
    int64_t acknowledges; // a position in the opposite stream, or 0
    size_t len;
    bool pushed;
    char bytes[];
} TcpPiece;

// A zeroed stream is ready to use.
typedef struct {
    GTree *pieces;   // in order, and never overlapping
    int64_t lowest;  // the stream's start if `from_syn`; else of the earliest bytes seen
    int64_t highest; // the furthest position seen; 0 until there is one
    int64_t next;    // all before this has been passed on; 0 until the stream has begun
    int64_t fin;     // where it ends, or 0
    bool from_syn;
} TcpStream;

// What keeping a piece costs beside its bytes: its fields, a tree node and two allocations.
enum {
    TCP_PIECE_OVERHEAD = 128
};

// The position nearest to those seen so far.
int64_t tcp_stream_position(const TcpStream *stream, uint32_t seq);

// How far `seq` lies outside what has been seen; 0 if nothing has.
int64_t tcp_stream_distance(const TcpStream *stream, uint32_t seq);

// Widens what has been seen.
void tcp_stream_cover(TcpStream *stream, int64_t start, int64_t end);

// Copies those of `bytes` that are new, as pieces with the fields of `model`: what came first
// stays. Returns the memory taken, and sets `conflict` if bytes that it already had differ.
size_t tcp_stream_insert(TcpStream *stream, const TcpPiece *model, Span bytes, bool *conflict);

// The earliest piece, or NULL. The stream owns it until tcp_stream_drop frees it.
TcpPiece *tcp_stream_first(const TcpStream *stream);
void tcp_stream_drop(TcpStream *stream, TcpPiece *piece);

// Where the first piece starts that acknowledges any of `other`'s bytes; 0 if none does.
int64_t tcp_stream_first_acknowledging(const TcpStream *stream, const TcpStream *other);

void tcp_stream_clear(TcpStream *stream);

static inline int64_t tcp_piece_end(const TcpPiece *piece) {
    return piece->start + (int64_t)piece->len;
}
