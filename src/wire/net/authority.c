#include "wire/net/authority.h"

#include "core/base/error.h"
#include "core/base/folder.h"
#include "core/base/folder_lock.h"
#include "core/base/layout.h"
#include "core/base/output.h"

#include <openssl/err.h>
#include <openssl/x509v3.h>

enum {
    // RSA, since the oldest clients know nothing else.
    KEY_BITS = 2048,
    SERIAL_BITS = 127,
    // For a client whose clock is behind. With SERVER_DAYS it stays under browsers' limit of 398.
    BACKDATED_DAYS = 30,
    SERVER_DAYS = 365,
    AUTHORITY_DAYS = 3650
};

static void add_extension(X509 *certificate, X509 *issuer, int nid, const char *value) {
    X509V3_CTX context = {0};
    X509V3_set_ctx(&context, issuer, certificate, NULL, NULL, 0);
    X509_EXTENSION *extension = X509V3_EXT_conf_nid(NULL, &context, nid, value);
    X509_add_ext(certificate, extension, -1);
    X509_EXTENSION_free(extension);
}

// Without `issuer`, it is its own.
static X509 *begin_certificate(X509 *issuer, EVP_PKEY *key, const char *name, int days) {
    X509 *certificate = X509_new();
    issuer = issuer ?: certificate;
    X509_set_version(certificate, X509_VERSION_3);
    BIGNUM *serial = BN_new();
    BN_rand(serial, SERIAL_BITS, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY);
    BN_to_ASN1_INTEGER(serial, X509_get_serialNumber(certificate));
    BN_free(serial);
    X509_time_adj_ex(X509_getm_notBefore(certificate), -BACKDATED_DAYS, 0, NULL);
    X509_time_adj_ex(X509_getm_notAfter(certificate), days, 0, NULL);
    X509_NAME_add_entry_by_NID(X509_get_subject_name(certificate), NID_commonName, MBSTRING_ASC,
                               (const unsigned char *)name, (int)MIN(strlen(name), ub_common_name),
                               -1, 0);
    X509_set_issuer_name(certificate, X509_get_subject_name(issuer));
    X509_set_pubkey(certificate, key);
    add_extension(certificate, issuer, NID_subject_key_identifier, "hash");
    add_extension(certificate, issuer, NID_authority_key_identifier, "keyid");
    return certificate;
}

X509 *authority_sign(const Authority *authority, EVP_PKEY *key, const char *const *hosts) {
    X509 *issuer = authority->certificate;
    X509 *certificate = begin_certificate(issuer, key, hosts[0], SERVER_DAYS);
    g_autoptr(GString) names = g_string_new(NULL);
    for (; *hosts; hosts++)
        g_string_append_printf(names, "%s%s:%s", names->len ? "," : "",
                               g_hostname_is_ip_address(*hosts) ? "IP" : "DNS", *hosts);
    add_extension(certificate, issuer, NID_subject_alt_name, names->str);
    add_extension(certificate, issuer, NID_basic_constraints, "critical,CA:FALSE");
    add_extension(certificate, issuer, NID_key_usage,
                  EVP_PKEY_is_a(key, "RSA") ? "critical,digitalSignature,keyEncipherment"
                                            : "critical,digitalSignature");
    add_extension(certificate, issuer, NID_ext_key_usage, "serverAuth");
    X509_sign(certificate, authority->key, EVP_sha256());
    ERR_clear_error();
    return certificate;
}

static bool save(const char *path, BIO *pem, mode_t mode, GError **error) {
    char *text = NULL;
    long size = BIO_get_mem_data(pem, &text);
    return output_write_whole(path, mode, (Span){text, (size_t)size}, error);
}

// The certificate comes last, so that one which is there has its key.
static bool create(const char *path, const char *key_path, GError **error) {
    g_autoptr(EVP_PKEY) key = EVP_RSA_gen(KEY_BITS);
    if (!key)
        return fail_with(error, "OpenSSL cannot make a key for %s", path);
    // Each has a name of its own, for a client that trusts those of several projects.
    g_autofree char *name = g_strdup_printf("ofcap local CA %08x", g_random_int());
    g_autoptr(X509) certificate = begin_certificate(NULL, key, name, AUTHORITY_DAYS);
    add_extension(certificate, certificate, NID_basic_constraints, "critical,CA:TRUE,pathlen:0");
    add_extension(certificate, certificate, NID_key_usage, "critical,keyCertSign,cRLSign");
    X509_sign(certificate, key, EVP_sha256());
    g_autoptr(BIO) key_pem = BIO_new(BIO_s_mem());
    g_autoptr(BIO) pem = BIO_new(BIO_s_mem());
    PEM_write_bio_PrivateKey(key_pem, key, NULL, NULL, 0, NULL, NULL);
    PEM_write_bio_X509(pem, certificate);
    return save(key_path, key_pem, OUTPUT_PRIVATE, error) &&
           save(path, pem, OUTPUT_ORDINARY, error);
}

// Two recorders may start at once.
static bool create_once(const char *folder, const char *path, const char *key_path,
                        GError **error) {
    g_auto(FolderLock) lock = folder_lock(folder);
    return g_file_test(path, G_FILE_TEST_EXISTS) || create(path, key_path, error);
}

static bool load(Authority *authority, const char *path, const char *key_path, GError **error) {
    g_autoptr(GPtrArray) certificates = certificates_read(path, error);
    if (!certificates || !(authority->key = private_key_read(key_path, error)))
        return false;
    authority->certificate = g_ptr_array_steal_index(certificates, 0);
    if (!X509_check_private_key(authority->certificate, authority->key))
        return fail_with(error, "%s is not the key of %s", key_path, path);
    return X509_cmp_current_time(X509_get0_notAfter(authority->certificate)) > 0 ||
           fail_with(error, "%s has expired", path);
}

Authority *authority_open(const char *dir, GError **error) {
    g_autofree char *folder = layout_tls(dir);
    g_autofree char *path = g_build_filename(folder, "ca.pem", NULL);
    g_autofree char *key_path = g_build_filename(folder, "ca-key.pem", NULL);
    if (!folder_make_raw(dir, folder, error) || !create_once(folder, path, key_path, error))
        return NULL;
    g_autoptr(Authority) authority = g_new0(Authority, 1);
    g_autoptr(GError) cause = NULL;
    authority->path = g_canonicalize_filename(path, NULL);
    if (load(authority, path, key_path, &cause))
        return g_steal_pointer(&authority);
    (void)fail_with(error, "the local CA is of no use: %s. Remove %s to have a new one made",
                    cause->message, folder);
    return NULL;
}

void authority_free(Authority *authority) {
    X509_free(authority->certificate);
    EVP_PKEY_free(authority->key);
    g_free(authority->path);
    g_free(authority);
}

char *authority_key_hash(const Authority *authority) {
    unsigned char *der = NULL;
    int size = i2d_PUBKEY(authority->key, &der);
    unsigned char hash[SHA256_DIGEST_LENGTH];
    SHA256(der, (size_t)MAX(size, 0), hash);
    OPENSSL_free(der);
    return g_base64_encode(hash, sizeof hash);
}
