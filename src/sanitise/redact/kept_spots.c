#include "sanitise/redact/kept_spots.h"

static const void *note_kept(const Value *value, void *context) {
    KeptSpots *kept = context;
    if (value->text.len && finder_keeps(kept->finder, value)) {
        Spot spot = value_spot(value, value->text);
        g_array_append_val(kept->spots, spot);
    }
    return NULL;
}

bool kept_spots_hold(KeptSpots *kept, const Decoding *carrier) {
    if (!carrier || !finder_has_keeps(kept->finder))
        return false;
    if (!kept->spots) {
        kept->spots = g_array_new(FALSE, FALSE, sizeof(Spot));
        walk_field(kept->field, note_kept, kept);
    }
    size_t offset = layer_spot(carrier->layer, carrier->written).offset;
    for (guint i = 0; i < kept->spots->len; i++) {
        const Spot *spot = &g_array_index(kept->spots, Spot, i);
        if (offset >= spot->offset && offset - spot->offset < spot->length)
            return true;
    }
    // Outside any value, the field's own name counts.
    return finder_keeps(kept->finder, &(Value){.kind = VALUE_MENTION, .field = kept->field});
}

void kept_spots_clear(KeptSpots *kept) {
    g_clear_pointer(&kept->spots, g_array_unref);
}
