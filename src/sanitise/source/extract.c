#include "sanitise/source/extract.h"

#include "core/base/error.h"
#include "core/base/folder.h"
#include "core/base/folder_lock.h"
#include "core/base/layout.h"
#include "core/base/output.h"
#include "core/base/terminal.h"
#include "sanitise/corpus/writer.h"
#include "sanitise/source/corpus_plan.h"
#include "sanitise/source/renumber.h"

#include <inttypes.h>
#include <unistd.h>

enum {
    LARGEST_SERIALISED_AHEAD =
        1024 * 1024, // a larger transaction is streamed, so as to be held once
    CAPTURED_GROUP = 0
};

typedef struct {
    const Extraction *extraction;
    Source *source;
    Output *output;           // of the file at hand
    Renumbering *renumbering; // likewise; NULL unless lines are moved into it
    uint64_t lines;
    uint64_t moved_lines;
    uint64_t irregular;
    bool has_unread_bytes;
    GError *error;
} Writing;

// Apart from writing, so that one thread serialises while another waits on the kernel.
static bool serialise_batch(Batch *batch, void *renumbering) {
    for (guint i = 0; renumbering && i < batch->transactions->len; i++)
        renumbering_apply(renumbering, batch->transactions->pdata[i], CAPTURED_GROUP);
    for (; batch->covered < batch->transactions->len; batch->covered++) {
        const Transaction *transaction = batch->transactions->pdata[batch->covered];
        if (transaction->arena.size > LARGEST_SERIALISED_AHEAD)
            break;
        corpus_append_line(batch->text, transaction);
    }
    return true;
}

static bool write_batch(Batch *batch, void *context) {
    Writing *writing = context;
    bool written = output_write(writing->output, span_of_buffer(batch->text), &writing->error);
    for (guint i = 0; written && i < batch->transactions->len; i++) {
        Transaction *transaction = batch->transactions->pdata[i];
        writing->extraction->observe(transaction, ++writing->lines, writing->extraction->context);
        writing->irregular += transaction->anomaly_count > 0;
        writing->has_unread_bytes |= transaction_has_unread_bytes(transaction);
        if (i >= batch->covered)
            written = corpus_write_line(writing->output, transaction, &writing->error);
    }
    return written;
}

static bool write_captured(Writing *writing, const GPtrArray *captures, GError **error) {
    if (!captures->len)
        return true;
    source_choose(writing->source, captures);
    source_show_progress(writing->source, "writing the corpus");
    bool read = source_feed(writing->source, (Stage){serialise_batch, writing->renumbering},
                            (Stage){write_batch, writing}, error);
    if (!writing->error)
        return read;
    g_propagate_error(read ? error : NULL, writing->error);
    return false;
}

// A line whose placeholders keep their numbers keeps its bytes.
static bool write_moved(Writing *writing, const CorpusOrigin *origin, uint64_t group,
                        GError **error) {
    g_autoptr(CorpusReader) reader = corpus_reader_open_at(origin->file, origin->first, error);
    GString *out = output_buffer(writing->output);
    while (reader && origin_next_line(origin, reader, error)) {
        g_autoptr(Transaction) line = corpus_reader_parse(reader, error);
        if (!line)
            return false;
        if (renumbering_apply(writing->renumbering, line, group)) {
            corpus_append_line(out, line);
        } else {
            span_append(out, corpus_reader_line(reader));
            g_string_append_c(out, '\n');
        }
        writing->moved_lines++;
        if (!output_drain(writing->output, error))
            return false;
    }
    return !*error;
}

static bool write_file(Writing *writing, const PlannedRecording *recordings, guint count,
                       GError **error) {
    g_autoptr(Output) output = output_open_for_update(recordings[0].path, error);
    if (!output)
        return false;
    g_autoptr(Renumbering) renumbering = NULL;
    for (guint i = 0; i < count && !renumbering; i++)
        renumbering = recordings[i].moved ? renumbering_new() : NULL;
    writing->output = output;
    writing->renumbering = renumbering;
    redactor_restart_numbers(source_redactor(writing->source));
    g_autoptr(GPtrArray) captures = g_ptr_array_new();
    for (guint i = 0; i < count; i++) {
        if (!recordings[i].moved) {
            g_ptr_array_add(captures, (char *)recordings[i].capture);
            continue;
        }
        if (!write_captured(writing, captures, error) ||
            !write_moved(writing, recordings[i].moved, CAPTURED_GROUP + 1 + i, error))
            return false;
        g_ptr_array_set_size(captures, 0);
    }
    return write_captured(writing, captures, error) && output_commit(output, error);
}

static bool write_backups(const CorpusPlan *plan, GError **error) {
    g_autofree char *folder = layout_replaced(plan->extraction->dir);
    GHashTableIter backups;
    g_hash_table_iter_init(&backups, plan->backups);
    for (gpointer file, copy; g_hash_table_iter_next(&backups, &file, &copy);) {
        g_autoptr(GMappedFile) old = g_mapped_file_new(file, FALSE, error);
        if (!old || !folder_make_raw(plan->extraction->dir, folder, error))
            return false;
        g_autoptr(Output) output = output_open(copy, OUTPUT_PRIVATE, error);
        Span bytes = {g_mapped_file_get_contents(old), g_mapped_file_get_length(old)};
        if (!output || !output_write(output, bytes, error) || !output_commit(output, error))
            return false;
    }
    return true;
}

// Nothing is removed before all is written, so an interruption loses no line.
static bool write_files(Writing *writing, const CorpusPlan *plan, GError **error) {
    g_autofree char *folder = layout_sanitized(plan->extraction->dir);
    if (!plan->extraction->output && !folder_make(folder, 0777, error))
        return false;
    guint per_file = plan->is_split ? 1 : plan->recordings->len;
    for (guint i = 0; i < plan->recordings->len; i += per_file) {
        if (!write_file(writing, &g_array_index(plan->recordings, PlannedRecording, i), per_file,
                        error))
            return false;
    }
    for (guint i = 0; i < plan->removed->len; i++) {
        if (unlink(plan->removed->pdata[i]) != 0)
            return fail_errno(error, "cannot remove %s", (const char *)plan->removed->pdata[i]);
    }
    return true;
}

static void report_layout(const Writing *writing, const CorpusPlan *plan) {
    guint moved = plan->recordings->len - plan->captures->len;
    if (moved)
        terminal_say("Moved %" PRIu64 " line%s of %u recording%s that %s not extracted to %s",
                     writing->moved_lines, plural(writing->moved_lines), moved, plural(moved),
                     moved == 1 ? "was" : "were", plan->path);
    if (!plan->removed->len)
        return;
    if (plan->is_split)
        terminal_say("Removed %s, since the corpus is split now",
                     (const char *)plan->removed->pdata[0]);
    else
        terminal_say("Removed the %u file%s of the split corpus", plan->removed->len,
                     plural(plan->removed->len));
    g_autofree char *secrets = layout_secrets(plan->extraction->dir);
    if (g_file_test(secrets, G_FILE_TEST_EXISTS))
        terminal_warn("the secrets' variables have other names now; run 'ofcap secrets' again "
                      "where the captures are");
}

static void report_totals(const Writing *writing, const CorpusPlan *plan, bool lost) {
    guint captures = plan->captures->len;
    uint64_t excluded = 0;
    for (guint i = 0; i < captures; i++)
        excluded += source_summary(writing->source, plan->captures->pdata[i]).excluded;
    const char *path = plan->recordings->len == 1
                           ? g_array_index(plan->recordings, PlannedRecording, 0).path
                           : plan->path;
    terminal_say("Wrote %" PRIu64 " transaction%s from %u capture%s to %s%s", writing->lines,
                 plural(writing->lines), captures, plural(captures),
                 strcmp(path, "-") == 0 ? "standard output" : path,
                 plan->is_split && captures > 1 ? ", a file for each" : "");
    if (rules_have_exclusions(plan->extraction->rules))
        terminal_say("Left out %" PRIu64 " transaction%s, as [corpus] exclude says", excluded,
                     plural(excluded));
    if (writing->irregular)
        terminal_say("%" PRIu64 " with anomalies; 'ofcap ls --anomalies' lists them",
                     writing->irregular);
    if (!writing->lines && !excluded && !lost)
        terminal_warn("nothing was recorded; was the client pointed at the --listen address?");
    if (writing->lines && (lost || writing->has_unread_bytes))
        terminal_warn(UNREAD_BYTES_CAUTION ", so read the corpus before you commit it");
}

bool extraction_run(const Extraction *extraction, bool *lost, GError **error) {
    g_auto(FolderLock) lock = extraction->output ? -1 : folder_lock(extraction->dir);
    g_auto(CorpusPlan) plan = {0};
    if (!corpus_plan_make(&plan, extraction, error))
        return false;
    g_autoptr(Source) source = source_open_captures(extraction->dir, plan.captures,
                                                    extraction->rules, SOURCE_SANITISED, error);
    Writing writing = {.extraction = extraction, .source = source};
    if (!source || !corpus_plan_check_captures(&plan, source, error) ||
        !write_backups(&plan, error) || !write_files(&writing, &plan, error))
        return false;
    *lost = source_report(source) || (g_hash_table_size(plan.backups) && !extraction->force);
    for (guint i = 0; i < plan.warnings->len; i++)
        terminal_warn("%s", (const char *)plan.warnings->pdata[i]);
    for (guint i = 0; i < plan.notes->len; i++)
        terminal_say("%s", (const char *)plan.notes->pdata[i]);
    report_layout(&writing, &plan);
    if (plan.captures->len) {
        report_totals(&writing, &plan, *lost);
        redactor_report(source_redactor(source));
    }
    return true;
}
