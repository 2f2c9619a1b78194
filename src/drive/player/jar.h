// A host's cookies, kept for each recorded client as a browser would keep them. A client is known
// by the cookies that it sends, and else by its connection.
#pragma once

#include "core/message/transaction.h"

typedef struct Jar Jar;
typedef struct JarClient JarClient;

Jar *jar_new(void);
void jar_free(Jar *jar);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Jar, jar_free)

// Takes in what the host set, beside what the recording did. `answer` may be NULL.
void jar_learn(Jar *jar, uint64_t index, const Transaction *recorded, const Transaction *answer);

// What to send for one recorded "name=value".
typedef struct {
    Span pair;      // the host's own "name=value"; empty if it has deleted the cookie
    uint64_t index; // of the answer that set it; 0 if the jar knows nothing of it
} JarCookie;

// The spans are valid until the next jar_learn.
JarCookie jar_find(Jar *jar, const Transaction *recorded, Span pair);

// Who sent a request; NULL for one that has been given no cookie. Valid until the jar changes.
JarClient *jar_client_of(const Jar *jar, const Transaction *recorded);

// A header that ends in a cookie's name, such as X-CSRF-7F3A, follows a cookie that the host names
// otherwise. Absent if it stays as it is.
Span jar_rename_header(const JarClient *client, Span name, Arena *arena);

// Appends the cookies that the host set and the recording did not, each after "; ".
void jar_append_others(const JarClient *client, const Transaction *recorded, GString *out);

// For traffic that has no end. Once the jar has grown large, this keeps the present cookies of the
// `most` latest clients, and nothing else.
void jar_trim(Jar *jar, size_t most);
