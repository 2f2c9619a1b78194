// Replaces secrets with numbered placeholders. An echo may come before the place that shows a
// value to be secret, so learn from every transaction first, and then apply to each in order.
#pragma once

#include "decode/values/field.h"
#include "model/rules/rules.h"

typedef struct Redactor Redactor;
struct SearchedAnswer;

#define UNREAD_BYTES_CAUTION                                                                       \
    "some traffic is lost or left out; a secret that only it names is not replaced elsewhere"

// `rules` must outlive it.
Redactor *redactor_new(const Rules *rules);
void redactor_free(Redactor *redactor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Redactor, redactor_free)

// Call before learning, if it will be applied to only some of what it learns from.
void redactor_expect_subsets(Redactor *redactor);

// Numbers placeholders from 1 again, for another file.
void redactor_restart_numbers(Redactor *redactor);

// For traffic that has no end: forgets all but about the `most` secrets that it met last. If it
// returns true, placeholders are numbered from 1 again, and each redactor_value is gone.
bool redactor_trim(Redactor *redactor, size_t most);

// Notes the secrets of a decompressed transaction, and leaves it as it is.
void redactor_learn(Redactor *redactor, Transaction *transaction);

// The same in two steps, of which the first may run on several threads, and beside the second. It
// fills the empty `answers` with what the second takes for each transaction. They are not for a
// redactor that will be trimmed.
void redactor_search_ahead(Redactor *redactor, GPtrArray *transactions, GPtrArray *answers);
void redactor_learn_searched(Redactor *redactor, Transaction *transaction,
                             const struct SearchedAnswer *answer);

// Call after learning from them all. If true, learn from them all again: some evidence may have
// come after what it is about, as a form may after its post, or a body after its entity tag.
bool redactor_wants_another_pass(Redactor *redactor);

// Sanitises a decompressed transaction and records each replacement. Bytes are never changed in
// place, so it may be given a transaction_borrow. Placeholders are numbered as they are first used.
void redactor_apply(Redactor *redactor, Transaction *transaction);

// Appends `text` with each learnt secret, and each that its name or its format gives away,
// replaced.
void redactor_scrub(Redactor *redactor, GString *out, Span text);

// Whether this whole, unescaped value has been learnt as a secret, however short it is.
bool redactor_knows(const Redactor *redactor, Span value);

// Whether nothing but a cookie, such as theme=dark, made it one. The corpus keeps it elsewhere.
bool redactor_knows_only_as_cookie(const Redactor *redactor, Span value);

// Whether a learnt secret that is looked for everywhere stands in the field, in any spelling.
bool redactor_finds_echo(const Redactor *redactor, const Field *field);

// The unescaped value that a placeholder stands for, once redactor_apply has given it its number;
// else absent. The redactor owns it.
Span redactor_value(const Redactor *redactor, Span placeholder);

// Learns a value that is known to be secret by other means.
void redactor_add_secret(Redactor *redactor, Span value);

// Says on standard error how many replacements each rule made, and which of the user's made none.
void redactor_report(const Redactor *redactor);
