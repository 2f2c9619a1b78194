// OpenSSL writes to memory, so that many records go out in one system call. It reads from memory
// too, but for the handshake: there it takes from the socket just the bytes that it needs, and
// leaves the first request to be polled for.
#include "wire/net/tls_session.h"

#include <errno.h>
#include <openssl/err.h>
#include <sys/socket.h>

static int write_to_memory(BIO *bio, const char *bytes, int size) {
    Tls *tls = BIO_get_data(bio);
    tls->unsent = g_string_append_len(tls->unsent ?: g_string_new(NULL), bytes, size);
    return size;
}

static int read_from_socket(BIO *bio, char *place, int room) {
    Tls *tls = BIO_get_data(bio);
    ssize_t count = recv(tls->fd, place, (size_t)room, 0);
    if (count < 0 && (errno == EAGAIN || errno == EINTR))
        BIO_set_retry_read(bio);
    else if (count < 0)
        tls->socket_error = errno;
    tls->has_heard |= count > 0;
    return (int)count;
}

static int read_arrived(BIO *bio, char *place, int room) {
    Tls *tls = BIO_get_data(bio);
    BIO_clear_retry_flags(bio);
    if (!tls->is_established)
        return read_from_socket(bio, place, room);
    size_t count = MIN(tls->arrived.len, (size_t)room);
    if (!count) {
        BIO_set_retry_read(bio);
        return -1;
    }
    memcpy(place, tls->arrived.ptr, count);
    tls->arrived = span_from(tls->arrived, count);
    return (int)count;
}

static long control(BIO *bio G_GNUC_UNUSED, int command, long number G_GNUC_UNUSED,
                    void *pointer G_GNUC_UNUSED) {
    return command == BIO_CTRL_FLUSH;
}

static void *make_method(void *unused G_GNUC_UNUSED) {
    BIO_METHOD *method = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "ofcap");
    BIO_meth_set_write(method, write_to_memory);
    BIO_meth_set_read(method, read_arrived);
    BIO_meth_set_ctrl(method, control);
    return method;
}

SSL_CTX *tls_context_new(const SSL_METHOD *method, const TlsOptions *options) {
    SSL_CTX *context = SSL_CTX_new(method);
    if (!context)
        g_error("OpenSSL does not start: %s", ERR_reason_error_string(ERR_get_error()));
    SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER |
                                  SSL_MODE_NO_AUTO_CHAIN);
    SSL_CTX_set_min_proto_version(context, options->legacy ? TLS1_VERSION : TLS1_2_VERSION);
    if (options->legacy) {
        SSL_CTX_set_cipher_list(context, "ALL:!aNULL:@SECLEVEL=0");
        SSL_CTX_set_options(context, SSL_OP_LEGACY_SERVER_CONNECT);
    }
    return context;
}

Tls *tls_new(SSL_CTX *context, int fd, const TlsOptions *options) {
    static GOnce once = G_ONCE_INIT;
    Tls *tls = g_new(Tls, 1);
    *tls = (Tls){.ssl = SSL_new(context), .fd = fd, .options = options};
    BIO *bio = BIO_new(g_once(&once, make_method, NULL));
    g_assert(tls->ssl && bio);
    BIO_set_data(bio, tls);
    BIO_set_init(bio, 1);
    SSL_set_bio(tls->ssl, bio, bio);
    SSL_set_app_data(tls->ssl, tls);
    return tls;
}
