#include "drive/check/secrets_file.h"

#include "core/base/error.h"
#include "core/base/folder_lock.h"
#include "core/base/layout.h"
#include "core/base/output.h"
#include "core/base/terminal.h"
#include "core/base/text_file.h"
#include "decode/values/randomness.h"
#include "decode/values/recoding.h"
#include "decode/values/value_format.h"
#include "drive/player/basic.h"
#include "drive/player/supplied.h"
#include "sanitise/corpus/files.h"
#include "sanitise/redact/given.h"
#include "wire/capture/catalog.h"

#define HEADING                                                                                    \
    "# Written by 'ofcap secrets': what a replay from the corpus needs. Never commit it.\n"        \
    "# Run that again after 'ofcap extract'. Other variables in this file are kept.\n"

enum {
    SHORTEST_TOKEN = 8 // that is looked for inside another secret
};

// The corpus numbers its placeholders otherwise if it has other captures, so go by their places.
static void take_values(Script *corpus, const Recording *written, const Recording *captured) {
    for (size_t i = 0; i < MIN(written->count, captured->count); i++) {
        g_autoptr(Transaction) line = run_transaction(written->answers, i);
        g_autoptr(Transaction) own = run_transaction(captured->answers, i);
        terminal_progress("matching the secrets", i, written->count);
        for (size_t k = 0, next = 0;
             ABS(line->time_us - own->time_us) <= 2 * G_TIME_SPAN_MILLISECOND &&
             k < line->redaction_count;
             k++) {
            const Redaction *record = &line->redactions[k];
            size_t same = next;
            while (same < own->redaction_count &&
                   !(span_equal(own->redactions[same].where, record->where) &&
                     span_equal(own->redactions[same].at, record->at) &&
                     own->redactions[same].item == record->item))
                same++;
            if (same == own->redaction_count)
                continue;
            next = same + 1;
            RecordedSecret *secret = g_hash_table_lookup(corpus->secrets, &record->placeholder);
            if (secret && !secret->value.ptr)
                secret->value =
                    recording_secret(captured, own->redactions[same].placeholder)->value;
        }
    }
}

static void take_all_values(Script *corpus, const Script *captures) {
    for (guint i = 0; i < corpus->recordings->len; i++) {
        const Recording *written = corpus->recordings->pdata[i];
        for (guint k = 0; k < captures->recordings->len; k++) {
            if (strcmp(written->name, ((const Recording *)captures->recordings->pdata[k])->name) ==
                0)
                take_values(corpus, written, captures->recordings->pdata[k]);
        }
    }
}

// A store gives a password back in base64. Random bytes would not decode to text.
static bool is_encoded_text(Span value) {
    g_autoptr(GString) text = base64_decode_text(value);
    return text && value_format_of(value) == VALUE_FORMAT_BASE64;
}

static bool is_made_afresh(Span value) {
    return looks_random(value) || value_format_of(value) != VALUE_FORMAT_NONE;
}

typedef struct {
    const Bindings *tokens;
    GString *out;
    const char *copied; // up to here
} TokenSearch;

static bool replace_token(Span part, void *context) {
    TokenSearch *search = context;
    span_append(search->out, span_between(search->copied, part.ptr));
    span_append(search->out, bindings_find(search->tokens, part, NULL)->own);
    search->copied = span_end(part);
    return true;
}

// Basic credentials are written as they are typed. A token in a secret is each host's own.
static void append_secret(GString *out, const RecordedSecret *secret, const Bindings *tokens) {
    g_autoptr(GString) header = g_string_new("Basic ");
    span_append(header, secret->value);
    g_autoptr(GString) basic = basic_decode(SPAN("Authorization"), span_of_buffer(header));
    bool is_basic =
        secret->is_basic && span_find_byte(span_of_buffer(basic), ':') != SPAN_NOT_FOUND;
    Span value = is_basic ? span_of_buffer(basic) : secret->value;
    g_autoptr(GString) text = g_string_new(NULL);
    TokenSearch search = {tokens, text, value.ptr};
    if (secret->is_chosen)
        bindings_search(tokens, value, replace_token, &search);
    span_append(text, span_between(search.copied, span_end(value)));
    given_secret_append_line(out, secret->variable, span_of_buffer(text));
}

// Without its signature a token opens nothing, and still says what the rewrite's must say.
static void append_claims(GString *out, const RecordedSecret *secret, GHashTable *written) {
    g_autoptr(GString) variable = g_string_new(NULL);
    span_append(variable, secret->variable);
    Span name = span_of_buffer(g_string_append(variable, CLAIMS_SUFFIX));
    Span token = secret->value;
    given_secret_append_line(out, name,
                             span_between(token.ptr, memrchr(token.ptr, '.', token.len)));
    g_hash_table_add(written, span_dup(name));
}

// Of the recordings that share their placeholders with the secret at `first`.
static Bindings *tokens_from(const GPtrArray *secrets, guint first) {
    Bindings *tokens = bindings_new();
    Span scope = ((const RecordedSecret *)secrets->pdata[first])->scope;
    for (guint i = first; i < secrets->len; i++) {
        const RecordedSecret *secret = secrets->pdata[i];
        if (!span_equal(secret->scope, scope))
            break;
        if (!secret->is_chosen && secret->value.len >= SHORTEST_TOKEN &&
            is_made_afresh(secret->value))
            bindings_bind(tokens, bindings_enter(tokens, secret->value, &(Meaning){0}),
                          secret->written);
    }
    return tokens;
}

// Returns how many that the client chose are not known. `given` is what the file holds already.
static size_t append_secrets(GString *out, const GPtrArray *secrets, const GArray *given,
                             size_t *count) {
    g_autoptr(Bindings) tokens = NULL;
    g_autoptr(GHashTable) written = span_table_new(g_free, NULL);
    size_t missing = 0;
    for (guint i = 0; i < secrets->len; i++) {
        RecordedSecret *secret = secrets->pdata[i];
        if (!i || !span_equal(secret->scope, ((RecordedSecret *)secrets->pdata[i - 1])->scope)) {
            g_clear_pointer(&tokens, bindings_free);
            tokens = tokens_from(secrets, i);
        }
        if (secret->is_computed || !secret->value.ptr)
            continue;
        g_hash_table_add(written, span_dup(secret->variable));
        if (secret->is_chosen || !is_made_afresh(secret->value) || is_encoded_text(secret->value)) {
            append_secret(out, secret, tokens);
            ++*count;
        } else if (value_format_of(secret->value) == VALUE_FORMAT_JWT) {
            append_claims(out, secret, written);
            ++*count;
        }
    }
    for (guint i = 0; i < given->len; i++) {
        GivenSecret *one = &g_array_index(given, GivenSecret, i);
        if (one->from == GIVEN_BY_FILE && g_hash_table_add(written, span_dup(one->variable)))
            given_secret_append_line(out, one->variable, one->value);
    }
    for (guint i = 0; i < secrets->len; i++) {
        const RecordedSecret *secret = secrets->pdata[i];
        missing += secret->is_chosen && !secret->is_computed &&
                   !g_hash_table_contains(written, &secret->variable);
    }
    return missing;
}

static bool ignore_in_git(const char *dir, GError **error) {
    g_autofree char *path = g_build_filename(dir, ".gitignore", NULL);
    g_auto(Arena) arena = {0};
    Span old;
    if (!text_file_read(&arena, path, &old, error))
        return false;
    g_autoptr(GString) text = g_string_new(old.ptr);
    for (Span rest = span_of_buffer(text), line; span_split(&rest, '\n', &line);) {
        if (span_equal(span_trim(line), SPAN("/secrets.env")))
            return true;
    }
    g_string_append(text, text->len && text->str[text->len - 1] != '\n' ? "\n/secrets.env\n"
                                                                        : "/secrets.env\n");
    return output_write_whole(path, OUTPUT_ORDINARY, span_of_buffer(text), error);
}

bool secrets_file_write(const char *dir, const Rules *rules, bool *is_whole, GError **error) {
    g_auto(FolderLock) lock = folder_lock(dir);
    g_autoptr(GPtrArray) paths = capture_list(dir, error);
    if (!paths)
        return false;
    if (!paths->len)
        return fail_with(
            error, "%s has no captures to take the secrets from; run this where they were recorded",
            dir);
    ScriptOptions options = {rules, .splits = true, .is_quiet = true};
    g_autofree char *corpus_path = corpus_locate(dir, rules->split);
    if (rules->split && !g_file_test(corpus_path, G_FILE_TEST_EXISTS))
        return fail_with(error,
                         "%s has no corpus to name the secrets by; run 'ofcap extract' first", dir);
    g_autoptr(Source) captured = source_open_captures(dir, paths, rules, SOURCE_UNSANITISED, error);
    g_autoptr(Source) written = NULL;
    g_autoptr(Script) captures = captured ? script_read(captured, &options, error) : NULL;
    g_autoptr(Script) corpus = NULL;
    if (!captures || (g_file_test(corpus_path, G_FILE_TEST_EXISTS) &&
                      (!(written = source_open(corpus_path, rules, SOURCE_UNSANITISED, error)) ||
                       !(corpus = script_read(written, &options, error)))))
        return false;
    if (corpus)
        take_all_values(corpus, captures);
    g_auto(Arena) arena = {0};
    g_autoptr(GArray) given = given_secrets_read(&arena, dir, NULL, error);
    if (!given)
        return false;
    g_autoptr(GPtrArray) secrets = secrets_name(corpus ?: captures, error);
    if (!secrets)
        return false;
    g_autoptr(GString) text = g_string_new(HEADING);
    g_autofree char *path = layout_secrets(dir);
    size_t count = 0;
    size_t missing = append_secrets(text, secrets, given, &count);
    if (!ignore_in_git(dir, error) ||
        !output_write_whole(path, OUTPUT_PRIVATE, span_of_buffer(text), error))
        return false;
    terminal_say("Wrote %zu secret%s to %s, which git ignores", count, plural(count), path);
    if (missing)
        terminal_warn("the corpus needs %zu more, from captures that are not here", missing);
    *is_whole = !missing;
    return true;
}
