// A script that takes values from answers and sends them in later requests. model/flow/origins.h
// says which; it needs two readings of the transactions, in the same order.
#pragma once

#include "core/message/transaction.h"
#include "formats/curl/curl_secrets.h"
#include "model/rules/rules.h"

typedef struct CarryingScript CarryingScript;

// `secrets` must outlive it, and have its variables named by the second reading. `rules` may be
// NULL.
CarryingScript *carrying_new(CurlSecrets *secrets, const Rules *rules, bool is_quiet);
void carrying_free(CarryingScript *script);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CarryingScript, carrying_free)

// Each transaction is sanitised, and has a request. `index` is for its comment.
void carrying_preview(CarryingScript *script, Transaction *transaction);
void carrying_add(CarryingScript *script, Transaction *transaction, uint64_t index);

// `title` is untrusted.
void carrying_append_script(const CarryingScript *script, GString *out, Span title);
