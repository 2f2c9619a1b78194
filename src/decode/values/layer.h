// Unescaped text that remembers where its bytes came from. A token in a URL in a JSON string is
// two layers above the body, and can still be spliced at the right bytes of the body.
#pragma once

#include "decode/values/escape.h"

enum {
    MAX_LAYERS = 16
};

typedef struct Layer {
    struct Layer *outer; // NULL for a field's own bytes
    Span raw;            // a part of the outer layer's text
    Span text;           // valid until layer_close
    Escaping escaping;
    GString *buffer; // NULL where `raw` holds no escape
    GArray *map;     // built when first needed
} Layer;

// Innermost first.
typedef struct {
    uint8_t count;
    uint8_t kinds[MAX_LAYERS];
} Escapings;

// Some bytes of a field, and how text is written there.
typedef struct {
    size_t offset;
    size_t length;
    Escapings escapings;
} Spot;

// A layer whose `raw` is known to hold no escape. It needs no closing.
static inline Layer layer_plain(Layer *outer, Span raw, Escaping escaping) {
    return (Layer){.outer = outer, .raw = raw, .text = raw, .escaping = escaping};
}

void layer_unescape(Layer *layer);

static inline Layer layer_open(Layer *outer, Span raw, Escaping escaping) {
    Layer layer = layer_plain(outer, raw, escaping);
    if (escaping != ESCAPING_NONE)
        layer_unescape(&layer);
    return layer;
}

static inline void layer_close(Layer *layer) {
    if (layer->buffer)
        g_string_free(layer->buffer, TRUE);
    if (layer->map)
        g_array_unref(layer->map);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Layer, layer_close)

// Where `part` of the layer's text stands in the field, widened to whole escapes.
Spot layer_spot(Layer *layer, Span part);

// How all of a spot's text is written anew, innermost; RECODING_NONE where it is only escaped.
static inline Recoding spot_recoding(const Spot *spot) {
    return spot->escapings.count ? recoding_of_escaping(spot->escapings.kinds[0]) : RECODING_NONE;
}

// Appends `text` as it must be written at a spot.
void escapings_write(GString *out, const Escapings *escapings, Span text);

// The name of the spelling that makes `written` from its text: "plain", "percent",
// "percent+json-slash". docs/redaction.md lists them.
Span escapings_name(Arena *arena, const Escapings *escapings, Span written);
