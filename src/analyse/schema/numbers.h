// A redacted JSON number is written 0, so only the redaction records tell it from a real zero, or
// one such secret from another.
#pragma once

#include "decode/values/field.h"

typedef struct {
    GHashTable *by_offset; // NULL if the body has none
} HiddenNumbers;

// Those of one body. The transaction must outlive them.
HiddenNumbers hidden_numbers_of(const Transaction *transaction, const Field *body);

// The placeholder of the number at this offset in the body, or absent.
Span hidden_number_at(const HiddenNumbers *hidden, size_t offset);

void hidden_numbers_clear(HiddenNumbers *hidden);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HiddenNumbers, hidden_numbers_clear)
