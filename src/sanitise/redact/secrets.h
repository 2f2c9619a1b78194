// Every secret learnt so far, and a search for all of them at once whose cost does not depend on
// how many there are.
#pragma once

#include "decode/values/recoding.h"
#include "decode/values/value_format.h"

enum {
    SHORTEST_ECHO = 8
};

typedef struct Secrets Secrets;

typedef struct Secret {
    Span value;
    struct Secret *same_hash; // private
    // A secret past ASCII has twins: the same text in Latin-1, and its bytes mistaken for Latin-1.
    // One of several lines has them with the other line ends, and a short one may in base64.
    struct Secret *twin_of; // NULL for the spelling that was learnt first
    Recoding twin_recoding;
    struct Secret *inner; // the password in Basic credentials, or NULL
    uint64_t sent_in;     // of a short one: the latest transaction whose request held it
    uint64_t number;      // of its placeholder; 0 until it is first used
    uint64_t seen;        // when it was last learnt or replaced, by the count of those
    ValueFormat format;   // once it is needed
    bool has_format;
    bool echoes;
    bool is_short;   // secrets_search_short finds it
    bool was_quoted; // by the error that answered it
    bool is_digest;
    bool was_unpacked;    // to see whether it is hex or base64 of something readable
    bool is_credential;   // a request had it in a header
    bool is_plain_cookie; // some cookie had it, with no sign of a secret
    bool has_evidence;    // some other find had it
    bool is_password;     // a person chose it, so its form is a hint to guess it by
} Secret;

// Too long to turn up by chance: 16 bytes, or 8 with a digit.
bool is_long_enough_to_echo(Span value);

Secrets *secrets_new(void);
void secrets_free(Secrets *secrets);

// The table owns the secret, and a copy of its bytes. With `may_echo`, secrets_search finds it if
// it is long enough.
Secret *secrets_add(Secrets *secrets, Span value, bool may_echo);
// Of a secret that is the hex of some bytes: lets those be found as well.
void secrets_add_bytes(Secrets *secrets, Secret *secret);

// Whatever it looks like, one of the two searches finds it.
void secrets_add_searchable(Secrets *secrets, Span value);

// Lets secrets_search_short find a secret that secrets_search does not.
void secrets_allow_short(Secrets *secrets, Secret *secret);

Secret *secrets_lookup(const Secrets *secrets, Span value);

// Gives the next number to a secret that has none.
uint64_t secrets_number(Secrets *secrets, Secret *secret);

// Takes every number back, so that the next is 1.
void secrets_forget_numbers(Secrets *secrets);

// Once there are twice as many, forgets all but the `most` that were seen last, and every number.
// Returns whether it did: each Secret has then moved.
bool secrets_trim(Secrets *secrets, size_t most);

// NULL for a number that has not been given.
const Secret *secrets_by_number(const Secrets *secrets, uint64_t number);

// The first secret that stands in `text` from `*at` on, and the longest at that place, to which
// `*at` is set; or NULL. A number is not found inside a longer one.
Secret *secrets_search(const Secrets *secrets, Span text, size_t *at);

// The same for the short secrets, which are found only as whole words.
Secret *secrets_search_short(const Secrets *secrets, Span text, size_t *at);

// Indexed by byte: whether a secret that can be found holds it.
const bool *secrets_alphabet(const Secrets *secrets);
uint64_t secrets_echo_count(const Secrets *secrets);

// It changes whenever a lookup or a search may give something new, up to the next trim.
uint64_t secrets_version(const Secrets *secrets);
