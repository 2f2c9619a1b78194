// The local CA in DIR/raw/tls, which signs what a listener presents. Private to net/.
#pragma once

#include "wire/net/tls_files.h"

typedef struct {
    char *path; // of its certificate; absolute
    X509 *certificate;
    EVP_PKEY *key;
} Authority;

// Makes it if it is not there yet.
Authority *authority_open(const char *dir, GError **error);
void authority_free(Authority *authority);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Authority, authority_free)

// A server's certificate for `key`. `hosts` are DNS names and IP addresses, and end with NULL.
X509 *authority_sign(const Authority *authority, EVP_PKEY *key, const char *const *hosts);

// The SHA-256 of its public key in base64, by which Chromium is told to trust it. For g_free.
char *authority_key_hash(const Authority *authority);
