#include "model/flow/meaning.h"

#include "core/base/words.h"

enum {
    LONGEST_WORD = 32,
    REMEMBERED_NAMES = 256,
    LONGEST_MEANINGFUL_PATH = 256
};

#define ID_WORDS "id uuid guid uid oid pk"
#define EMPTY_WORDS ID_WORDS " list data x php aspx jsp html eq"
// These are kept, but they do not say what the thing is, so the search goes on outwards.
#define VAGUE_WORDS                                                                                \
    "result response payload body value entry record row content object edge node create created " \
    "new add search get all update delete edit show detail info view"

static size_t make_singular(char *word, size_t len) {
    Span text = {word, len};
    if (len > 4 && span_ends_with(text, SPAN("ies"))) {
        word[len - 3] = 'y';
        return len - 2;
    }
    return len - (len > 2 && word[len - 1] == 's' && word[len - 2] != 's');
}

// In lower case and in the singular, in `buffer`. Empty when there is none left.
static Span take_word(Span *name, char buffer[LONGEST_WORD]) {
    Span word = SPAN_ABSENT;
    size_t len = name_take_word(name, &word) ? MIN(word.len, LONGEST_WORD) : 0;
    for (size_t i = 0; i < len; i++)
        buffer[i] = g_ascii_tolower(word.ptr[i]);
    return (Span){buffer, make_singular(buffer, len)};
}

// English plurals are irregular, so both forms are cut to what they share: box(es), movie(s).
static Span stem(Span word) {
    while (word.len > 3 && byte_in(word.ptr[word.len - 1], "eisy"))
        word.len--;
    return word;
}

static bool has_word(const Meaning *meaning, uint32_t hash) {
    for (size_t i = 0; i < meaning->count; i++) {
        if (meaning->words[i] == hash)
            return true;
    }
    return false;
}

static void add_hash(Meaning *meaning, uint32_t hash) {
    if (meaning->count < MEANING_WORDS && !has_word(meaning, hash))
        meaning->words[meaning->count++] = hash;
}

static void add_word(Meaning *meaning, Span word) {
    add_hash(meaning, (uint32_t)span_hash(stem(word)));
}

bool name_is_id(Span name) {
    // Every value's name is asked about, and most are settled by their last two letters.
    Span end = span_slice(name, 0, name.len - span_ends_with(name, SPAN("[]")) * strlen("[]"));
    end.len -= span_ends_with_nocase(end, SPAN("s"));
    if (!span_ends_with_nocase(end, SPAN("id")) && !span_ends_with_nocase(end, SPAN("pk")))
        return false;
    char buffer[LONGEST_WORD];
    bool is_id = false;
    for (Span word; (word = take_word(&name, buffer)).len;)
        is_id = word_is_among(word, ID_WORDS);
    return is_id;
}

static Meaning read_name(Span name) {
    char buffer[LONGEST_WORD];
    Meaning meaning = {.is_id = name_is_id(name)};
    for (Span word; (word = take_word(&name, buffer)).len;) {
        if (word_is_among(word, EMPTY_WORDS))
            continue;
        add_word(&meaning, word);
        meaning.is_specific |= !word_is_among(word, VAGUE_WORDS);
        if (word.len > strlen("valid") && span_ends_with(word, SPAN("id")))
            add_word(&meaning, span_slice(word, 0, word.len - 2)); // as in "tradeid"
    }
    return meaning;
}

// A few names make up nearly all that is asked about.
static Meaning meaning_of_name(Span name) {
    static _Thread_local struct {
        uint64_t hash;
        Meaning meaning;
    } remembered[REMEMBERED_NAMES];
    uint64_t hash = span_hash(name);
    __auto_type slot = &remembered[hash % REMEMBERED_NAMES];
    if (slot->hash != hash)
        slot->meaning = read_name(name);
    slot->hash = hash;
    return slot->meaning;
}

bool meaning_add(Meaning *meaning, Span name) {
    Meaning own = meaning_of_name(name);
    if (!meaning->begun)
        meaning->is_id = own.is_id;
    meaning->begun = true;
    meaning_merge(meaning, &own);
    return own.is_specific;
}

void meaning_add_path(Meaning *meaning, Span path) {
    for (size_t end = path.len; end > 0;) {
        size_t start = end;
        while (start > 0 && path.ptr[start - 1] != '/')
            start--;
        Span segment = span_slice(path, start, end);
        segment.len = span_until(segment, 0, ".;");
        bool is_fixed = g_ascii_isalpha(span_at(segment, 0));
        if (is_fixed && meaning_add(meaning, segment))
            return;
        end = start - (start > 0);
    }
}

void meaning_add_field(Meaning *meaning, uint32_t number, Span path) {
    char buffer[LONGEST_WORD];
    size_t before = meaning->count;
    for (size_t end = path.len, start = end; start && meaning->count == before; end = --start) {
        while (start > 1 && !byte_in(path.ptr[start - 1], "/."))
            start--;
        for (Span name = span_slice(path, start, end), word;
             (word = take_word(&name, buffer)).len;) {
            if (!word_is_among(word, EMPTY_WORDS " " VAGUE_WORDS " service set put remove"))
                add_hash(meaning, (uint32_t)span_hash(stem(word)) + number - 1);
        }
    }
    meaning->begun = true;
    meaning->is_specific |= meaning->count > before;
}

// Only the end is read, so that a path of many segments is not read again for each.
Meaning segment_meaning(Span before) {
    Meaning meaning = {.begun = true, .is_id = true};
    meaning_add_path(&meaning,
                     span_from(before, before.len - MIN(before.len, LONGEST_MEANINGFUL_PATH)));
    return meaning;
}

void meaning_merge(Meaning *meaning, const Meaning *other) {
    for (size_t i = 0; i < other->count; i++)
        add_hash(meaning, other->words[i]);
    meaning->is_specific |= other->is_specific;
}

void meaning_add_validator(Meaning *meaning, Span header, Span path) {
    bool is_tag = word_is_among(header, "ETag If-Match If-None-Match If-Range");
    meaning_add(meaning, is_tag ? SPAN("ETag") : SPAN("Last-Modified"));
    add_word(meaning, path);
}

bool header_is_validator(Span name) {
    return word_is_among(name, "ETag If-Match If-None-Match If-Range Last-Modified "
                               "If-Modified-Since If-Unmodified-Since");
}

static unsigned shared_words(const Meaning *a, const Meaning *b) {
    unsigned shared = 0;
    for (size_t i = 0; i < a->count; i++)
        shared += has_word(b, a->words[i]);
    return shared;
}

bool meaning_equal(const Meaning *a, const Meaning *b) {
    return a->is_id == b->is_id && a->count == b->count && shared_words(a, b) == a->count;
}

unsigned meaning_likeness(const Meaning *a, const Meaning *b) {
    unsigned shared = shared_words(a, b);
    // Two bare ids at the root of a site have no words, and are alike all the same.
    if (!shared)
        return meaning_equal(a, b);
    unsigned unshared = a->count + b->count - 2 * shared;
    return (a->is_id == b->is_id ? 4 * MEANING_WORDS : 2 * MEANING_WORDS) - unshared;
}
