// Names that stand beside a value and not above it, as in {"name": "TZ", "value": "UTC"}. The spans
// are as written, and last as long as the value.
#pragma once

#include "decode/values/walk.h"

enum {
    MAX_LABELS = 4
};

// Of an element that sets a value off from its sentence, as <b> and <code> do.
bool name_is_emphasis(Span name);

// Whether a name says nothing of its own, as "value" and "params" do.
bool name_needs_label(Span name);

// For a value with such a name: what the other members of its JSON object, the element before it or
// the parameter, word or line before it call it. Returns how many labels it found.
size_t value_labels(const Value *value, Span labels[MAX_LABELS]);

// The same for an element whose tag is at `start`, which has one at most; else absent.
Span element_label(const Layer *layer, Span name, const char *start);

// The free text that a VALUE_MENTION stands in. `written` is set to its part of that.
Span mention_context(const Value *mention, Span *written);

// The name of the parameter before this one, or absent.
Span value_previous_name(const Value *parameter);
