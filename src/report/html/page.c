#include "report/html/page.h"

#include "core/base/output.h"
#include "core/base/terminal.h"
#include "core/json/writer.h"
#include "report/html/page_assets.h"
#include "report/html/page_data.h"
#include "report/shapes.h"
#include "sanitise/source/pipeline.h"

#include <inttypes.h>

enum {
    // A browser limits the length of one string, so the transactions come in blocks.
    BLOCK_SIZE = 1 << 20
};

struct HtmlPage {
    Output *output;
    Shapes *shapes;
    PageValues *values;
    SideMaker *makers[PIPELINE_MAX_THREADS];
    Span markup;      // what is still to be written
    GString *row;     // what is not in the block yet
    size_t block_len; // of the open JSON array, before escaping; 0 if there is none
    _Atomic uint64_t body_bytes;
    uint64_t left_out;
};

static void fill_slot(HtmlPage *page, Span slot, Span text) {
    size_t start = span_find(page->markup, slot);
    g_assert(start != SPAN_NOT_FOUND);
    span_append(output_buffer(page->output), span_slice(page->markup, 0, start));
    span_append(output_buffer(page->output), text);
    page->markup = span_from(page->markup, start + slot.len);
}

// The Content-Security-Policy lets only the text with this digest run.
static void fill_hash(HtmlPage *page, Span slot, Span digest) {
    g_autofree char *encoded = g_base64_encode((const guchar *)digest.ptr, digest.len);
    g_autofree char *source = g_strconcat("sha256-", encoded, NULL);
    fill_slot(page, slot, span_of_string(source));
}

HtmlPage *page_open(const char *path, Shapes *shapes, GError **error) {
    Output *output = output_open(path, OUTPUT_ORDINARY, error);
    if (!output)
        return NULL;
    HtmlPage *page = g_new(HtmlPage, 1);
    *page = (HtmlPage){output, shapes, page_values_new(shapes), .markup = page_markup,
                       .row = g_string_new(NULL)};
    for (size_t i = 0; i < PIPELINE_MAX_THREADS; i++)
        page->makers[i] = side_maker_new(page->values);
    fill_hash(page, SPAN("{{script-hash}}"), page_script_sha256);
    fill_hash(page, SPAN("{{style-hash}}"), page_style_sha256);
    fill_slot(page, SPAN("{{style}}"), page_style);
    fill_slot(page, SPAN("{{data}}"), SPAN(""));
    return page;
}

void page_free(HtmlPage *page) {
    output_free(page->output);
    page_values_free(page->values);
    for (size_t i = 0; i < PIPELINE_MAX_THREADS; i++)
        side_maker_free(page->makers[i]);
    g_string_free(page->row, TRUE);
    g_free(page);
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

void page_preview(HtmlPage *page, const RoutedTransaction *routed) {
    page_values_learn(page->values, routed);
}

const PageSide *page_make_side(HtmlPage *page, const RoutedTransaction *routed, Span line,
                               unsigned thread) {
    return side_maker_make(page->makers[thread], routed, line, page->body_bytes,
                           &routed->transaction->arena);
}

static void add_to_block(HtmlPage *page, Span json) {
    page_append_data(output_buffer(page->output), json);
    page->block_len += json.len;
}

static void flush_row(HtmlPage *page) {
    add_to_block(page, span_of_buffer(page->row));
    g_string_truncate(page->row, 0);
}

// `made` may be NULL.
static void write_side(HtmlPage *page, JsonWriter *json, const RoutedTransaction *routed,
                       const PageSide *made, unsigned thread) {
    if (!routed) {
        write_literal(json, NULL, SPAN("null"));
        return;
    }
    g_auto(Arena) arena = {0};
    uint64_t before = page->body_bytes;
    const PageSide *side =
        made && page_side_fits(made, before)
            ? made
            : side_maker_make(page->makers[thread], routed, SPAN_ABSENT, before, &arena);
    write_literal(json, NULL, side->start);
    flush_row(page);
    add_to_block(page, side->line);
    size_t start = json->out->len;
    page_values_append(page->values, json->out, side->values);
    page->body_bytes = before + side->body_bytes + (json->out->len - start);
    page->left_out += side->left_out_count;
    g_string_append_c(json->out, '}');
}

static void write_row(HtmlPage *page, const PageEntry *entry) {
    JsonWriter json = data_writer(page->row);
    write_open(&json, NULL, '{');
    write_count(&json, "index", entry->routed->index);
    write_text(&json, "endpoint", entry->endpoint);
    write_open(&json, "sides", '[');
    write_side(page, &json, entry->routed, entry->side, entry->thread);
    if (entry->outcome.ptr) {
        RoutedTransaction rewrite;
        if (entry->rewrite)
            rewrite = shapes_route(page->shapes, entry->rewrite, entry->routed->index, &(Span){0});
        write_side(page, &json, entry->rewrite ? &rewrite : NULL, NULL, entry->thread);
    }
    write_close(&json, ']');
    if (entry->outcome.ptr)
        write_literal(&json, "replay", entry->outcome);
    write_close(&json, '}');
}

bool page_add(HtmlPage *page, const PageEntry *entry, GError **error) {
    if (!page->block_len)
        g_string_append(output_buffer(page->output),
                        "<script type=\"application/json\" class=\"transactions\">");
    span_append(page->row, page->block_len ? SPAN(",\n") : SPAN("[\n"));
    write_row(page, entry);
    flush_row(page);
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
    page_append_data(out, span_of_buffer(summary));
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
