#include "sanitise/source/source.h"

#include "core/base/error.h"
#include "core/base/terminal.h"
#include "decode/values/coding.h"
#include "sanitise/corpus/files.h"
#include "sanitise/source/reconstruct.h"
#include "sanitise/source/renumber.h"
#include "wire/capture/catalog.h"

typedef struct {
    Reconstruction *reconstruction;
    CaptureSummary summary;
    bool was_read; // since the secrets were learnt
} SourceCapture;

struct Source {
    const Rules *rules;
    SourceMode mode;
    Redactor *redactor;
    uint64_t index;

    GPtrArray *files; // of a corpus; NULL for captures
    CorpusReader *corpus;
    bool is_split;
    Renumbering *renumbering; // NULL where the files' own numbers stay

    GPtrArray *captures; // of SourceCapture: all that it learns from
    GHashTable *by_identity;
    GPtrArray *chosen; // those that it reads
    uint64_t size;     // of those
    bool excludes;
    bool is_learning;
    struct {
        guint current;
        uint64_t passed; // bytes of the captures before the current one
        uint64_t count;
        const char *doing; // for the progress line, or NULL
        GError *error;
    } reading;
};

enum {
    PROGRESS_EVERY = 64,
    // More than text shrinks by. Deflate can reach 1,032, which makes a batch of about 32 MiB.
    GROWTH_ALLOWED_FOR = 16
};

static void capture_free(void *item) {
    reconstruct_free(((SourceCapture *)item)->reconstruction);
    g_free(item);
}

static Source *source_new(const Rules *rules, SourceMode mode) {
    Source *source = g_new0(Source, 1);
    source->rules = rules;
    source->mode = mode;
    source->redactor = redactor_new(rules);
    source->captures = g_ptr_array_new_with_free_func(capture_free);
    source->by_identity = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    source->chosen = g_ptr_array_new();
    return source;
}

// Secrets are learnt from what is excluded too.
static Transaction *next_wanted(const Source *source, SourceCapture *capture, GError **error) {
    capture->was_read = !source->is_learning;
    for (Transaction *next; (next = reconstruct_next(capture->reconstruction, error));
         transaction_free(next)) {
        bool is_excluded = source->excludes && rules_exclude(source->rules, next->request);
        if (source->is_learning)
            ++*(is_excluded ? &capture->summary.excluded : &capture->summary.kept);
        if (source->is_learning || !is_excluded)
            return next;
    }
    capture->summary.is_whole = reconstruct_is_whole(capture->reconstruction);
    return NULL;
}

static Transaction *read_next(Source *source) {
    __auto_type reading = &source->reading;
    for (; reading->current < source->chosen->len; reading->current++) {
        SourceCapture *chosen = source->chosen->pdata[reading->current];
        const Reconstruction *capture = chosen->reconstruction;
        Transaction *transaction = next_wanted(source, chosen, &reading->error);
        if (transaction) {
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

static void decompress(const Source *source, Transaction *transaction) {
    transaction_decompress(transaction, source->rules->max_decompressed);
}

// Reading is the work of one thread at a time, so it leaves decompression to decompress_batch,
// where that cannot make a batch huge. A note marks those transactions.
static Produced produce(void *context) {
    Source *source = context;
    Produced next = {.transaction = read_next(source)};
    if (!next.transaction)
        return next;
    next.growth = transaction_deflated_size(next.transaction) * GROWTH_ALLOWED_FOR;
    if (next.growth)
        next.note = next.transaction;
    else
        decompress(source, next.transaction);
    return next;
}

static bool decompress_batch(Batch *batch, void *source) {
    for (guint i = 0; i < batch->notes->len; i++)
        decompress(source, batch->notes->pdata[i]);
    g_ptr_array_set_size(batch->notes, 0);
    return true;
}

static bool pass_on_error(Source *source, GError **error) {
    if (!source->reading.error)
        return true;
    g_propagate_error(error, g_steal_pointer(&source->reading.error));
    return false;
}

static void rewind_captures(Source *source, ReconstructOrder order) {
    source->size = 0;
    for (guint i = 0; i < source->chosen->len; i++) {
        Reconstruction *capture = ((SourceCapture *)source->chosen->pdata[i])->reconstruction;
        reconstruct_rewind(capture, order);
        source->size += reconstruct_size(capture);
    }
    g_clear_error(&source->reading.error);
    memset(&source->reading, 0, sizeof source->reading);
    source->index = 0;
}

static bool search_ahead(Batch *batch, void *context) {
    const Source *source = context;
    decompress_batch(batch, context);
    redactor_search_ahead(source->redactor, batch->transactions, batch->notes);
    return true;
}

static bool learn(Batch *batch, void *redactor) {
    for (guint i = 0; i < batch->transactions->len; i++)
        redactor_learn_searched(redactor, batch->transactions->pdata[i], batch->notes->pdata[i]);
    return true;
}

static bool sanitise(Batch *batch, void *redactor) {
    for (guint i = 0; i < batch->transactions->len; i++)
        redactor_apply(redactor, batch->transactions->pdata[i]);
    return true;
}

static bool learn_secrets(Source *source, GError **error) {
    source->is_learning = true;
    for (bool again = true; again;) {
        for (guint i = 0; i < source->captures->len; i++)
            ((SourceCapture *)source->captures->pdata[i])->summary = (CaptureSummary){0};
        source_show_progress(source, "finding secrets");
        pipeline_run(produce, source, (Stage){search_ahead, source},
                     &(Stage){learn, source->redactor}, 1);
        if (!pass_on_error(source, error))
            return false;
        again = redactor_wants_another_pass(source->redactor);
        rewind_captures(source, again ? RECONSTRUCT_BY_FINISH : RECONSTRUCT_BY_START);
    }
    source->is_learning = false;
    terminal_clear_status();
    return true;
}

static SourceCapture *find_capture(const Source *source, const char *path) {
    g_autofree char *identity = capture_identity(path);
    return g_hash_table_lookup(source->by_identity, identity);
}

static bool add_capture(Source *source, const char *path, GError **error) {
    if (find_capture(source, path))
        return true;
    Reconstruction *reconstruction = reconstruct_open(
        path, source->mode == SOURCE_LIVE ? RECONSTRUCT_LIVE : RECONSTRUCT_BY_FINISH, error);
    if (!reconstruction)
        return false;
    SourceCapture *capture = g_new(SourceCapture, 1);
    *capture = (SourceCapture){.reconstruction = reconstruction};
    g_ptr_array_add(source->captures, capture);
    g_ptr_array_add(source->chosen, capture);
    g_hash_table_insert(source->by_identity, capture_identity(path), capture);
    source->size += reconstruct_size(reconstruction);
    return true;
}

// `paths` is NULL after an error.
static bool add_captures(Source *source, const GPtrArray *paths, GError **error) {
    for (guint i = 0; paths && i < paths->len; i++) {
        if (!add_capture(source, paths->pdata[i], error))
            return false;
    }
    return paths != NULL;
}

// A replaced capture may be all that shows a value in another recording to be a secret.
Source *source_open_captures(const char *dir, const GPtrArray *paths, const Rules *rules,
                             SourceMode mode, GError **error) {
    g_autoptr(Source) source = source_new(rules, mode);
    source->excludes = rules_have_exclusions(rules);
    g_autoptr(GPtrArray) replaced = capture_list_replaced(dir, error);
    if (!add_captures(source, replaced, error))
        return NULL;
    g_autoptr(GPtrArray) others = rules->split ? capture_list(dir, error) : g_ptr_array_new();
    if (rules->split || source->excludes || replaced->len)
        redactor_expect_subsets(source->redactor);
    if (!add_captures(source, others, error) || !add_captures(source, paths, error) ||
        !learn_secrets(source, error))
        return NULL;
    source_choose(source, paths);
    return g_steal_pointer(&source);
}

bool source_choose(Source *source, const GPtrArray *paths) {
    g_ptr_array_set_size(source->chosen, 0);
    for (guint i = 0; i < paths->len; i++) {
        SourceCapture *capture = find_capture(source, paths->pdata[i]);
        if (capture)
            g_ptr_array_add(source->chosen, capture);
    }
    rewind_captures(source, RECONSTRUCT_BY_START);
    return source->chosen->len == paths->len;
}

CaptureSummary source_summary(const Source *source, const char *path) {
    const SourceCapture *capture = find_capture(source, path);
    g_assert(capture);
    return capture->summary;
}

static bool open_corpus(Source *source, const char *path, GError **error) {
    source->files = corpus_files(path);
    source->is_split = source->rules->split || g_file_test(path, G_FILE_TEST_IS_DIR);
    source->renumbering = source->files->len > 1 ? renumbering_new() : NULL;
    if (!source->files->len)
        return fail_with(error, "%s is a directory with no .jsonl file in it", path);
    return (source->corpus = corpus_reader_open_all(source->files, error)) != NULL;
}

Source *source_open(const char *path, const Rules *rules, SourceMode mode, GError **error) {
    g_autoptr(Source) source = source_new(rules, mode);
    bool is_open = mode == SOURCE_LIVE || capture_is_capture(path)
                       ? add_capture(source, path, error) &&
                             (mode == SOURCE_LIVE || learn_secrets(source, error))
                       : open_corpus(source, path, error);
    return is_open ? g_steal_pointer(&source) : NULL;
}

void source_keep_numbers(Source *source) {
    g_clear_pointer(&source->renumbering, renumbering_free);
}

uint64_t source_written_number(const Source *source, uint64_t number) {
    return source->renumbering ? renumbering_earlier(source->renumbering, number) : number;
}

Span source_scope(const Source *source, const Transaction *latest) {
    bool is_own = source->is_split &&
                  corpus_file_is_named(source->files->pdata[corpus_reader_file(source->corpus)],
                                       latest->capture);
    return is_own ? latest->capture : SPAN_ABSENT;
}

Transaction *source_next(Source *source, GError **error) {
    return source_next_with_line(source, NULL, error);
}

Transaction *source_next_with_line(Source *source, Span *line, GError **error) {
    if (source->corpus) {
        Transaction *transaction = corpus_reader_next_with_line(source->corpus, line, error);
        source->index = corpus_reader_line_number(source->corpus);
        if (source->reading.doing)
            terminal_progress(source->reading.doing, corpus_reader_position(source->corpus),
                              corpus_reader_size(source->corpus));
        if (transaction && source->renumbering &&
            renumbering_apply(source->renumbering, transaction,
                              corpus_reader_file(source->corpus)) &&
            line)
            *line = SPAN_ABSENT;
        return transaction;
    }
    Transaction *transaction = read_next(source);
    if (transaction)
        decompress(source, transaction);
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
    pipeline_run(produce, source, (Stage){decompress_batch, source}, stages, G_N_ELEMENTS(stages));
    return pass_on_error(source, error);
}

void source_show_progress(Source *source, const char *doing) {
    source->reading.doing = doing;
}

bool source_ended(const Source *source) {
    return source->reading.current == source->chosen->len;
}

uint64_t source_index(const Source *source) {
    return source->index;
}

bool source_rewind(Source *source, GError **error) {
    rewind_captures(source, RECONSTRUCT_BY_START);
    if (!source->files)
        return true;
    if (!corpus_can_be_read_again(source->files->pdata[0], error))
        return false;
    g_clear_pointer(&source->corpus, corpus_reader_free);
    source->corpus = corpus_reader_open_all(source->files, error);
    return source->corpus != NULL;
}

bool source_is_capture(const Source *source) {
    return !source->files;
}

CorpusReader *source_corpus(Source *source) {
    return source->corpus;
}

Redactor *source_redactor(Source *source) {
    return source->redactor;
}

bool source_report(const Source *source) {
    bool lost = false;
    for (guint i = 0; i < source->captures->len; i++) {
        const SourceCapture *capture = source->captures->pdata[i];
        lost |= capture->was_read && reconstruct_report(capture->reconstruction);
    }
    return lost;
}

void source_free(Source *source) {
    g_clear_error(&source->reading.error);
    g_clear_pointer(&source->corpus, corpus_reader_free);
    g_ptr_array_unref(source->captures);
    redactor_free(source->redactor);
    g_ptr_array_unref(source->chosen);
    g_hash_table_unref(source->by_identity);
    g_clear_pointer(&source->files, g_ptr_array_unref);
    g_clear_pointer(&source->renumbering, renumbering_free);
    g_free(source);
}
