// A credential under a name that no rule knows still behaves like one: the server makes it up,
// and the client sends it back in a header.
#pragma once

#include "decode/values/walk.h"

typedef struct Issued Issued;

Issued *issued_new(void);
void issued_free(Issued *issued);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Issued, issued_free)

// Give it every value in the corpus's order. Returns the part that is such a credential, or absent.
Span issued_observe(Issued *issued, const Value *value);

// The part of this value of a request's header that issued_observe could return, or absent.
Span possible_sent_credential(const Value *value);

// Whether a random value in a request header of this name could be such a credential.
bool header_may_carry_credential(Span header);

// Call after a field's values, for those that a server gives in prose or as a whole body.
void issued_observe_words(Issued *issued, const Field *field);
