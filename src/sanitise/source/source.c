#include "sanitise/source/source.h"

#include "core/base/error.h"
#include "core/base/terminal.h"
#include "decode/values/coding.h"
#include "sanitise/source/reconstruct.h"
#include "wire/capture/catalog.h"

struct Source {
    const Rules *rules;
    SourceMode mode;
    Redactor *redactor;
    char *corpus_path;    // NULL for captures
    CorpusReader *corpus; // likewise
    GPtrArray *captures;  // of Reconstruction
    uint64_t size;        // of all the captures
    uint64_t index;
    struct {
        guint current;
        uint64_t passed; // bytes of the captures before the current one
        uint64_t count;
        const char *doing; // for the progress line, or NULL
        GError *error;
    } reading;
};

enum {
    PROGRESS_EVERY = 64
};

static Source *source_new(const Rules *rules, SourceMode mode) {
    Source *source = g_new0(Source, 1);
    source->rules = rules;
    source->mode = mode;
    source->redactor = redactor_new(rules);
    source->captures = g_ptr_array_new_with_free_func((GDestroyNotify)reconstruct_free);
    return source;
}

static Transaction *read_next(void *context) {
    Source *source = context;
    __auto_type reading = &source->reading;
    for (; reading->current < source->captures->len; reading->current++) {
        Reconstruction *capture = source->captures->pdata[reading->current];
        Transaction *transaction = reconstruct_next(capture, &reading->error);
        if (transaction) {
            transaction_decompress(transaction, source->rules->max_decompressed);
            if (reading->doing && reading->count++ % PROGRESS_EVERY == 0)
                terminal_progress(reading->doing, reading->passed + reconstruct_position(capture),
                                  source->size);
            return transaction;
        }
        if (reading->error || (source->mode == SOURCE_LIVE && !reconstruct_ended(capture)))
            break;
        reading->passed += reconstruct_size(capture);
    }
    return NULL;
}

static bool pass_on_error(Source *source, GError **error) {
    if (!source->reading.error)
        return true;
    g_propagate_error(error, g_steal_pointer(&source->reading.error));
    return false;
}

static void rewind_captures(Source *source, ReconstructOrder order) {
    for (guint i = 0; i < source->captures->len; i++)
        reconstruct_rewind(source->captures->pdata[i], order);
    g_clear_error(&source->reading.error);
    memset(&source->reading, 0, sizeof source->reading);
    source->index = 0;
}

static bool learn(Batch *batch, void *redactor) {
    for (guint i = 0; i < batch->transactions->len; i++)
        redactor_learn(redactor, batch->transactions->pdata[i]);
    return true;
}

static bool sanitise(Batch *batch, void *redactor) {
    for (guint i = 0; i < batch->transactions->len; i++)
        redactor_apply(redactor, batch->transactions->pdata[i]);
    return true;
}

static bool learn_secrets(Source *source, GError **error) {
    for (bool again = true; again;) {
        source_show_progress(source, "finding secrets");
        pipeline_run(read_next, source, &(Stage){learn, source->redactor}, 1);
        if (!pass_on_error(source, error))
            return false;
        again = redactor_wants_another_pass(source->redactor);
        rewind_captures(source, again ? RECONSTRUCT_BY_FINISH : RECONSTRUCT_BY_START);
    }
    terminal_clear_status();
    return true;
}

Source *source_open_captures(const char *const *paths, size_t count, const Rules *rules,
                             SourceMode mode, GError **error) {
    g_autoptr(Source) source = source_new(rules, mode);
    for (size_t i = 0; i < count; i++) {
        Reconstruction *capture = reconstruct_open(
            paths[i], mode == SOURCE_LIVE ? RECONSTRUCT_LIVE : RECONSTRUCT_BY_FINISH, error);
        if (!capture)
            return NULL;
        g_ptr_array_add(source->captures, capture);
        source->size += reconstruct_size(capture);
    }
    if (mode != SOURCE_LIVE && !learn_secrets(source, error))
        return NULL;
    return g_steal_pointer(&source);
}

Source *source_open(const char *path, const Rules *rules, SourceMode mode, GError **error) {
    if (mode == SOURCE_LIVE || capture_is_capture(path))
        return source_open_captures(&path, 1, rules, mode, error);
    g_autoptr(Source) source = source_new(rules, mode);
    source->corpus_path = g_strdup(path);
    return source_rewind(source, error) ? g_steal_pointer(&source) : NULL;
}

Transaction *source_next(Source *source, GError **error) {
    if (source->corpus) {
        Transaction *transaction = corpus_reader_next(source->corpus, error);
        source->index = corpus_reader_line_number(source->corpus);
        if (source->reading.doing)
            terminal_progress(source->reading.doing, corpus_reader_position(source->corpus),
                              corpus_reader_size(source->corpus));
        return transaction;
    }
    Transaction *transaction = read_next(source);
    source->index += transaction != NULL;
    pass_on_error(source, error);
    if (transaction && source->mode == SOURCE_LIVE)
        redactor_learn(source->redactor, transaction);
    if (transaction && source->mode != SOURCE_UNSANITISED)
        redactor_apply(source->redactor, transaction);
    return transaction;
}

bool source_feed(Source *source, Stage first, Stage second, GError **error) {
    g_assert(source->mode == SOURCE_SANITISED && !source->corpus);
    const Stage stages[] = {{sanitise, source->redactor}, first, second};
    pipeline_run(read_next, source, stages, G_N_ELEMENTS(stages));
    return pass_on_error(source, error);
}

void source_show_progress(Source *source, const char *doing) {
    source->reading.doing = doing;
}

bool source_ended(const Source *source) {
    return source->reading.current == source->captures->len;
}

uint64_t source_index(const Source *source) {
    return source->index;
}

bool source_rewind(Source *source, GError **error) {
    rewind_captures(source, RECONSTRUCT_BY_START);
    if (!source->corpus_path)
        return true;
    g_clear_pointer(&source->corpus, corpus_reader_free);
    source->corpus = corpus_reader_open(source->corpus_path, error);
    return source->corpus != NULL;
}

bool source_is_capture(const Source *source) {
    return !source->corpus_path;
}

CorpusReader *source_corpus(Source *source) {
    return source->corpus;
}

Redactor *source_redactor(Source *source) {
    return source->redactor;
}

bool source_report(const Source *source) {
    bool lost = false;
    for (guint i = 0; i < source->captures->len; i++)
        lost |= reconstruct_report(source->captures->pdata[i]);
    return lost;
}

void source_free(Source *source) {
    g_clear_error(&source->reading.error);
    g_clear_pointer(&source->corpus, corpus_reader_free);
    g_ptr_array_unref(source->captures);
    redactor_free(source->redactor);
    g_free(source->corpus_path);
    g_free(source);
}
