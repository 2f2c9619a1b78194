#include "drive/check/recordings.h"

#include "core/base/error.h"
#include "core/base/layout.h"
#include "core/base/terminal.h"
#include "sanitise/corpus/files.h"
#include "sanitise/source/origins.h"
#include "wire/capture/catalog.h"
#include "wire/capture/reader.h"

// One of DIR's recordings.
typedef struct {
    char *name;
    bool is_chosen;
    const char *capture; // its path, borrowed; NULL without one
    const char *file;    // of the corpus, that has its lines; NULL if none has. It is interned.
    uint64_t corpus_lines;
    int64_t corpus_start_us;
    uint64_t first_index; // in its source
} ListedRecording;

static void listed_free(void *item) {
    g_free(((ListedRecording *)item)->name);
    g_free(item);
}

static ListedRecording *find(const GPtrArray *list, Span name) {
    for (guint i = 0; i < list->len; i++) {
        if (span_equal(span_of_string(((ListedRecording *)list->pdata[i])->name), name))
            return list->pdata[i];
    }
    return NULL;
}

static ListedRecording *enter(GPtrArray *list, const char *name) {
    ListedRecording *listed = find(list, span_of_string(name));
    if (!listed) {
        g_ptr_array_add(list, listed = g_new0(ListedRecording, 1));
        listed->name = g_strdup(name);
    }
    return listed;
}

// The capture is what is read, so the user must hear of committed lines that are not.
static void compare_with_corpus(Recordings *recordings, const ListedRecording *listed,
                                const Source *source) {
    g_autoptr(CaptureReader) reader = capture_reader_open(listed->capture, NULL);
    int64_t start_us = reader ? capture_reader_start_us(reader) : listed->corpus_start_us;
    CaptureSummary summary = source_summary(source, listed->capture);
    uint64_t count = summary.kept + summary.excluded;
    bool is_same = is_same_start(start_us, listed->corpus_start_us);
    if ((is_same && count < listed->corpus_lines) || !count) {
        terminal_warn("%s gives %" G_GUINT64_FORMAT " of the %" G_GUINT64_FORMAT
                      " transactions that %s has of '%s'; move it to raw/replaced to check those",
                      listed->capture, count, listed->corpus_lines, listed->file, listed->name);
        recordings->was_damaged = true;
    } else if (!is_same && capture_succeeds(listed->capture, listed->corpus_start_us)) {
        terminal_warn(
            "%s has not been extracted yet; until it is, indexes are not those of 'ofcap ls'",
            listed->capture);
    } else if (!is_same) {
        terminal_warn("%s has %s recording named '%s' than %s, which is read instead; move that "
                      "capture to raw/replaced to check the committed one",
                      listed->file, start_us < listed->corpus_start_us ? "a later" : "an earlier",
                      listed->name, listed->capture);
        recordings->has_name_conflict = true;
    }
}

static bool list_all(GPtrArray *list, const char *corpus, const GPtrArray *captures,
                     GError **error) {
    g_autoptr(GPtrArray) origins =
        g_file_test(corpus, G_FILE_TEST_EXISTS) ? origins_read(corpus, error) : g_ptr_array_new();
    for (guint i = 0; origins && i < origins->len; i++) {
        const CorpusOrigin *origin = origins->pdata[i];
        ListedRecording *listed = enter(list, origin->name);
        if (listed->file)
            return fail_with(
                error, "both %s and %s have lines from '%s'; run 'ofcap extract', or remove one",
                listed->file, origin->file, origin->name);
        listed->file = g_intern_string(origin->file);
        listed->corpus_lines = origin->lines;
        listed->corpus_start_us = origin->start_us;
    }
    for (guint i = 0; i < captures->len; i++) {
        g_autofree char *name = capture_name(captures->pdata[i]);
        ListedRecording *listed = enter(list, name);
        listed->capture = captures->pdata[i];
    }
    return origins != NULL;
}

static bool choose(const GPtrArray *list, const char *dir, char *const *names, GError **error) {
    if (!list->len)
        return fail_with(error,
                         "%s has no capture and no corpus; begin with 'ofcap record --listen 8080 "
                         "--upstream old'",
                         dir);
    g_autofree const char **known = g_new0(const char *, list->len + 1);
    for (guint i = 0; i < list->len; i++) {
        ((ListedRecording *)list->pdata[i])->is_chosen = !names[0];
        known[i] = ((ListedRecording *)list->pdata[i])->name;
    }
    for (; *names; names++) {
        g_autofree char *stem = g_str_has_suffix(*names, LAYOUT_CAPTURE_SUFFIX)
                                    ? capture_name(*names)
                                    : g_strdup(*names);
        ListedRecording *listed = find(list, span_of_string(stem));
        if (!listed)
            return fail_with(error, "%s has no recording named '%s'; did you mean '%s'?", dir,
                             *names, nearest_word(stem, known));
        listed->is_chosen = true;
    }
    return true;
}

typedef struct {
    const GPtrArray *list;
    const Source *source;
    bool from_captures;
    ListedRecording *last;
} RecordingFilter;

// Recordings that share their placeholders are all read, so that the secrets' variables are the
// same whatever is chosen.
static bool is_wanted(const Transaction *transaction, uint64_t index, void *context) {
    RecordingFilter *filter = context;
    if (!filter->last || !span_equal(span_of_string(filter->last->name), transaction->capture))
        filter->last = find(filter->list, transaction->capture);
    ListedRecording *listed = filter->last;
    if (listed && (listed->capture != NULL) == filter->from_captures)
        listed->first_index = listed->first_index ?: index;
    if (!filter->from_captures && !source_scope(filter->source, transaction).ptr)
        return listed != NULL;
    return listed && listed->is_chosen && (listed->capture != NULL) == filter->from_captures;
}

// Takes over the source, which is NULL after an error.
static bool read_script(Recordings *recordings, Source *source, const Rules *rules,
                        RecordingFilter filter, GError **error) {
    if (!source)
        return false;
    g_ptr_array_add(recordings->sources, source);
    filter.source = source;
    Script *script =
        script_read(source, &(ScriptOptions){rules, is_wanted, &filter, .splits = true}, error);
    if (script) {
        g_ptr_array_add(recordings->scripts, script);
        recordings->was_damaged |= source_report(source);
    }
    return script != NULL;
}

// Returns the last index that it gave.
static uint64_t add_chosen(Recordings *recordings, const ListedRecording *listed, uint64_t before) {
    uint64_t last = before;
    for (guint s = 0; s < recordings->scripts->len; s++) {
        const Script *script = recordings->scripts->pdata[s];
        for (guint r = 0; script->from_corpus == !listed->capture && r < script->recordings->len;
             r++) {
            Recording *recording = script->recordings->pdata[r];
            if (strcmp(recording->name, listed->name) != 0)
                continue;
            recording->index_shift = (int64_t)(before + 1 - listed->first_index);
            for (size_t i = 0; i < recording->count; i++)
                last = recording->steps[i].index += (uint64_t)recording->index_shift;
            g_array_append_val(recordings->chosen, ((ChosenRecording){script, recording}));
        }
    }
    return last;
}

bool recordings_open(Recordings *recordings, const char *dir, const Rules *rules,
                     char *const *names, GError **error) {
    *recordings =
        (Recordings){g_ptr_array_new_with_free_func((GDestroyNotify)source_free),
                     g_ptr_array_new_with_free_func((GDestroyNotify)script_free),
                     g_array_new(FALSE, FALSE, sizeof(ChosenRecording)), .was_damaged = false};
    g_autoptr(GPtrArray) list = g_ptr_array_new_with_free_func(listed_free);
    g_autoptr(GPtrArray) captures = capture_list(dir, error);
    g_autofree char *corpus = corpus_locate(dir, rules->split);
    if (!captures || !list_all(list, corpus, captures, error) || !choose(list, dir, names, error))
        return false;
    bool needs[2] = {false, false};
    for (guint i = 0; i < list->len; i++) {
        const ListedRecording *listed = list->pdata[i];
        needs[listed->capture != NULL] |= listed->is_chosen;
        recordings->leaves_some_out |= !listed->is_chosen;
        recordings->has_unextracted |= listed->is_chosen && !listed->file;
    }
    // A capture's secrets are learnt from all of them, as `extract` does.
    if ((needs[true] &&
         !read_script(recordings,
                      source_open_captures(dir, captures, rules, SOURCE_UNSANITISED, error), rules,
                      (RecordingFilter){list, .from_captures = true}, error)) ||
        (needs[false] &&
         !read_script(recordings, source_open(corpus, rules, SOURCE_UNSANITISED, error), rules,
                      (RecordingFilter){list, .from_captures = false}, error)))
        return false;
    uint64_t before = 0;
    for (guint i = 0; i < list->len; i++) {
        const ListedRecording *listed = list->pdata[i];
        if (listed->is_chosen && listed->capture && listed->file)
            compare_with_corpus(recordings, listed, recordings->sources->pdata[0]);
        uint64_t last = listed->is_chosen ? add_chosen(recordings, listed, before) : 0;
        before = MAX(last, before + listed->corpus_lines);
    }
    return recordings->chosen->len ||
           fail_with(error, "nothing to check: no request can be sent from those recordings");
}

void recordings_clear(Recordings *recordings) {
    g_clear_pointer(&recordings->chosen, g_array_unref);
    g_clear_pointer(&recordings->scripts, g_ptr_array_unref);
    g_clear_pointer(&recordings->sources, g_ptr_array_unref);
}
