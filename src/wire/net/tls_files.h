// Certificates and keys in files: PEM, however an editor saved it, or DER. Private to net/.
#pragma once

#include <glib.h>
#include <openssl/ssl.h>
#include <stdbool.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(X509, X509_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_PKEY, EVP_PKEY_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BIO, BIO_free)

// Of X509, in the file's order; at least one.
GPtrArray *certificates_read(const char *path, GError **error);

EVP_PKEY *private_key_read(const char *path, GError **error);

// Has the context present that certificate and the chain after it. Without `key_path`, the key is
// in the same file.
bool tls_context_present(SSL_CTX *context, const char *path, const char *key_path, GError **error);
