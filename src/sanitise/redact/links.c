#include "sanitise/redact/links.h"

#include "core/base/words.h"
#include "decode/values/randomness.h"
#include "model/flow/meaning.h"

#define SURE_WORDS "reset magic invite invitation unsubscribe activation"
#define LIKELY_WORDS                                                                               \
    "password verify verification confirm confirmation activate activations accept recover "       \
    "recovery login signin"
// What follows these is as often an id.
#define POSSIBLE_WORDS "join invites invitations passwords resets confirmations verifications"
#define HOOK_WORDS "hook hooks webhook webhooks"
#define NEUTRAL_WORDS "flow link code token email account"
#define SEGMENT_MARKS "-_:.~%="

enum {
    LONGEST_LEAD = 96,
    LONGEST_SEGMENT = 512,
    SHORTEST_WORD = 4,
    SHORTEST_TOKEN = 20,
    OBJECT_ID = 24, // hex digits
    LONGER_THAN_AN_ID = 32,
    // What the words of a path add up to.
    POSSIBLE = 1,
    LIKELY = 2,
    SURE = 3
};

bool path_redeems(Span path) {
    return name_has_word(path, SURE_WORDS " " LIKELY_WORDS " " POSSIBLE_WORDS);
}

static const void *note_id(const Value *value, void *ids) {
    if (value->text.len >= SHORTEST_TOKEN && name_is_id(value->name))
        g_hash_table_add(ids, span_dup(value->text));
    return NULL;
}

void links_note_ids(GHashTable *ids, const Message *request, const Field *field) {
    if (field->role == ROLE_RESPONSE && field->part == PART_BODY && path_redeems(request->path))
        walk_field(field, note_id, ids);
}

static Span take_last_segment(Span *lead) {
    while (lead->len && byte_in(lead->ptr[lead->len - 1], "/\\"))
        lead->len--;
    const char *slash = lead->len ? memrchr(lead->ptr, '/', lead->len) : NULL;
    Span segment = slash ? span_between(slash + 1, span_end(*lead)) : *lead;
    lead->len -= segment.len;
    return segment;
}

// Such as a user's number, which stands between the words and the token.
static bool is_variable(Span segment) {
    return segment.len < SHORTEST_WORD || has_digit(segment) || !looks_like_words(segment);
}

static unsigned weight_of_words(Span segment) {
    unsigned weight = 0;
    for (Span word; name_take_word(&segment, &word);)
        weight += word_is_among(word, SURE_WORDS)     ? SURE
                  : word_is_among(word, LIKELY_WORDS) ? LIKELY
                                                      : word_is_among(word, POSSIBLE_WORDS);
    return weight;
}

// From the token backwards, as far as a word that is about something else, or the host.
static unsigned weight_of(Span lead) {
    unsigned weight = 0;
    bool is_personal = false;
    for (Span segment; (segment = take_last_segment(&lead)).len;) {
        if (span_ends_with(lead, SPAN("//")) || span_ends_with(lead, SPAN("/\\/")))
            break;
        unsigned own = weight_of_words(segment);
        if (!own && !name_has_word(segment, NEUTRAL_WORDS) && !is_variable(segment))
            break;
        weight += own;
        is_personal |= name_has_word(segment, "email account");
    }
    return weight + (weight == LIKELY && is_personal);
}

// A hook is called with POST, and its address is given to whoever is to call it.
static unsigned weight_as_hook(Span lead, const Field *field) {
    Span host = span_from(lead, span_skip(lead, span_until(lead, 0, ":/"), ":/\\"));
    bool is_hook = span_starts_with(lead, SPAN("http")) && span_starts_with(host, SPAN("hooks."));
    for (Span segment; !is_hook && (segment = take_last_segment(&lead)).len;) {
        is_hook = name_has_word(segment, HOOK_WORDS);
        if (!is_variable(segment))
            break;
    }
    bool is_for_calling =
        field->role == ROLE_REQUEST &&
        (field->part == PART_BODY || span_equal(field->message->method, SPAN("POST")));
    return !is_hook ? 0 : is_for_calling ? LIKELY : POSSIBLE;
}

static inline bool is_path_byte(char byte, bool over_slashes) {
    return g_ascii_isalnum(byte) || byte_in(byte, SEGMENT_MARKS) ||
           (over_slashes && byte_in(byte, "/\\"));
}

// Where the segment, or the path, that ends at `end` starts.
static size_t skip_back(Span text, size_t end, bool over_slashes) {
    size_t start = end;
    size_t earliest = end - MIN(end, LONGEST_LEAD);
    while (start > earliest && is_path_byte(text.ptr[start - 1], over_slashes))
        start--;
    return start;
}

// Without the stop that ends its sentence.
static Span piece_from(Span text, size_t start, bool over_slashes) {
    size_t end = start;
    size_t latest = MIN(text.len, start + LONGEST_SEGMENT);
    while (end < latest && is_path_byte(text.ptr[end], over_slashes))
        end++;
    while (end > start && byte_in(text.ptr[end - 1], ".:\\"))
        end--;
    return span_slice(text, start, end);
}

static bool names_file(Span path) {
    const char *dot = memrchr(path.ptr, '.', path.len);
    return dot && (size_t)(span_end(path) - dot) <= strlen(".woff2");
}

static unsigned weight_needed(Span token) {
    if (text_is_uuid(token) ||
        (token.len == OBJECT_ID && span_skip(token, 0, "0123456789abcdef") == OBJECT_ID))
        return SURE;
    return token.len < LONGER_THAN_AN_ID ? LIKELY : POSSIBLE;
}

Span link_token_at(LinkSearch *search, size_t at) {
    Span text = search->text;
    size_t start = skip_back(text, at, false);
    if (start == 0 || text.ptr[start - 1] != '/' ||
        (search->plain_lead.len && span_ends_with(span_slice(text, 0, start), search->plain_lead)))
        return SPAN_ABSENT;
    Span token = piece_from(text, start, false);
    if (token.len < SHORTEST_TOKEN)
        return SPAN_ABSENT;
    size_t lead_start = skip_back(text, start, true);
    Span lead = span_slice(text, lead_start, start);
    unsigned as_link = weight_of(lead);
    unsigned as_hook = weight_as_hook(lead, search->field);
    if (!as_link && !as_hook) {
        // With the byte before it, so that it is not the end of a longer path.
        search->plain_lead = lead_start ? span_slice(text, lead_start - 1, start) : SPAN_ABSENT;
        return SPAN_ABSENT;
    }
    Span onwards = piece_from(text, start, true);
    unsigned needed = weight_needed(token);
    bool is_token = (as_link >= needed && !g_hash_table_contains(search->ids, &token)) ||
                    (as_hook >= needed && onwards.len == token.len);
    return is_token && !names_file(onwards) ? token : SPAN_ABSENT;
}
