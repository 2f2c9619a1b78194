#include "sanitise/source/idle.h"

#include <openssl/evp.h>
#include <openssl/rand.h>

enum {
    LEAST_WEIGHT = 16 * 1024,
    MOST_WEIGHT = 8 * 1024 * 1024,
    CIPHER_STEP = 1 << 30 // OpenSSL counts in an int
};

// A message's body is a part of its wire bytes, unless it was chunked.
typedef struct {
    Message *message; // NULL if it has not moved
    size_t number;    // of the wire bytes in the store; a body of its own has the next
    bool has_own_body;
    bool has_moved_body;
    size_t body_offset;
} MovedMessage;

struct IdleTransaction {
    GList in_waiting; // its data is NULL once it has left
    Transaction *transaction;
    size_t weight;
    MovedMessage moved[2];
};

// Encrypts in place, or decrypts, which in this mode is the same.
static Span apply_cipher(const IdleList *list, size_t number, Span bytes) {
    uint64_t counter[2] = {number, 0};
    EVP_CIPHER_CTX *cipher = EVP_CIPHER_CTX_new();
    bool done = cipher && EVP_EncryptInit_ex(cipher, EVP_aes_128_ctr(), NULL, list->key,
                                             (const uint8_t *)counter);
    for (size_t at = 0; done && at < bytes.len; at += CIPHER_STEP) {
        uint8_t *piece = (uint8_t *)bytes.ptr + at;
        done = EVP_EncryptUpdate(cipher, piece, &(int){0}, piece,
                                 (int)MIN(bytes.len - at, CIPHER_STEP));
    }
    g_assert(done);
    EVP_CIPHER_CTX_free(cipher);
    return bytes;
}

static Span move_in(IdleList *list, Arena *arena, size_t number) {
    return apply_cipher(list, number, store_take(list->store, number, arena));
}

// False unless the bytes are a buffer of their own.
static bool move_out(IdleList *list, Arena *arena, Span *bytes, size_t number) {
    g_autofree char *buffer = arena_steal(arena, *bytes);
    if (!buffer)
        return false;
    if (!list->store) {
        bool has_key = RAND_bytes(list->key, sizeof list->key) == 1;
        g_assert(has_key);
        list->store = store_new();
    }
    store_put(list->store, number, apply_cipher(list, number, *bytes));
    bytes->ptr = NULL;
    return true;
}

static MovedMessage move_message(IdleList *list, Arena *arena, Message *message) {
    if (!message)
        return (MovedMessage){0};
    MovedMessage moved = {message, list->stored, !span_holds(message->wire, message->body),
                          .body_offset =
                              (uintptr_t)message->body.ptr - (uintptr_t)message->wire.ptr};
    if (!move_out(list, arena, &message->wire, moved.number))
        return (MovedMessage){0};
    list->stored += 2;
    if (moved.has_own_body)
        moved.has_moved_body = move_out(list, arena, &message->body, moved.number + 1);
    else
        message->body.ptr = NULL;
    return moved;
}

void idle_settle(IdleList *list, IdleTransaction *idle) {
    if (!g_steal_pointer(&idle->in_waiting.data))
        return;
    g_queue_unlink(&list->waiting, &idle->in_waiting);
    list->weight -= idle->weight;
}

IdleTransaction *idle_add(IdleList *list, Transaction *transaction) {
    if (transaction->arena.size < LEAST_WEIGHT)
        return NULL;
    // The newest stays, however large, since its connection may well go on.
    while (list->weight > MOST_WEIGHT) {
        IdleTransaction *oldest = list->waiting.head->data;
        Transaction *own = oldest->transaction;
        idle_settle(list, oldest);
        oldest->moved[0] = move_message(list, &own->arena, own->request);
        oldest->moved[1] = move_message(list, &own->arena, own->response);
    }
    IdleTransaction *idle = g_new(IdleTransaction, 1);
    *idle = (IdleTransaction){{.data = idle}, transaction, .weight = transaction->arena.size};
    g_queue_push_tail_link(&list->waiting, &idle->in_waiting);
    list->weight += idle->weight;
    return idle;
}

void idle_restore(IdleList *list, IdleTransaction *idle) {
    for (size_t i = 0; i < G_N_ELEMENTS(idle->moved); i++) {
        MovedMessage moved = idle->moved[i];
        if (!moved.message)
            continue;
        Arena *arena = &idle->transaction->arena;
        moved.message->wire = move_in(list, arena, moved.number);
        if (moved.has_moved_body)
            moved.message->body = move_in(list, arena, moved.number + 1);
        else if (!moved.has_own_body)
            moved.message->body.ptr = moved.message->wire.ptr + moved.body_offset;
    }
    g_free(idle);
}

void idle_clear(IdleList *list) {
    g_clear_pointer(&list->store, store_unref);
}
