// The secrets of a curl script: a shell variable for each placeholder.
#pragma once

#include "formats/curl/insertions.h"
#include "formats/curl/secret_places.h"

typedef struct CurlSecrets CurlSecrets;

CurlSecrets *curl_secrets_new(void);
void curl_secrets_free(CurlSecrets *secrets);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CurlSecrets, curl_secrets_free)

// Call for each transaction of the script, before the rest. `scope` is its source_scope.
void curl_secrets_learn(CurlSecrets *secrets, Transaction *transaction, Span scope);

// Names the variables, and appends the part of the script that checks them and escapes values.
void curl_secrets_declare(CurlSecrets *secrets, GString *out);

// The variable must have been named. `arena` takes the filters.
Insertion curl_secrets_insertion(CurlSecrets *secrets, const SecretPlace *place, Arena *arena);

// The rest is for a script that carries values. Call this after each curl_secrets_learn.
void curl_secrets_note_answer(CurlSecrets *secrets, const Transaction *transaction);

// Names the variables as secrets.env does: by their first place, and what the client chose first.
// `recorded_secrets` is a Recording's, whose names are then taken; or NULL.
void curl_secrets_name_as_file(CurlSecrets *secrets, GHashTable *recorded_secrets);

// Appends the lines that check the variables which were inserted somewhere.
void curl_secrets_declare_inserted(const CurlSecrets *secrets, GString *out);
