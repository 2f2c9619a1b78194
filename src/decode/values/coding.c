#include "decode/values/coding.h"

#include "core/message/anomaly.h"
#include "core/message/status.h"
#include "decode/grpc/frames.h"
#include "decode/values/codecs.h"

enum {
    MAX_CODINGS = 4
};

// In the order in which they were applied.
typedef struct {
    const Codec *codecs[MAX_CODINGS];
    size_t count;
    bool unknown; // or too many
} Codings;

static void add_codings(Codings *codings, Span list) {
    for (Span name; span_split(&list, ',', &name);) {
        name = span_trim(name);
        if (!name.len || span_equal_nocase(name, SPAN("identity")) ||
            span_equal_nocase(name, SPAN("chunked")))
            continue;
        const Codec *codec = codec_named(name);
        if (codec && codings->count < MAX_CODINGS)
            codings->codecs[codings->count++] = codec;
        else
            codings->unknown = true;
    }
}

static inline void add_header_codings(Codings *codings, const Headers *headers, Span name) {
    for (size_t i = 0; i < headers->count; i++) {
        const Header *header = &headers->items[i];
        if (header->name.len >= name.len && span_equal_nocase(span_trim(header->name), name))
            add_codings(codings, header->value);
    }
}

static Codings codings_of(const Message *message) {
    Codings codings = {0};
    add_header_codings(&codings, &message->headers, SPAN("Content-Encoding"));
    add_header_codings(&codings, &message->headers, SPAN("Transfer-Encoding"));
    return codings;
}

bool message_is_compressed(const Message *message) {
    Codings codings = codings_of(message);
    return codings.count || codings.unknown;
}

int64_t message_wire_size(const Message *message, bool exact) {
    uint64_t size = message->body_len;
    bool is_known =
        exact || (message->body.ptr && !size) ||
        (message->framing == FRAMING_LENGTH &&
         span_to_uint64(headers_find(&message->headers, SPAN("Content-Length")), &size));
    if (is_known)
        return (int64_t)MIN(size, INT64_MAX);
    return message->body_len && !message_is_compressed(message)
               ? (int64_t)MIN(message->body_len, INT64_MAX)
               : -1;
}

static const char *fault_of(Decoded result) {
    return result == DECODED_CUT            ? "is cut short"
           : result == DECODED_WITH_SURPLUS ? "is followed by other bytes"
           : result == DECODED_WINDOW_TOO_LARGE
               ? "needs a window of more than 128 MiB, where HTTP allows 8 MB"
               : "is broken";
}

static bool is_past_limit(Decoded result) {
    return result == DECODED_TOO_LARGE || result == DECODED_WINDOW_TOO_LARGE;
}

static void note_undecoded(Transaction *transaction, const char *side, const Codec *codec,
                           Decoded result, size_t limit) {
    if (result == DECODED_TOO_LARGE) {
        transaction_note(transaction, ANOMALY_BODY_WITHHELD,
                         "the %s body decompresses to more than the limit of %zu MiB", side,
                         limit >> 20);
        return;
    }
    transaction_note(transaction, ANOMALY_BODY_WITHHELD,
                     "the %s body cannot be checked for secrets: its %s data %s", side, codec->name,
                     fault_of(result));
}

static void free_buffer(void *buffer) {
    g_string_free(buffer, TRUE);
}

// Most bodies are small, and a copy costs less than a buffer for each. So a thread keeps one.
static GPrivate spare_buffer = G_PRIVATE_INIT(free_buffer);

static GString *take_spare_buffer(void) {
    GString *buffer = g_private_get(&spare_buffer);
    g_private_set(&spare_buffer, NULL);
    return buffer ? g_string_truncate(buffer, 0) : g_string_new(NULL);
}

// Call after take_spare_buffer.
static Span move_to_arena(Arena *arena, GString *buffer) {
    if (buffer->len > ARENA_LARGEST_COPY || buffer->allocated_len > 2 * (size_t)ARENA_LARGEST_COPY)
        return arena_adopt(arena, buffer);
    g_private_set(&spare_buffer, buffer);
    return arena_copy(arena, span_of_buffer(buffer));
}

static void decompress(Transaction *transaction, Message *message, const char *side, size_t limit) {
    if (!message || !message->body.len)
        return;
    Codings codings = codings_of(message);
    if (!codings.count && !codings.unknown)
        return;
    Span encoded = message->body;
    message->body = SPAN_ABSENT;
    if (codings.unknown) {
        transaction_note(transaction, ANOMALY_BODY_WITHHELD,
                         "the %s body cannot be checked for secrets: its coding is unknown", side);
        return;
    }
    g_autoptr(GString) content = NULL;
    while (codings.count--) {
        const Codec *codec = codings.codecs[codings.count];
        g_autoptr(GString) input = g_steal_pointer(&content);
        content = take_spare_buffer();
        Decoded result = codec->decode(input ? span_of_buffer(input) : encoded, limit, content);
        if (result != DECODED) {
            note_undecoded(transaction, side, codec, result, limit);
            return;
        }
    }
    message->body = move_to_arena(&transaction->arena, g_steal_pointer(&content));
    message->encoded_body = encoded;
}

static const Codec *codec_of_messages(const Message *head) {
    return codec_named(headers_find(&head->headers, SPAN("grpc-encoding")));
}

static void decompress_message(Transaction *transaction, StreamMessage *message, size_t *limit) {
    if (!message->is_compressed)
        return;
    const Codec *codec = codec_of_messages(message->from == SENDER_CLIENT ? transaction->request
                                                                          : transaction->response);
    g_autoptr(GString) content = g_string_new(NULL);
    Decoded result = codec ? codec->decode(message->body, *limit, content) : DECODED_BROKEN;
    *limit -= MIN(content->len, *limit);
    message->is_compressed = false;
    message->body =
        result == DECODED ? arena_copy(&transaction->arena, span_of_buffer(content)) : SPAN_ABSENT;
    if (result == DECODED || transaction_has_anomaly(transaction, SPAN(ANOMALY_BODY_WITHHELD)))
        return;
    g_autofree char *fault = g_strconcat("its compressed data ", fault_of(result), NULL);
    transaction_note(transaction, ANOMALY_BODY_WITHHELD,
                     "a message from the %s cannot be checked for secrets: %s",
                     SENDER_NAMES[message->from],
                     !codec                        ? "its grpc-encoding is unknown"
                     : result == DECODED_TOO_LARGE ? "the call passes the decompression limit"
                                                   : fault);
}

Span grpc_decompress(Arena *arena, const Message *head, Span body, size_t limit) {
    const Codec *codec = codec_of_messages(head);
    g_autoptr(GString) content = g_string_new(NULL);
    return codec && codec->decode(body, limit, content) == DECODED
               ? arena_copy(arena, span_of_buffer(content))
               : SPAN_ABSENT;
}

void grpc_append_message(GString *out, const Message *head, Span body) {
    const Codec *codec = codec_of_messages(head);
    g_autoptr(GString) encoded = g_string_new(NULL);
    if (codec)
        codec->encode(body, encoded);
    grpc_append_frame(out, codec ? span_of_buffer(encoded) : body, codec != NULL);
}

void transaction_decompress(Transaction *transaction, size_t limit) {
    if (transaction->request && transaction->response)
        transaction->response->call = transaction->request->path;
    // A body that was rebuilt, as from HAR, is decoded already whatever its headers say.
    if (transaction->exact) {
        decompress(transaction, transaction->request, "request", limit);
        decompress(transaction, transaction->response, "response", limit);
    }
    grpc_split_bodies(transaction);
    for (size_t i = 0, left = limit; i < transaction->message_count; i++)
        decompress_message(transaction, &transaction->messages[i], &left);
}

size_t transaction_deflated_size(const Transaction *transaction) {
    const Message *messages[] = {transaction->request, transaction->response};
    size_t size = 0;
    for (size_t i = 0; transaction->exact && i < G_N_ELEMENTS(messages); i++) {
        Codings codings =
            messages[i] && messages[i]->body.len ? codings_of(messages[i]) : (Codings){0};
        if (codings.count > 1 || (codings.count && !codings.codecs[0]->is_deflate))
            return 0;
        size += codings.count ? messages[i]->body.len : 0;
    }
    for (size_t i = 0; size && i < G_N_ELEMENTS(messages); i++) {
        if (messages[i] && message_is_grpc(messages[i]))
            return 0;
    }
    return transaction->message_count ? 0 : size;
}

Span message_decompress_start(Arena *arena, const Message *message, Span encoded, size_t limit) {
    Codings codings = codings_of(message);
    while (!codings.unknown && codings.count--) {
        GString *content = g_string_new(NULL);
        Decoded result = codings.codecs[codings.count]->decode(encoded, limit, content);
        encoded = arena_adopt(arena, content);
        if (result != DECODED && result != DECODED_CUT)
            return SPAN_ABSENT;
    }
    return codings.unknown ? SPAN_ABSENT : encoded;
}

Span message_compress(Arena *arena, const Message *message, Span content) {
    Codings codings = codings_of(message);
    if (codings.unknown)
        return SPAN_ABSENT;
    for (size_t i = 0; i < codings.count; i++) {
        GString *encoded = g_string_new(NULL);
        codings.codecs[i]->encode(content, encoded);
        content = arena_adopt(arena, encoded);
    }
    return content;
}

// RFC 1950: deflate, with a window of any size and no dictionary, and a check on those two bytes.
static bool starts_like_zlib(Span bytes) {
    int head = (unsigned char)span_at(bytes, 0) << 8 | (unsigned char)span_at(bytes, 1);
    return (head & 0x8f20) == 0x0800 && head % 31 == 0;
}

static const Codec *codec_by_content(Span bytes) {
    // zstd may start with a frame that is to be skipped.
    if (span_starts_with(bytes, SPAN("\x28\xb5\x2f\xfd")) ||
        ((span_at(bytes, 0) & 0xf0) == 0x50 &&
         span_starts_with(span_from(bytes, 1), SPAN("\x2a\x4d\x18"))))
        return codec_named(SPAN("zstd"));
    return starts_like_zlib(bytes) || span_starts_with(bytes, SPAN("\x1f\x8b\x08"))
               ? codec_named(SPAN("gzip"))
               : NULL;
}

bool bytes_are_compressed(Span bytes) {
    return codec_by_content(bytes) != NULL;
}

GString *decompress_by_content(Span bytes, size_t limit, bool *past_limit) {
    GString *content = NULL;
    *past_limit = false;
    const Codec *codec = codec_by_content(bytes);
    for (size_t layers = 0; codec && layers < MAX_CODINGS && !*past_limit; layers++) {
        g_autoptr(GString) outer = content;
        content = g_string_new(NULL);
        Decoded result = codec->decode(outer ? span_of_buffer(outer) : bytes, limit, content);
        // Content can start like a compressed file by chance.
        if (outer && !content->len && !is_past_limit(result)) {
            g_string_free(content, TRUE);
            return g_steal_pointer(&outer);
        }
        codec = codec_by_content(span_of_buffer(content));
        *past_limit = is_past_limit(result);
    }
    *past_limit |= codec != NULL;
    return content;
}
