// The search has three filters. Every fourth position is tried against the five-byte pieces near
// the starts of secrets. The positions that pass ask a Bloom filter whether any secret starts with
// their eight bytes. If one may, the text is looked up at each length that such secrets have.
#include "sanitise/redact/secrets.h"

#include "core/base/arena.h"
#include "decode/values/randomness.h"

enum {
    ECHO_WITHOUT_DIGIT = 16,
    SHORT_IN_BASE64 = 24,
    GROUP = 4,
    SMALLEST_FILTER_BITS = 8,
    STARTS_PER_WORD = 2,
    PIECE = 5,
    STRIDE = SHORTEST_ECHO - PIECE + 1,
    PIECE_WORDS_BITS = 2 // the pieces' bitmap is four times the size of the filter
};

typedef struct Length {
    struct Length *shorter;
    size_t len;
    uint64_t endings; // a bit for each secret's last bytes, to spare hashing a long near miss
} Length;

typedef struct {
    Span bytes;
    Length *longest;
} Start;

struct Secrets {
    Arena arena;
    GHashTable *all;    // of Secret
    GHashTable *starts; // of Start
    uint64_t *pieces;
    uint64_t *filter;
    unsigned filter_bits; // it has 2^filter_bits words
    GPtrArray *numbered;  // of Secret, from number 1
    uint64_t echo_count;
    uint64_t occurrences;
    bool alphabet[256];
    uint16_t short_lengths[256]; // by first byte: a bit for the length of each short secret
};

static inline uint64_t mix(uint64_t word) {
    return (word ^ word >> 29) * 0x9e3779b97f4a7c15U;
}

static inline uint64_t bit_at(uint64_t mixed, unsigned shift) {
    return (uint64_t)1 << (mixed >> shift & 63);
}

static inline uint64_t filter_mask(uint64_t mixed) {
    return bit_at(mixed, 34) | bit_at(mixed, 28) | bit_at(mixed, 22);
}

// Of the piece that is the last bytes of `word`.
static inline uint64_t piece_bit(uint64_t word, unsigned filter_bits) {
    uint64_t piece = word >> 8 * (sizeof word - PIECE);
    return piece * 0x9e3779b97f4a7c15U >> (64 - 6 - PIECE_WORDS_BITS - filter_bits);
}

static uint64_t ending_bit(Span value) {
    return bit_at(mix(span_word(value, value.len - SHORTEST_ECHO)), 58);
}

static void add_to_filter(gpointer key, gpointer value G_GNUC_UNUSED, gpointer context) {
    Secrets *secrets = context;
    uint64_t word = span_word(((const Start *)key)->bytes, 0);
    for (size_t offset = 0; offset < STRIDE; offset++) {
        uint64_t bit = piece_bit(word << 8 * offset, secrets->filter_bits);
        secrets->pieces[bit / 64] |= bit_at(bit, 0);
    }
    uint64_t mixed = mix(word);
    secrets->filter[mixed >> (64 - secrets->filter_bits)] |= filter_mask(mixed);
}

static void resize_filter(Secrets *secrets, unsigned bits) {
    g_free(secrets->pieces);
    g_free(secrets->filter);
    secrets->filter_bits = bits;
    secrets->pieces = g_new0(uint64_t, (size_t)1 << (bits + PIECE_WORDS_BITS));
    secrets->filter = g_new0(uint64_t, (size_t)1 << bits);
    g_hash_table_foreach(secrets->starts, add_to_filter, secrets);
}

Secrets *secrets_new(void) {
    Secrets *secrets = g_new0(Secrets, 1);
    secrets->all = span_table_new(NULL, NULL);
    secrets->starts = span_table_new(NULL, NULL);
    secrets->numbered = g_ptr_array_new();
    resize_filter(secrets, SMALLEST_FILTER_BITS);
    return secrets;
}

void secrets_free(Secrets *secrets) {
    g_hash_table_unref(secrets->all);
    g_hash_table_unref(secrets->starts);
    g_ptr_array_unref(secrets->numbered);
    g_free(secrets->pieces);
    g_free(secrets->filter);
    arena_clear(&secrets->arena);
    g_free(secrets);
}

static Start *start_of(Secrets *secrets, Span value) {
    Span bytes = span_slice(value, 0, SHORTEST_ECHO);
    Start *start = g_hash_table_lookup(secrets->starts, &bytes);
    if (start)
        return start;
    start = arena_new(&secrets->arena, Start, 1);
    start->bytes = bytes;
    g_hash_table_add(secrets->starts, start);
    if (g_hash_table_size(secrets->starts) > (size_t)STARTS_PER_WORD << secrets->filter_bits)
        resize_filter(secrets, secrets->filter_bits + 1);
    add_to_filter(start, NULL, secrets);
    return start;
}

static void add_to_alphabet(Secrets *secrets, Span value) {
    for (size_t i = 0; i < value.len; i++)
        secrets->alphabet[(unsigned char)value.ptr[i]] = true;
}

static void make_searchable(Secrets *secrets, Secret *secret) {
    Span value = secret->value;
    Length **link = &start_of(secrets, value)->longest;
    while (*link && (*link)->len > value.len)
        link = &(*link)->shorter;
    if (!*link || (*link)->len < value.len) {
        Length *length = arena_new(&secrets->arena, Length, 1);
        *length = (Length){.shorter = *link, .len = value.len};
        *link = length;
    }
    (*link)->endings |= ending_bit(value);
    add_to_alphabet(secrets, value);
    secret->echoes = true;
    secrets->echo_count++;
}

Secret *secrets_lookup(const Secrets *secrets, Span value) {
    return g_hash_table_lookup(secrets->all, &value);
}

static Secret *insert(Secrets *secrets, Span value) {
    Secret *secret = arena_new(&secrets->arena, Secret, 1);
    secret->value = arena_copy(&secrets->arena, value);
    g_hash_table_add(secrets->all, secret);
    return secret;
}

static void add_twin(Secrets *secrets, Secret *secret, Recoding recoding) {
    g_autoptr(GString) bytes = g_string_new(NULL);
    if (!recoding_append(bytes, recoding, secret->value))
        return;
    Span value = span_of_buffer(bytes);
    Secret *twin = secrets_lookup(secrets, value);
    if (!twin) {
        twin = insert(secrets, value);
        twin->twin_of = secret;
        twin->twin_recoding = recoding;
    }
    if (secret->echoes && !twin->echoes && value.len >= SHORTEST_ECHO)
        make_searchable(secrets, twin);
}

// A key may be shown with other line breaks, or in part. So its lines are secrets too, and so is
// what they make when they are joined.
static void add_lines(Secrets *secrets, Secret *secret) {
    add_twin(secrets, secret, RECODING_CRLF);
    add_twin(secrets, secret, RECODING_LF);
    g_autoptr(GString) joined = g_string_new(NULL);
    Span rest = secret->value;
    for (Span line; span_split(&rest, '\n', &line);) {
        line = span_trim(line);
        // As in the search, where mail's = before a line end is part of the break.
        span_append(joined,
                    span_slice(line, 0, line.len - (rest.len && span_ends_with(line, SPAN("=")))));
        if (line.len >= ECHO_WITHOUT_DIGIT && looks_generated(line))
            secrets_add(secrets, line, true);
    }
    secrets_add(secrets, span_of_buffer(joined), true);
}

// Base64 is found by its long runs. In a short one, an escaped + or / may leave none.
static void add_short_base64(Secrets *secrets, Secret *secret) {
    g_autofree char *encoded =
        g_base64_encode((const guchar *)secret->value.ptr, secret->value.len);
    if (strpbrk(encoded, "+/")) {
        add_twin(secrets, secret, RECODING_BASE64);
        add_twin(secrets, secret, RECODING_BASE64_BARE);
    }
}

// An authenticator's key is shown in groups of four, to be typed in.
static void add_in_groups(Secrets *secrets, Span key) {
    g_autoptr(GString) grouped = g_string_new(NULL);
    for (size_t at = 0; at < key.len; at += GROUP)
        span_append(g_string_append(grouped, at ? " " : ""),
                    span_slice(key, at, MIN(key.len, at + GROUP)));
    secrets_add(secrets, span_of_buffer(grouped), true);
    secrets_add(secrets, span_of_buffer(g_string_ascii_down(grouped)), true);
}

static bool is_base32(Span value) {
    return value.len >= ECHO_WITHOUT_DIGIT &&
           span_skip(value, 0, "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567") == value.len;
}

static Secret *add_with_twins(Secrets *secrets, Span value, bool echoes) {
    Secret *secret = secrets_lookup(secrets, value);
    bool is_known = secret && !secret->twin_of && (secret->echoes || !echoes);
    secret = secret ? secret : insert(secrets, value);
    secret->seen = ++secrets->occurrences;
    if (is_known)
        return secret;
    if (echoes && !secret->echoes) {
        make_searchable(secrets, secret);
        if (span_find_byte(value, '\n') != SPAN_NOT_FOUND)
            add_lines(secrets, secret);
        if (value.len <= SHORT_IN_BASE64)
            add_short_base64(secrets, secret);
        if (is_base32(value))
            add_in_groups(secrets, value);
    }
    if (!span_is_ascii(value)) {
        add_twin(secrets, secret, RECODING_LATIN1);
        add_twin(secrets, secret, RECODING_WIDENED);
    }
    return secret;
}

bool is_long_enough_to_echo(Span value) {
    return value.len >= ECHO_WITHOUT_DIGIT || (value.len >= SHORTEST_ECHO && has_digit(value));
}

Secret *secrets_add(Secrets *secrets, Span value, bool may_echo) {
    return add_with_twins(secrets, value, may_echo && is_long_enough_to_echo(value));
}

void secrets_add_bytes(Secrets *secrets, Secret *secret) {
    add_twin(secrets, secret, RECODING_BYTES);
}

void secrets_allow_short(Secrets *secrets, Secret *secret) {
    Span value = secret->value;
    if (secret->echoes || secret->is_short || !value.len || value.len >= ECHO_WITHOUT_DIGIT)
        return;
    secret->is_short = true;
    secrets->short_lengths[(unsigned char)value.ptr[0]] |= (uint16_t)(1U << value.len);
    add_to_alphabet(secrets, value);
}

void secrets_add_searchable(Secrets *secrets, Span value) {
    secrets_allow_short(secrets, add_with_twins(secrets, value, value.len >= SHORTEST_ECHO));
}

uint64_t secrets_number(Secrets *secrets, Secret *secret) {
    while (secret->twin_of)
        secret = secret->twin_of;
    secret->seen = ++secrets->occurrences;
    if (!secret->number) {
        g_ptr_array_add(secrets->numbered, secret);
        secret->number = secrets->numbered->len;
    }
    return secret->number;
}

void secrets_forget_numbers(Secrets *secrets) {
    for (guint i = 0; i < secrets->numbered->len; i++)
        ((Secret *)secrets->numbered->pdata[i])->number = 0;
    g_ptr_array_set_size(secrets->numbered, 0);
}

static int latest_first(const void *a, const void *b) {
    uint64_t left = ((const Secret *)a)->seen;
    uint64_t right = ((const Secret *)b)->seen;
    return (left < right) - (left > right);
}

static Secret *copy_secret(Secrets *to, const Secret *old) {
    Secret *copy = add_with_twins(to, old->value, old->echoes);
    if (old->is_short)
        secrets_allow_short(to, copy);
    Secret own = *copy;
    *copy = *old;
    copy->value = own.value;
    copy->twin_of = own.twin_of;
    copy->twin_recoding = own.twin_recoding;
    copy->number = 0;
    copy->inner = old->inner && !old->inner->inner ? copy_secret(to, old->inner) : NULL;
    return copy;
}

bool secrets_trim(Secrets *secrets, size_t most) {
    if (g_hash_table_size(secrets->all) <= 2 * most)
        return false;
    g_autoptr(GList) all = g_list_sort(g_hash_table_get_keys(secrets->all), latest_first);
    Secrets *kept = secrets_new();
    for (const GList *node = all; node && g_hash_table_size(kept->all) < most; node = node->next)
        copy_secret(kept, node->data);
    for (const GList *node = all; node; node = node->next) {
        const Secret *twin = node->data;
        Secret *first = twin->twin_of ? secrets_lookup(kept, twin->twin_of->value) : NULL;
        if (first)
            add_twin(kept, first, twin->twin_recoding);
    }
    Secrets old = *secrets;
    *secrets = *kept;
    *kept = old;
    secrets->occurrences = old.occurrences;
    secrets_free(kept);
    return true;
}

const Secret *secrets_by_number(const Secrets *secrets, uint64_t number) {
    return number && number <= secrets->numbered->len ? secrets->numbered->pdata[number - 1] : NULL;
}

static bool inside_longer_number(Span text, size_t start, size_t end) {
    for (size_t i = start; i < end; i++) {
        if (!g_ascii_isdigit(text.ptr[i]) && text.ptr[i] != '.' &&
            (i > start || text.ptr[i] != '-'))
            return false;
    }
    size_t before = start - (start > 0 && text.ptr[start - 1] == '.');
    size_t after = end + (span_at(text, end) == '.');
    return (before > 0 && g_ascii_isdigit(text.ptr[before - 1])) ||
           g_ascii_isdigit(span_at(text, after));
}

static inline bool may_start_at(const Secrets *secrets, Span text, size_t at) {
    uint64_t mixed = mix(span_word(text, at));
    uint64_t mask = filter_mask(mixed);
    return (secrets->filter[mixed >> (64 - secrets->filter_bits)] & mask) == mask;
}

__attribute__((noinline)) static Secret *secret_at(const Secrets *secrets, Span text, size_t at) {
    const Start *start =
        g_hash_table_lookup(secrets->starts, &(Span){text.ptr + at, SHORTEST_ECHO});
    for (const Length *length = start ? start->longest : NULL; length; length = length->shorter) {
        Span candidate = {text.ptr + at, length->len};
        if (length->len > text.len - at || !(length->endings & ending_bit(candidate)))
            continue;
        Secret *secret = secrets_lookup(secrets, candidate);
        if (secret && secret->echoes && !inside_longer_number(text, at, at + length->len))
            return secret;
    }
    return NULL;
}

// Whether a secret may start at `at`, or within the stride after it.
static inline bool has_piece(const Secrets *secrets, Span text, size_t at) {
    uint64_t bit = piece_bit(span_word(text, at), secrets->filter_bits);
    return secrets->pieces[bit / 64] >> bit % 64 & 1;
}

// Several strides for each test of the text's end. The last few are left to the caller.
static inline size_t skip_without_pieces(const Secrets *secrets, Span text, size_t at) {
    enum {
        STRIDES = 8
    };
    for (; at + (size_t)STRIDES * STRIDE + SHORTEST_ECHO <= text.len;
         at += (size_t)STRIDES * STRIDE) {
#pragma GCC unroll 8
        for (size_t i = 0; i < STRIDES; i++) {
            if (G_UNLIKELY(has_piece(secrets, text, at + i * STRIDE)))
                return at + i * STRIDE;
        }
    }
    return at;
}

Secret *secrets_search(const Secrets *secrets, Span text, size_t *at) {
    if (text.len < SHORTEST_ECHO)
        return NULL;
    size_t last = text.len - SHORTEST_ECHO;
    for (size_t first = *at; first <= last; first += STRIDE) {
        first = skip_without_pieces(secrets, text, first);
        if (first <= last && !has_piece(secrets, text, first))
            continue;
        for (size_t i = first; i < first + STRIDE && i <= last; i++) {
            Secret *secret = may_start_at(secrets, text, i) ? secret_at(secrets, text, i) : NULL;
            if (secret) {
                *at = i;
                return secret;
            }
        }
    }
    return NULL;
}

Secret *secrets_search_short(const Secrets *secrets, Span text, size_t *at) {
    for (size_t start = *at; start < text.len; start++) {
        unsigned lengths = secrets->short_lengths[(unsigned char)text.ptr[start]];
        if (!lengths || (start > 0 && g_ascii_isalnum(text.ptr[start - 1])))
            continue;
        for (size_t len = MIN(ECHO_WITHOUT_DIGIT - 1, text.len - start); len > 0; len--) {
            if (!(lengths >> len & 1) || g_ascii_isalnum(span_at(text, start + len)))
                continue;
            Secret *secret = secrets_lookup(secrets, span_slice(text, start, start + len));
            if (secret && secret->is_short && !inside_longer_number(text, start, start + len)) {
                *at = start;
                return secret;
            }
        }
    }
    return NULL;
}

const bool *secrets_alphabet(const Secrets *secrets) {
    return secrets->alphabet;
}

uint64_t secrets_echo_count(const Secrets *secrets) {
    return secrets->echo_count;
}
