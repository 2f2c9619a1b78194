#include "wire/net/tls_files.h"

#include "core/base/error.h"
#include "core/base/text_file.h"

#include <fcntl.h>
#include <openssl/err.h>
#include <openssl/pkcs12.h>
#include <unistd.h>

enum {
    FILE_MAX = 16 * 1024 * 1024
};

static GString *read_file(const char *path, const char *what, GError **error) {
    g_autoptr(GString) bytes = g_string_new(NULL);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    char piece[4096];
    ssize_t count = -1;
    while (fd >= 0 && bytes->len < FILE_MAX && (count = read(fd, piece, sizeof piece)) > 0)
        g_string_append_len(bytes, piece, count);
    if (count < 0)
        error_set_errno(error, "cannot read the %s %s", what, path);
    if (fd >= 0)
        close(fd);
    return count < 0 ? NULL : text_file_decode(path, span_of_buffer(bytes), error);
}

// Without the indentation of PEM that was pasted from a configuration file, and with the line break
// that `cat` leaves out after a file that lacks its last.
static BIO *open_pem(const GString *text) {
    g_autoptr(GString) lines = g_string_new_len(text->str, (gssize)text->len);
    g_string_replace(lines, "----------BEGIN", "-----\n-----BEGIN", 0);
    g_strdelimit(lines->str, "\r", '\n');
    BIO *bio = BIO_new(BIO_s_mem());
    for (Span rest = span_of_buffer(lines), line; span_split(&rest, '\n', &line);) {
        line = span_trim(line);
        if (!line.len)
            continue;
        BIO_write(bio, line.ptr, (int)line.len);
        BIO_write(bio, "\n", 1);
    }
    BIO_set_mem_eof_return(bio, 0);
    return bio;
}

// Java and Windows keep certificates and keys so. Returns whether the file is one.
static bool fails_as_pkcs12(const char *path, const GString *text, GError **error) {
    const unsigned char *der = (const unsigned char *)text->str;
    PKCS12 *store = d2i_PKCS12(NULL, &der, (long)text->len);
    ERR_clear_error();
    if (!store)
        return false;
    PKCS12_free(store);
    (void)fail_with(error, "%s is a PKCS #12 store; 'openssl pkcs12 -nodes -in FILE' gives its PEM",
                    path);
    return true;
}

GPtrArray *certificates_read(const char *path, GError **error) {
    g_autoptr(GString) text = read_file(path, "certificate", error);
    if (!text || fails_as_pkcs12(path, text, error))
        return NULL;
    g_autoptr(BIO) bio = open_pem(text);
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func((GDestroyNotify)X509_free);
    X509 *next;
    while ((next = PEM_read_bio_X509_AUX(bio, NULL, NULL, (void *)"")))
        g_ptr_array_add(found, next);
    bool is_whole = ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE;
    const unsigned char *der = (const unsigned char *)text->str;
    if (!found->len && (next = d2i_X509(NULL, &der, (long)text->len)))
        g_ptr_array_add(found, next);
    ERR_clear_error();
    if (found->len && is_whole)
        return g_steal_pointer(&found);
    if (is_whole)
        (void)fail_with(error, "%s holds no certificate in PEM or DER", path);
    else
        (void)fail_with(error, "certificate %u of %s is damaged", found->len + 1, path);
    return NULL;
}

EVP_PKEY *private_key_read(const char *path, GError **error) {
    g_autoptr(GString) text = read_file(path, "key", error);
    if (!text || fails_as_pkcs12(path, text, error))
        return NULL;
    g_autoptr(BIO) bio = open_pem(text);
    const unsigned char *der = (const unsigned char *)text->str;
    // With a passphrase of its own, OpenSSL does not ask the terminal for one.
    EVP_PKEY *key = PEM_read_bio_PrivateKey(bio, NULL, NULL, (void *)"")
                        ?: d2i_AutoPrivateKey(NULL, &der, (long)text->len);
    ERR_clear_error();
    if (!key && strstr(text->str, "ENCRYPTED"))
        (void)fail_with(
            error, "the key %s has a passphrase; 'openssl pkey' writes a copy without one", path);
    else if (!key)
        (void)fail_with(error, "%s holds no private key in PEM or DER; name the key's file", path);
    return key;
}

bool tls_context_present(SSL_CTX *context, const char *path, const char *key_path, GError **error) {
    g_autoptr(GPtrArray) chain = certificates_read(path, error);
    g_autoptr(EVP_PKEY) key = chain ? private_key_read(key_path ?: path, error) : NULL;
    if (!key)
        return false;
    bool matches = X509_check_private_key(chain->pdata[0], key);
    bool is_used = matches && SSL_CTX_use_certificate(context, chain->pdata[0]) &&
                   SSL_CTX_use_PrivateKey(context, key);
    for (guint i = 1; is_used && i < chain->len; i++)
        is_used = SSL_CTX_add1_chain_cert(context, chain->pdata[i]);
    const char *reason = ERR_reason_error_string(ERR_peek_error());
    ERR_clear_error();
    if (!matches)
        return fail_with(error, "the key in %s is not that of the first certificate in %s",
                         key_path ?: path, path);
    return is_used || fail_with(error,
                                "cannot use the certificate %s (%s); --legacy-tls allows a "
                                "weak one",
                                path, reason ?: "no reason given");
}
