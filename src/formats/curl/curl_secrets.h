// The secrets of a curl script: a shell variable for each placeholder.
#pragma once

#include "formats/curl/secret_places.h"

typedef struct CurlSecrets CurlSecrets;

CurlSecrets *curl_secrets_new(void);
void curl_secrets_free(CurlSecrets *secrets);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CurlSecrets, curl_secrets_free)

// Call for each transaction of the script, before the rest. `scope` is its source_scope.
void curl_secrets_learn(CurlSecrets *secrets, Transaction *transaction, Span scope);

// Names the variables, and appends the part of the script that checks them and escapes values.
void curl_secrets_declare(CurlSecrets *secrets, GString *out);

// A field of the request, with variables in place of its placeholders: as part of a shell word, or
// as commands that print it.
void curl_secrets_append_word(const CurlSecrets *secrets, GString *out, const GArray *places,
                              const Span *field);
void curl_secrets_append_printing(const CurlSecrets *secrets, GString *out, const GArray *places,
                                  const Span *field);
