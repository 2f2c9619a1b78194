#include "report/html/paired_exchange.h"

#include "analyse/diff/answer.h"
#include "decode/document/head.h"
#include "decode/document/message.h"
#include "decode/document/protobuf.h"
#include "report/html/paired_document.h"

enum {
    LARGEST_WHOLE_PART = 1 << 20,
    ROW_BUDGET = 32 << 20,
    SMALL_PART = 2 << 10
};

typedef struct {
    JsonWriter *json;
    const Transaction *sides[2]; // either may be NULL
    const Trace *trace;
    RowBudget *budget;
    GHashTable *shown;
    GHashTable *hidden;
    Arena arena;
} ExchangeWriter;

static void write_part(ExchangeWriter *writer, Span where, PairedRows *rows) {
    if (!rows_count(rows) && !(rows->marks && rows->marks->len))
        return;
    size_t start = writer->json->out->len;
    write_open(writer->json, NULL, '{');
    write_text(writer->json, "where", where);
    rows_write(writer->json, rows);
    write_close(writer->json, '}');
    writer->budget->bytes += writer->json->out->len - start;
}

static void add_document(const ExchangeWriter *writer, PairedRows *rows, Span where,
                         PairedDocument document) {
    size_t most = writer->budget->bytes < ROW_BUDGET ? LARGEST_WHOLE_PART : SMALL_PART;
    for (int side = 0; side < 2; side++)
        rows->is_brief |= document.roots[side] && document.roots[side]->raw.len > most;
    document.traced = trace_part(writer->trace, where);
    document.shown = writer->shown;
    document.hidden = writer->hidden;
    paired_document_add(rows, &document);
}

static void write_document(ExchangeWriter *writer, Span where, PairedDocument document) {
    g_auto(PairedRows) rows = {0};
    add_document(writer, &rows, where, document);
    write_part(writer, where, &rows);
}

// Adds those of a part that has no document, and gives the most notable.
static const Mark *add_marks_of(const ExchangeWriter *writer, PairedRows *rows, Span where) {
    const TracedPart *part = trace_part(writer->trace, where);
    const Mark *worst = NULL;
    const Mark *lists[] = {part ? part->marks : NULL, part ? part->roots[0].marks : NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        for (const Mark *mark = lists[i]; mark; mark = mark->next) {
            row_add_mark(rows, mark);
            worst = !worst || mark->kind > worst->kind ? mark : worst;
        }
    }
    return worst;
}

static void write_status(ExchangeWriter *writer, Span where, const Message *const responses[2]) {
    g_auto(PairedRows) rows = {0};
    bool is_final = span_starts_with(where, SPAN("response"));
    const Mark *status = add_marks_of(writer, &rows, where);
    const Mark *whole = is_final ? add_marks_of(writer, &rows, SPAN("response")) : NULL;
    const Mark *version = is_final ? add_marks_of(writer, &rows, SPAN("response.version")) : NULL;
    const Mark *reason = is_final ? add_marks_of(writer, &rows, SPAN("response.reason")) : NULL;
    for (int side = 0; side < 2; side++) {
        const Message *response = responses[side];
        if (!response || response->status == NO_STATUS) {
            row_add_piece(&rows, side, 0, response ? SPAN("(no status line)") : SPAN("(no answer)"),
                          "label", whole ?: status);
            continue;
        }
        int own = message_status(response);
        row_add_piece(&rows, side, 0, response->version, "start", version);
        row_add_piece(&rows, side, 0, SPAN(" "), "start", NULL);
        row_add_piece(&rows, side, 0,
                      arena_printf(&rows.arena, "%s%s", status_is_grpc(own) ? "gRPC " : "",
                                   status_name(own).text),
                      "start", whole ?: status);
        row_add_piece(&rows, side, 0, SPAN(" "), "start", NULL);
        row_add_piece(&rows, side, 0, status_is_grpc(own) ? SPAN("") : response->reason, "start",
                      reason);
    }
    row_end(&rows);
    write_part(writer, where, &rows);
}

static const Message *message_of(const Transaction *transaction, Role role) {
    return !transaction           ? NULL
           : role == ROLE_REQUEST ? transaction->request
                                  : transaction->response;
}

static void write_answer_part(ExchangeWriter *writer, size_t part) {
    PairedDocument document = {0};
    for (int side = 0; side < 2; side++) {
        const Message *response = message_of(writer->sides[side], ROLE_RESPONSE);
        if (!response)
            continue;
        document.roots[side] = answer_parse(&writer->arena, writer->sides[side], part, ALL_LINES,
                                            writer->budget->limit);
        document.headers[side] = part == ANSWER_HEADERS ? &response->headers : NULL;
    }
    write_document(writer, answer_where(&writer->arena, part), document);
}

static void write_response(ExchangeWriter *writer) {
    for (size_t i = 0;; i++) {
        const Message *interim[2];
        for (int side = 0; side < 2; side++) {
            const Transaction *own = writer->sides[side];
            interim[side] = own && i < own->interim_count ? &own->interim[i] : NULL;
        }
        if (!interim[0] && !interim[1])
            break;
        write_status(writer, arena_printf(&writer->arena, "interim.%zu.status", i), interim);
        write_answer_part(writer, ANSWER_INTERIM + i);
    }
    write_status(writer, SPAN("response.status"),
                 (const Message *[]){message_of(writer->sides[0], ROLE_RESPONSE),
                                     message_of(writer->sides[1], ROLE_RESPONSE)});
    for (size_t part = ANSWER_HEADERS; part <= ANSWER_TRAILERS; part++)
        write_answer_part(writer, part);
}

static void write_request(ExchangeWriter *writer) {
    g_auto(PairedRows) line = {0};
    PairedDocument head = {0};
    PairedDocument body = {0};
    for (int side = 0; side < 2; side++) {
        const Message *request = message_of(writer->sides[side], ROLE_REQUEST);
        if (!request) {
            row_add_piece(&line, side, 0, SPAN("(not sent)"), "label", NULL);
            continue;
        }
        g_autoptr(GString) text =
            g_string_new_len(request->method.ptr, (gssize)request->method.len);
        message_append_target(g_string_append_c(text, ' '), request);
        span_append(g_string_append_c(text, ' '), request->version);
        row_add_piece(&line, side, 0, span_of_buffer(text), "start", NULL);
        head.roots[side] = head_parse(&writer->arena, &request->headers, true);
        head.headers[side] = &request->headers;
        if (request->body.len)
            body.roots[side] =
                protobuf_parse_body(&writer->arena, writer->sides[side], ROLE_REQUEST)
                    ?: document_parse(&writer->arena,
                                      headers_find(&request->headers, SPAN("Content-Type")),
                                      request->body, writer->budget->limit);
    }
    row_end(&line);
    write_part(writer, SPAN("request.path"), &line);
    write_document(writer, SPAN("request.headers"), head);
    write_document(writer, SPAN("request.body"), body);
}

// Those of the two sides that stand for one recorded message, or one that stands for none.
typedef struct {
    const StreamMessage *sides[2];
    uint32_t counterpart; // of these, else of the last one before that has any
    bool is_recorded;
} MessagePair;

static int by_counterpart(const void *a, const void *b) {
    const MessagePair *left = a;
    const MessagePair *right = b;
    return (left->counterpart > right->counterpart) - (left->counterpart < right->counterpart)
               ?: right->is_recorded - left->is_recorded;
}

static GArray *pair_messages(const ExchangeWriter *writer) {
    GArray *pairs = g_array_new(FALSE, FALSE, sizeof(MessagePair));
    g_autoptr(GHashTable) positions = g_hash_table_new(NULL, NULL); // from 1, by counterpart
    for (int side = 0; side < 2; side++) {
        uint32_t latest = 0;
        for (size_t i = 0; writer->sides[side] && i < writer->sides[side]->message_count; i++) {
            const StreamMessage *message = &writer->sides[side]->messages[i];
            void *key = GUINT_TO_POINTER(message->counterpart);
            guint position = GPOINTER_TO_UINT(g_hash_table_lookup(positions, key));
            latest = message->counterpart ?: latest;
            if (!position) {
                g_array_append_val(
                    pairs, ((MessagePair){.counterpart = latest, .is_recorded = key != NULL}));
                position = pairs->len;
            }
            if (key)
                g_hash_table_insert(positions, key, GUINT_TO_POINTER(position));
            g_array_index(pairs, MessagePair, position - 1).sides[side] = message;
        }
    }
    g_array_sort(pairs, by_counterpart);
    return pairs;
}

// `unrecorded` has the marks of the new side's messages that stand for none, by position.
static void write_message(ExchangeWriter *writer, const MessagePair *pair, GHashTable *unrecorded) {
    g_auto(PairedRows) rows = {0};
    g_auto(Arena) arena = {0};
    Span where = pair->is_recorded ? arena_printf(&arena, "messages.%u", pair->counterpart - 1)
                                   : SPAN("messages");
    const Mark *mark = pair->is_recorded ? add_marks_of(writer, &rows, where) : NULL;
    if (!pair->is_recorded && pair->sides[1]) {
        size_t number = (size_t)(pair->sides[1] - writer->sides[1]->messages) + 1;
        if ((mark = g_hash_table_lookup(unrecorded, GSIZE_TO_POINTER(number))))
            row_add_mark(&rows, mark);
    }
    PairedDocument document = {0};
    for (int side = 0; side < 2; side++) {
        const StreamMessage *message = pair->sides[side];
        if (!message)
            continue;
        MessageDocument parsed =
            message_parse_in(&arena, writer->sides[side], message, writer->budget->limit);
        document.roots[side] = parsed.root;
        row_add_piece(&rows, side, 0,
                      arena_printf(&arena, "%s %s %s ", message->from == SENDER_CLIENT ? "→" : "←",
                                   SENDER_NAMES[message->from], MESSAGE_TYPE_NAMES[message->type]),
                      "start", NULL);
        row_add_piece(&rows, side, 0, parsed.root ? parsed.prefix : SPAN("(withheld)"), "text",
                      mark);
    }
    row_end(&rows);
    document.around = pair->sides[0] && pair->sides[1] ? NULL : mark;
    add_document(writer, &rows, arena_printf(&arena, "%s.body", where.ptr), document);
    write_part(writer, where, &rows);
}

static void write_messages(ExchangeWriter *writer) {
    g_autoptr(GArray) pairs = pair_messages(writer);
    g_autoptr(GHashTable) unrecorded = g_hash_table_new(NULL, NULL);
    g_auto(PairedRows) rest = {0};
    const TracedPart *part = trace_part(writer->trace, SPAN("messages"));
    for (const Mark *mark = part ? part->marks : NULL; mark; mark = mark->next) {
        if (mark->message && pairs->len)
            g_hash_table_insert(unrecorded, GSIZE_TO_POINTER(mark->message), (void *)mark);
        else
            row_add_mark(&rest, mark);
    }
    for (guint i = 0; i < pairs->len; i++)
        write_message(writer, &g_array_index(pairs, MessagePair, i), unrecorded);
    write_part(writer, SPAN("messages"), &rest);
}

// A sample is out of its context, so it is shown only if the sanitised answer shows that value too.
static void write_mark(const ExchangeWriter *writer, const Mark *mark) {
    static const char *const kinds[] = {"kept", "masked", "unchecked", "minor", "different"};
    JsonWriter *json = writer->json;
    write_open(json, NULL, '{');
    write_string(json, "kind", kinds[mark->kind]);
    write_string(json, "label", mark->label);
    if (mark->continues)
        write_count(json, "continues", mark->continues->number);
    if (mark->is_constant)
        write_bool(json, "constant", true);
    if (mark->invariant.ptr)
        write_text(json, "invariant", mark->invariant);
    if (mark->is_secret || g_hash_table_contains(writer->hidden, mark)) {
        write_bool(json, "secret", true);
    } else if (mark->sample_count && g_hash_table_contains(writer->shown, mark)) {
        write_open(json, "samples", '[');
        for (size_t i = 0; i < mark->sample_count; i++)
            write_text(json, NULL, mark->samples[i]);
        write_close(json, ']');
    }
    write_close(json, '}');
}

void paired_exchange_write(JsonWriter *json, const Outcome *outcome, RowBudget *budget) {
    static const struct {
        const char *key;
        void (*write)(ExchangeWriter *);
    } sections[] = {
        {"response", write_response}, {"messages", write_messages}, {"request", write_request}};
    const Trace *trace = outcome->trace;
    g_autoptr(GHashTable) shown = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) hidden = g_hash_table_new(NULL, NULL);
    ExchangeWriter writer = {
        json, {outcome->expected, outcome->actual}, trace, budget, shown, hidden, {0}};
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        write_open(json, sections[i].key, '[');
        if (trace)
            sections[i].write(&writer);
        write_close(json, ']');
    }
    write_bool(json, "compared", trace && trace->has_compared);
    write_count(json, "samples", trace ? trace->sample_count : 0);
    write_open(json, "marks", '[');
    for (guint i = 0; trace && i < trace->marks->len; i++)
        write_mark(&writer, trace->marks->pdata[i]);
    write_close(json, ']');
    arena_clear(&writer.arena);
}
