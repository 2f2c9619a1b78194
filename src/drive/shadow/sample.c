#include "drive/shadow/sample.h"

#include "decode/values/random_words.h"
#include "model/flow/meaning.h"

typedef enum {
    CHOICE_UNKNOWN,
    CHOICE_TAKEN,
    CHOICE_LEFT
} ClientChoice;

// By hash. What is used moves to `recent`, which becomes `older` when it is full.
typedef struct {
    GHashTable *recent;
    GHashTable *older;
} Choices;

typedef enum {
    SIGN_ISSUED,
    SIGN_CONNECTION,
    SIGN_OWN_KEY,
    SIGN_RANDOM_WORD, // of an answer, which may turn out to be a token
    SIGN_KINDS
} ClientSign;

struct ClientSampler {
    double share;
    double owed; // of a client
    size_t most;
    Choices choices[SIGN_KINDS];
};

ClientSampler *sampler_new(double share, size_t most) {
    ClientSampler *sampler = g_new(ClientSampler, 1);
    *sampler = (ClientSampler){share, 1 - share / 2, .most = most};
    for (size_t i = 0; i < SIGN_KINDS; i++)
        sampler->choices[i] = (Choices){g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)};
    return sampler;
}

void sampler_free(ClientSampler *sampler) {
    for (size_t i = 0; i < SIGN_KINDS; i++) {
        g_hash_table_unref(sampler->choices[i].recent);
        g_hash_table_unref(sampler->choices[i].older);
    }
    g_free(sampler);
}

static ClientChoice recall(const ClientSampler *sampler, ClientSign sign, uint64_t hash) {
    const Choices *choices = &sampler->choices[sign];
    return GPOINTER_TO_UINT(g_hash_table_lookup(choices->recent, GSIZE_TO_POINTER(hash))
                                ?: g_hash_table_lookup(choices->older, GSIZE_TO_POINTER(hash)));
}

static void remember(ClientSampler *sampler, ClientSign sign, uint64_t hash, ClientChoice choice) {
    Choices *choices = &sampler->choices[sign];
    g_hash_table_insert(choices->recent, GSIZE_TO_POINTER(hash), GUINT_TO_POINTER(choice));
    if (g_hash_table_size(choices->recent) < sampler->most)
        return;
    g_hash_table_unref(choices->older);
    *choices = (Choices){g_hash_table_new(NULL, NULL), choices->recent};
}

// 0 for a cookie such as theme=dark, which many clients have.
static uint64_t hash_of(const Redactor *redactor, const Redaction *record) {
    Span value = redactor_value(redactor, record->placeholder);
    return value.len < SHORT_VALUE || redactor_knows_only_as_cookie(redactor, value)
               ? 0
               : span_hash(value);
}

static void note_random_words(const Field *field, void *hashes) {
    Span rest = *field->bytes;
    for (Span word; (word = random_word_find(rest)).ptr;
         rest = span_between(span_end(word), span_end(rest)))
        g_array_append_vals(hashes, &(uint64_t){span_hash(word)}, 1);
}

// Evenly, from the first on.
static ClientChoice choose(ClientSampler *sampler) {
    sampler->owed += sampler->share;
    bool takes = sampler->owed >= 1;
    sampler->owed -= takes;
    return takes ? CHOICE_TAKEN : CHOICE_LEFT;
}

bool sampler_takes(ClientSampler *sampler, const Transaction *sanitised, const Redactor *redactor) {
    const Redaction *records = sanitised->redactions;
    ClientChoice choice = CHOICE_UNKNOWN;
    uint64_t own_key = 0;
    bool logs_in = false; // with a key that may be its application's
    g_autoptr(GArray) issued = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (size_t i = 0; i < sanitised->redaction_count; i++) {
        uint64_t hash = hash_of(redactor, &records[i]);
        bool is_sent = where_is_sent(sanitised, records[i].where);
        ClientChoice known = !hash || !is_sent ? CHOICE_UNKNOWN
                                               : recall(sampler, SIGN_ISSUED, hash) ?: recall(sampler, SIGN_RANDOM_WORD, hash);
        bool is_in_body = span_ends_with(records[i].where, SPAN(".body"));
        choice = choice ?: known;
        logs_in |= is_sent && is_in_body;
        if (hash && (known || !is_sent))
            g_array_append_val(issued, hash);
        else if (!is_in_body)
            own_key ^= hash;
    }
    own_key = logs_in ? 0 : own_key;
    choice = choice ?: recall(sampler, SIGN_CONNECTION, sanitised->conn)
                 ?: recall(sampler, SIGN_OWN_KEY, own_key) ?: choose(sampler);
    remember(sampler, SIGN_CONNECTION, sanitised->conn, choice);
    if (own_key)
        remember(sampler, SIGN_OWN_KEY, own_key, recall(sampler, SIGN_OWN_KEY, own_key) ?: choice);
    for (guint i = 0; i < issued->len; i++) {
        uint64_t hash = g_array_index(issued, uint64_t, i);
        remember(sampler, SIGN_ISSUED, hash, recall(sampler, SIGN_ISSUED, hash) ?: choice);
    }
    fields_of_message(sanitised->response, ROLE_RESPONSE, note_random_words,
                      g_array_set_size(issued, 0));
    for (guint i = 0; i < issued->len; i++)
        remember(sampler, SIGN_RANDOM_WORD, g_array_index(issued, uint64_t, i), choice);
    return choice == CHOICE_TAKEN;
}
