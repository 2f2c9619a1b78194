#include "report/html/page.h"

#include "core/base/output.h"
#include "core/base/terminal.h"
#include "core/json/writer.h"
#include "decode/document/protobuf_json.h"
#include "report/html/page_assets.h"
#include "report/html/page_values.h"
#include "report/shapes.h"
#include "sanitise/corpus/writer.h"

#include <inttypes.h>

enum {
    LARGEST_BODY = 1 << 20,
    // Once the bodies add up to the budget, only small ones are kept: a browser must load it all.
    BODY_BUDGET = 64 << 20,
    SMALL_BODY = 4 << 10,
    // A browser limits the length of one string, so the transactions come in blocks.
    BLOCK_SIZE = 1 << 20,
    SHA256_SIZE = 32
};

struct HtmlPage {
    // For preparing rows:
    Shapes *shapes;
    PageValues *values;
    GString *prepared; // scratch
    uint64_t body_bytes;
    uint64_t left_out;

    // For writing them:
    Output *output;
    Span markup;      // what is still to be written
    GString *row;     // scratch
    size_t block_len; // of the open JSON array, before escaping; 0 if there is none
};

// A row's JSON lacks the corpus line of each side, which takes the longest to write.
struct PageRow {
    Span json;
    size_t line_count;
    struct {
        size_t offset; // in `json`
        const Transaction *shown;
    } lines[2];
};

static void fill_slot(HtmlPage *page, Span slot, Span text) {
    size_t start = span_find(page->markup, slot);
    g_assert(start != SPAN_NOT_FOUND);
    span_append(output_buffer(page->output), span_slice(page->markup, 0, start));
    span_append(output_buffer(page->output), text);
    page->markup = span_from(page->markup, start + slot.len);
}

// The Content-Security-Policy lets only this very text run.
static void fill_hash(HtmlPage *page, Span slot, Span text) {
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)text.ptr, (gssize)text.len);
    guint8 digest[SHA256_SIZE];
    g_checksum_get_digest(checksum, digest, &(gsize){sizeof digest});
    g_autofree char *encoded = g_base64_encode(digest, sizeof digest);
    g_autofree char *source = g_strconcat("sha256-", encoded, NULL);
    fill_slot(page, slot, span_of_string(source));
}

HtmlPage *page_open(const char *path, Shapes *shapes, GError **error) {
    Output *output = output_open(path, OUTPUT_ORDINARY, error);
    if (!output)
        return NULL;
    HtmlPage *page = g_new(HtmlPage, 1);
    *page = (HtmlPage){shapes,           page_values_new(shapes), g_string_new(NULL),
                       .output = output, .markup = page_markup,   .row = g_string_new(NULL)};
    fill_hash(page, SPAN("{{script-hash}}"), page_script);
    fill_hash(page, SPAN("{{style-hash}}"), page_style);
    fill_slot(page, SPAN("{{style}}"), page_style);
    fill_slot(page, SPAN("{{data}}"), SPAN(""));
    return page;
}

void page_free(HtmlPage *page) {
    output_free(page->output);
    page_values_free(page->values);
    g_string_free(page->prepared, TRUE);
    g_string_free(page->row, TRUE);
    g_free(page);
}

// Only `<` can end a script element or change how it is read. Nothing else is escaped, so that
// grep finds in the page what it would find in the corpus.
static void append_data(GString *out, Span json) {
    for (size_t at; (at = span_find_byte(json, '<')) != SPAN_NOT_FOUND;
         json = span_from(json, at + 1)) {
        span_append(out, span_slice(json, 0, at));
        span_append(out, SPAN("\\u003c"));
    }
    span_append(out, json);
}

static void end_block(HtmlPage *page) {
    if (page->block_len)
        g_string_append(output_buffer(page->output), "\n]</script>\n");
    page->block_len = 0;
}

// For a value inside one that the caller has begun.
static JsonWriter data_writer(GString *out) {
    return (JsonWriter){.out = out, .compact = true, .spacing = JSON_NO_SPACE, .depth = 1};
}

// Takes out of the message what is too large, and what a corpus line would hide from grep in
// base64, and writes a member that stands for it.
static void move_body_aside(HtmlPage *page, JsonWriter *json, const char *role, Message *message) {
    if (!message)
        return;
    message->encoded_body = SPAN_ABSENT;
    Span body = message->body;
    if (body.len > (page->body_bytes < BODY_BUDGET ? LARGEST_BODY : SMALL_BODY)) {
        write_open(json, role, '{');
        write_count(json, "left_out", body.len);
        write_close(json, '}');
        message->body = SPAN_ABSENT;
        page->left_out++;
        return;
    }
    page->body_bytes += body.len;
    if (body.len && !span_is_utf8(body)) {
        write_open(json, role, '{');
        write_latin1(json, "bytes", body);
        write_close(json, '}');
        message->body = SPAN_ABSENT;
    }
}

// The same for each message of its stream, by position.
static void move_messages_aside(HtmlPage *page, JsonWriter *json, Transaction *shown) {
    write_open(json, "messages", '{');
    for (size_t i = 0; i < shown->message_count; i++) {
        StreamMessage *streamed = &shown->messages[i];
        g_autofree char *position = g_strdup_printf("%zu", i);
        Message message = {.body = streamed->body};
        if (streamed->type == MESSAGE_CLOSE && message.body.len) {
            write_open(json, position, '{');
            write_count(json, "code", close_code(message.body));
            write_text(json, "reason", close_reason(message.body));
            write_close(json, '}');
        } else {
            move_body_aside(page, json, position, &message);
        }
        streamed->body = message.body;
    }
    write_close(json, '}');
}

static void show_as_json(Arena *arena, Span *bytes, const Node *root) {
    if (root)
        *bytes = protobuf_to_json(arena, root, PROTOBUF_JSON_PLACES);
}

// The script reads no Protocol Buffers.
static void decode_protobuf(Transaction *shown) {
    Arena *arena = &shown->arena;
    if (shown->request)
        show_as_json(arena, &shown->request->body, protobuf_parse_body(arena, shown, ROLE_REQUEST));
    if (shown->response)
        show_as_json(arena, &shown->response->body,
                     protobuf_parse_body(arena, shown, ROLE_RESPONSE));
    for (size_t i = 0; i < shown->message_count; i++)
        show_as_json(arena, &shown->messages[i].body, protobuf_parse_message(arena, shown, i));
}

// A copy to edit, in `arena`, whose bytes are still the original's.
static Transaction *shown_copy(Arena *arena, const Transaction *original) {
    g_autoptr(Transaction) borrowed = transaction_borrow(original);
    decode_protobuf(borrowed);
    arena_take_over(arena, &borrowed->arena);
    Transaction *shown = arena_new(arena, Transaction, 1);
    *shown = *borrowed;
    return shown;
}

static void prepare_side(HtmlPage *page, JsonWriter *json, const RoutedTransaction *routed,
                         PageRow *row, Arena *arena) {
    if (!routed->transaction) {
        write_literal(json, NULL, SPAN("null"));
        return;
    }
    Transaction *shown = shown_copy(arena, routed->transaction);
    write_open(json, NULL, '{');
    if (shown->response && status_is_grpc(message_status(shown->response)))
        write_string(json, "grpc_status", status_name(message_status(shown->response)).text);
    move_body_aside(page, json, "request", shown->request);
    move_body_aside(page, json, "response", shown->response);
    if (shown->message_count)
        move_messages_aside(page, json, shown);
    write_literal(json, "line", SPAN(""));
    row->lines[row->line_count].offset = json->out->len;
    row->lines[row->line_count++].shown = shown;
    size_t start = json->out->len;
    page_values_write(page->values, json, routed, shown);
    page->body_bytes += json->out->len - start;
    write_close(json, '}');
}

void page_preview(HtmlPage *page, const RoutedTransaction *routed) {
    page_values_learn(page->values, routed);
}

PageRow *page_prepare_row(HtmlPage *page, const PageEntry *entry, Arena *arena) {
    PageRow *row = arena_new(arena, PageRow, 1);
    JsonWriter json = data_writer(g_string_truncate(page->prepared, 0));
    write_open(&json, NULL, '{');
    write_count(&json, "index", entry->index);
    Span endpoint;
    RoutedTransaction routed =
        shapes_route(page->shapes, entry->transaction, entry->index, &endpoint);
    routed.answer_list = entry->answer_list;
    write_text(&json, "endpoint", entry->endpoint.ptr ? entry->endpoint : endpoint);
    json.escaping = JSON_TO_ONE_LINE; // as in the corpus
    write_open(&json, "sides", '[');
    prepare_side(page, &json, &routed, row, arena);
    if (entry->outcome.ptr) {
        routed.transaction = NULL;
        if (entry->rewrite)
            routed = shapes_route(page->shapes, entry->rewrite, entry->index, &endpoint);
        prepare_side(page, &json, &routed, row, arena);
    }
    write_close(&json, ']');
    if (entry->outcome.ptr)
        write_literal(&json, "replay", entry->outcome);
    write_close(&json, '}');
    row->json = arena_copy(arena, span_of_buffer(page->prepared));
    return row;
}

bool page_write_row(HtmlPage *page, const PageRow *row, GError **error) {
    GString *text = g_string_assign(page->row, page->block_len ? ",\n" : "[\n");
    size_t start = 0;
    for (size_t i = 0; i < row->line_count; start = row->lines[i++].offset) {
        span_append(text, span_slice(row->json, start, row->lines[i].offset));
        corpus_append_line(text, row->lines[i].shown);
        g_string_truncate(text, text->len - strlen("\n"));
    }
    span_append(text, span_from(row->json, start));
    GString *out = output_buffer(page->output);
    if (!page->block_len)
        g_string_append(out, "<script type=\"application/json\" class=\"transactions\">");
    append_data(out, span_of_buffer(text));
    page->block_len += text->len;
    if (page->block_len >= BLOCK_SIZE)
        end_block(page);
    return output_drain(page->output, error);
}

bool page_finish(HtmlPage *page, const char *title, Span verdict, GError **error) {
    end_block(page);
    g_autoptr(GString) shapes_json = g_string_new(NULL);
    shapes_append_json(shapes_json, page->shapes);
    g_autoptr(GString) summary = g_string_new(NULL);
    JsonWriter json = data_writer(summary);
    write_open(&json, NULL, '{');
    write_string(&json, "source", title);
    write_literal(&json, "replay", verdict.ptr ? verdict : SPAN("null"));
    write_literal(&json, "shapes", span_of_buffer(shapes_json));
    page_values_write_links(page->values, &json);
    write_close(&json, '}');
    GString *out = output_buffer(page->output);
    g_string_append(out, "<script type=\"application/json\" id=\"summary\">");
    append_data(out, span_of_buffer(summary));
    g_string_append(out, "</script>\n");
    fill_slot(page, SPAN("{{script}}"), page_script);
    span_append(out, page->markup);
    if (!output_commit(page->output, error))
        return false;
    if (page->left_out)
        terminal_warn("the page leaves out %" PRIu64 " large %s, and says so in each place",
                      page->left_out, page->left_out == 1 ? "body" : "bodies");
    return true;
}
