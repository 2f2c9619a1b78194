// Where start_filter.h says that a secret may start, the text is looked up at each length that the
// secrets with that start have.
#include "sanitise/redact/secrets.h"

#include "core/base/arena.h"
#include "core/base/hash_map.h"
#include "decode/values/randomness.h"
#include "sanitise/redact/start_filter.h"

enum {
    ECHO_WITHOUT_DIGIT = 16,
    SHORT_IN_BASE64 = 24,
    GROUP = 4
};

_Static_assert((int)SHORTEST_ECHO >= START_BYTES, "each echo has a whole start");

typedef struct Length {
    struct Length *shorter;
    size_t len;
    uint64_t endings; // a bit for each secret's last bytes, to spare hashing a long near miss
} Length;

typedef struct {
    uint64_t word;
    Length *longest;
} Start;

struct Secrets {
    Arena arena;
    HashMap all; // of Secret, and those that follow it in `same_hash`
    size_t count;
    HashMap starts; // of Start
    uint64_t seed;
    StartFilter filter;
    GPtrArray *numbered; // of Secret, from number 1
    uint64_t echo_count;
    uint64_t short_count;
    uint64_t occurrences;
    bool alphabet[256];
    uint16_t short_lengths[256]; // by first byte: a bit for the length of each short secret
};

static uint64_t ending_bit(Span value) {
    return (uint64_t)1 << (start_mix(span_word(value, value.len - SHORTEST_ECHO)) >> 58);
}

Secrets *secrets_new(void) {
    Secrets *secrets = g_new0(Secrets, 1);
    secrets->seed = span_hash(SPAN(""));
    secrets->numbered = g_ptr_array_new();
    start_filter_reset(&secrets->filter, 0);
    return secrets;
}

void secrets_free(Secrets *secrets) {
    hash_map_clear(&secrets->all);
    hash_map_clear(&secrets->starts);
    g_ptr_array_unref(secrets->numbered);
    start_filter_clear(&secrets->filter);
    arena_clear(&secrets->arena);
    g_free(secrets);
}

// No two words have the same.
static uint64_t start_hash(const Secrets *secrets, uint64_t word) {
    return start_mix(start_mix(word ^ secrets->seed));
}

static Start *find_start(const Secrets *secrets, uint64_t word) {
    return hash_map_pointer(&secrets->starts, start_hash(secrets, word));
}

static void enlarge_filter(Secrets *secrets) {
    start_filter_reset(&secrets->filter, secrets->starts.count);
    size_t slot = 0;
    for (const Start *start; (start = hash_map_next(&secrets->starts, &slot));)
        start_filter_add(&secrets->filter, start->word);
}

static Start *start_of(Secrets *secrets, Span value) {
    uint64_t word = span_word(value, 0);
    Start *start = find_start(secrets, word);
    if (start)
        return start;
    start = arena_new(&secrets->arena, Start, 1);
    start->word = word;
    *hash_map_at(&secrets->starts, start_hash(secrets, word)) = (uintptr_t)start;
    if (!start_filter_has_room(&secrets->filter, secrets->starts.count))
        enlarge_filter(secrets);
    start_filter_add(&secrets->filter, word);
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
    Secret *secret = hash_map_pointer(&secrets->all, span_hash(value));
    while (secret && !span_equal(secret->value, value))
        secret = secret->same_hash;
    return secret;
}

static Secret *insert(Secrets *secrets, Span value) {
    Secret *secret = arena_new(&secrets->arena, Secret, 1);
    secret->value = arena_copy(&secrets->arena, value);
    uint64_t *first = hash_map_at(&secrets->all, span_hash(value));
    secret->same_hash = GSIZE_TO_POINTER(*first);
    *first = (uintptr_t)secret;
    secrets->count++;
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
    secrets->short_count++;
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
    copy->same_hash = own.same_hash;
    copy->twin_of = own.twin_of;
    copy->twin_recoding = own.twin_recoding;
    copy->number = 0;
    copy->inner = old->inner && !old->inner->inner ? copy_secret(to, old->inner) : NULL;
    return copy;
}

bool secrets_trim(Secrets *secrets, size_t most) {
    if (secrets->count <= 2 * most)
        return false;
    g_autoptr(GList) all = NULL;
    size_t slot = 0;
    for (Secret *secret; (secret = hash_map_next(&secrets->all, &slot));) {
        for (; secret; secret = secret->same_hash)
            all = g_list_prepend(all, secret);
    }
    all = g_list_sort(all, latest_first);
    Secrets *kept = secrets_new();
    for (const GList *node = all; node && kept->count < most; node = node->next)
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

static Secret *secret_at(const Secrets *secrets, Span text, size_t at) {
    const Start *start = find_start(secrets, span_word(text, at));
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

Secret *secrets_search(const Secrets *secrets, Span text, size_t *at) {
    for (size_t start = *at;
         (start = start_filter_next(&secrets->filter, text, start)) != SPAN_NOT_FOUND; start++) {
        Secret *secret = secret_at(secrets, text, start);
        if (secret) {
            *at = start;
            return secret;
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

uint64_t secrets_version(const Secrets *secrets) {
    return secrets->count + secrets->echo_count + secrets->short_count;
}

uint64_t secrets_echo_count(const Secrets *secrets) {
    return secrets->echo_count;
}
