#include "drive/player/last_uses.h"

#include "decode/document/words.h"
#include "drive/player/basic.h"
#include "model/flow/uses.h"

enum {
    WORDS_OF_A_VALUE = 4, // that are looked up
    LONGEST_SENT_BACK = 8192
};

struct LastUses {
    GHashTable *indexes; // by the hash of a word
    uint64_t index;      // of the request at hand
    bool has_messages;
};

LastUses *last_uses_new(void) {
    LastUses *uses = g_new0(LastUses, 1);
    uses->indexes = g_hash_table_new(NULL, NULL);
    return uses;
}

void last_uses_free(LastUses *uses) {
    g_hash_table_unref(uses->indexes);
    g_free(uses);
}

// Takes the next run of letters and digits off `text`, as its hash; NULL at the end.
static void *take_word_hash(Span *text) {
    size_t start = 0;
    while (start < text->len && !is_word_byte(text->ptr[start]))
        start++;
    size_t end = start;
    while (is_word_byte(span_at(*text, end)))
        end++;
    Span word = span_slice(*text, start, end);
    *text = span_from(*text, end);
    return word.len ? GSIZE_TO_POINTER(span_hash(word) | 1) : NULL;
}

static uint64_t last_index(const LastUses *uses, void *hash) {
    return GPOINTER_TO_SIZE(g_hash_table_lookup(uses->indexes, hash));
}

static void note_words(const Use *use, void *context) {
    const LastUses *uses = context;
    g_autoptr(GString) basic = basic_decode(use->field->name, use->text);
    Span text = basic ? span_of_buffer(basic) : use->text;
    // A message may follow any answer.
    size_t index = field_is_streamed(use->field) ? SIZE_MAX : uses->index;
    for (void *hash; (hash = take_word_hash(&text));) {
        if (!uses->has_messages || last_index(uses, hash) < index)
            g_hash_table_insert(uses->indexes, hash, GSIZE_TO_POINTER(index));
    }
}

void last_uses_note(LastUses *uses, const Transaction *original, uint64_t index) {
    uses->has_messages |= original->message_count > 0;
    uses->index = index;
    texts_of_message(original, ROLE_REQUEST, note_words, uses);
    texts_of_stream(original, SENDER_CLIENT, note_words, uses);
}

bool could_be_sent_back(Span value) {
    return value.len <= LONGEST_SENT_BACK && take_word_hash(&value);
}

bool last_uses_follow(const LastUses *uses, Span value, uint64_t index) {
    size_t count = 0;
    for (void *hash; count < WORDS_OF_A_VALUE && (hash = take_word_hash(&value)); count++) {
        if (last_index(uses, hash) <= index)
            return false;
    }
    return count > 0;
}
