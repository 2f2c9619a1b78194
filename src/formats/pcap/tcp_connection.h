// One TCP connection: takes its segments as they come; tcp_delivery.h later passes its bytes on.
// Private to reassembly. A side is 0 or 1, an index into `peers`; either may be the client.
#pragma once

#include "formats/pcap/packet.h"
#include "formats/pcap/tcp_output.h"
#include "formats/pcap/tcp_stream.h"

typedef struct {
    TcpStream stream;
    int64_t known_sent; // the furthest position that any packet says was sent
    int64_t latest_us;
    bool fin_passed;
} TcpSide;

typedef enum {
    CLIENT_BY_PORT,
    CLIENT_BY_CONTENT,
    CLIENT_BY_HANDSHAKE
} ClientEvidence;

typedef struct {
    TcpOutput *output;
    Peer peers[2];
    TcpSide sides[2];
    int client;
    ClientEvidence evidence;
    uint64_t number; // 0 until it has been opened
    bool reset;
    int reset_by;
    int64_t latest_us;
} TcpConnection;

// A segment's place in the queue.
typedef struct {
    int side;
    bool ends;
    int64_t until; // how far its stream is to be passed on; 0 for not at all
    int64_t time_us;
} TcpStep;

void tcp_connection_init(TcpConnection *connection, TcpOutput *output, const Peer peers[2]);
void tcp_connection_clear(TcpConnection *connection);

// How far the segment lies from what the connection has seen. TCP_UNRELATED if it must belong to
// another connection between the same ports.
int64_t tcp_connection_distance(const TcpConnection *connection, int side, const Segment *segment);
#define TCP_UNRELATED INT64_MAX

// False if the segment needs no place in the queue.
bool tcp_connection_take(TcpConnection *connection, int side, const Segment *segment,
                         TcpStep *step);

// Whether it was reset, closed by both sides, or never answered.
bool tcp_connection_is_over(const TcpConnection *connection);

// Whether a segment's bytes begin as only a message of that sender does.
bool tcp_bytes_begin_message(Span bytes, CaptureDirection sender);
