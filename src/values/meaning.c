#include "values/meaning.h"

enum {
    LONGEST_WORD = 32
};

static const char *const id_words[] = {"id", "uuid", "guid", "uid", "oid", "pk", NULL};
static const char *const empty_words[] = {"list", "data", "x", NULL};
// These are kept, but they do not say what the thing is, so the search goes on outwards.
static const char *const vague_words[] = {
    "result", "response", "payload", "body",   "value",  "entry", "record", "row",     "content",
    "object", "edge",     "node",    "create", "new",    "add",   "search", "get",     "all",
    "update", "delete",   "edit",    "show",   "detail", "info",  "view",   "created", NULL};

static bool is_among(Span word, const char *const *words) {
    for (; *words; words++) {
        if (word.ptr[0] == **words && span_equal(word, span_of_string(*words)))
            return true;
    }
    return false;
}

static bool is_letter(char byte) {
    return g_ascii_isalpha(byte) || (unsigned char)byte >= 0x80;
}

// Words end at punctuation and where the case turns: "HTTPTradeIDs" is http, trade and ids.
static bool begins_word(Span name, size_t at) {
    if (!g_ascii_isupper(name.ptr[at]))
        return false;
    char next = span_at(name, at + 1);
    bool plural = next == 's' && !g_ascii_islower(span_at(name, at + 2));
    return g_ascii_islower(name.ptr[at - 1]) || (g_ascii_islower(next) && !plural);
}

static size_t make_singular(char *word, size_t len) {
    Span text = {word, len};
    if (len > 4 && span_ends_with(text, SPAN("ies"))) {
        word[len - 3] = 'y';
        return len - 2;
    }
    return len - (len > 2 && word[len - 1] == 's' && word[len - 2] != 's');
}

// Takes the next word off `name`, into `buffer`.
static Span take_word(Span *name, char buffer[LONGEST_WORD]) {
    size_t at = 0;
    size_t len = 0;
    while (at < name->len && !is_letter(name->ptr[at]))
        at++;
    for (; is_letter(span_at(*name, at)) && !(len && begins_word(*name, at)); at++) {
        if (len < LONGEST_WORD)
            buffer[len++] = g_ascii_tolower(name->ptr[at]);
    }
    *name = span_from(*name, at);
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

static void add_word(Meaning *meaning, Span word) {
    uint32_t hash = (uint32_t)span_hash(stem(word));
    if (meaning->count < MEANING_WORDS && !has_word(meaning, hash))
        meaning->words[meaning->count++] = hash;
}

bool name_is_id(Span name) {
    // Most names are settled by their last letter.
    if (!name.len || !byte_in(name.ptr[name.len - 1], "dDsSkK]"))
        return false;
    char buffer[LONGEST_WORD];
    bool is_id = false;
    for (Span word; (word = take_word(&name, buffer)).len;)
        is_id = is_among(word, id_words);
    return is_id;
}

bool meaning_add(Meaning *meaning, Span name) {
    char buffer[LONGEST_WORD];
    bool settled = false;
    if (!meaning->begun)
        meaning->is_id = name_is_id(name);
    meaning->begun = true;
    for (Span word; (word = take_word(&name, buffer)).len;) {
        if (is_among(word, id_words) || is_among(word, empty_words))
            continue;
        add_word(meaning, word);
        settled |= !is_among(word, vague_words);
        if (word.len > strlen("valid") && span_ends_with(word, SPAN("id")))
            add_word(meaning, span_slice(word, 0, word.len - 2)); // as in "tradeid"
    }
    return settled;
}

void meaning_add_path(Meaning *meaning, Span path) {
    for (size_t end = path.len; end > 0;) {
        size_t start = end;
        while (start > 0 && path.ptr[start - 1] != '/')
            start--;
        Span segment = span_slice(path, start, end);
        segment.len = span_until(segment, 0, ".;");
        bool is_fixed = is_letter(span_at(segment, 0));
        if (is_fixed && meaning_add(meaning, segment))
            return;
        end = start - (start > 0);
    }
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
