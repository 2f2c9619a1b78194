#include "sanitise/source/lost_lines.h"

#include "core/message/anomaly.h"
#include "sanitise/corpus/reader.h"
#include "sanitise/source/reconstruct.h"

static uint64_t last_event(const Message *message) {
    return message ? message->last_event : 0;
}

// Its place, and then how far its messages go.
typedef struct {
    uint64_t conn;
    uint64_t seq;
    uint64_t request_end;
    uint64_t response_end;
} TransactionExtent;

static TransactionExtent extent_of(const Transaction *transaction) {
    return (TransactionExtent){transaction->conn, transaction->seq,
                               last_event(transaction->request), last_event(transaction->response)};
}

static int by_place(const void *a, const void *b) {
    const TransactionExtent *first = a;
    const TransactionExtent *second = b;
    if (first->conn != second->conn)
        return first->conn < second->conn ? -1 : 1;
    return (first->seq > second->seq) - (first->seq < second->seq);
}

static GArray *read_extents(const char *path, GError **error) {
    g_autoptr(Reconstruction) capture = reconstruct_open(path, RECONSTRUCT_BY_FINISH, error);
    g_autoptr(GArray) extents = g_array_new(FALSE, FALSE, sizeof(TransactionExtent));
    for (Transaction *next; capture && (next = reconstruct_next(capture, error));
         transaction_free(next)) {
        TransactionExtent extent = extent_of(next);
        g_array_append_val(extents, extent);
    }
    g_array_sort(extents, by_place);
    return *error ? NULL : g_steal_pointer(&extents);
}

static bool is_covered(GArray *extents, TransactionExtent line) {
    guint at = 0;
    if (!g_array_binary_search(extents, &line, by_place, &at))
        return false;
    const TransactionExtent *captured = &g_array_index(extents, TransactionExtent, at);
    return captured->request_end >= line.request_end && captured->response_end >= line.response_end;
}

bool lost_lines_count(const CorpusOrigin *origin, LostLines *lost, GError **error) {
    g_autoptr(GArray) extents = read_extents(origin->path, error);
    g_autoptr(CorpusReader) reader =
        extents ? corpus_reader_open_at(origin->file, origin->first, error) : NULL;
    *lost = (LostLines){0};
    while (reader && origin_next_line(origin, reader, error)) {
        g_autoptr(Transaction) line = corpus_reader_parse(reader, error);
        if (!line)
            return false;
        // A line that only counted HTTP/2's bytes gives way to the streams, if there were any.
        bool is_count = !line->request && transaction_has_anomaly(line, SPAN(ANOMALY_HTTP2));
        if (is_same_start(transaction_capture_start_us(line), origin->start_us))
            lost->missing += !is_count && !is_covered(extents, extent_of(line));
        else
            lost->foreign++;
    }
    return !*error;
}
