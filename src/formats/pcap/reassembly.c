#include "formats/pcap/reassembly.h"

#include "formats/pcap/tcp_delivery.h"

enum {
    // Within this distance, a segment is taken to be the latest connection's without asking more.
    PLAUSIBLE_DISTANCE = 1 << 16,
    STEP_OVERHEAD = 96
};

typedef struct TcpFlow TcpFlow;

// The connections between two ports. Stragglers of one can follow the start of the next.
typedef struct {
    Span key; // the bytes of `peers`
    Peer peers[2];
    TcpFlow *latest;
    TcpFlow *former;
} PortPair;

struct TcpFlow {
    TcpConnection connection;
    PortPair *pair; // NULL once it can get no more segments
    size_t queued;
    GList link; // in `flows`
};

typedef struct {
    TcpFlow *flow;
    TcpStep step;
} Queued;

struct Reassembly {
    TcpOutput output;
    size_t window;
    GHashTable *pairs;
    GQueue flows; // oldest first
    GQueue queue;
};

Reassembly *reassembly_new(size_t window, ReassemblySink sink, void *context) {
    Reassembly *reassembly = g_new0(Reassembly, 1);
    reassembly->output = (TcpOutput){.sink = sink, .context = context};
    reassembly->window = window;
    reassembly->pairs = span_table_new(NULL, g_free);
    return reassembly;
}

static void free_flow(Reassembly *reassembly, TcpFlow *flow) {
    PortPair *pair = flow->pair;
    if (pair) {
        if (pair->latest == flow)
            pair->latest = pair->former;
        pair->former = NULL;
        if (!pair->latest)
            g_hash_table_remove(reassembly->pairs, &pair->key);
    }
    g_queue_unlink(&reassembly->flows, &flow->link);
    tcp_connection_clear(&flow->connection);
    g_free(flow);
}

static void close_flow(Reassembly *reassembly, TcpFlow *flow) {
    tcp_connection_close(&flow->connection);
    free_flow(reassembly, flow);
}

static void close_if_done(Reassembly *reassembly, TcpFlow *flow) {
    if (!flow->queued && (!flow->pair || tcp_connection_is_over(&flow->connection)))
        close_flow(reassembly, flow);
}

static TcpFlow *start_flow(Reassembly *reassembly, PortPair *pair, const Peer peers[2]) {
    if (!pair) {
        pair = g_new0(PortPair, 1);
        memcpy(pair->peers, peers, sizeof pair->peers);
        pair->key = (Span){(const char *)pair->peers, sizeof pair->peers};
        g_hash_table_insert(reassembly->pairs, &pair->key, pair);
    }
    if (pair->former) {
        pair->former->pair = NULL;
        close_if_done(reassembly, pair->former);
    }
    TcpFlow *flow = g_new0(TcpFlow, 1);
    tcp_connection_init(&flow->connection, &reassembly->output, peers);
    flow->pair = pair;
    flow->link.data = flow;
    g_queue_push_tail_link(&reassembly->flows, &flow->link);
    pair->former = pair->latest;
    pair->latest = flow;
    return flow;
}

static TcpFlow *choose_flow(const PortPair *pair, int side, const Segment *segment) {
    int64_t distance = tcp_connection_distance(&pair->latest->connection, side, segment);
    if (distance > PLAUSIBLE_DISTANCE && pair->former && !(segment->flags & TCP_FLAG_SYN) &&
        tcp_connection_distance(&pair->former->connection, side, segment) < distance)
        return pair->former;
    return distance == TCP_UNRELATED ? NULL : pair->latest;
}

static void pass_oldest(Reassembly *reassembly) {
    g_autofree Queued *oldest = g_queue_pop_head(&reassembly->queue);
    reassembly->output.held -= STEP_OVERHEAD;
    tcp_connection_pass_on(&oldest->flow->connection, oldest->step);
    oldest->flow->queued--;
    close_if_done(reassembly, oldest->flow);
}

void reassembly_add(Reassembly *reassembly, const Segment *segment) {
    int side = memcmp(&segment->from, &segment->to, sizeof(Peer)) > 0;
    Peer peers[2];
    peers[side] = segment->from;
    peers[!side] = segment->to;
    PortPair *pair =
        g_hash_table_lookup(reassembly->pairs, &(Span){(const char *)peers, sizeof peers});
    TcpFlow *flow = pair ? choose_flow(pair, side, segment) : NULL;
    if (!flow) {
        if (segment->flags & TCP_FLAG_RST || !(segment->length || segment->flags & TCP_FLAG_SYN))
            return;
        flow = start_flow(reassembly, pair, peers);
    }
    Queued queued = {.flow = flow};
    if (!tcp_connection_take(&flow->connection, side, segment, &queued.step))
        return;
    flow->queued++;
    g_queue_push_tail(&reassembly->queue, g_memdup2(&queued, sizeof queued));
    reassembly->output.held += STEP_OVERHEAD;
    while (reassembly->output.held > reassembly->window && reassembly->queue.length)
        pass_oldest(reassembly);
}

ReassemblyTotals reassembly_finish(Reassembly *reassembly) {
    while (reassembly->queue.length)
        pass_oldest(reassembly);
    while (reassembly->flows.length)
        close_flow(reassembly, g_queue_peek_head(&reassembly->flows));
    return reassembly->output.totals;
}

void reassembly_free(Reassembly *reassembly) {
    g_queue_clear_full(&reassembly->queue, g_free);
    while (reassembly->flows.length)
        free_flow(reassembly, g_queue_peek_head(&reassembly->flows));
    g_hash_table_unref(reassembly->pairs);
    g_free(reassembly);
}
