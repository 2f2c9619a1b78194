// Which compared values are secrets, and how values are shown without them.
#pragma once

#include "analyse/compare/place.h"
#include "analyse/compare/tree.h"
#include "sanitise/redact/redactor.h"

#define HIDDEN "__REDACTED__"

// One side of one transaction. Set `redactor` and `transaction`, and `sanitised` if it is at hand.
typedef struct {
    Redactor *redactor;
    const Transaction *transaction;
    const Transaction *sanitised;
    Transaction *made;   // the sanitised copy, if it had to be made
    GHashTable *secrets; // the places that its redactions name
} Secrecy;

void secrecy_clear(Secrecy *secrecy);

// A sanitised copy for the caller to free, before the original.
Transaction *secrecy_sanitise(Redactor *redactor, const Transaction *transaction);

// Also takes out of a sanitised copy's answer the secrets that are too short to count as echoes.
void secrecy_hide_short_echoes(Redactor *redactor, Transaction *copy);

bool secrecy_is_in_answer(Secrecy *secrecy);

// Whether this whole value is a secret or a placeholder. A short one is secret only where it stands
// as one: a cookie of 0 does not hide every 0.
bool secrecy_holds(Secrecy *secrecy, const Place *place, Span value);

// The node as written, or HIDDEN, in `arena`. A large container is cut short. Secrets that are
// learnt later may still be in it, so it must go through secrecy_scrub in the end.
Span secrecy_show(Secrecy *secrecy, Arena *arena, const Place *place, const JsonNode *node);

// Appends `text` with a placeholder for each known secret.
void secrecy_scrub(Redactor *redactor, GString *out, Span text);

// Whether `text` holds a known secret or a placeholder.
bool secrecy_is_within(Redactor *redactor, Span text);
