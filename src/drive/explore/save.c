#include "drive/explore/save.h"

#include "core/base/error.h"
#include "core/base/terminal.h"
#include "drive/explore/batch.h"
#include "sanitise/corpus/files.h"
#include "sanitise/source/origins.h"
#include "wire/capture/catalog.h"
#include "wire/capture/file.h"

#include <unistd.h>

enum {
    MOST_STARTS = 4 // for the new answers of one recording, since `check` pays for each
};

static bool is_saved_under(const char *taken, const char *name) {
    Span rest = g_str_has_prefix(taken, name) ? span_of_string(taken + strlen(name)) : SPAN_ABSENT;
    return rest.ptr && (!rest.len || (rest.ptr[0] == '-' && span_is_digits(span_from(rest, 1))));
}

static bool is_free(const char *taken, const char *name, GError **error) {
    return !is_saved_under(taken, name) || fail_with(error,
                                                     "there is a recording named '%s' already; "
                                                     "give --save another name, or remove that one",
                                                     taken);
}

bool save_has_room(const char *dir, const Rules *rules, const char *name, GError **error) {
    g_autofree char *corpus = corpus_locate(dir, rules->split);
    g_autoptr(GPtrArray) captures =
        capture_name_is_fit(name, error) ? capture_list(dir, error) : NULL;
    g_autoptr(GPtrArray) origins = !captures ? NULL
                                   : g_file_test(corpus, G_FILE_TEST_EXISTS)
                                       ? origins_read(corpus, error)
                                       : origins_empty();
    bool has_room = origins != NULL;
    for (guint i = 0; has_room && i < captures->len; i++) {
        g_autofree char *taken = capture_name(captures->pdata[i]);
        has_room = is_free(taken, name, error);
    }
    for (guint i = 0; has_room && i < origins->len; i++)
        has_room = is_free(((const CorpusOrigin *)origins->pdata[i])->name, name, error);
    return has_room;
}

typedef struct {
    SharedCheck *shared;
    const char *name;
    const Catalogue *catalogue;
    GPtrArray *names;
    bool has_echo;
} Saver;

static void find_echo(const Field *field, void *context) {
    Saver *saver = context;
    for (guint i = 0; i < saver->catalogue->surveys->len; i++)
        saver->has_echo |= redactor_finds_echo(
            ((Survey *)saver->catalogue->surveys->pdata[i])->script->redactor, field);
}

// A short sequence may lack what showed a value to be secret, such as the page with its form. If no
// other capture has that either, `extract` would leave the value in.
static bool keeps_secret(Saver *saver, const char *path, GError **error) {
    const CheckSession *session = saver->shared->session;
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    g_ptr_array_add(own, (void *)path);
    g_autoptr(GPtrArray) all = capture_list(session->play.dir, error);
    saver->has_echo = true;
    for (int pass = 0; all && pass < 2 && saver->has_echo && !*error; pass++) {
        g_autoptr(Source) source = source_open_captures(session->play.dir, pass ? all : own,
                                                        session->rules, SOURCE_SANITISED, error);
        saver->has_echo = !source || !source_choose(source, own);
        for (Transaction *line; source && (line = source_next(source, error));
             transaction_free(line))
            fields_of_transaction(line, find_echo, saver);
    }
    return saver->has_echo;
}

static char *next_name(const Saver *saver) {
    return saver->names->len ? g_strdup_printf("%s-%u", saver->name, saver->names->len + 1)
                             : g_strdup(saver->name);
}

// Takes over the sequence, which is NULL after an error. Returns whether its capture stays.
static bool keep(Saver *saver, Sequence *recorded, const char *name, GError **error) {
    g_autoptr(Sequence) sequence = recorded;
    if (!sequence)
        return false;
    bool is_unsafe = keeps_secret(saver, sequence->capture, error);
    if (!is_unsafe && !sequence->failure && !*error) {
        g_ptr_array_add(saver->names, g_strdup(name));
        return true;
    }
    unlink(sequence->capture);
    if (sequence->failure)
        terminal_warn("a sequence is not saved, since the old server %s", sequence->failure);
    else if (!*error)
        terminal_warn("a sequence is not saved, since 'ofcap extract' would not know one of its "
                      "secrets; name that in [redact]");
    return false;
}

static void save_new_answers(Saver *saver, const Survey *survey, GError **error) {
    g_autoptr(GPtrArray) to_keep = g_ptr_array_new();
    for (guint i = 0; i < saver->catalogue->variations->len; i++) {
        Variation *variation = saver->catalogue->variations->pdata[i];
        if (variation->step->survey == survey && variation->is_worth_saving &&
            !variation->breaks_hosts) {
            variation->is_done = false;
            variation->round = ROUND_CHEAP;
            g_ptr_array_add(to_keep, variation);
        }
    }
    for (int start = 0; start < MOST_STARTS && !*error; start++) {
        g_autoptr(GPtrArray) chosen = batch_choose(to_keep, false, INT64_MAX);
        g_autofree char *name = next_name(saver);
        if (chosen->len)
            keep(saver,
                 batch_record(saver->shared, chosen,
                              (BatchOptions){.sequence = {.status = "saving", .name = name}},
                              error),
                 name, error);
    }
}

bool save_exploration(SharedCheck *shared, const char *name, const Catalogue *catalogue,
                      const GPtrArray *ordered, Verdict *verdict, GError **error) {
    Saver saver = {shared, name, catalogue, verdict->exploration->saved, false};
    for (guint i = 0; i < ordered->len && !*error; i++) {
        Discovery *discovery = exploration_discovery(verdict->exploration, i);
        const GArray *plan = ((Suspect *)ordered->pdata[i])->sequence->steps;
        g_autofree char *own = next_name(&saver);
        if (!discovery->is_unstable && discovery->variation.ptr &&
            keep(&saver,
                 sequence_record(shared, plan, (SequenceOptions){.status = "saving", .name = own},
                                 error),
                 own, error))
            discovery->saved_as = arena_copy(&verdict->arena, span_of_string(own));
    }
    for (guint i = 0; i < catalogue->surveys->len; i++)
        save_new_answers(&saver, catalogue->surveys->pdata[i], error);
    return !*error;
}
