#include "sanitise/redact/formats.h"

#include "core/base/base64.h"
#include "core/base/byte_vector.h"
#include "core/message/placeholder.h"
#include "decode/values/long_runs.h"
#include "decode/values/random_words.h"
#include "decode/values/randomness.h"
#include "decode/values/value_format.h"
#include "sanitise/redact/holders.h"

enum {
    LONGEST_EMAIL_USER = 64,
    ROUNDS_OF_UNESCAPING = 4,
    LONGEST_PEM_LABEL = 40,
    SHORTEST_PEM_LINE = 16,
    JUDGED_BYTES = 256,
    SHORTEST_API_KEY = 15,
    SHORTEST_TOKEN = 15, // of all JWTs, API keys and hashes
    SHORT_VALUE_BYTES = 4096,
    HASH_SETTINGS = 64 // bytes from a $ to a long run of the digest
};

const char *format_description(Format format) {
    static const char *const descriptions[FORMAT_COUNT] = {"a JWT",
                                                           "a private key",
                                                           "an API key",
                                                           "Basic credentials",
                                                           "a password hash",
                                                           "an e-mail address",
                                                           "a random-looking value"};
    return descriptions[format];
}

enum {
    STARTS_JWT = 1 << FORMAT_JWT,
    STARTS_PRIVATE_KEY = 1 << FORMAT_PRIVATE_KEY,
    STARTS_API_KEY = 1 << FORMAT_API_KEY,
    STARTS_BASIC = 1 << FORMAT_BASIC,
    STARTS_HASH = 1 << FORMAT_PASSWORD_HASH
};

// The formats that a byte may begin, but for an address, which any letter or digit may.
static const uint8_t FIRST_BYTES[256] = {['e'] = STARTS_JWT,
                                         ['-'] = STARTS_PRIVATE_KEY,
                                         ['B'] = STARTS_BASIC,
                                         ['b'] = STARTS_BASIC | STARTS_HASH,
                                         ['$'] = STARTS_HASH,
                                         ['{'] = STARTS_HASH,
                                         ['a'] = STARTS_HASH,
                                         ['p'] = STARTS_HASH | STARTS_API_KEY,
                                         ['s'] = STARTS_HASH | STARTS_API_KEY,
                                         ['S'] = STARTS_HASH | STARTS_API_KEY,
                                         ['A'] = STARTS_API_KEY,
                                         ['G'] = STARTS_API_KEY,
                                         ['d'] = STARTS_API_KEY,
                                         ['g' ... 'h'] = STARTS_API_KEY,
                                         ['n'] = STARTS_API_KEY,
                                         ['r'] = STARTS_API_KEY,
                                         ['w' ... 'y'] = STARTS_API_KEY};

// Each matcher is given the text from a word's start, and returns the part that matches, or absent.

static Span match_jwt(Span text) {
    return span_slice(text, 0, jwt_length(text));
}

static bool holds_base64_line(Span text) {
    for (size_t at = 0; at < text.len; at++) {
        size_t start = at;
        at = span_skip_alnum(text, at, "+/");
        if (at - start >= SHORTEST_PEM_LINE)
            return true;
    }
    return false;
}

static Span match_private_key(Span text) {
    if (!span_starts_with(text, SPAN("-----BEGIN ")))
        return SPAN_ABSENT;
    Span label = span_slice(text, 0, MIN(text.len, LONGEST_PEM_LABEL));
    label.len = span_until(label, strlen("-----"), "-");
    if (span_find(label, SPAN("PRIVATE KEY")) == SPAN_NOT_FOUND)
        return SPAN_ABSENT;
    if (!holds_base64_line(span_slice(text, label.len, MIN(text.len, JUDGED_BYTES))))
        return SPAN_ABSENT;
    // A key that was cut short ends with the string or element that holds it.
    text.len = MIN(text.len, span_find_byte(text, '\0'));
    size_t end = span_until(text, 0, "\"<");
    while (span_starts_with_nocase(span_from(text, end), SPAN("<br")))
        end = span_until(text, end + 1, "\"<");
    text.len = end;
    size_t last_line = span_find(text, SPAN("-----END "));
    if (last_line != SPAN_NOT_FOUND)
        text.len = span_skip(text, span_until(text, last_line + strlen("-----"), "-"), "-");
    return text;
}

static bool may_start_api_key(char byte) {
    return FIRST_BYTES[(uint8_t)byte] & STARTS_API_KEY;
}

// Each prefix below has a mark among its first bytes, or starts with two capitals. Few words do.
static bool may_have_prefix(Span text) {
    size_t word = span_skip_alnum(span_slice(text, 0, MIN(text.len, strlen("github"))), 0, "");
    return byte_in(span_at(text, word), "-_.") || g_ascii_isupper(span_at(text, 1));
}

static Span match_api_key(Span text) {
    static const struct {
        const char *prefix;
        size_t shortest;  // after the prefix
        const char *also; // besides letters and digits
        bool must_look_random;
    } keys[] = {{"AKIA", 16, "", false},         {"ASIA", 16, "", true},
                {"AIza", 30, "-_", false},       {"ya29.", 20, "-_.", false},
                {"GOCSPX-", 20, "-_", false},    {"ghp_", 20, "", false},
                {"gho_", 20, "", false},         {"ghu_", 20, "", false},
                {"ghs_", 20, "", false},         {"ghr_", 20, "", false},
                {"github_pat_", 20, "_", false}, {"glpat-", 20, "-_", false},
                {"xoxb-", 10, "-", false},       {"xoxp-", 10, "-", false},
                {"xoxa-", 10, "-", false},       {"xoxr-", 10, "-", false},
                {"xoxs-", 10, "-", false},       {"xapp-", 20, "-", true},
                {"sk_live_", 16, "", false},     {"rk_live_", 16, "", false},
                {"sk_test_", 16, "", false},     {"whsec_", 20, "+/=", false},
                {"sk-ant-", 20, "-_", false},    {"sk-proj-", 20, "-_", false},
                {"sk-", 32, "", false},          {"SG.", 40, "-_.", true},
                {"npm_", 36, "", false},         {"pypi-AgE", 30, "-_", false},
                {"hf_", 30, "", false},          {"shpat_", 32, "", false},
                {"dop_v1_", 32, "", false},      {"hvs.", 24, "-_", true}};
    Span shortest = span_slice(text, 0, MIN(text.len, SHORTEST_API_KEY));
    if (!may_start_api_key(text.ptr[0]) || !may_have_prefix(shortest) ||
        span_skip_alnum(shortest, 0, "-_.+/=") < SHORTEST_API_KEY)
        return SPAN_ABSENT;
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        if (text.ptr[0] != keys[i].prefix[0] ||
            !span_starts_with(text, span_of_string(keys[i].prefix)))
            continue;
        size_t start = strlen(keys[i].prefix);
        Span sample = span_slice(text, 0, MIN(text.len, JUDGED_BYTES));
        Span rest = span_slice(text, start, span_skip_alnum(sample, start, keys[i].also));
        // An AWS key has a fixed length, which tells it from base64 that happens to start so.
        bool aws = text.ptr[0] == 'A' && g_ascii_isupper(text.ptr[3]);
        if (rest.len >= keys[i].shortest && !(aws && rest.len > keys[i].shortest) &&
            (!keys[i].must_look_random || looks_random(rest)))
            return span_slice(text, 0, span_skip_alnum(text, start, keys[i].also));
    }
    return SPAN_ABSENT;
}

char *basic_credentials(Span encoded) {
    if (encoded.len < 4)
        return NULL;
    GString *text = base64_decode(encoded);
    bool is_pair = strlen(text->str) == text->len && strchr(text->str, ':');
    return g_string_free(text, !is_pair);
}

static Span match_basic(Span text) {
    if (!span_starts_with_nocase(text, SPAN("Basic ")))
        return SPAN_ABSENT;
    size_t start = strlen("Basic ");
    Span encoded =
        span_slice(text, start, span_skip(text, span_skip_alnum(text, start, "+/"), "="));
    g_autofree char *decoded = basic_credentials(encoded);
    for (const char *at = decoded; at && *at; at++) {
        if (g_ascii_iscntrl(*at))
            return SPAN_ABSENT;
    }
    return decoded && g_utf8_validate(decoded, -1, NULL) ? encoded : SPAN_ABSENT;
}

static Span match_password_hash(Span text) {
    return span_slice(text, 0, password_hash_length(text));
}

static Span match_email(Span text) {
    static const char *const not_domains[] = {"png",  "jpg", "jpeg", "gif", "svg",
                                              "webp", "js",  "css",  NULL};
    size_t at_sign =
        span_skip_alnum(span_slice(text, 0, MIN(text.len, LONGEST_EMAIL_USER)), 0, "._+-");
    if (span_at(text, at_sign) != '@' || !g_ascii_isalnum(text.ptr[0]))
        return SPAN_ABSENT;
    size_t end = span_skip_alnum(text, at_sign + 1, ".-");
    while (byte_in(text.ptr[end - 1], ".-"))
        end--;
    size_t top = end;
    while (g_ascii_isalpha(text.ptr[top - 1]))
        top--;
    g_autofree char *domain = g_ascii_strdown(text.ptr + top, (gssize)(end - top));
    bool address =
        text.ptr[top - 1] == '.' && end - top >= 2 && !g_strv_contains(not_domains, domain);
    return address ? span_slice(text, 0, end) : SPAN_ABSENT;
}

ALWAYS_INLINE bool starts_word(Span text, size_t at) {
    if (at == 0 || !g_ascii_isalnum(text.ptr[at - 1]) || byte_in(text.ptr[at], "-${"))
        return true;
    // After an escape such as \n or %20, or a length byte in binary data.
    return (at >= 2 && (text.ptr[at - 2] == '\\' || g_ascii_iscntrl(text.ptr[at - 2]))) ||
           (at >= 3 && text.ptr[at - 3] == '%') ||
           (at >= 5 && text.ptr[at - 5] == '%' && text.ptr[at - 3] == '5') ||
           (at >= 6 && text.ptr[at - 6] == '\\' && text.ptr[at - 5] == 'u');
}

// All ones for each byte that a token, a key or a hash may hold.
static ByteVector token_bytes(ByteVector bytes) {
    return (ByteVector)(((ByteVector)((bytes | 0x20) - 'a') <= 'z' - 'a') |
                        ((ByteVector)(bytes - '+') <= ':' - '+') | (bytes == '_') | (bytes == '=') |
                        (bytes == '$') | (bytes == '{') | (bytes == '}'));
}

// The next place at which a format other than an address may start, or one shortly before the end.
// It has many such bytes in a row, unless it starts with "Bas" or "--".
static size_t next_possible_start(Span text, size_t at) {
    const size_t width = sizeof(ByteVector);
    for (; at + 2 * width <= text.len; at += width) {
        const char *here = text.ptr + at;
        ByteVector first = byte_vector_load(here);
        ByteVector second = byte_vector_load(here + 1);
        uint64_t starts = byte_vector_bits(token_bytes(first)) |
                          byte_vector_bits(token_bytes(byte_vector_load(here + width))) << width;
        for (unsigned run = 1; run < SHORTEST_TOKEN; run += MIN(run, SHORTEST_TOKEN - run))
            starts &= starts >> MIN(run, SHORTEST_TOKEN - run);
        starts |=
            byte_vector_bits((ByteVector)((((first | 0x20) == 'b') & ((second | 0x20) == 'a') &
                                           ((byte_vector_load(here + 2) | 0x20) == 's')) |
                                          ((first == '-') & (second == '-'))));
        if ((uint16_t)starts)
            return at + (size_t)__builtin_ctzll(starts);
    }
    return at;
}

// The next place at which an address may start; else the text's length.
static size_t next_possible_address(Span text, size_t at) {
    size_t at_sign = span_find_byte(span_from(text, at), '@');
    return at_sign == SPAN_NOT_FOUND ? text.len : at + at_sign - MIN(at_sign, LONGEST_EMAIL_USER);
}

Span formats_find(Span text, unsigned wanted, Format *format) {
    static Span (*const matchers[FORMAT_RANDOM])(Span) = {
        match_jwt, match_private_key, match_api_key, match_basic, match_password_hash, match_email};
    size_t start = next_possible_start(text, 0);
    size_t address = wanted & 1U << FORMAT_EMAIL ? next_possible_address(text, 0) : text.len;
    for (size_t at; (at = MIN(start, address)) < text.len;) {
        start = at == start ? next_possible_start(text, at + 1) : start;
        address = at == address ? next_possible_address(text, at + 1) : address;
        unsigned possible = FIRST_BYTES[(uint8_t)text.ptr[at]] & wanted;
        if (wanted & 1U << FORMAT_EMAIL && g_ascii_isalnum(text.ptr[at]))
            possible |= 1U << FORMAT_EMAIL;
        if (!possible || !starts_word(text, at))
            continue;
        // Inside a JWT-like run that failed, a - or _ starts no word.
        bool inside =
            at >= 2 && byte_in(text.ptr[at - 1], "-_") && text.ptr[at] == 'e' &&
            span_find(span_slice(text, at - MIN(at, 64), at), SPAN("eyJ")) != SPAN_NOT_FOUND;
        for (; possible && !inside; possible &= possible - 1) {
            *format = (Format)__builtin_ctz(possible);
            Span found = matchers[*format](span_from(text, at));
            if (found.len && !placeholder_find(found).ptr)
                return found;
        }
    }
    return SPAN_ABSENT;
}

static bool follows(Span text, size_t at, size_t within, Span needle) {
    return span_find(span_slice(text, at - MIN(at, within), at), needle) != SPAN_NOT_FOUND;
}

// The byte at `rare` is sought first, which is several times quicker than span_find.
static inline bool holds(Span text, Span needle, size_t rare) {
    for (size_t at = rare, found; at < text.len; at += found + 1) {
        found = span_find_byte(span_from(text, at), needle.ptr[rare]);
        if (found == SPAN_NOT_FOUND)
            break;
        if (span_starts_with(span_from(text, at + found - rare), needle))
            return true;
    }
    return false;
}

// Each format holds a long run, and something in it or before it that no escaping changes.
static bool run_may_be_format(Span text, Span run) {
    size_t start = (size_t)(run.ptr - text.ptr);
    char before = start ? text.ptr[start - 1] : '\0';
    if (holds(run, SPAN("eyJ"), strlen("ey")) ||
        (byte_in(before, " %") &&
         span_ends_with_nocase(span_slice(text, 0, start - 1), SPAN("Basic"))) ||
        span_starts_with(run, SPAN("Basic+")))
        return true;
    for (size_t at = before == '.' ? start - MIN(start, strlen("ya29.")) : start;
         at + SHORTEST_LONG_RUN <= start + run.len; at++) {
        if (may_start_api_key(text.ptr[at]) && starts_word(text, at) &&
            match_api_key(span_from(text, at)).len)
            return true;
    }
    return (byte_in(before, "$}") ||
            (before == '%' &&
             (span_starts_with(run, SPAN("24")) || span_starts_with_nocase(run, SPAN("7D")))) ||
            (byte_in(before, ".\\%") && (follows(text, start, HASH_SETTINGS, SPAN("$")) ||
                                         follows(text, start, HASH_SETTINGS, SPAN("%24"))))) &&
           looks_random(run);
}

static bool may_hold_format(Span text) {
    bool sought_key = false;
    size_t at = 0;
    for (Span run; (run = long_run_next(text, &at)).ptr;) {
        // Most are numbers, ids and digests, which only a password hash ends with.
        if (span_skip(run, 0, "0123456789abcdef-") == run.len &&
            (at == run.len || text.ptr[at - run.len - 1] != '$'))
            continue;
        if (run_may_be_format(text, run) ||
            (!sought_key && holds(text, SPAN("PRIVATE"), strlen("PRI"))))
            return true;
        sought_key = true;
    }
    return false;
}

// Whether an @ is there, under any layers of escaping.
static bool may_hold_address(const Field *field, Span text) {
    if (field_is_protobuf(field) || span_ends_with_nocase(field->name, SPAN("-bin")))
        return true;
    g_auto(Arena) arena = {0};
    for (unsigned round = 0;
         round < ROUNDS_OF_UNESCAPING && span_find_byte(text, '@') == SPAN_NOT_FOUND; round++) {
        const char *before = text.ptr;
        text = unescape(&arena, ESCAPING_PERCENT,
                        unescape(&arena, ESCAPING_HTML, unescape(&arena, ESCAPING_JSON, text)));
        if (text.ptr == before)
            return false;
    }
    return true;
}

typedef struct {
    unsigned wanted;
    FormatVisitor visit;
    void *context;
} FormatSearch;

static Span find_wanted(Span text, int *kind, void *context) {
    Format format = FORMAT_COUNT;
    unsigned wanted = ((FormatSearch *)context)->wanted;
    if (text.len <= SHORT_VALUE_BYTES && !may_hold_format(text))
        wanted &= 1U << FORMAT_EMAIL;
    if (span_find_byte(text, '@') == SPAN_NOT_FOUND)
        wanted &= ~(1U << FORMAT_EMAIL);
    Span found = wanted ? formats_find(text, wanted, &format) : SPAN_ABSENT;
    *kind = (int)format;
    return found;
}

static Span find_random(Span text, int *kind, void *context G_GNUC_UNUSED) {
    *kind = FORMAT_RANDOM;
    return random_word_find(text);
}

static void visit_find(const Value *value, Span found, int kind, void *context) {
    const FormatSearch *search = context;
    // A cookie's name and the outline of a drawing only look random.
    bool is_lookalike = kind == FORMAT_RANDOM &&
                        (names_cookies(value->name) || (value->kind == VALUE_ATTRIBUTE &&
                                                        value_is_in_element(value, SPAN("path"))));
    // Any bytes look random in hex.
    if (value->protobuf && value_is_recoded(value))
        is_lookalike = value->protobuf->kind != PROTOBUF_BYTES ||
                       !bytes_look_random(value->protobuf->wire.bytes);
    if (!is_lookalike)
        search->visit(value, found, (Format)kind, search->context);
}

void formats_search(const Field *field, unsigned wanted, FormatVisitor visit, void *context) {
    FormatSearch search = {wanted, visit, context};
    g_auto(Layer) layer = field_open_layer(field);
    if ((wanted & 1U << FORMAT_EMAIL && may_hold_address(field, layer.text)) ||
        (wanted & ~(1U << FORMAT_RANDOM) && may_hold_format(layer.text)))
        holders_search(field, find_wanted, visit_find, &search);
    if (wanted & 1U << FORMAT_RANDOM &&
        (random_word_find(layer.text).ptr || field_is_protobuf(field)))
        holders_search(field, find_random, visit_find, &search);
}
