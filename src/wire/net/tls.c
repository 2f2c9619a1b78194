#include "wire/net/tls.h"

#include "wire/net/tls_session.h"

#include <errno.h>
#include <openssl/err.h>
#include <sys/socket.h>

enum {
    RECEIVE_MAX = 128 * 1024,
    SEND_MAX = 256 * 1024,
    RECORD_OVERHEAD = 128
};

// Returns SSL_get_error's word for the result, and leaves OpenSSL's queue of errors empty.
static int take_error(Tls *tls, int result) {
    int kind = SSL_get_error(tls->ssl, result);
    if (kind != SSL_ERROR_SSL && kind != SSL_ERROR_SYSCALL)
        return kind;
    tls->has_failed = true;
    for (unsigned long code; (code = ERR_get_error());) {
        if (!tls->reason && ERR_GET_LIB(code) == ERR_LIB_SSL)
            tls->reason = ERR_GET_REASON(code);
    }
    return kind;
}

static void drop_unsent(Tls *tls) {
    if (tls->unsent)
        g_string_free(g_steal_pointer(&tls->unsent), TRUE);
}

size_t tls_unsent(const Tls *tls) {
    return tls->unsent ? tls->unsent->len : 0;
}

int tls_flush(Tls *tls) {
    if (tls_unsent(tls)) {
        ssize_t sent = send(tls->fd, tls->unsent->str, tls_unsent(tls), MSG_NOSIGNAL);
        if (sent < 0 && errno != EAGAIN && errno != EINTR) {
            int cause = errno;
            drop_unsent(tls);
            return cause;
        }
        if (sent > 0) {
            // A copy, so that a stalled peer holds no more memory than it is owed.
            Span rest = span_from(span_of_buffer(tls->unsent), (size_t)sent);
            GString *copy = rest.len ? g_string_new_len(rest.ptr, (gssize)rest.len) : NULL;
            drop_unsent(tls);
            tls->unsent = copy;
        }
    }
    if (tls_unsent(tls))
        return 0;
    drop_unsent(tls);
    if (tls->owes_fin)
        (void)shutdown(tls->fd, SHUT_WR);
    tls->owes_fin = false;
    return 0;
}

// A failure to send is left for reading to find, which may first find an alert that says why.
static void flush_replies(Tls *tls) {
    int cause = tls_flush(tls);
    tls->socket_error = tls->socket_error ?: cause;
}

HandshakeState tls_handshake(Tls *tls) {
    ERR_clear_error();
    int result = SSL_do_handshake(tls->ssl);
    int kind = result == 1 ? SSL_ERROR_NONE : take_error(tls, result);
    flush_replies(tls);
    switch (kind) {
    case SSL_ERROR_NONE:
        tls->is_established = true;
        return HANDSHAKE_DONE;
    case SSL_ERROR_WANT_READ:
        return HANDSHAKE_WAITS;
    case SSL_ERROR_WANT_CLIENT_HELLO_CB:
        return HANDSHAKE_PAUSED;
    default:
        tls->has_failed = true;
        return HANDSHAKE_FAILED;
    }
}

Span tls_protocol(const Tls *tls) {
    const unsigned char *name = NULL;
    unsigned size = 0;
    SSL_get0_alpn_selected(tls->ssl, &name, &size);
    return size ? (Span){(const char *)name, size} : SPAN("");
}

static size_t decrypt(Tls *tls, Span arrived, char *place, size_t room) {
    size_t total = 0;
    for (tls->arrived = arrived; tls->arrived.len && !tls_end_is_waiting(tls);) {
        size_t count = 0;
        if (SSL_read_ex(tls->ssl, place + total, room - total, &count))
            total += count;
        else
            tls->was_notified = take_error(tls, 0) == SSL_ERROR_ZERO_RETURN;
    }
    tls->arrived = SPAN_ABSENT;
    // That is how OpenSSL 3 answers a cut, on its way to closing.
    if (tls->has_cut && tls->reason == SSL_R_TLSV1_ALERT_DECODE_ERROR) {
        tls->has_failed = false;
        tls->was_cut = true;
    }
    tls->has_received |= total > 0;
    if (tls->unsent)
        flush_replies(tls);
    return total;
}

ssize_t tls_receive(Tls *tls, char *place, size_t room) {
    g_assert(room >= TLS_RECEIVE_ROOM_MIN);
    if (!tls_end_is_waiting(tls)) {
        // The first byte may finish a record that has waited inside OpenSSL.
        char encrypted[RECEIVE_MAX];
        ssize_t count = recv(tls->fd, encrypted, MIN(room - TLS_RECORD_MAX, sizeof encrypted), 0);
        if (count == 0 && tls->socket_error == ECONNRESET) {
            errno = ECONNRESET;
            return -1;
        }
        if (count <= 0)
            return count;
        size_t total = decrypt(tls, (Span){encrypted, (size_t)count}, place, room);
        if (total)
            return (ssize_t)total;
    }
    errno = tls->has_failed ? EPROTO : EAGAIN;
    return tls->was_notified || tls->was_cut ? 0 : -1;
}

bool tls_end_is_waiting(const Tls *tls) {
    return tls->was_notified || tls->was_cut || tls->has_failed;
}

bool tls_was_notified(const Tls *tls) {
    return tls->was_notified;
}

bool tls_is_renegotiating(const Tls *tls) {
    return !tls->has_failed && SSL_in_init(tls->ssl) && SSL_version(tls->ssl) < TLS1_3_VERSION;
}

// Returns how many of the bytes it took.
static size_t encrypt_some(Tls *tls, Span bytes) {
    size_t size = MIN(bytes.len, SEND_MAX);
    size_t taken = 0;
    tls->unsent = g_string_sized_new(size + (size / TLS_RECORD_MAX + 1) * RECORD_OVERHEAD);
    if (!SSL_write_ex(tls->ssl, bytes.ptr, size, &taken)) {
        take_error(tls, 0);
        return 0;
    }
    size_t slot = tls->send_count++ % TLS_SENDS_REMEMBERED;
    tls->sends[slot].plain = (uint32_t)taken;
    tls->sends[slot].encrypted = (uint32_t)tls->unsent->len;
    return taken;
}

ssize_t tls_send(Tls *tls, Span bytes) {
    int cause = tls_flush(tls);
    size_t taken = 0;
    if (!cause && !tls->unsent && !tls->has_failed && bytes.len) {
        taken = encrypt_some(tls, bytes);
        cause = tls_flush(tls);
    }
    if (!cause && (taken || !bytes.len))
        return (ssize_t)taken;
    errno = cause ?: tls->has_failed ? EPROTO : EAGAIN;
    return -1;
}

int tls_end(Tls *tls, bool notifies) {
    if (notifies && !tls->has_failed && SSL_shutdown(tls->ssl) < 0)
        ERR_clear_error();
    tls->has_cut = !notifies;
    tls->owes_fin = true;
    return tls_flush(tls);
}

size_t tls_taken_within(const Tls *tls, size_t tail) {
    size_t plain = 0;
    for (size_t back = 1; back <= MIN(tls->send_count, TLS_SENDS_REMEMBERED); back++) {
        size_t slot = (tls->send_count - back) % TLS_SENDS_REMEMBERED;
        if (tls->sends[slot].encrypted > tail)
            break;
        tail -= tls->sends[slot].encrypted;
        plain += tls->sends[slot].plain;
    }
    return plain;
}

void tls_free(Tls *tls) {
    // Else OpenSSL would not let a session that was cut be resumed, as TLS has allowed since 1.1.
    if (!tls->has_failed)
        SSL_set_shutdown(tls->ssl, SSL_SENT_SHUTDOWN);
    SSL_free(tls->ssl);
    drop_unsent(tls);
    if (tls->offered)
        g_string_free(tls->offered, TRUE);
    if (tls->chosen)
        g_string_free(tls->chosen, TRUE);
    g_free(tls->certified_names);
    g_free(tls->name);
    g_free(tls);
}
