// Finds the secrets that a transaction shows to be such: by name, by a page's declaration, by
// context or by format. Each thread needs its own.
#pragma once

#include "decode/values/walk.h"
#include "sanitise/redact/names.h"

typedef struct Finder Finder;

typedef struct {
    const Value *value;
    Span secret; // a part of the value's text; never empty
    const Rule *rule;
    bool may_echo;    // false for what may be a mere word or setting
    bool is_password; // a person chose it
} Find;

typedef void (*FindVisitor)(const Find *find, void *context);

// `rules` must outlive it.
Finder *finder_new(const Rules *rules);
Finder *finder_new_watching(const Rules *rules, NameWatch watch);
void finder_free(Finder *finder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Finder, finder_free)

// Call before searching a transaction's fields, and before editing it. It must last until the next
// call. NULL is for text that belongs to none.
void finder_enter(Finder *finder, const Transaction *transaction);

// A number for all that the request has shown so far, and that bears on the search of its answer.
uint64_t finder_context(const Finder *finder);

// The same with all else that the search of the answer's body asks of the transaction, unless it
// meets a password input. The transaction has a request and an answer.
uint64_t finder_answer_context(const Finder *finder);

// The same for the search of a field in the head of the request, or of an answer.
uint64_t finder_head_context(const Finder *finder, Role role);

// Whether this path or query may hold a secret though an equal one held none in that context.
bool finder_needs_whole_target(const Finder *finder, const Field *field);

// Goes up when a search needs more of its transaction than that, as a `code` needs the path, or
// notes something for later, as a login call does. Such a search stands for no other.
uint64_t finder_request_uses(const Finder *finder);

// One find may lie inside another. Returns false if the field holds JSON that is nested past the
// limit.
bool finder_search(Finder *finder, const Field *field, FindVisitor visit, void *context);

// Finds the values that their format gives away. For a field of a head, call it after
// finder_search. `has_long_run` may be false if the field has none but known secrets; see
// long_runs.h.
void finder_search_formats(Finder *finder, const Field *field, bool has_long_run, FindVisitor visit,
                           void *context);

// Whether a search of this transaction has met a value with a name that it watches.
bool finder_has_met_watched(const Finder *finder);

// Whether any page so far has declared a password under a name that is not secret by itself.
bool finder_has_declarations(const Finder *finder);

// How often one has, counting repeats.
uint64_t finder_declarations_met(const Finder *finder);

// Whether a form of this transaction would now bear on a password input.
bool finder_is_in_form(const Finder *finder);

// From now on, a random value of this request header is a secret.
void finder_add_credential_header(Finder *finder, Span name);

// From now on, a call of this method is taken for one that issues a token.
void finder_add_login(Finder *finder, Span path);

// Whether any request so far has kept text that no name speaks for or against.
bool finder_has_left_nameless(const Finder *finder);

// Whether `keep` names the value, something that it stands in, or, for want of a name, its field.
bool finder_keeps(Finder *finder, const Value *value);

// Whether the user has any `keep` for this transaction.
bool finder_has_keeps(const Finder *finder);

// Whether the name is a secret one.
bool finder_knows_name(Finder *finder, Span name);

// Whether this rule has met its name without replacing anything: it is a `keep`, a JSON Pointer
// took the value first, or the value is inside base64, which goes as an echo.
bool finder_has_met(const Finder *finder, const Rule *rule);
void finder_note_met(Finder *finder, const Rule *rule);
