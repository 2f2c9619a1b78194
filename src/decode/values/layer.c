#include "decode/values/layer.h"

// An escape's place in the raw bytes and in the text.
typedef struct {
    size_t raw_start;
    size_t text_start;
    uint8_t raw_len;
    uint8_t text_len;
} Mapped;

void layer_unescape(Layer *layer) {
    Escape first;
    if (!escape_find(layer->escaping, layer->raw, 0, &first))
        return;
    layer->buffer = g_string_sized_new(layer->raw.len);
    unescape_append(layer->buffer, layer->escaping, layer->raw);
    layer->text = span_of_buffer(layer->buffer);
}

static GArray *map_escapes(const Layer *layer) {
    GArray *map = g_array_new(FALSE, FALSE, sizeof(Mapped));
    size_t raw_at = 0;
    size_t text_at = 0;
    for (Escape escape; escape_find(layer->escaping, layer->raw, raw_at, &escape);) {
        text_at += escape.start - raw_at;
        Mapped mapped = {escape.start, text_at, (uint8_t)(escape.end - escape.start),
                         (uint8_t)escape.len};
        g_array_append_val(map, mapped);
        raw_at = escape.end;
        text_at += escape.len;
    }
    return map;
}

static size_t raw_offset(Layer *layer, size_t text_offset, bool round_up) {
    if (!layer->map)
        layer->map = map_escapes(layer);
    guint earlier = 0;
    for (guint high = layer->map->len; earlier < high;) {
        guint middle = earlier + (high - earlier) / 2;
        if (g_array_index(layer->map, Mapped, middle).text_start < text_offset)
            earlier = middle + 1;
        else
            high = middle;
    }
    if (earlier == 0)
        return text_offset;
    Mapped last = g_array_index(layer->map, Mapped, earlier - 1);
    size_t past = text_offset - last.text_start;
    if (past < last.text_len)
        return last.raw_start + (round_up ? last.raw_len : 0);
    return last.raw_start + last.raw_len + (past - last.text_len);
}

Spot layer_spot(Layer *layer, Span part) {
    Spot spot = {0};
    for (; layer; layer = layer->outer) {
        size_t start = (size_t)(part.ptr - layer->text.ptr);
        if (recoding_of_escaping(layer->escaping))
            part = layer->raw;
        else if (layer->buffer)
            part = span_slice(layer->raw, raw_offset(layer, start, false),
                              raw_offset(layer, start + part.len, true));
        else
            part = span_slice(layer->raw, start, start + part.len);
        spot.offset = (size_t)(part.ptr - layer->raw.ptr);
        if (layer->escaping != ESCAPING_NONE) {
            g_assert(spot.escapings.count < MAX_LAYERS);
            spot.escapings.kinds[spot.escapings.count++] = (uint8_t)layer->escaping;
        }
    }
    spot.length = part.len;
    return spot;
}

void escapings_write(GString *out, const Escapings *escapings, Span text) {
    g_auto(Arena) arena = {0};
    for (size_t i = 0; i < escapings->count; i++) {
        GString *escaped = g_string_sized_new(text.len);
        escape_append(escaped, escapings->kinds[i], 0, text);
        text = arena_adopt(&arena, escaped);
    }
    span_append(out, text);
}
