#include "drive/player/last_uses.h"

#include "core/base/hash_map.h"
#include "decode/document/words.h"
#include "drive/player/basic.h"
#include "model/flow/uses.h"

enum {
    WORDS_OF_A_VALUE = 4, // that are looked up
    LONGEST_SENT_BACK = 8192
};

struct LastUses {
    HashMap indexes; // by the hash of a word
    uint64_t index;  // of the request at hand
    bool has_messages;
};

LastUses *last_uses_new(void) {
    return g_new0(LastUses, 1);
}

void last_uses_free(LastUses *uses) {
    hash_map_clear(&uses->indexes);
    g_free(uses);
}

// Takes the next run of letters and digits off `text`, as its hash; 0 at the end.
static uint64_t take_word_hash(Span *text) {
    size_t start = 0;
    while (start < text->len && !is_word_byte(text->ptr[start]))
        start++;
    size_t end = start;
    while (is_word_byte(span_at(*text, end)))
        end++;
    Span word = span_slice(*text, start, end);
    *text = span_from(*text, end);
    return word.len ? span_hash(word) | 1 : 0;
}

static void note_text(LastUses *uses, Span text, uint64_t index) {
    for (uint64_t hash; (hash = take_word_hash(&text));) {
        uint64_t *last = hash_map_at(&uses->indexes, hash);
        if (!uses->has_messages || *last < index)
            *last = index;
    }
}

static void note_words(const Use *use, void *context) {
    LastUses *uses = context;
    g_autoptr(GString) basic = basic_decode(use->field->name, use->text);
    // A message may follow any answer.
    note_text(uses, basic ? span_of_buffer(basic) : use->text,
              field_is_streamed(use->field) ? UINT64_MAX : uses->index);
}

void last_uses_note_secret(LastUses *uses, Span value) {
    note_text(uses, value, UINT64_MAX);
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
    for (uint64_t hash; count < WORDS_OF_A_VALUE && (hash = take_word_hash(&value)); count++) {
        if (hash_map_get(&uses->indexes, hash) <= index)
            return false;
    }
    return count > 0;
}
