// For each word of a source's requests, the index of the last that holds it. That tells which of an
// answer's values are worth binding. Only seeded hashes are kept.
#pragma once

#include "core/message/transaction.h"

typedef struct LastUses LastUses;

LastUses *last_uses_new(void);
void last_uses_free(LastUses *uses);

void last_uses_note(LastUses *uses, const Transaction *original, uint64_t index);

// For the value of a placeholder, which any request may send.
void last_uses_note_secret(LastUses *uses, Span value);

// The guess, where the later requests are not known.
bool could_be_sent_back(Span value);

// Whether a request after that index could hold the value.
bool last_uses_follow(const LastUses *uses, Span value, uint64_t index);
