#include "formats/pcap/tcp_stream.h"

// Leaves room below the first position for segments that were overtaken.
#define FIRST_LAP (INT64_C(1) << 40)

int64_t tcp_stream_position(const TcpStream *stream, uint32_t seq) {
    if (!stream->highest)
        return FIRST_LAP + seq;
    return stream->highest + (int32_t)(seq - (uint32_t)stream->highest);
}

int64_t tcp_stream_distance(const TcpStream *stream, uint32_t seq) {
    if (!stream->highest)
        return 0;
    int64_t position = tcp_stream_position(stream, seq);
    return MAX(0, MAX(stream->lowest - position, position - stream->highest));
}

void tcp_stream_cover(TcpStream *stream, int64_t start, int64_t end) {
    if (!stream->highest || (!stream->from_syn && start < stream->lowest))
        stream->lowest = start;
    stream->highest = MAX(stream->highest, end);
}

// By their ends, so that a search finds the piece that holds a position.
static int compare_pieces(const void *a, const void *b, void *unused G_GNUC_UNUSED) {
    return (tcp_piece_end(a) > tcp_piece_end(b)) - (tcp_piece_end(a) < tcp_piece_end(b));
}

static TcpPiece *first_ending_after(const TcpStream *stream, int64_t position) {
    GTreeNode *node = g_tree_upper_bound(stream->pieces, &(TcpPiece){.start = position});
    return node ? g_tree_node_key(node) : NULL;
}

static size_t keep(TcpStream *stream, const TcpPiece *model, int64_t start, Span bytes) {
    TcpPiece *piece = g_malloc(sizeof *piece + bytes.len);
    *piece = *model;
    piece->start = start;
    piece->len = bytes.len;
    memcpy(piece->bytes, bytes.ptr, bytes.len);
    g_tree_insert(stream->pieces, piece, piece);
    return TCP_PIECE_OVERHEAD + bytes.len;
}

size_t tcp_stream_insert(TcpStream *stream, const TcpPiece *model, Span bytes, bool *conflict) {
    if (!stream->pieces)
        stream->pieces = g_tree_new_full(compare_pieces, NULL, g_free, NULL);
    size_t taken = 0;
    int64_t end = model->start + (int64_t)bytes.len;
    int64_t at = MAX(model->start, MAX(stream->next, stream->lowest));
    while (at < end) {
        const TcpPiece *held = first_ending_after(stream, at);
        bool known = held && held->start <= at;
        int64_t until = !held ? end : MIN(end, known ? tcp_piece_end(held) : held->start);
        Span part = span_slice(bytes, (size_t)(at - model->start), (size_t)(until - model->start));
        if (!known)
            taken += keep(stream, model, at, part);
        else if (memcmp(held->bytes + (at - held->start), part.ptr, part.len) != 0)
            *conflict = true;
        at = until;
    }
    return taken;
}

TcpPiece *tcp_stream_first(const TcpStream *stream) {
    GTreeNode *node = stream->pieces ? g_tree_node_first(stream->pieces) : NULL;
    return node ? g_tree_node_key(node) : NULL;
}

void tcp_stream_drop(TcpStream *stream, TcpPiece *piece) {
    g_tree_remove(stream->pieces, piece);
}

int64_t tcp_stream_first_acknowledging(const TcpStream *stream, const TcpStream *other) {
    GTreeNode *node = stream->pieces ? g_tree_node_first(stream->pieces) : NULL;
    for (; node; node = g_tree_node_next(node)) {
        const TcpPiece *piece = g_tree_node_key(node);
        if (piece->acknowledges &&
            tcp_stream_position(other, (uint32_t)piece->acknowledges) > other->lowest)
            return piece->start;
    }
    return 0;
}

void tcp_stream_clear(TcpStream *stream) {
    g_clear_pointer(&stream->pieces, g_tree_unref);
}
