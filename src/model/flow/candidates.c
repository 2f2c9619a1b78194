#include "model/flow/candidates.h"

#include "core/base/byte_vector.h"
#include "core/base/words.h"
#include "core/message/placeholder.h"
#include "decode/document/words.h"
#include "model/endpoint/endpoint.h"
#include "model/endpoint/ids.h"
#include "model/flow/location.h"

enum {
    LONGEST_CANDIDATE = 8192,
    REMEMBERED_OWN_MEANINGS = 256
};

static inline void offer(const CandidateSearch *search, const Candidate *whole, Span text,
                         CandidateExtent extent) {
    if (text.len && text.len <= LONGEST_CANDIDATE)
        search->visit(&(Candidate){text, extent, whole->use, whole->parameter, whole->routed,
                                   .hash = span_hash(text)},
                      search->context);
}

static bool is_long_id(Span word) {
    Span date = span_slice(word, 0, MIN(word.len, strlen("2000-01-01")));
    return word.len >= SHORT_VALUE && span_find_byte(word, '.') == SPAN_NOT_FOUND &&
           (text_looks_generated(word) || is_placeholder(word)) && !text_is_date(date);
}

// Of job_7f3a9c21 or 700123.json, another message may hold just the piece. Not so of 0.700123.
static void offer_pieces(const CandidateSearch *search, const Candidate *whole, Span word) {
    for (size_t start = 0, end; start < word.len; start = end + 1) {
        end = span_until(word, start, "-_.");
        bool is_fraction =
            span_at(word, start - 1) == '.' && g_ascii_isdigit(span_at(word, start - 2));
        Span piece = span_slice(word, start, end);
        if (piece.len < word.len && !is_fraction && is_long_id(piece))
            offer(search, whole, piece, EXTENT_WORD);
    }
}

// Takes off `text` the next word that holds a digit. Empty at the end.
static Span take_numbered_word(Span *text) {
    size_t start = 0;
    while (start < text->len && !g_ascii_isdigit(text->ptr[start]))
        start++;
    while (start && start < text->len &&
           (is_word_byte(text->ptr[start - 1]) ||
            byte_in(text->ptr[start - 1], text->ptr[start] == '.' ? "-_" : "-_.")))
        start--;
    *text = span_from(*text, start);
    return words_take(text);
}

// A short word counts only in a request, as in "id eq 5": an answer's prose is full of numbers.
static void offer_words(const CandidateSearch *search, const Candidate *whole) {
    bool takes_short = whole->use->field->role == ROLE_REQUEST && whole->use->value;
    if (!takes_short && !text_may_hold_generated(whole->text) && !holds_placeholder(whole->text))
        return;
    for (Span rest = whole->text, word; (word = take_numbered_word(&rest)).len;) {
        bool is_short = word.len < SHORT_VALUE;
        if (is_short && !takes_short)
            continue;
        if (word.len < whole->text.len &&
            (is_short ? stands_apart(whole->text, word) : is_long_id(word)))
            offer(search, whole, word, EXTENT_WORD);
        if (!is_short && !segment_looks_like_id(word))
            offer_pieces(search, whole, word);
    }
}

__attribute__((noinline)) static void offer_parts(const CandidateSearch *search,
                                                  const Candidate *whole) {
    Span text = whole->text;
    // These are one word, with no pieces.
    if (is_placeholder(text) || span_is_digits(text))
        return;
    if (span_find_byte(text, ',') != SPAN_NOT_FOUND && span_until(text, 0, " \"") == text.len) {
        for (Span item; span_split(&text, ',', &item);)
            offer(search, whole, item, EXTENT_ITEM);
    } else {
        offer_words(search, whole);
    }
}

static inline ByteVector digits_and_commas(ByteVector bytes) {
    return byte_vector_digits(bytes) | (ByteVector)(bytes == ',');
}

static inline void offer_all(const CandidateSearch *search, const Candidate *whole) {
    offer(search, whole, whole->text, EXTENT_WHOLE);
    if (search->splits && !(whole->use->value && whole->use->value->kind == VALUE_NUMBER) &&
        bytes_hold(whole->text.ptr, whole->text.len, digits_and_commas))
        offer_parts(search, whole);
}

// The walk gives the values of markup and of forms, each with its name.
__attribute__((noinline)) static void offer_body(const CandidateSearch *search, Candidate *body) {
    Span text = body->text = span_trim(body->text);
    if (span_until(text, 0, "{[<\" \t\r\n&") == text.len)
        offer(search, body, text, EXTENT_WHOLE);
    bool is_prose =
        span_find_byte(text, '=') == SPAN_NOT_FOUND ||
        span_starts_with_nocase(message_media_type(body->use->field->message), SPAN("text/plain"));
    if (search->splits && is_prose && span_at(text, 0) != '<' && span_is_utf8(text))
        offer_words(search, body);
}

void candidates_of_use(const Use *use, void *context) {
    const CandidateSearch *search = context;
    const Value *value = use->value;
    Candidate candidate = {use->text, .use = use, .routed = search->routed};
    if (value && (value_is_out_of_reach(value) || value->kind == VALUE_TOO_DEEP ||
                  (use->is_key && !value_is_in_json(value))))
        return;
    bool is_header = value && value->kind == VALUE_HEADER;
    // Each cookie comes by itself.
    if (is_header && span_ends_with_nocase(value->name, SPAN("Cookie")))
        return;
    if (use->is_placeholder) {
        bool is_whole = value && (value->kind == VALUE_NUMBER || value->text.len == use->text.len);
        offer(search, &candidate, use->text, is_whole ? EXTENT_WHOLE : EXTENT_WORD);
    } else if (!value) {
        offer_body(search, &candidate);
    } else {
        candidate.text = is_header ? text_after_scheme(use->text) : use->text;
        offer_all(search, &candidate);
    }
}

void candidates_of_parameter(const Field *path, const PathParameter *parameter,
                             const CandidateSearch *search) {
    offer_all(search, &(Candidate){parameter->value, EXTENT_WHOLE, &(Use){.field = path}, parameter,
                                   .routed = search->routed});
}

static void search_unless_seen(const Field *field, CandidateSearch *search) {
    const Transaction *transaction = search->routed->transaction;
    SeenFields *seen = search->seen;
    uint64_t key = seen ? seen_field_key(transaction, field, seen->stamp) : 0;
    if (key && seen_hashes_has(&seen->keys, key))
        return;
    if (key)
        seen->is_needed_again = false;
    texts_and_placeholders_of_field(transaction, field, NULL, candidates_of_use, search);
    if (key && !seen->is_needed_again)
        seen_hashes_add(&seen->keys, key);
}

void candidates_of_field(const Field *field, void *context) {
    CandidateSearch *search = context;
    const GArray *parameters = search->routed->parameters;
    if (field->part != PART_PATH) {
        if (field_may_have_uses(search->routed->transaction, field))
            search_unless_seen(field, search);
        return;
    }
    for (guint i = 0; parameters && i < MIN(parameters->len, MOST_FOLLOWED_SEGMENTS); i++)
        candidates_of_parameter(field, &g_array_index(parameters, PathParameter, i), search);
}

bool value_is_called_name(const Value *value) {
    return value && word_is_among(value->name, "name key code ref slug handle login");
}

bool value_is_user_name(const Value *value) {
    return value && word_is_among(value->name, "username user_name");
}

Meaning meaning_of_users(void) {
    Meaning users = {0};
    meaning_add(&users, SPAN("user profile account"));
    return users;
}

// The meaning that this name gives a value wherever it stands; NULL if that depends on more.
static const Meaning *own_meaning(const Value *named) {
    static _Thread_local struct {
        uint64_t hash;
        Meaning meaning;
        bool is_enough;
    } remembered[REMEMBERED_OWN_MEANINGS];
    uint64_t hash = span_hash(named->name);
    __auto_type slot = &remembered[hash % REMEMBERED_OWN_MEANINGS];
    if (slot->hash != hash) {
        slot->hash = hash;
        slot->meaning = (Meaning){0};
        slot->is_enough = meaning_add(&slot->meaning, named->name) &&
                          !key_looks_like_id(named->name) &&
                          !name_stands_for_version(named->name) && !value_is_user_name(named) &&
                          !value_is_called_name(named);
    }
    return slot->is_enough ? &slot->meaning : NULL;
}

const Meaning *candidate_meaning_by_name(const Candidate *candidate) {
    const Use *use = candidate->use;
    if (candidate->extent == EXTENT_WORD || use->field->name.ptr || use->is_key ||
        !use_is_all_of_value(use) || use->value->kind == VALUE_SEGMENT)
        return NULL;
    const Value *named = use->value;
    while (named && !named->name.len && !named->protobuf)
        named = named->parent;
    return named && named->name.len ? own_meaning(named) : NULL;
}

Meaning candidate_meaning(const Candidate *candidate) {
    if (candidate->parameter)
        return segment_meaning(candidate->parameter->before);
    const Meaning *own = candidate_meaning_by_name(candidate);
    if (own)
        return *own;
    Span path = candidate->routed->template;
    path = span_from(path, path.len - MIN(path.len, LONGEST_FOLLOWED_PLACE));
    Use use = *candidate->use;
    if (candidate->extent == EXTENT_WORD)
        use.text = candidate->text;
    Meaning meaning = use_meaning(&use, path);
    // A name or a code stands for something, and leaves it to its parent to say what.
    Meaning owner = {0};
    if (value_is_user_name(use.value))
        owner = meaning_of_users();
    else if (value_is_called_name(use.value))
        owner = use_meaning(&(Use){use.field, use.value->parent, .text = SPAN("")}, path);
    meaning_merge(&meaning, &owner);
    return meaning;
}

Span candidate_written(const Candidate *candidate) {
    const Use *use = candidate->use;
    if (!use->layer || !span_holds(use->layer->text, candidate->text))
        return candidate->written;
    Spot spot = layer_spot(use->layer, candidate->text);
    return span_slice(*use->field->bytes, spot.offset, spot.offset + spot.length);
}

// Every value's name is asked about, and most are settled by their last two letters.
static bool name_identifies(Span name) {
    char before = (char)(span_at(name, name.len - 2) | 0x20);
    char last = (char)(span_at(name, name.len - 1) | 0x20);
    if (name.len < 2 ||
        (last >= 'a' && last <= 'z' && !(byte_in(last, "dkgus") && byte_in(before, "ipukd"))))
        return false;
    return name_is_id(name) || name_ends_with_word(name, "slug sku");
}

bool candidate_is_named_id(const Candidate *candidate) {
    if (candidate->extent == EXTENT_WORD)
        return false;
    const Value *value = candidate->use->value;
    while (value && value_is_in_json(value) && value->parent->kind == VALUE_ARRAY)
        value = value->parent;
    return candidate->parameter || candidate->use->is_key ||
           (value && name_identifies(value->name));
}

const Value *candidate_place(const Candidate *candidate) {
    const Value *place = candidate->use->value;
    for (const Value *value = place; value && place->kind != VALUE_COOKIE; value = value->parent) {
        if (!value_is_container(value))
            place = value;
    }
    return place;
}

bool candidate_is_partial(const Candidate *candidate) {
    const Use *use = candidate->use;
    return candidate->extent != EXTENT_WHOLE || use->is_key ||
           candidate_place(candidate) != use->value ||
           (use->value && candidate->text.len < use->text.len);
}

bool header_is_routine(Span name) {
    return span_starts_with_nocase(name, SPAN("Access-Control-")) ||
           span_starts_with_nocase(name, SPAN("Sec-")) ||
           word_is_among(name, "Content-Type Content-Length Date Server Host Connection Accept "
                               "Accept-Encoding Accept-Language User-Agent Cache-Control Vary "
                               "Content-Encoding Content-Language Keep-Alive Origin Pragma Referer "
                               "Transfer-Encoding Upgrade Expect TE grpc-timeout grpc-status "
                               "grpc-encoding grpc-accept-encoding");
}
