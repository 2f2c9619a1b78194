#include "source/source.h"

#include "base/error.h"
#include "base/terminal.h"
#include "capture/catalog.h"
#include "source/conveyor.h"
#include "source/reconstruct.h"
#include "values/coding.h"

struct Source {
    const Rules *rules;
    SourceMode mode;
    Redactor *redactor;
    char *corpus_path;    // NULL for captures
    CorpusReader *corpus; // likewise
    GPtrArray *captures;  // of Reconstruction
    uint64_t size;        // of all the captures
    uint64_t index;
    Conveyor *ahead; // NULL unless a thread reads ahead, which then has `reading` to itself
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

static Transaction *read_next(Source *source) {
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

static void read_ahead(Conveyor *conveyor, void *source) {
    Transaction *transaction = read_next(source);
    while (transaction && conveyor_put(conveyor, transaction))
        transaction = read_next(source);
    conveyor_close(conveyor);
}

static void stop_reading_ahead(Source *source) {
    if (source->ahead)
        conveyor_refuse(source->ahead);
    g_clear_pointer(&source->ahead, conveyor_free);
}

void source_read_through(Source *source, const char *doing) {
    source->reading.doing = doing;
    if (!source->corpus)
        source->ahead = conveyor_start(2, read_ahead, source);
}

static Transaction *next_of_captures(Source *source, GError **error) {
    Transaction *transaction = source->ahead ? conveyor_take(source->ahead) : read_next(source);
    source->index += transaction != NULL;
    if (transaction)
        return transaction;
    stop_reading_ahead(source);
    if (source->reading.error)
        g_propagate_error(error, g_steal_pointer(&source->reading.error));
    return NULL;
}

static void rewind_captures(Source *source, ReconstructOrder order) {
    stop_reading_ahead(source);
    for (guint i = 0; i < source->captures->len; i++)
        reconstruct_rewind(source->captures->pdata[i], order);
    g_clear_error(&source->reading.error);
    memset(&source->reading, 0, sizeof source->reading);
    source->index = 0;
}

static bool learn_secrets(Source *source, GError **error) {
    for (bool again = true; again;) {
        source_read_through(source, "finding secrets");
        for (Transaction *transaction; (transaction = next_of_captures(source, error));) {
            redactor_learn(source->redactor, transaction);
            transaction_free(transaction);
        }
        if (*error)
            return false;
        again = redactor_wants_another_pass(source->redactor);
        rewind_captures(source, again ? RECONSTRUCT_BY_FINISH : RECONSTRUCT_BY_START);
    }
    terminal_clear_status();
    return true;
}

Source *source_open_captures(const char *const *paths, const Rules *rules, SourceMode mode,
                             GError **error) {
    g_autoptr(Source) source = source_new(rules, mode);
    for (; *paths; paths++) {
        Reconstruction *capture = reconstruct_open(
            *paths, mode == SOURCE_LIVE ? RECONSTRUCT_LIVE : RECONSTRUCT_BY_FINISH, error);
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
        return source_open_captures((const char *const[]){path, NULL}, rules, mode, error);
    g_autoptr(Source) source = source_new(rules, mode);
    source->corpus_path = g_strdup(path);
    return source_rewind(source, error) ? g_steal_pointer(&source) : NULL;
}

Transaction *source_next(Source *source, GError **error) {
    if (source->corpus) {
        Transaction *transaction = corpus_reader_next(source->corpus, error);
        source->index = corpus_reader_line_number(source->corpus);
        return transaction;
    }
    Transaction *transaction = next_of_captures(source, error);
    if (transaction && source->mode == SOURCE_LIVE)
        redactor_learn(source->redactor, transaction);
    if (transaction && source->mode != SOURCE_UNSANITISED)
        redactor_apply(source->redactor, transaction);
    return transaction;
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
    stop_reading_ahead(source);
    g_clear_error(&source->reading.error);
    g_clear_pointer(&source->corpus, corpus_reader_free);
    g_ptr_array_unref(source->captures);
    redactor_free(source->redactor);
    g_free(source->corpus_path);
    g_free(source);
}
