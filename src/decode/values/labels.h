// Names that stand beside a value and not above it, as in {"name": "TZ", "value": "UTC"}. The spans
// are as written, and last as long as the value.
#pragma once

#include "decode/values/label_before.h"
#include "decode/values/walk.h"

enum {
    MAX_LABELS = 4
};

// Whether a name says nothing of its own, as "value" and "params" do.
bool name_needs_label(Span name);

// For a value with such a name: what the other members of its JSON object, the element before it or
// the parameter, word or line before it call it. Returns how many labels it found.
size_t value_labels(const Value *value, Span labels[MAX_LABELS]);

// The free text that a VALUE_MENTION stands in. `written` is set to its part of that.
Span mention_context(const Value *mention, Span *written);

// The name of the parameter before this one, or absent.
Span value_previous_name(const Value *parameter);
