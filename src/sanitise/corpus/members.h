// Typed reading of the members of a corpus line. The first fault is kept and later reads give
// harmless values, so a caller checks once, at the end.
#pragma once

#include "core/json/json.h"

enum {
    MEMBER_SLOTS = 64
};

typedef struct {
    const JsonNode *object; // NULL after a fault
    const char *prefix;     // names the object in a message, as in "request."
    Arena *arena;           // gets the text that is read
    GError **fault;
    // The last member whose key has each hash, since a line is searched for dozens.
    const JsonNode *slots[MEMBER_SLOTS];
} Members;

typedef enum {
    REQUIRED,
    NULLABLE // null reads as absent, NULL or -1
} Presence;

// Records that the member `key` should have been `expected`.
void members_refuse(const Members *members, const char *key, const char *expected);

void members_open(Members *members, const JsonNode *object, Arena *arena, GError **fault);

// Makes `inner` the members of `node`, which must be an object, and returns it.
const Members *members_of(Members *inner, const Members *parent, const JsonNode *node,
                          const char *prefix);

// NULL if there is none.
const JsonNode *members_find(const Members *members, const char *key);

const JsonNode *member(const Members *members, const char *key, JsonKind kind, Presence presence);

// The first item of an array.
const JsonNode *member_items(const Members *members, const char *key);

bool member_bool(const Members *members, const char *key);
uint64_t member_count(const Members *members, const char *key);
int64_t member_count_or_null(const Members *members, const char *key);
int64_t member_microseconds(const Members *members, const char *key, Presence presence);
int64_t member_time(const Members *members, const char *key);
Span member_text(const Members *members, const char *key, Presence presence);

// The index in the NULL-terminated `words`.
int member_choice(const Members *members, const char *key, const char *const *words,
                  Presence presence);

// These decode a string found under `key`. `node` may be NULL.
Span members_latin1(const Members *members, const char *key, const JsonNode *node);
Span members_base64(const Members *members, const char *key, const JsonNode *node);
